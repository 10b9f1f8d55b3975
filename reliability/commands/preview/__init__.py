"""The public function `preview`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reliability.commands.preview.result import PreviewResult
from reliability.commands.preview.run import run_preview
from reliability.evaluation.spans.entry import or_spans
from reliability.ingest.entry import SOURCES, sources_in
from reliability.ingest.sheet_options import SheetOptions
from reliability.ingest.sheets import read_variables
from reliability.pipeline.keywords import takes_sources
from reliability.pipeline.sharing import Sharing, SharingOptions


@dataclass(frozen=True, kw_only=True)
class PreviewArguments(SharingOptions, SheetOptions):
    pass


@takes_sources(PreviewArguments, "sources", SOURCES)
@or_spans
def preview(sources: Sequence[Any], options: PreviewArguments) -> PreviewResult:
    """Show how labels are read, before any statistic is computed.

    Where `read` would ask for an option, this proposes one from the data, and says so. A fault in
    the data or in a given option still raises, and the error lists every such fault.

    Returns
    -------
    PreviewResult
        The raters, scale and overlap that were found, and the command to run next.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.preview(rel.dataset("toy"), humans="A,B,C").next_command.split()[1]
    'study'
    """
    given, reading = sources_in(*sources, series_too=True), options.only(SheetOptions)
    if not options.anonymize:
        return Sharing(options).result(run_preview(given, reading))
    # Nobody's name is known until the labels are read, so nothing is proposed.
    ratings = read_variables(given, reading)
    sharing = Sharing(options, ratings)
    result = run_preview([sharing.ratings(ratings)], SheetOptions())
    return sharing.result(result.replaced(columns=[]))
