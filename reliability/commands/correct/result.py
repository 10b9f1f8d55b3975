"""What a correction returns."""

from dataclasses import dataclass
from typing import ClassVar, TypedDict

from reliability.evaluation.design import DesignSummary
from reliability.pipeline.findings import EstimateFindings
from reliability.pipeline.result import Result


class SetSizes(TypedDict):
    """The items that humans labelled too, and those that only the judge did."""

    calibration: int
    judged: int


class RefusedRow(TypedDict):
    """A judge whose pass rate could not be corrected."""

    judge: str
    reason: str
    reason_code: str


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CorrectFindings(EstimateFindings):
    """The fields of `CorrectResult`."""

    command: ClassVar[str] = "correct"

    judge: str
    method: str
    assumption: str
    estimate: float | None
    low: float | None
    high: float | None
    sets: SetSizes
    refused: list[RefusedRow]
    sets_differ: bool = False
    score: str = "item"
    design: DesignSummary | None = None


class CorrectResult(Result, CorrectFindings):
    """The pass rate that the humans would have given. It also has the attributes of `Result`.

    Attributes
    ----------
    judge : str
        The judge behind the headline: the one that best tells passes from fails.
    method : str
        The method used.
    assumption : str
        What must hold for the figure to be right.
    estimate, low, high : float or None
        The corrected rate and its interval. None where it is undefined.
    sets : SetSizes
        The sizes of the two sets.
    refused : list of RefusedRow
        The judges left uncorrected.
    sets_differ : bool
        Whether the judge's pass rate differs between the sets by more than a random sample would
        show. The right method then depends on the cause, which the data cannot tell.
    score : {"item", "mean"}
        Whether the estimate is a pass rate or a mean. A mean combines all the judges, and `judge`
        then lists them.
    design : DesignSummary or None
        With `design`, how many items were drawn, returned and held out.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.correct(rel.dataset("deployment_simulated"), judges="judge").sets
    {'calibration': 468, 'judged': 1926}
    """
