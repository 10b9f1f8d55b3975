"""The rows that an audit of a sheet adds to its result."""

from typing import TypedDict

from reliability.evaluation.confusions import ConfusedLabels


class AuditedAnnotator(TypedDict):
    """One annotator on one variable. `kappa` is against the others."""

    rater: str
    status: str
    reasons: list[str]
    labels: int
    kappa: float | None
    low: float | None
    high: float | None


class AuditedVariable(TypedDict):
    """The pool on one variable. `camps` and `alike` hold sets of annotators, by name."""

    variable: str
    level: str
    n: float
    counts: dict[str, float] | None
    agreement: float | None
    alpha: float | None
    low: float | None
    high: float | None
    undefined: str | None
    confused: list[ConfusedLabels]
    at_chance: bool | None
    camps: list[list[str]]
    alike: list[list[str]]
    annotators: list[AuditedAnnotator]
