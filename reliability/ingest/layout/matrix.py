"""Lists and arrays, items x raters, as raw labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reliability.core.arrays import Array, cached_slices
from reliability.core.cells import MISSING, Dense, code_type
from reliability.core.errors import ReliabilityError, plural, quote
from reliability.core.notes import Note, NoteKind
from reliability.ingest.raw import RawLabels
from reliability.readers.any_frame import nw
from reliability.readers.frames import category_order, values_of
from reliability.readers.table import cell_text

MAYBE_TRANSPOSED = NoteKind("maybe_transposed", "A matrix may have its raters in rows.")

_SMALL = 100


def as_matrix(data: Any, source: str) -> Array:
    """A two-dimensional array, with no label changed on the way. A flat list is one rater."""
    if isinstance(data, np.ma.MaskedArray):
        narrow = data.dtype.kind == "f" and data.itemsize < 8
        data = data.filled(np.nan) if narrow else data.tolist()  # masked cells become None
    # Without `object`, NumPy would turn a NaN among text into the label "nan".
    matrix = np.asarray(data) if isinstance(data, np.ndarray) else _of_lists(data, source)
    if matrix.ndim not in (1, 2):
        raise ReliabilityError(
            f"{source} has {matrix.ndim} dimensions. Give one row per item and one column per "
            "rater."
        )
    if matrix.size == 0:
        raise ReliabilityError(
            f"{source} is empty. Give one row per item and one column per rater."
        )
    return matrix[:, None] if matrix.ndim == 1 else matrix


def from_matrix(data: Any, source: str, prefix: str, raters: Sequence[str] = ()) -> RawLabels:
    matrix = as_matrix(data, source)
    items, width = matrix.shape
    if raters and len(raters) != width:
        raise ReliabilityError(
            f"{source} has {plural(width, 'column')} for {plural(len(raters), 'rater name')}. "
            "Give one row per item and one column per rater."
        )
    names = tuple(raters) or tuple(f"{prefix}{i + 1}" for i in range(width))
    notes = []
    if width > max(items, 2):
        notes.append(
            Note(
                MAYBE_TRANSPOSED,
                f"{source} was read as {plural(items, 'item')} (rows) by {width:,} raters "
                "(columns). If its rows are the raters, transpose it.",
            )
        )

    def places(item: int, rater: str) -> list[str]:
        return [f"{source}, row {item + 1}, column {quote(rater)}"]

    codes, spellings = _encode(matrix, source)
    return RawLabels(
        source,
        Dense(codes),
        spellings,
        names,
        places,
        notes=tuple(notes),
        in_order=True,
        matrix=True,
        orders=(category_order(data),),
    )


def _of_lists(data: Any, source: str) -> Array:
    if isinstance(data, str | bytes | set) or not hasattr(data, "__iter__"):
        raise ReliabilityError(f"{source} must be a list, array or data frame, not {quote(data)}.")
    data = list(data)
    rows = [_cells(row) if getattr(row, "ndim", 0) else row for row in data]
    if len({tuple(row.index) for row in data if nw.dependencies.is_pandas_like_series(row)}) > 1:
        raise ReliabilityError(
            f"{source}: the series have different indexes. Join them in a data frame to match "
            "them by index, or pass each one's .to_numpy() to match them by position."
        )
    lengths = [
        len(row) if isinstance(row, list | tuple | np.ndarray) and row is not np.ma.masked else 0
        for row in rows
    ]
    for number, length in enumerate(lengths, 1):
        if length != lengths[0]:
            raise ReliabilityError(
                f"{source}, row {number} has {plural(length or 1, 'label')}, but row 1 has "
                f"{lengths[0] or 1}. Give every row one entry per rater, with None for a gap."
            )
    return np.array(rows, dtype=object)


def _cells(array: Any) -> list[Any]:
    """An array or a series as lists, with None where it is masked. A float keeps its width."""
    if array.ndim > 1:
        return [_cells(row) for row in np.ma.asarray(array)]
    return [None if cell is np.ma.masked else cell for cell in values_of(array)]


def _encode(matrix: Array, source: str) -> tuple[Array, list[Any]]:
    """Codes and spellings. Small whole numbers, the usual case, serve as their own codes."""
    kind = matrix.dtype.kind
    if kind == "b":
        return matrix.astype(np.int8), [False, True]
    if kind in "iu":
        codes, bits = np.empty(matrix.shape, np.int8, order="F"), 0
        for part in cached_slices(*matrix.shape):
            bits |= int(np.bitwise_or.reduce(matrix[part], axis=None))
            codes[part] = matrix[part]
        if 0 <= bits < _SMALL:
            return codes, list(range(int(codes.max()) + 1 if bits > 1 else bits + 1))
    if kind == "f":
        gaps = np.isnan(matrix)
        with np.errstate(invalid="ignore"):
            codes = matrix.astype(np.int8)
        if np.all(gaps | ((codes == matrix) & (codes >= 0) & (codes < _SMALL))):
            codes[gaps] = MISSING
            return codes, list(range(int(codes.max()) + 1))
    if kind in "iuf":
        values, inverse = np.unique(matrix, return_inverse=True)
        # Through text, so that a float32 0.1 is the label 0.1.
        narrow = kind == "f" and matrix.itemsize < 8
        spellings = (values.astype(str).astype(float) if narrow else values).tolist()
        return inverse.reshape(matrix.shape).astype(code_type(len(values))), spellings
    seen: dict[Any, int] = {}
    try:
        flat = [seen.setdefault(cell_text(_scalar(v)), len(seen)) for v in matrix.ravel().tolist()]
    except TypeError as error:
        raise ReliabilityError(f"{source}: {error}. A label is text, a number or a set.") from None
    return np.array(flat, dtype=code_type(len(seen))).reshape(matrix.shape), list(seen)


def _scalar(value: Any) -> Any:
    if isinstance(value, list | tuple | dict) or (isinstance(value, np.ndarray) and value.ndim):
        raise TypeError(f"{quote(value)} is a collection")
    return value.decode(errors="replace") if isinstance(value, bytes) else value
