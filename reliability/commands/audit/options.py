"""The options of an audit."""

from dataclasses import dataclass
from math import inf

from reliability.commands.audit.result import ConsensusModelName
from reliability.core.options import Bounds, option
from reliability.evaluation.options import PanelOptions, WeightOptions
from reliability.evaluation.texts import TextOptions
from reliability.inference.options import IntervalOptions
from reliability.pipeline.checks import CheckOptions


@dataclass(frozen=True, kw_only=True)
class AuditOptions(CheckOptions, PanelOptions, TextOptions, IntervalOptions, WeightOptions):
    """Who is tested, and how strictly."""

    fdr: float = option(
        0.05, "The false discovery rate among flagged annotators.", within=Bounds(0, 0.5)
    )
    min_labels: int = option(
        20, "Annotators with fewer labels are not tested.", within=Bounds(10, inf, closed=True)
    )
    model: ConsensusModelName = option(
        "calibrated",
        "How labels become a consensus: by several models whose confidence is calibrated, and by a "
        "mean on scores; or by Dawid-Skene alone.",
    )
