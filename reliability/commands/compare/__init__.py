"""The public function `compare`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from reliability.commands.compare.options import CompareOptions
from reliability.commands.compare.result import CompareResult
from reliability.commands.compare.run import run_compare
from reliability.commands.compare.variables import compare_variables
from reliability.core.options import required
from reliability.core.variables import Sheet
from reliability.evaluation.spans.entry import or_spans
from reliability.ingest.count_tables import read_count_table
from reliability.ingest.entry import LABELS, sources_in
from reliability.ingest.panel_choice import read_for_panels
from reliability.ingest.sheet_options import SheetOptions
from reliability.ingest.sheets import read_variables
from reliability.pipeline.keywords import takes
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True)
class CompareArguments(SharingOptions, SheetOptions, CompareOptions):
    ratings: Any = required(f"The raters' labels. {LABELS}")


@takes(CompareArguments)
@or_spans
def compare(arguments: CompareArguments) -> CompareResult:
    """Say which agreement coefficient to report, and why the coefficients differ.

    The scale and the design decide, never the size of a figure. The groups of `by` are tested
    against each other, and so are two panels. A coding sheet gets a row for each variable.

    Returns
    -------
    CompareResult
        The recommendation, every coefficient that applies, and the explanation.

    References
    ----------
    Gwet 2014; Krippendorff 2004; Landis and Koch 1977; Holm 1979.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.compare(rel.dataset("prevalence_rare")).recommendation["statistic"]
    'cohen_kappa'
    """
    sources, options = sources_in(arguments.ratings), arguments.only(CompareOptions)
    if arguments.table is None:
        read = partial(read_for_panels, versus=arguments.versus)
        ratings = read_variables(sources, arguments.needing(columns=options.text_columns), read)
    else:
        reading = arguments.of_variable(None, (), "a table of counts")
        ratings = read_count_table(sources, reading, contingency=arguments.table == "contingency")
    sharing = Sharing(arguments, ratings)
    raters = sharing.raters(ratings, arguments.raters, "raters")
    options = replace(options, versus=sharing.raters(ratings, options.versus, "versus"))
    if isinstance(ratings := sharing.ratings(ratings), Sheet):
        return sharing.result(compare_variables(ratings, options, raters=raters))
    return sharing.result(run_compare(ratings, options, raters=raters))
