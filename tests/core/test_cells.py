"""Answers are the same whether they are held as entries or as a matrix."""

from dataclasses import replace

import numpy as np
import pytest

from reliability.core import arrays
from reliability.core.arrays import looked_up, selected
from reliability.core.cells import INVALID, MISSING, Dense, Details, Sparse

GRID = np.array([[0, 1, MISSING], [INVALID, 1, 0], [1, MISSING, MISSING]], dtype=np.int8)
ENTRIES = Sparse(
    item=np.array([2, 0, 1, 1, 0, 1]),
    rater=np.array([0, 1, 2, 0, 0, 1]),
    code=np.array([1, 1, 0, INVALID, 0, 1], dtype=np.int8),
    shape=(3, 3),
)


def test_entries_that_fill_most_cells_are_packed():
    packed = ENTRIES.packed()
    assert isinstance(packed, Dense)
    assert packed.code.tolist() == packed.sparse().grid().tolist() == GRID.tolist()
    assert packed.answers_per_rater().tolist() == ENTRIES.answers_per_rater().tolist() == [3, 2, 1]


@pytest.mark.parametrize(
    "entries",
    [
        replace(ENTRIES, item=np.array([0, 0, 1, 1, 0, 1])),
        replace(ENTRIES, details=Details(duration=np.arange(6.0))),
        replace(ENTRIES, shape=(30, 3)),
    ],
    ids=["a repeat", "details", "mostly gaps"],
)
def test_packing_neither_loses_an_answer_nor_wastes_memory(entries):
    assert entries.packed() is entries


def test_work_in_parts_equals_indexing(monkeypatch):
    monkeypatch.setattr(arrays, "_CACHED_CELLS", 4)
    rng = np.random.default_rng(0)
    table, codes, keep = rng.random(5), rng.integers(-1, 5, 23), rng.random(23) < 0.5
    assert looked_up(table, codes).tolist() == table[codes].tolist()
    assert selected(keep, codes)[0].tolist() == codes[keep].tolist()
    assert ENTRIES.grid().tolist() == GRID.tolist()
