"""The options of a correction."""

from dataclasses import dataclass
from typing import Literal

from reliability.core.options import option
from reliability.estimators.judge.corrected_rate import CorrectionMethod
from reliability.evaluation.design import DesignOptions
from reliability.evaluation.options import TieOptions
from reliability.inference.options import IntervalOptions


@dataclass(frozen=True, kw_only=True)
class CorrectOptions(DesignOptions, IntervalOptions, TieOptions):
    """What may be assumed of the calibration set."""

    method: CorrectionMethod = option(
        "ppi",
        "ppi if the calibration set is a random sample of the same population as the judged set; "
        "stratified if it was drawn at random within each of the judge's verdicts; or rogan-gladen "
        "if only the judge's error rates carry over.",
    )
    score: Literal["item", "mean"] | None = option(
        None,
        "What to correct: the share of items that pass, or the mean label. By default the mean if "
        "the labels are numbers or grades with no passing label.",
    )
