"""The long table that every export of spans becomes: a row per span, or per answer without one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from reliability.core.errors import ReliabilityError, option_name, quote
from reliability.core.names import fold
from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import Answer, Export, ExportTable, NoLabels
from reliability.readers.table import text_frame

UTF16_OFFSETS = NoteKind("utf16_offsets", "Offsets were converted from UTF-16 units.")
EMPTY_TAKEN_AS_READ = NoteKind(
    "empty_taken_as_read",
    "A text without spans counts as read.",
    doubt="a text without spans may be one that was never opened",
)

START, END, TEXT, TEXT_LENGTH, SPAN_TEXT = "start", "end", "text", "text_length", "span_text"


class HoldsSpans(ReliabilityError):
    """A source that was opened for labels of whole items has only spans."""

    def __init__(self, source: str, tool: str) -> None:
        super().__init__(
            f"{source} ({tool}) holds spans, and no labels of whole items. Only compare, study, "
            f"audit and preview read spans ({option_name('spans', True)})."
        )


class Span(NamedTuple):
    """A span as a tool wrote it. `text` is its own copy of the marked characters, if it has one."""

    start: Any = None
    end: Any = None
    label: Any = None
    text: str | None = None


@dataclass
class SpanExport(Export):
    """Each answer's value is a position in `_marked`, which holds its text and its spans."""

    _marked: list[tuple[str | None, Sequence[Span]]] = field(default_factory=list)

    def add(self, answer: Answer, text: str | None) -> None:
        """Adds an answer whose value is its spans, or None if the rater skipped the text."""
        data = {
            f"data.{name}" if fold(name) in (START, END, TEXT, TEXT_LENGTH, SPAN_TEXT) else name: v
            for name, v in answer.data.items()
            if v is not text or v is None
        }
        position = None if answer.value is None else len(self._marked)
        self.answers.append(replace(answer, value=position, data=data))
        if answer.value is not None:
            self._marked.append((text, answer.value))

    def count_empty(self, row: int, remedy: str) -> None:
        self.count(
            EMPTY_TAKEN_AS_READ,
            row,
            "took {} without a span to mean that the rater read the text and marked nothing. "
            f"{self.format} writes the same for a text that they never opened. {remedy}",
        )

    def table(self, source: str, name: str) -> ExportTable:
        if not self.answers:
            raise NoLabels(
                f"{source} ({self.format}) holds no spans of text. If its answers are about whole "
                f"items, drop {option_name('spans', True)}."
            )
        table = super().table(source, name)
        marked = [(None, ()) if i is None else self._marked[int(i)] for i in table.frame["label"]]
        answer = np.repeat(np.arange(len(marked)), [len(spans) or 1 for _, spans in marked])
        rows = [span for _, spans in marked for span in spans or [Span()]]
        columns = dict(zip((START, END, "label", SPAN_TEXT), zip(*rows, strict=True), strict=True))
        texts = text_frame({TEXT: [_one_for_one(text) for text, _ in marked]})
        frame = table.frame.with_columns(texts)[answer].with_columns(text_frame(columns))
        return replace(table, frame=frame, rows=table.row_numbers()[answer])


def from_utf16(text: str, offset: int) -> int | None:
    """An offset in UTF-16 units, as browsers count, in code points. None if it splits a character.

    An offset outside the text stays as far outside it.
    """
    units = text.encode("utf-16-le", "surrogatepass")
    before = units[: 2 * max(offset, 0)]
    if before and 0xD8 <= before[-1] <= 0xDB:
        return None
    return offset - len(before) // 2 + len(before.decode("utf-16-le", "surrogatepass"))


def split_character(offset: int, text: str) -> str:
    """The fault of an offset that `from_utf16` refuses."""
    return (
        f"the offset {offset} lies within a character of {quote(text)}, counted in UTF-16 units. "
        "If the spans were imported with offsets in code points, give them as a table of item, "
        "rater, start, end and label."
    )


def _one_for_one(text: str | None) -> str | None:
    """Half a surrogate pair cannot be stored. One character replaces it, so no offset moves."""
    return text if text is None or text.isascii() else text.encode(errors="replace").decode()
