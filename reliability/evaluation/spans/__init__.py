"""How well raters agree on marked passages: what several commands do with `spans`."""

from collections.abc import Callable
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, cast, overload

from reliability.core.names import as_names
from reliability.core.options import Options, names_of
from reliability.core.spans import Spans
from reliability.evaluation.spans.options import SpanOptions
from reliability.evaluation.spans.result import SpanFindings, SpanResult
from reliability.pipeline.analysis import OnSpans

P = ParamSpec("P")
Returned_co = TypeVar("Returned_co", covariant=True)


def on_spans(kind: type[SpanFindings], own_options: type[Options]) -> OnSpans:
    """The declaration for the command whose findings on spans are of this `kind`."""
    keywords = [name for name in names_of(SpanOptions) if name in names_of(own_options)]

    def core(spans: Spans, arguments: Any) -> SpanFindings:
        from reliability.evaluation.spans.run import run_spans

        options = arguments.only(SpanOptions, text=next(iter(as_names(arguments.text)), None))
        return run_spans(kind, spans, options, {name: getattr(options, name) for name in keywords})

    return OnSpans(core, SpanResult, keywords)


class TakesSpans(Protocol[P, Returned_co]):
    """A public function, whose result is a `SpanResult` if it is called with spans=True."""

    @overload
    def __call__(self, *args: Any, spans: Literal[True], **kwargs: Any) -> SpanResult: ...

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Returned_co: ...


def typed_by_spans(function: Callable[P, Returned_co | SpanResult]) -> TakesSpans[P, Returned_co]:
    """Tell a type checker which of its two results a function gives."""
    return cast(Any, function)
