"""The options that say how labels become a benchmark's score."""

from dataclasses import dataclass, replace
from typing import Literal, Self, TypeAlias

from reliability.core.errors import ReliabilityError, listing, option_name
from reliability.core.options import Options, option
from reliability.core.ratings import Ratings

Score: TypeAlias = Literal["item", "all-pass", "mean", "weighted"]


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(Options):
    """How a benchmark scores its items or responses."""

    score: Score | None = option(
        None,
        "The score: the share of items that pass; the share of responses whose items all pass; the "
        "mean label; or each response's share of its `points`. By default weighted with `points`, "
        "mean with no passing label, all-pass with `response`, and otherwise item.",
    )
    points: str | None = option(
        None,
        "The column of each item's points in a weighted rubric. An item with negative points is a "
        "penalty, taken when the item is met.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.score is not None and (self.score == "weighted") != (self.points is not None):
            raise ReliabilityError(
                f"{option_name('score', 'weighted')} and {option_name('points')} go together, and "
                "no other score takes points. Name the column that holds each item's points."
            )

    def settled_for(self, ratings: Ratings) -> Self:
        """The options with `score` chosen. A score that the labels cannot give is refused."""
        scale, score = ratings.scale, self.score
        if score is None and self.points is not None:
            score = "weighted"
        elif score is None and scale.has_only_a_mean:
            score = "mean"
        elif score is None:
            score = "all-pass" if ratings.response else "item"
        if score != "mean" and scale.positive is None:
            raise ReliabilityError(
                f"{option_name('score', score)} needs a passing label. Name one of "
                f"{listing(scale.labels)} with {option_name('positive')}. If they are grades, "
                f"use {option_name('score', 'mean')}."
            )
        if score in ("all-pass", "weighted") and not ratings.response:
            raise ReliabilityError(
                f"{option_name('score', score)} scores whole responses. Name the column that says "
                f"which response an item belongs to with {option_name('response')}."
            )
        return replace(self, score=score)
