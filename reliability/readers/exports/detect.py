"""Recognises a tool's export by its structure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from reliability.core.errors import ReliabilityError, option_name, quote
from reliability.core.names import lookup
from reliability.core.notes import Note, NoteKind
from reliability.readers.content import Content
from reliability.readers.exports import (
    anthropic_batch,
    argilla,
    bedrock_batch,
    deepeval,
    doccano,
    gemini_batch,
    inspect_ai,
    label_studio,
    label_studio_csv,
    label_studio_spans,
    langfuse,
    langsmith,
    mlflow,
    mturk,
    openai_batch,
    phoenix,
    prodigy,
    promptfoo,
)
from reliability.readers.exports.answers import (
    REGIONS_LEFT_OUT,
    Export,
    ExportTable,
    NoLabels,
    Unreadable,
)
from reliability.readers.exports.spans import START, HoldsSpans
from reliability.readers.records import read_records
from reliability.readers.table import Request, Table

EXPORT_READ_PLAINLY = NoteKind(
    "export_read_plainly",
    "A tool's own rules were not applied.",
    doubt="an export was read as a plain table",
)
HOLDS_SPANS = NoteKind("holds_spans", "The export also holds spans.")


@dataclass(frozen=True)
class Tool:
    """One layout of a tool's export.

    With a `trap`, options may name the file's own columns, and then it is read as a plain table.
    The trap is what a reader must be told of that. Naming `own_columns` changes nothing.
    `read_spans` takes what `read` does, if the tool can mark spans of text.
    """

    name: str
    recognises: Callable[[Any], bool]
    read: Callable[..., Export]
    trap: str | None = None
    own_columns: tuple[str, ...] = ()
    read_spans: Callable[..., Export] | None = None

    def as_plain(self, table: Table) -> Table:
        text = (
            f"{table.source}: read as a plain table, not by the rules for {self.name}, since an "
            f"option names one of its columns. So {self.trap}."
        )
        return table.with_notes(Note(EXPORT_READ_PLAINLY, text))


_CUT_OFF = "a reply that was cut off counts as any other"
_BROKEN_GRADER = "a grader that broke counts as a fail"
_LANGFUSE = "id is the score's, not the item's, and a category's value may be 0 whatever it is"
_PHOENIX = "id is the annotation's, and the item is span_id"
_PACKED = "its assessments are not unpacked"
_MLFLOW = "an assessment that was replaced counts as any other"

# These take the list of records.
_JSON_TOOLS = (
    Tool(
        "Label Studio",
        label_studio.recognises,
        label_studio.read,
        read_spans=label_studio_spans.read,
    ),
    Tool("Argilla", argilla.recognises, argilla.read),
    Tool("Inspect AI", inspect_ai.recognises, inspect_ai.read),
    Tool("promptfoo", promptfoo.recognises, promptfoo.read),
    Tool("promptfoo", promptfoo.recognises_lines, promptfoo.read_lines, trap=_BROKEN_GRADER),
    Tool("DeepEval", deepeval.recognises, deepeval.read),
    Tool("Langfuse", langfuse.recognises, langfuse.read, trap=_LANGFUSE),
    Tool("MLflow", mlflow.recognises, mlflow.read, trap=_PACKED),
    Tool("Phoenix", phoenix.recognises_pages, phoenix.read_pages, trap=_PHOENIX),
    Tool("Gemini batch", gemini_batch.recognises, gemini_batch.read, trap=_CUT_OFF),
    Tool("OpenAI batch", openai_batch.recognises, openai_batch.read),
    Tool("Anthropic batch", anthropic_batch.recognises, anthropic_batch.read),
    Tool("Bedrock batch", bedrock_batch.recognises, bedrock_batch.read, trap=_CUT_OFF),
)
# These take a table from any kind of file, flat JSON included. `read` gets the criteria too.
_TABLE_TOOLS = (
    Tool("MTurk", mturk.recognises, mturk.read),
    Tool(
        "Label Studio",
        label_studio_csv.recognises,
        label_studio_csv.read,
        read_spans=label_studio_spans.read_flat,
    ),
    Tool("Argilla", argilla.recognises_table, argilla.read_table),
    Tool("promptfoo", promptfoo.recognises_table, promptfoo.read_table, trap=_BROKEN_GRADER),
    Tool(
        "Prodigy",
        prodigy.recognises,
        prodigy.read,
        trap='"ignore" in "answer" counts as a label, and the field "label" is only the question',
        own_columns=(*prodigy.RATER_COLUMNS, "label"),
        read_spans=prodigy.read_spans,
    ),
    Tool(
        "doccano",
        doccano.recognises,
        doccano.read,
        trap="[] counts as a label, though it marks an unseen example",
        own_columns=("label",),
        read_spans=doccano.read_spans,
    ),
    Tool("Langfuse", langfuse.recognises_table, langfuse.read_table, trap=_LANGFUSE),
    Tool(
        "LangSmith",
        langsmith.recognises_feedback,
        langsmith.read_feedback,
        trap="id is the feedback's, and the item is run_id",
    ),
    Tool(
        "LangSmith",
        langsmith.recognises_experiment,
        langsmith.read_experiment,
        trap="id is the run's, and only example_id is the same in other experiments",
    ),
    Tool("Phoenix", phoenix.recognises, phoenix.read, trap=_PHOENIX),
    Tool("MLflow", mlflow.recognises_traces, mlflow.read_traces, trap=_PACKED),
    Tool("MLflow", mlflow.recognises_table, mlflow.read_table, trap=_MLFLOW),
)


def json_tool(records: Sequence[Any]) -> Tool | None:
    """The tool that wrote some JSON objects, if any did."""
    return next((tool for tool in _JSON_TOOLS if tool.recognises(records)), None)


def from_json(path: Content, values: Sequence[Any], request: Request) -> Table | None:
    records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if not records or not all(isinstance(record, dict) for record in records):
        return None
    if (tool := json_tool(records)) is None:
        return None
    export = _read(str(path), path.stem, tool, request, records)
    return _with_plain(
        export,
        tool,
        lambda: read_records(str(path), path.stem, list(enumerate(values, 1)), request),
    )


def from_inspect_archive(path: Content) -> Table:
    return _table(str(path), path.stem, "Inspect AI", partial(inspect_ai.read_archive, path))


def from_table(table: Table, request: Request) -> Table:
    """The export that a table holds, or else the table itself."""
    tool = next((tool for tool in _TABLE_TOOLS if tool.recognises(table)), None)
    if table.export or tool is None:
        return table
    try:
        export = _read(table.source, table.name, tool, request, table, request.criteria)
    except ReliabilityError:
        named = [name for name in request.criteria if name not in tool.own_columns]
        if tool.trap and any(lookup(name, table.frame.columns) for name in named):
            return tool.as_plain(table)
        raise
    return _with_plain(replace(export, notes=(*table.notes, *export.notes)), tool, lambda: table)


def _read(source: str, name: str, tool: Tool, request: Request, *content: Any) -> ExportTable:
    """The spans if they were asked for, and otherwise the labels of whole items."""

    def run(read: Callable[..., Export]) -> Export:
        return replace(read(*content), repeats=request.repeats)

    def spans() -> ExportTable:
        if tool.read_spans is None:
            raise ReliabilityError(
                f"{option_name('spans', True)}: {source} is an export of {tool.name}, from which "
                "no spans are read. Give a table of item, rater, start, end and label."
            )
        return _table(source, name, tool.name, partial(run, tool.read_spans))

    def has_spans() -> bool:
        try:
            return tool.read_spans is not None and spans().frame[START].count() > 0
        except ReliabilityError as error:  # faulty spans are spans all the same
            return not isinstance(error, NoLabels)

    if request.spans:
        return spans()
    try:
        table = _table(source, name, tool.name, partial(run, tool.read))
    except NoLabels:
        if has_spans():
            raise HoldsSpans(source, tool.name) from None
        raise
    if any(note.code == REGIONS_LEFT_OUT for note in table.notes) and has_spans():
        text = f"{source} also holds spans. Add {option_name('spans')} for the agreement on those."
        return replace(table, notes=(*table.notes, Note(HOLDS_SPANS, text)))
    return table


def _with_plain(export: ExportTable, tool: Tool, plain: Callable[[], Table]) -> ExportTable:
    if tool.trap is None:
        return export
    return replace(export, plain=lambda: tool.as_plain(plain()), own_columns=tool.own_columns)


def _table(source: str, name: str, tool: str, read: Callable[[], Export]) -> ExportTable:
    try:
        return read().table(source, name)
    except ReliabilityError:
        raise
    except Unreadable as error:
        raise ReliabilityError(f"{source} ({tool}), {error}") from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        fault = (
            f"lacks the field {error}"
            if isinstance(error, KeyError)
            else f"has another shape ({quote(error)})"
        )
        raise ReliabilityError(
            f"{source} looks like an export of {tool}, but a record {fault}. Export it again "
            "unedited, or convert it to a table of item, rater and label."
        ) from None
