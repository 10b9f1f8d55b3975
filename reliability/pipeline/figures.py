"""The one tidy table that holds every figure of an analysis."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple, TypeAlias, TypedDict, cast

from reliability.core.estimate import Estimate

REFERENCE, HUMANS, JUDGES = "reference", "humans", "judges"
Key: TypeAlias = tuple[str | None, ...]


class FigureRow(TypedDict):
    """One row of `figures`. The first six fields identify it, and the rest are an `Estimate`'s."""

    statistic: str
    unit: str
    rater: str | None
    versus: str | None
    group: str | None
    variant: str | None
    estimate: float | None
    se: float | None
    low: float | None
    high: float | None
    n: float
    undefined: str | None
    observed: float | None
    chance: float | None


class Figure(NamedTuple):
    """A `FigureRow` that cannot be changed, with its fields as attributes."""

    statistic: str
    unit: str
    rater: str | None
    versus: str | None
    group: str | None
    variant: str | None
    estimate: float | None
    se: float | None
    low: float | None
    high: float | None
    n: float
    undefined: str | None
    observed: float | None
    chance: float | None

    @property
    def key(self) -> Key:
        """The fields that identify it."""
        return self.statistic, self.unit, self.rater, self.versus, self.group, self.variant

    def row(self) -> FigureRow:
        """The figure as the JSON has it."""
        return cast(
            FigureRow, self._asdict() | {"undefined": self.undefined and str(self.undefined)}
        )


def finite(value: float | None) -> float | None:
    """A number as strict JSON allows it."""
    return float(value) if value is not None and isfinite(value) else None


@dataclass(eq=False)
class _Later:
    """The figures of one group or rater, which follow the first `position` figures made at once."""

    position: int
    group: str | None
    rater: str | None
    make: Callable[[], list[Figure]]

    @cached_property
    def figures(self) -> dict[Key, Figure]:
        return {figure.key: figure for figure in self.make()}


class FigureTable:
    """A result's figures, in order. Some of a group's or a rater's may be made on first use.

    A report shows a few of a thousand groups, so it should not wait for them all. Iterating makes
    every figure. `ready` has those that were made at once.
    """

    def __init__(self, ready: Iterable[Figure] = (), later: Iterable[_Later] = ()) -> None:
        self.ready = tuple(ready)
        self._later = {(part.group, part.rater): part for part in later}

    def __iter__(self) -> Iterator[Figure]:
        done = 0
        for part in self._later.values():
            yield from self.ready[done : part.position]
            yield from part.figures.values()
            done = part.position
        yield from self.ready[done:]

    def __reduce__(self) -> tuple[Any, ...]:
        return FigureTable, (tuple(self),)

    def find(self, key: Key) -> Figure | None:
        """The figure with this `Figure.key`."""
        _, _, rater, _, group, _ = key
        part = self._later.get((group, rater)) or self._later.get((group, None))
        return self._index.get(key) or (None if part is None else part.figures.get(key))

    @cached_property
    def _index(self) -> dict[Key, Figure]:
        return {figure.key: figure for figure in self.ready}


@dataclass
class Figures:
    """Collects figures for one unit and group."""

    unit: str = "item"
    group: str | None = None
    rows: list[Figure] = field(default_factory=list)
    _later: list[_Later] = field(default_factory=list)

    def within(self, unit: str = "item", group: str | None = None) -> "Figures":
        """Another view of the same table."""
        return Figures(unit, group, self.rows, self._later)

    def add_later(self, add: Callable[["Figures"], None], rater: str | None = None) -> None:
        """Leave some figures of this group, or of one rater in it, until they are asked for."""

        def make() -> list[Figure]:
            add(collected := Figures(self.unit, self.group))
            return collected.rows

        self._later.append(_Later(len(self.rows), self.group, rater, make))

    def table(self) -> FigureTable:
        """All that was added, for a result."""
        return FigureTable(self.rows, self._later)

    def add(
        self,
        statistic: str,
        estimate: Estimate,
        rater: str | None = None,
        versus: str | None = None,
        variant: str | None = None,
    ) -> None:
        """Add one row."""
        self.rows.append(
            Figure(
                statistic=statistic,
                unit=self.unit,
                rater=rater,
                versus=versus,
                group=self.group,
                variant=variant,
                estimate=finite(estimate.value),
                se=finite(estimate.se),
                low=finite(estimate.low),
                high=finite(estimate.high),
                n=estimate.n,
                undefined=estimate.undefined,
                observed=finite(estimate.observed),
                chance=finite(estimate.chance),
            )
        )

    def find(self, *key: str | None) -> Figure | None:
        """The row with this `Figure.key`."""
        return next((figure for figure in self.rows if figure.key == key), None)
