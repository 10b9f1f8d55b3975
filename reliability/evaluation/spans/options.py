"""The options of a comparison, a study or an audit that apply to spans."""

from dataclasses import dataclass
from math import inf

from reliability.core.options import Bounds, option
from reliability.inference.options import IntervalOptions


@dataclass(frozen=True, kw_only=True)
class SpanOptions(IntervalOptions):
    """A command that has an option of the same name supplies its value."""

    text: str | None = option(None, "The column that holds each document's text.")
    margin: float = option(
        0.10, "How far below the humans' F1 a judge may be.", within=Bounds(0, 1, closed=True)
    )
    min_answered: float = option(
        0.9,
        "The share of the humans' documents that a judge must do to be admitted.",
        within=Bounds(0, 1, closed=True),
    )
    fdr: float = option(
        0.05, "The false discovery rate among flagged annotators.", within=Bounds(0, 0.5)
    )
    min_labels: int = option(
        10,
        "Annotators with fewer documents are not tested.",
        within=Bounds(10, inf, closed=True),
    )
