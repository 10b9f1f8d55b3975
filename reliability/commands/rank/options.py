"""The options of a ranking."""

from dataclasses import dataclass

from reliability.core.options import option, same_as
from reliability.evaluation.design import DesignOptions
from reliability.evaluation.options import TieOptions
from reliability.evaluation.score_options import ScoreOptions
from reliability.inference.options import ConfidenceOptions
from reliability.pipeline.checks import OriginOptions

SYSTEM = "system"


@dataclass(frozen=True, kw_only=True)
class RankOptions(OriginOptions, ScoreOptions, DesignOptions, TieOptions):
    """What is ranked, and by which score."""

    system: str | None = option(
        None,
        "The column that says which system produced each item. By default the column called "
        "system. Without one, all the items are scored as one system.",
    )
    baseline: str | None = option(
        None,
        "For verdicts on pairs, the label that means that the baseline won. Each system is then "
        "scored by its win rate, with a tie as half a win.",
    )
    confidence: float = same_as(ConfidenceOptions, "confidence")
