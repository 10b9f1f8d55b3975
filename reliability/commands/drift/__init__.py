"""The public function `drift`."""

from dataclasses import dataclass
from typing import Any

from reliability.commands.drift.options import DriftOptions
from reliability.commands.drift.result import DriftResult
from reliability.commands.drift.run import run_drift
from reliability.commands.drift.sources import read_sides
from reliability.core.options import option, required
from reliability.core.ratings import Ratings
from reliability.ingest.entry import LABELS, MoreLabels
from reliability.ingest.options import ReadOptions
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True)
class DriftArguments(SharingOptions, ReadOptions, DriftOptions):
    old: Any = required(f"A study's result, its JSON file, or the earlier labels. {LABELS}")
    new: Any = required("The later result or labels, given in the same way.")
    reference: MoreLabels = option(
        None, "Human labels to read with each side.", is_path=True, kw_only=True
    )


@takes(DriftArguments)
def drift(arguments: DriftArguments) -> DriftResult:
    """Check whether a judge has got worse.

    A judge has regressed if its agreement, overall or in a group, fell significantly and by more
    than `margin`, or an error rate rose in that way. It is stable if the intervals rule that out.
    Where the mix of labels changed, agreement is the human gap unless gold or shared items serve.
    Labels are read and scored with a saved side's settings, unless an option overrides them.

    Returns
    -------
    DriftResult
        The verdict, the change in each figure, and the answers that flipped.

    References
    ----------
    Cohen 1960; Holm 1979.

    Examples
    --------
    >>> import reliability as rel
    >>> baseline = rel.study(rel.dataset("deployment_simulated"), judges="judge")
    >>> rel.drift(baseline, rel.dataset("update_simulated")).verdict
    'regressed'
    """
    reading = arguments.only(ReadOptions)
    sides = read_sides(arguments.old, arguments.new, arguments.reference, reading)
    sharing = Sharing(arguments, *(side for side in sides if isinstance(side, Ratings)))
    old, new = (sharing.ratings(side) if isinstance(side, Ratings) else side for side in sides)
    return sharing.result(
        run_drift(old, new, arguments.only(DriftOptions), judges=arguments.judges)
    )
