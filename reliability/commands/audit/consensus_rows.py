"""The parts of an audit's result that describe its consensus."""

from typing import Literal, NotRequired, TypeAlias, TypedDict

ConsensusModelName: TypeAlias = Literal["calibrated", "dawid-skene"]


class ConsensusModel(TypedDict):
    """How the consensus was made.

    `weights` has each model's part in a consensus of labels. `gold_items` counts the items that
    calibrated it. On scores, a confidence is the chance of being within `tolerance`.
    """

    name: Literal["calibrated", "dawid-skene", "mean"]
    weights: dict[str, float] | None
    gold_items: int
    tolerance: float | None


class AdjudicateRow(TypedDict):
    """An item whose consensus is unsure. A mean of scores has an interval."""

    item: str
    label: str
    confidence: float
    votes: dict[str, int]
    text: str | None
    low: NotRequired[float]
    high: NotRequired[float]


class ConsensusRow(TypedDict):
    """An item's consensus label. `majority` is None where the vote is tied.

    A mean of scores also has its unrounded `score`, a standard error and an interval.
    """

    item: str
    label: str
    confidence: float
    majority: str | None
    labels: int
    score: NotRequired[float]
    se: NotRequired[float]
    low: NotRequired[float]
    high: NotRequired[float]
