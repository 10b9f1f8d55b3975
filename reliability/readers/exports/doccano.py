"""doccano's classes and spans: a file for each member, which lists every example."""

from collections.abc import Sequence
from typing import Any

from reliability.core.names import lookup
from reliability.core.notes import Note, NoteKind
from reliability.readers.clues import FEW_ANSWERS
from reliability.readers.exports.answers import (
    OTHER_ANSWERS_LEFT_OUT,
    REGIONS_LEFT_OUT,
    Answer,
    Export,
    Unreadable,
    decoded,
    item_key,
    table_rows,
    tool_ids_note,
)
from reliability.readers.exports.spans import (
    UTF16_OFFSETS,
    Span,
    SpanExport,
    from_utf16,
    split_character,
)
from reliability.readers.table import Table

SHARED_ANNOTATIONS = NoteKind("shared_annotations", "A project's shared labels are one rater's.")
LABELS_SPLIT = NoteKind("labels_split", "Joined labels were read as several.")
UNLABELLED_EXAMPLES = NoteKind("unlabelled_examples", "Examples without a label count as missing.")


def recognises(table: Table) -> bool:
    """A table that names its raters, or lists an example twice, is the user's own.

    Older versions write no comments, so only the lists and the numbered ids tell.
    """
    frame, columns = table.frame, set(table.frame.columns)
    if "id" not in columns or not {"text", "data", "filename"} & columns:
        return False
    if not (labels := {"label", "entities"} & columns) or lookup("rater", columns):
        return False
    if "Comments" not in columns and not (
        table.format.startswith("JSON")
        and frame["id"].str.contains(r"^\d+$").all()
        and frame[labels.pop()].str.starts_with("[").all(ignore_nulls=False)
    ):
        return False
    return frame["id"].is_unique().all()


def read(table: Table, wanted: Sequence[str]) -> Export:
    export = Export("doccano")
    key = _key(table, export)
    column = next(name for name in ("cats", "label", "entities") if name in table.frame.columns)
    for row, cells in table_rows(table):
        labels = _labels(row, cells[column], export)
        if column == "cats" and decoded(cells.get("entities")):
            export.count(REGIONS_LEFT_OUT, row, "left out {} made of spans or regions.")
        if any(isinstance(label, list | dict) for label in labels):
            export.count(REGIONS_LEFT_OUT, row, "left out {} made of spans or regions.")
            continue
        if not labels:
            export.count(
                UNLABELLED_EXAMPLES,
                row,
                "counted {} with no label as missing, since doccano lists unseen examples too. "
                "If [] means that no tag applies, rename id to item.",
            )
        export.answers.append(
            Answer(
                row=row,
                item=cells[key],
                rater=table.name,
                criterion="label",
                value=labels or None,
                role="human",
                data={name: cell for name, cell in cells.items() if name != column},
            )
        )
    regions = len(export.answers) < len(table.frame) or (
        column == "cats" and "entities" in table.frame.columns and _marks(table, "entities")
    )
    if regions and not any(answer.value for answer in export.answers):
        export.answers.clear()  # a project of spans
    return export


def read_spans(table: Table, wanted: Sequence[str]) -> SpanExport:
    """A span is [start, end, label], or an object in a project with relations."""
    export = SpanExport("doccano")
    key = _key(table, export)
    column = "entities" if "entities" in table.frame.columns else "label"
    if idle := len(table.frame) >= FEW_ANSWERS and not _marks(table, column):
        export.note(
            UNLABELLED_EXAMPLES,
            "it has no span at all, so its member is taken not to have worked on the project.",
        )
    for row, cells in table_rows(table):
        text, marked = cells.get("text") or cells.get("data"), decoded(cells[column]) or []
        if not all(isinstance(span, list | dict) for span in marked):
            return SpanExport("doccano")
        if not marked and not idle:
            export.count_empty(row, "Export only the approved documents to leave those out.")
        if decoded(cells.get("relations")) or decoded(cells.get("cats")):
            export.count(OTHER_ANSWERS_LEFT_OUT, row, "left out the relations or classes of {}.")
        answer = Answer(
            row=row,
            item=cells[key],
            rater=table.name,
            criterion="spans",
            value=None if idle else [_span(row, span, text or "", export) for span in marked],
            role="human",
            data={name: cell for name, cell in cells.items() if name != column},
        )
        export.add(answer, text)
    return export


def without_idle_members(tables: list[Table]) -> list[Table]:
    """An archive has a file for every member, even an admin who labelled nothing."""
    idle = [t for t in tables if t.format == "doccano" and not t.frame["label"].count()]
    if len(idle) == len(tables):
        return tables
    first, *rest = (table for table in tables if table not in idle)
    notes = (Note(UNLABELLED_EXAMPLES, f"{t.source}: left out, having no label.") for t in idle)
    return [first.with_notes(*notes), *rest]


def _marks(table: Table, column: str) -> bool:
    return any(map(decoded, table.frame[column]))


def _span(row: int, written: Any, text: str, export: Export) -> Span:
    """doccano's offsets are those of the browser, which counts an emoji twice."""
    if isinstance(written, dict):
        written = [written["start_offset"], written["end_offset"], written["label"]]
    *offsets, label = written
    moved = offsets if text.isascii() else [from_utf16(text, offset) for offset in offsets]
    if None in moved:
        raise Unreadable(row, split_character(offsets[moved.index(None)], text))
    if moved != offsets:
        export.count(UTF16_OFFSETS, row, "converted the offsets of {} from UTF-16 units.")
    start, end = moved
    return Span(start, end, label)


def _key(table: Table, export: Export) -> str:
    """The column of items. Notes what the file does not say of its items and its rater."""
    if (key := str(item_key(table.frame.columns))) == "id":
        export.notes.append(tool_ids_note("id, which is doccano's own unless you imported one"))
    if table.name == "all":
        export.note(
            SHARED_ANNOTATIONS,
            "a collaborative project keeps one set of labels for all members, read as one rater.",
        )
    return key


def _labels(row: int, cell: str | None, export: Export) -> list[Any]:
    """JSON has a list, and CSV joins several labels by `#`."""
    if isinstance(labels := decoded(cell), list):
        return labels
    if cell is None:
        return []
    if len(parts := cell.split("#")) > 1 and all(parts):
        export.count(LABELS_SPLIT, row, "read {} with # as several labels.")
        return parts
    return [cell]
