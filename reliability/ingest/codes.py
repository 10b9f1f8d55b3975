"""Numbers the distinct values of a column of text."""

from typing import cast

import numpy as np
import polars as pl

from reliability.core.arrays import Array

# A long column is worked in parts, so that no step needs a copy of all of it.
_SAMPLE, _PART = 1_000, 500_000


def encode(column: pl.Series, *, sort: bool = False) -> tuple[Array, pl.Series]:
    """Each cell's position among a text column's distinct values (-1 for null), and those values.

    The values are in the order of their first use, unless `sort`.
    """
    if sort:
        codes = (column.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()
        a_use = np.zeros(codes.max(initial=-1) + 2, dtype=np.int64)
        a_use[codes] = np.arange(len(codes))
        return codes, column.gather(a_use[:-1]).alias("value")
    if 3 * _run_starts(head := column.head(_SAMPLE)).sum() < len(head):
        # An item's rows often stand together, and then one of them tells all.
        first_rows = _run_starts(column).arg_true().to_numpy()
        heads = column.gather(first_rows).alias("value")
        unlike = not heads.has_nulls() and np.diff(np.sort(heads.hash().to_numpy())).all()
        codes, distinct = (
            (np.arange(len(heads), dtype=np.int32), heads) if unlike else encode(heads)
        )
        return np.repeat(codes, np.diff(first_rows, append=np.uint32(len(column)))), distinct
    # Polars numbers categories as its threads meet them, so they are numbered again here.
    numbers = _in_parallel(column, pl.first().cast(pl.Categorical(pl.Categories.random())))
    numbers = numbers.to_physical()
    size = int(cast(int, numbers.max())) + 1 if column.count() else 0
    codes = np.empty(len(column), dtype=np.int32)
    first_use = np.full(size + 1, len(column))
    parts = [slice(start, start + _PART) for start in range(0, len(column), _PART)]
    for part in parts:
        codes[part] = numbers[part].fill_null(size).to_numpy()
        np.minimum.at(first_use, codes[part], np.arange(len(codes[part])) + part.start)
    first_use = np.sort(first_use[:size])
    code = np.full(size + 1, -1, dtype=np.int32)
    code[codes[first_use]] = np.arange(size)
    for part in parts:
        codes[part] = code[codes[part]]
    return codes, column.gather(first_use).alias("value")


def _run_starts(column: pl.Series) -> pl.Series:
    """Marks each cell that is null, or differs from the one above it."""
    cell = pl.first()
    return _in_parallel(column, cell.ne_missing(cell.shift()) | cell.is_null())


def _in_parallel(column: pl.Series, expression: pl.Expr) -> pl.Series:
    query = column.to_frame().lazy().select(expression)
    return query.collect(engine="streaming" if len(column) > _PART else "in-memory").to_series()
