"""Groups as an axis: several samples that are stacked into one, and computed at once.

Each row then has a `group`, and whatever is summed over rows gains a first axis of groups. A
`group` of None stands for a single sample, which has no such axis.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from reliability.core.arrays import Array, Matrix
from reliability.counts.matrices import dense

# A number or a flag, or for stacked groups an array with one for each.
PerGroup: TypeAlias = Any


@dataclass(frozen=True, eq=False)
class _ByGroup:
    weight: Array
    group: Array

    def __len__(self) -> int:
        return len(self.weight)

    def __matmul__(self, values: Matrix) -> Array:
        if values.ndim > 1:
            return np.array([self @ column for column in dense(values).T]).T
        return np.bincount(self.group, self.weight * values)

    def sum(self) -> Array:
        return np.bincount(self.group, self.weight)


def by_group(weight: Array, group: Array | None) -> Matrix:
    """The rows' weights, such that `weight @ values` and `weight.sum()` keep the groups apart."""
    return weight if group is None else _ByGroup(weight, group)


def of_group(values: PerGroup, group: Array | None) -> PerGroup:
    """For each row, the value of its group."""
    return values if group is None else values[group]


def each_group(*values: PerGroup) -> Iterable[tuple[Any, ...]]:
    """The values in one group after another. If the first is no array, there is one group."""
    if not isinstance(values[0], np.ndarray):
        return [values]
    return zip(*(np.broadcast_to(v, len(values[0])).tolist() for v in values), strict=True)


class GroupsDiffer(Exception):
    """Stacked groups need different steps. Compute those that are `marked` apart from the rest."""

    def __init__(self, marked: Array) -> None:
        self.marked = marked


def alike(condition: PerGroup) -> bool:
    """A condition to branch on. It raises `GroupsDiffer` if it holds in only some groups."""
    if not isinstance(condition, np.ndarray):
        return bool(condition)
    if condition.any() != condition.all():
        raise GroupsDiffer(condition)
    return bool(condition.all())
