"""The options that say how raters are scored."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from reliability.core.errors import require_choice
from reliability.core.names import Names
from reliability.core.options import Options, option
from reliability.core.progress import Progress, silent
from reliability.core.weights import Weighting
from reliability.counts.votes import TieRule
from reliability.estimators.judge.floor import FloorDefinition, FloorSummary
from reliability.inference.options import IntervalOptions

# The recall of each class that a judge must reach where the humans set no floor.
DEFAULT_MIN_RECALL = 0.7
# The text is `as:LABEL`.
Policy: TypeAlias = Literal["wrong", "drop", "error"] | str


@dataclass(frozen=True, kw_only=True)
class PanelOptions(Options):
    """The options of reading that a command about a panel of raters looks at again."""

    raters: Names = None
    progress: Progress = silent


@dataclass(frozen=True, kw_only=True)
class WeightOptions(Options):
    """How much a near miss counts."""

    weights: Weighting = option(
        None,
        "The credit for a near miss: a name, or a matrix of agreement weights, which as text is "
        "1,0.5;0.5,1. By default, quadratic on an ordered scale and otherwise identity.",
    )


@dataclass(frozen=True, kw_only=True)
class TieOptions(Options):
    """What the reference is where the humans are tied."""

    ties: TieRule = option(
        "split",
        "What a tie in the reference becomes: split between the tied labels, left out, a fail or "
        "a pass.",
    )


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(IntervalOptions, TieOptions, WeightOptions):
    """How judges are scored, and what the humans are scored against."""

    invalid: Policy = option(
        "wrong", "What a judge's answer that is no label counts as. as:LABEL makes it that label."
    )
    missing: Policy = option(
        "drop", "What an item that a judge did not answer counts as. as:LABEL gives it that label."
    )
    floor: FloorDefinition = option(
        "loo-split",
        "What each human is scored against: the others' consensus (loo, with a rule for its "
        "ties), each other human (pairwise), or everyone's consensus (inclusive).",
    )
    floor_summary: FloorSummary = option(
        "mean", "Whether the floor is the humans' mean kappa, or the weakest human's."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for keyword, policy in (("invalid", self.invalid), ("missing", self.missing)):
            if not str(policy).startswith("as:"):
                require_choice(keyword, policy, ("wrong", "drop", "error", "as:LABEL"))
