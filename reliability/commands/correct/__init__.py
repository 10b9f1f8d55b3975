"""What would the humans have given to everything?"""

from dataclasses import dataclass, replace
from typing import Any

from reliability.commands.correct.mean import run_mean, wants_mean
from reliability.commands.correct.options import CorrectOptions
from reliability.commands.correct.result import CorrectResult
from reliability.commands.correct.run import run_correct
from reliability.commands.correct.sources import read_sets
from reliability.core.options import option, required
from reliability.ingest.entry import LABELS, MoreLabels
from reliability.ingest.options import ReadOptions
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True)
class CorrectArguments(SharingOptions, ReadOptions, CorrectOptions):
    refuses = ("spans",)

    ratings: Any = required(
        f"Labels whose items with a reference are the calibration set. {LABELS}"
    )
    judged: MoreLabels = option(
        None,
        "The judge's labels on the larger set. Items that have no human label belong to it anyway.",
        is_path=True,
    )


@takes(CorrectArguments)
def correct(arguments: CorrectArguments) -> CorrectResult:
    """Estimate the pass rate or mean score that the humans would have given to everything.

    Returns
    -------
    CorrectResult
        The corrected rate, with an interval that covers the sampling error of both sets.

    References
    ----------
    Angelopoulos, Duchi and Zrnic 2023; Rogan and Gladen 1978.

    Examples
    --------
    >>> import reliability as rel
    >>> labels = rel.dataset("deployment_simulated")
    >>> result = rel.correct(labels, humans="sim*", judges="judge", cluster="question")
    >>> result.low < 0.68 < result.high
    True
    """
    reading, options = arguments.only(ReadOptions), arguments.only(CorrectOptions)
    calibration, judged, design = read_sets(arguments.ratings, arguments.judged, reading, options)
    run = run_mean if wants_mean(calibration.scale, arguments.score) else run_correct
    sharing = Sharing(arguments, calibration, judged)
    sets = sharing.labels(calibration), judged and sharing.labels(judged)
    return CorrectResult(sharing.findings(run(*sets, replace(options, design=design))))
