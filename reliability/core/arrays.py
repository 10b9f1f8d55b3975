"""Names for the array types used throughout."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A two-dimensional NumPy array, or a SciPy sparse array where that would be mostly zeros.
Matrix: TypeAlias = Any
