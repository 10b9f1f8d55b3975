"""Answers are the same whether they are held as entries or as a matrix."""

import numpy as np

from reliability.core import arrays
from reliability.core.cells import INVALID, MISSING, Dense, Sparse

GRID = np.array([[0, 1, MISSING], [INVALID, 1, 0], [1, MISSING, MISSING]], dtype=np.int8)
ENTRIES = Sparse(
    item=np.array([2, 0, 1, 1, 0, 1]),
    rater=np.array([0, 1, 2, 0, 0, 1]),
    code=np.array([1, 1, 0, INVALID, 0, 1], dtype=np.int8),
    shape=(3, 3),
)


def test_entries_and_a_matrix_hold_the_same_answers(monkeypatch):
    monkeypatch.setattr(arrays, "_CACHED_CELLS", 4)
    assert ENTRIES.grid().tolist() == Dense(GRID).sparse().grid().tolist() == GRID.tolist()
    for cells in (ENTRIES, Dense(GRID)):
        assert cells.answers_per_rater().tolist() == [3, 2, 1]
