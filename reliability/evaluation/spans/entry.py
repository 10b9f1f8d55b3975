"""Lets an analysis of labels take spans instead."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from reliability.core.errors import ReliabilityError, listing
from reliability.core.names import as_names
from reliability.core.options import declarations, names_of
from reliability.core.spelling import option_name
from reliability.evaluation.spans.options import SpanOptions
from reliability.ingest.entry import sources_in
from reliability.ingest.options import ReadOptions
from reliability.pipeline.result import Result
from reliability.pipeline.sharing import Sharing, SharingOptions
from reliability.readers.exports.spans import HoldsSpans

Analysis = TypeVar("Analysis", bound=Callable[..., Result])


def or_spans(analysis: Analysis) -> Analysis:
    """Analyse spans if the options ask for that, or a source holds nothing else.

    The analysis takes its options last. Its sources come before them, or are their `ratings`.
    """

    @wraps(analysis)
    def either(*given: Any) -> Result:
        *separate, options = given
        if not options.spans:
            try:
                return analysis(*given)
            except HoldsSpans:
                pass
        sources = sources_in(*(separate[0] if separate else [options.ratings]))
        return _analyse(analysis.__name__, sources, options)

    return cast(Analysis, either)


def _analyse(command: str, sources: Sequence[Any], given: ReadOptions) -> Result:
    from reliability.evaluation.spans.preview import preview_spans
    from reliability.evaluation.spans.result import SpanAudit, SpanComparison, SpanStudy
    from reliability.evaluation.spans.run import run_spans
    from reliability.ingest.spans.read import HONOURED, read_spans

    span_keywords = [name for name in names_of(SpanOptions) if hasattr(given, name)]
    idle = [
        option.name
        for option in declarations(type(given))
        if option.name not in (*HONOURED, *span_keywords, "ratings", "anonymize")
        and not _is_default(getattr(given, option.name), option.default)
    ]
    if idle:
        raise ReliabilityError(
            f"{listing(map(option_name, idle))} cannot be applied to spans. Leave it out."
        )
    text, *more = as_names(getattr(given, "text", None)) or (None,)
    if more:
        raise ReliabilityError(
            f"{option_name('text')}: a span's offsets count within one text. Name only its column."
        )
    options = given.only(SpanOptions, text=text)
    spans = read_spans(sources, given.only(ReadOptions, spans=True), options.text)
    results = {kind.command: kind for kind in (SpanComparison, SpanStudy, SpanAudit)}
    sharing = Sharing(naming := given.only(SharingOptions), spans.ratings)
    if command not in results:
        return sharing.result(preview_spans(sharing.spans(spans), anonymize=naming.anonymize))
    settings = {name: getattr(options, name) for name in span_keywords}
    return sharing.result(run_spans(results[command], sharing.spans(spans), options, settings))


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, str | int | float) and value == default)
