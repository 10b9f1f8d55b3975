"""The array types used throughout, and a way to walk large arrays in parts."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A two-dimensional NumPy array, or a SciPy sparse array where that would be mostly zeros.
Matrix: TypeAlias = Any

_CACHED_CELLS = 1 << 16


def cached_slices(rows: int, width: int = 1) -> Iterator[slice]:
    """Slices small enough to stay in the processor's cache over several passes."""
    step = max(_CACHED_CELLS // width, 1)
    return (slice(start, start + step) for start in range(0, rows, step))
