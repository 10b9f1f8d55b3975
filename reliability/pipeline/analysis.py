"""The steps that a command declares, and the pipeline that runs them.

sources -> read(needs) -> Ratings | Sheet | Spans -> core -> Findings -> Result
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from reliability.core.errors import ReliabilityError, listing, option_name
from reliability.core.names import as_names
from reliability.core.options import Options, declarations
from reliability.core.ratings import Ratings
from reliability.core.spans import Spans
from reliability.core.variables import Sheet
from reliability.ingest.entry import as_ratings, sources_in
from reliability.ingest.options import Needs, ReadOptions
from reliability.ingest.sheets import read_variables
from reliability.pipeline.findings import Findings
from reliability.pipeline.result import Result
from reliability.pipeline.saved_design import read_with_design
from reliability.pipeline.sharing import Sharing
from reliability.readers.exports.spans import HoldsSpans

OptionSet = TypeVar("OptionSet", bound=Options)
Found = TypeVar("Found", bound=Findings)


class OnSpans(NamedTuple):
    """What a command does with spans. Of its own options, only the `keywords` apply to them."""

    core: Callable[[Spans, Any], Findings]
    result: type[Result]
    keywords: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Analysis(Generic[OptionSet, Found]):
    """A command that answers from one set of labels.

    Attributes
    ----------
    options, result
        The set of its own options, and the class that its public function returns.
    core
        Its findings on labels of one scale.
    needs
        What it asks of reading, given its own options.
    read
        Its own way from the sources and the reading options to its labels, if it has one.
    on_sheet, on_spans
        Its findings on the other kinds of data, if it takes them.
    weighted
        Whether it takes a sample's design, which then replaces its option `design`.
    """

    options: type[OptionSet]
    result: type[Result]
    core: Callable[[Ratings, OptionSet], Found]
    needs: Callable[[OptionSet], Needs] = lambda _: Needs()
    read: Callable[[Sequence[Any], Any], Ratings | Sheet] | None = None
    on_sheet: Callable[[Sheet, OptionSet], Found] | None = None
    on_spans: OnSpans | None = None
    weighted: bool = False

    def run(self, arguments: Any) -> Any:
        """The result for the public function's arguments, whose `ratings` are the labels."""
        data, options = self._read(sources_in(arguments.ratings), arguments)
        if isinstance(data, Spans):
            assert self.on_spans is not None
            return span_result(self.on_spans, data, arguments)
        sharing = Sharing(arguments, data)
        options = sharing.options(options, data)
        match sharing.labels(data):
            case Ratings() as ratings:
                findings = self.core(ratings, options)
            case Sheet() as sheet:
                assert self.on_sheet is not None, (
                    "`read` gives a sheet only if there is a use for it"
                )
                findings = self.on_sheet(sheet, options)
        return self.result(sharing.findings(findings))

    def _read(
        self, sources: Sequence[Any], arguments: Any
    ) -> tuple[Ratings | Sheet | Spans, OptionSet]:
        options = arguments.only(self.options)
        reading = replace(arguments, needs=self.needs(options))
        read = self.read or (read_variables if self.on_sheet else _read_one_variable)
        try:
            if not arguments.spans and self.weighted:
                data, design = read_with_design(partial(read, sources), reading, arguments.design)
                return data, replace(options, design=design)
            if not arguments.spans:
                return read(sources, reading), options
        except HoldsSpans:
            if self.on_spans is None:
                raise
        assert self.on_spans is not None, "a command without it refuses the option `spans`"
        return read_as_spans(self.on_spans, sources, arguments), options


def _read_one_variable(sources: Sequence[Any], options: ReadOptions) -> Ratings:
    return as_ratings(*sources, options=options)


def read_as_spans(use: OnSpans, sources: Sequence[Any], arguments: ReadOptions) -> Spans:
    """Read spans, and refuse any option that would do nothing to them."""
    from reliability.ingest.spans.read import HONOURED, read_spans

    idle = [
        option.name
        for option in declarations(type(arguments))
        if option.name not in (*HONOURED, *use.keywords, "ratings", "anonymize", "skip_check")
        and not _is_default(getattr(arguments, option.name), option.default)
    ]
    if idle:
        raise ReliabilityError(
            f"{listing(map(option_name, idle))} cannot be applied to spans. Leave it out."
        )
    text, *more = as_names(getattr(arguments, "text", None)) or (None,)
    if more:
        raise ReliabilityError(
            f"{option_name('text')}: a span's offsets count within one text. Name only its column."
        )
    return read_spans(sources, arguments.only(ReadOptions, spans=True), text)


def span_result(use: OnSpans, spans: Spans, arguments: Any) -> Any:
    """The result of a command on spans."""
    sharing = Sharing(arguments, spans.ratings)
    return use.result(sharing.findings(use.core(sharing.spans(spans), arguments)))


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, str | int | float) and value == default)
