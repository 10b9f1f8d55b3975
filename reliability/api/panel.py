"""The steps that every public coefficient shares."""

from dataclasses import dataclass, replace
from typing import Any

from reliability.adapters.panel import as_ratings, select_panel
from reliability.analyses.protocol import scale_notes
from reliability.core.cells import INVALID
from reliability.core.errors import ReliabilityError, plural
from reliability.core.estimate import Estimate
from reliability.core.names import Names
from reliability.core.ratings import Ratings
from reliability.counts.patterns import Patterns, count
from reliability.inference.method import Method
from reliability.inference.sample import Sample


@dataclass(frozen=True, eq=False)
class Counted:
    ratings: Ratings
    patterns: Patterns
    sample: Sample

    @classmethod
    def of(cls, ratings: Ratings, method: Method, *, named: bool = True) -> "Counted":
        ratings.require_settled()
        patterns = count(ratings, named=named)
        require_pairs(ratings, patterns)
        return cls(ratings, patterns, Sample(patterns.rows, method))

    @classmethod
    def panel(
        cls, data: Any, labels: Names, level: str | None, clusters: Any, method: Method, named: bool
    ) -> "Counted":
        return cls.of(
            select_panel(as_ratings(data, labels, level, clusters))[0], method, named=named
        )

    def noted(self, estimate: Estimate, weighted: bool = True) -> Estimate:
        """The estimate with the notes on how its input was read."""
        ratings, cells = self.ratings, self.patterns.cells
        notes = [*ratings.reading.notes, *scale_notes(ratings.scale, weighted)]
        if invalid := self.sample.weight[cells.item] @ (cells.code == INVALID):
            notes.append(f"Left out: {plural(invalid, 'invalid answer')}.")
        if estimate.n < ratings.n_items:
            notes.append(f"Used {estimate.n:,} of {ratings.n_items:,} items; the rest lack labels.")
        return replace(estimate, notes=(*estimate.notes, *notes))


def require_pairs(ratings: Ratings, patterns: Patterns) -> None:
    if len(ratings.raters) < 2:
        raise ReliabilityError(
            f"{ratings.source}: agreement needs at least two raters, but there is one. Give one "
            "row per item and one column per rater."
        )
    if patterns.votes().sum(axis=1).max(initial=0) < 2:
        raise ReliabilityError(
            f"{ratings.source}: no item has two ratings, so there is no overlap to measure. "
            "Check that the raters' item ids match."
        )
