"""How were the files read?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from reliability.commands.preview.result import PreviewResult, SpanPreviewResult
from reliability.commands.preview.run import run_preview
from reliability.commands.preview.spans import preview_spans
from reliability.ingest.entry import SOURCES, sources_in
from reliability.ingest.sheet_options import SheetOptions
from reliability.ingest.sheets import read_variables
from reliability.pipeline.analysis import OnSpans, read_as_spans, span_result
from reliability.pipeline.keywords import takes_sources
from reliability.pipeline.sharing import Sharing, SharingOptions
from reliability.readers.exports.spans import HoldsSpans


@dataclass(frozen=True, kw_only=True)
class PreviewArguments(SharingOptions, SheetOptions):
    pass


ON_SPANS = OnSpans(preview_spans, SpanPreviewResult)


@takes_sources(PreviewArguments, "sources", SOURCES)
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
    with suppress(HoldsSpans):
        if not (options.spans or options.anonymize):
            return PreviewResult(Sharing(options).findings(run_preview(given, reading)))
        if not options.spans:  # nobody's name is known until it is read, so nothing is proposed
            sharing = Sharing(options, labels := read_variables(given, reading))
            findings = run_preview([sharing.labels(labels)], SheetOptions())
            return PreviewResult(sharing.findings(findings.replaced(columns=[])))
    return span_result(ON_SPANS, read_as_spans(ON_SPANS, given, options), options)
