"""Building count matrices, dense while that is cheap and sparse after."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from reliability.core.arrays import Array, Matrix

_DENSE_CELLS = 1 << 18
_DENSE_COLUMNS = 16
_BATCH_CELLS = 1 << 20


def gather(row: Array, column: Array, amount: Array | None, shape: tuple[int, int]) -> Matrix:
    """Build a matrix by adding each amount (1 by default) to the cell at its row and column."""
    height, width = shape
    if width <= _DENSE_COLUMNS or height * width <= _DENSE_CELLS:
        flat = np.bincount(row.astype(np.intp) * width + column, amount, height * width)
        return flat.reshape(shape).astype(float, copy=False)
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(row)) if amount is None else amount, (row, column)), shape=shape)


def hstack(blocks: Sequence[Matrix]) -> Matrix:
    """Vectors and matrices side by side."""
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.column_stack(blocks).astype(float, copy=False)
    from scipy import sparse

    columns = [b[:, None].astype(float) if b.ndim == 1 else b for b in blocks]
    return sparse.hstack([sparse.csr_array(block) for block in columns], format="csr")


def dense(matrix: Matrix) -> Array:
    """The matrix as a NumPy array."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def scaled(matrix: Matrix, factor: Array) -> Matrix:
    """Multiply each row of a matrix by its entry in `factor`."""
    product = matrix * factor[:, None]
    return product if isinstance(product, np.ndarray) else product.tocsr()


def entries(matrix: Matrix) -> tuple[Array, Array, Array]:
    """The row, column and value of each cell that is not 0, in the order of rows and columns."""
    if isinstance(matrix, np.ndarray):
        # This is several times as quick as `np.nonzero` on a matrix of numbers.
        row, column = np.divmod(np.flatnonzero(matrix != 0), max(matrix.shape[1], 1))
        return row, column, matrix[row, column]
    cells = matrix.tocsr().sorted_indices().tocoo()
    kept = cells.data != 0
    return cells.row[kept], cells.col[kept], cells.data[kept]


def layers(matrix: Matrix) -> Iterator[tuple[Array, Array]]:
    """Yield a column and a value for each row, until every cell that is not 0 has been given.

    A row that has nothing in a layer gets the column -1. A narrow matrix has a layer per column. A
    wide one has only as many as its fullest row has cells.
    """
    if isinstance(matrix, np.ndarray) and matrix.shape[1] <= _DENSE_COLUMNS:
        for code, values in enumerate(matrix.T):
            yield np.where(values != 0, code, -1), values
        return
    row, column, value = entries(matrix)
    place = np.arange(len(row)) - np.searchsorted(row, row)
    for layer in range(place.max(initial=0) + 1):
        columns, values = np.full(matrix.shape[0], -1), np.zeros(matrix.shape[0])
        here = place == layer
        columns[row[here]], values[row[here]] = column[here], value[here]
        yield columns, values


def row_cells(matrix: Matrix) -> Iterator[dict[int, float]]:
    """Yield each row's cells that are not 0, by column."""
    row, column, value = entries(matrix)
    edges = np.searchsorted(row, np.arange(matrix.shape[0] + 1)).tolist()
    for start, end in pairwise(edges):
        yield dict(zip(column[start:end].tolist(), value[start:end].tolist(), strict=True))


def cell_in_each_row(matrix: Matrix, columns: Array) -> Array:
    """Each row's value in its own column, and 0 where that column is not in the matrix."""
    if not len(columns):
        return np.zeros(0)
    inside = (columns >= 0) & (columns < matrix.shape[1])
    return matrix[np.arange(len(columns)), columns * inside] * inside


def unique_rows(values: Array) -> tuple[Array, Array]:
    """Where each distinct row first stands, in sorted order, and each row's place among those.

    `np.unique` gives the same along an axis, in ten times as long.
    """
    columns = pl.DataFrame(values + 0.0, orient="row")
    row = columns.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy().astype(int) - 1
    first = np.full(row.max(initial=-1) + 1, len(row))
    np.minimum.at(first, row, np.arange(len(row)))
    return first, row


def row_maxima(matrix: Matrix) -> Array:
    """The largest value in each row."""
    return dense(matrix.max(axis=1)).ravel()


def row_shares(matrix: Matrix) -> Matrix:
    """Each row divided by its sum. A row of zeros stays so."""
    return scaled(matrix, reciprocal(matrix.sum(axis=1)))


def reciprocal(values: Array) -> Array:
    """1 / value, and 0 where the value is not positive."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values > 0)


def batches(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows, each small enough to expand to `width` numbers a row."""
    step = max(1, _BATCH_CELLS // max(width, 1))
    return (slice(start, min(start + step, count)) for start in range(0, max(count, 1), step))
