"""Each way of numbering a column's values gives what a dict would."""

import numpy as np
import polars as pl
import pytest

from reliability.ingest import codes
from reliability.ingest.codes import encode, narrow_codes

RNG = np.random.default_rng(0)
# Each stands for a cell's value, and -1 for a blank.
COLUMNS = {
    "empty": [],
    "only blanks": [-1] * 5,
    "few values": RNG.integers(-1, 4, 3_000),
    "few values, then many": [*RNG.integers(0, 3, 1_500), *RNG.integers(-1, 900, 1_500)],
    "few values, then one more": [*RNG.integers(0, 3, 1_500), 7],
    "a cycle": [2, -1, 0, 1] * 643,
    "a cycle with a gap": np.delete([2, 0, 1] * 900, 2_100),
    "a cycle that changes": [0, 1, 2] * 500 + [0, 1, 3] * 500,
    "runs": np.repeat(np.arange(500), 6),
    "runs that return": np.repeat(RNG.integers(-1, 200, 700), RNG.integers(1, 9, 700)),
    "runs, then none": [*np.repeat(np.arange(300), 4), *RNG.integers(0, 900, 1_500)],
    "shuffled": RNG.integers(-1, 20_000, 30_000),
    "all different": RNG.permutation(3_000),
}


def cells_of(numbers):
    return [None if n < 0 else f"{'a rather long id ' * (n % 2)}{n}" for n in map(int, numbers)]


@pytest.mark.parametrize("part", [257, 250_000])
@pytest.mark.parametrize("sort", [False, True])
@pytest.mark.parametrize("name", COLUMNS)
def test_codes_are_positions_among_the_distinct_values(name, sort, part, monkeypatch):
    monkeypatch.setattr(codes, "_PART", part)
    cells = cells_of(COLUMNS[name])
    distinct = [cell for cell in dict.fromkeys(cells) if cell is not None]
    distinct = sorted(distinct) if sort else distinct
    position = {None: -1} | {cell: i for i, cell in enumerate(distinct)}
    blocks = [pl.Series(block, dtype=pl.String) for block in (cells[:700], cells[700:])]
    found, values = encode(pl.concat(blocks, rechunk=False), sort=sort)
    assert values.to_list() == distinct
    assert found.tolist() == [position[cell] for cell in cells]
    assert found.dtype == np.int32


@pytest.mark.parametrize("size", [3, 119, 130, 33_000])
def test_narrow_codes_hold_every_position(size):
    found, values = narrow_codes(pl.Series(cells_of([*range(size), -1, 0])))
    assert found.tolist() == [*range(size), -1, 0]
    assert len(values) == size
