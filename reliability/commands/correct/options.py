"""The options of a correction."""

from dataclasses import dataclass
from typing import Literal

from reliability.checks.sampling import SAMPLING
from reliability.core.options import option
from reliability.estimators.judge.corrected_rate import (
    PPI,
    ROGAN_GLADEN,
    STRATIFIED,
    CorrectionMethod,
)
from reliability.evaluation.design import DesignOptions
from reliability.evaluation.options import TieOptions
from reliability.inference.options import IntervalOptions
from reliability.pipeline.checks import OriginOptions


@dataclass(frozen=True, kw_only=True)
class CorrectOptions(OriginOptions, DesignOptions, IntervalOptions, TieOptions):
    """What may be assumed of the calibration set."""

    method: CorrectionMethod | None = option(
        None,
        "ppi if the calibration set is a random sample of the same population as the judged set; "
        "stratified if it was drawn at random within each of the judge's verdicts; or rogan-gladen "
        "if only the judge's error rates carry over. By default the one that `drawn_by` implies, "
        "or else ppi unless the sets look unlike.",
    )
    score: Literal["item", "mean"] | None = option(
        None,
        "What to correct: the share of items that pass, or the mean label. By default the mean if "
        "the labels are numbers or grades with no passing label.",
    )

    @property
    def stated_method(self) -> str | None:
        """The method that the user chose, or that follows from how they drew the items."""
        implied = {"random": PPI, "verdict": STRATIFIED, "label": ROGAN_GLADEN}
        return self.method or implied.get(self.drawn_by or "")

    @property
    def asks_how_drawn(self) -> bool:
        return not (self.stated_method or self.skips(SAMPLING.code))
