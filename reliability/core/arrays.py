"""The array types used throughout, and ways to walk large arrays quickly."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A two-dimensional NumPy array, or a SciPy sparse array where that would be mostly zeros.
Matrix: TypeAlias = Any

_CACHED_CELLS = 1 << 16
# Comparing small integers with this many codes is faster than binning them.
_FEW_CODES = 12


def tally(codes: Array, size: int) -> Array:
    """How often each code below `size` occurs. Negative ones are not counted.

    It works in parts, since `np.bincount` first copies narrow codes into wide ones.
    """
    if size <= _FEW_CODES:
        return np.array([np.count_nonzero(codes == code) for code in range(size)], dtype=int)
    parts = (codes[part] for part in cached_slices(len(codes)))
    counts = (np.bincount(p if p.min() >= 0 else p[p >= 0], minlength=size) for p in parts)
    return sum(counts, np.zeros(size, dtype=int))


def looked_up(table: Array, codes: Array, out: Array | None = None) -> Array:
    """`table[codes]` in parts, as `tally` works. `out` may be the codes themselves."""
    out = np.empty(len(codes), dtype=table.dtype) if out is None else out
    for part in cached_slices(len(codes)):
        out[part] = table.take(codes[part])
    return out


def selected(keep: Array, *arrays: Array) -> list[Array]:
    """`array[keep]` for each array. NumPy is slow to apply a mask that changes every few cells."""
    if keep.dtype != bool:
        return [array[keep] for array in arrays]
    kept = [np.empty(np.count_nonzero(keep), dtype=array.dtype) for array in arrays]
    start = 0
    for part in cached_slices(len(keep)):
        positions = np.flatnonzero(keep[part])
        for array, out in zip(arrays, kept, strict=True):
            out[start : start + len(positions)] = array[part].take(positions)
        start += len(positions)
    return kept


def cached_slices(rows: int, width: int = 1) -> Iterator[slice]:
    """Slices small enough to stay in the processor's cache over several passes."""
    step = max(_CACHED_CELLS // width, 1)
    return (slice(start, start + step) for start in range(0, rows, step))
