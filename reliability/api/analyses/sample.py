"""The function that chooses the items for the humans."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from reliability.analyses.sample.options import SampleOptions
from reliability.analyses.sample.result import SampleResult
from reliability.analyses.sample.run import run_sample
from reliability.analyses.sample.sheet import sheet_files
from reliability.analyses.sample.sources import read_verdicts
from reliability.api.keywords import takes
from reliability.core.options import option, required
from reliability.ingest.options import ReadOptions
from reliability.report.files import input_paths, write_table


@dataclass(frozen=True)
class SampleArguments(ReadOptions, SampleOptions):
    ratings: Any = required(
        "The judge's labels on every item that could be drawn, in any form that `read` takes."
    )
    to: str | PathLike[str] | None = option(
        None,
        "The blind sheet to write, as CSV or xlsx. With {rater} in its name, each human of "
        "`assign` gets their own.",
        is_path=True,
        kw_only=True,
    )


@takes(SampleArguments)
def sample(arguments: SampleArguments) -> SampleResult:
    """Choose the items that humans should label, and make a sheet that hides the judge's answers.

    Whole clusters are drawn at random, in strata of the judge's verdict or pass share. The result
    records each item's chance of selection. Give it as `design` when the labels come back.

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
    ratings = read_verdicts(arguments.ratings, arguments.only(ReadOptions), arguments.text)
    result = run_sample(ratings, arguments.only(SampleOptions))
    if arguments.to is None:
        return result
    files = sheet_files(result.to_frame("sheet"), Path(arguments.to))
    for path, sheet in files.items():
        write_table(path, sheet, input_paths(result.protocol))
    record = result.protocol
    record["settings"]["to"] = str(arguments.to)
    return result.replaced(protocol=record)
