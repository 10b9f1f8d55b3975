"""Which items should the humans label?"""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from reliability.commands.sample.options import SampleOptions
from reliability.commands.sample.result import SampleResult
from reliability.commands.sample.run import run_sample
from reliability.commands.sample.sheet import design_beside
from reliability.commands.sample.sources import read_verdicts
from reliability.core.options import option, required
from reliability.ingest.sheet_options import SheetOptions
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True)
class SampleArguments(SharingOptions, SheetOptions, SampleOptions):
    refuses = ("spans",)

    ratings: Any = required(
        "The judge's labels on every item that could be drawn, in any form that `read` takes."
    )
    to: str | PathLike[str] | None = option(
        None,
        "The blind sheet to write, as CSV or xlsx; or as html, a page for each human to label in. "
        "With {rater} in its name, each human of `assign` gets their own sheet too.",
        is_path=True,
        kw_only=True,
    )
    design_to: str | PathLike[str] | None = option(
        None,
        "Where the design is saved with the sheet. By default beside it, as SHEET.design.json.",
        is_flag=False,
        kw_only=True,
    )
    overwrite: bool = option(
        False,
        "Replace a sheet that someone has changed, or a different design.",
        is_flag=False,
        kw_only=True,
    )


@takes(SampleArguments)
def sample(arguments: SampleArguments) -> SampleResult:
    """Choose the items that humans should label, and make a sheet that hides the judge's answers.

    Whole clusters are drawn at random, in strata of the judge's verdict or pass share. The result
    records each item's chance of selection. It is the design, which the filled sheet needs.

    Returns
    -------
    SampleResult
        The items drawn, their strata, and the sheet.

    Examples
    --------
    >>> import reliability as rel
    >>> labels = rel.dataset("deployment_simulated")
    >>> design = rel.sample(labels, judges="judge", size=100, balance=True)
    >>> [(row["stratum"], row["drawn"]) for row in design.strata]
    [('0', 50), ('1', 50)]
    """
    options = arguments.only(SampleOptions)
    verdicts = read_verdicts(arguments.ratings, arguments.only(SheetOptions), options.text_columns)
    to = None if arguments.to is None else Path(arguments.to)
    design_to = Path(arguments.design_to) if arguments.design_to else to and design_beside(to)
    sharing = Sharing(arguments, verdicts, others=options.humans_assigned)
    verdicts, options = (
        sharing.labels(verdicts),
        replace(options, assign=sharing.names(options.assign)),
    )
    drawn = sharing.findings(run_sample(verdicts, options, design_to.name if design_to else None))
    if design_to is not None:
        from reliability.commands.sample.report.files import save_sample

        drawn = save_sample(drawn, verdicts, to, design_to, overwrite=arguments.overwrite)
    return SampleResult(drawn)
