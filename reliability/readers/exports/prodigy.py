"""Prodigy's `db-out`. Its `label` is the question put to the annotator, not their answer."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

from reliability.core.errors import plural
from reliability.core.notes import Note, NoteKind
from reliability.readers.exports.answers import (
    OTHER_ANSWERS_LEFT_OUT,
    REGIONS_LEFT_OUT,
    Answer,
    Cells,
    Export,
    Rows,
    decoded,
    first_cell,
    item_key,
    record_rows,
    table_rows,
    tool_ids_note,
)
from reliability.readers.exports.spans import Span, SpanExport
from reliability.readers.table import Table

NO_CHOICE = NoteKind("no_choice", "Rejected tasks count as missing.")
SKIPPED_TASKS = NoteKind("skipped_tasks", "Ignored tasks count as missing.")
ANSWER_READ = NoteKind("answer_read", "The label was taken from the field answer.")
REVIEWS_READ = NoteKind("reviews_read", "A reviewer was read as an adjudicator.")

# The column that says whether an answer is a reviewer's, or a first answer that a review quotes.
_PART, _RULING, _VERSION = "_review", "ruling", "version"
RATER_COLUMNS = ("_annotator_id", "_session_id")
# In these, accepting only submits the spans or the text that the annotator made.
_OPEN_VIEWS = ("_manual", "relations", "text_input")
_SPAN_VIEWS = ("ner_manual", "spans_manual", "pos_manual", "relations")


def recognises(table: Table) -> bool:
    columns = table.frame.columns
    return {"_task_hash", "answer"} <= set(columns)


def read(table: Table, wanted: Sequence[str]) -> Export:
    export = Export("Prodigy")
    rows = _with_versions(table, export)
    export.sets = {_question(cells) for _, cells in rows if _takes_several(cells)}
    key = _own_id(table.frame.columns, rows)
    if key is None:
        export.notes.append(tool_ids_note("their _task_hash"))
    for row, cells in rows:
        if _is_open(cells):
            export.count(REGIONS_LEFT_OUT, row, "left out {} made of spans or free text.")
            continue
        if _is_choice(cells) and _marks_text(cells) and decoded(cells.get("spans")):
            export.count(REGIONS_LEFT_OUT, row, "left out {} made of spans or free text.")
        export.answers.append(
            Answer(
                row=row,
                item=cells[key or "_task_hash"],
                rater=first_cell(cells, *RATER_COLUMNS),
                criterion=_question(cells),
                value=_value(row, cells, export),
                role=_role(cells),
                time=cells.get("_timestamp"),
                data=cells,
            )
        )
    return export


def read_spans(table: Table, wanted: Sequence[str]) -> SpanExport:
    """A task's hash covers the spans that were suggested, so a text is known by its input's."""
    export = SpanExport("Prodigy")
    if "spans" not in table.frame.columns:
        return export
    rows = _with_versions(table, export)
    hashed = "_input_hash" if "_input_hash" in table.frame.columns else "_task_hash"
    if (key := _own_id(table.frame.columns, rows, hashed)) is None:
        export.notes.append(tool_ids_note(f"their {hashed}"))
    for row, cells in rows:
        if not _marks_text(cells):
            export.count(OTHER_ANSWERS_LEFT_OUT, row, "left out {} from views that mark no text.")
            continue
        spans = [
            Span(span["start"], span["end"], span.get("label"), span.get("text"))
            for span in decoded(cells["spans"]) or ()
        ]
        if skipped := cells["answer"] != "accept":
            export.count(SKIPPED_TASKS, row, "counted {} as missing, being ignore or reject.")
        answer = Answer(
            row=row,
            item=cells[key or hashed],
            rater=first_cell(cells, *RATER_COLUMNS),
            criterion="spans",
            value=None if skipped else spans,
            role=_role(cells),
            time=cells.get("_timestamp"),
            data={name: cell for name, cell in cells.items() if name not in ("spans", "tokens")},
        )
        export.add(answer, cells.get("text"))
    return export


def without_quoted_answers(tables: Sequence[Table]) -> list[Table]:
    """The tables without those of a review's versions that another row gives too."""
    own = [table for table in tables if table.export and table.format == "Prodigy"]
    if not any(_PART in table.frame for table in own):
        return list(tables)
    raters: dict[tuple[Any, ...], set[str]] = defaultdict(set)
    for table in own:
        for _, cells in table_rows(table):
            raters[cells["item"], cells["criterion"], cells.get(_PART)].add(cells["rater"])

    def is_new(cells: Cells) -> bool:
        if cells.get(_PART) != _VERSION:
            return True
        given, quoted = (raters[cells["item"], cells["criterion"], p] for p in (None, _VERSION))
        # A rater whom the review does not name may be one that it knows by another name.
        new = given <= quoted and cells["rater"] not in given
        given.add(cells["rater"])
        return new

    found = []
    for table in tables:
        if table in own and not all(keep := [is_new(cells) for _, cells in table_rows(table)]):
            text = (
                f"{table.source}: left out {plural(keep.count(False), 'version')}, since the first "
                "answers are given too. To read those instead, give one file of reviews alone."
            )
            table = table.where(pl.Series(keep)).with_notes(Note(REVIEWS_READ, text))
        found.append(table)
    return found


def _with_versions(table: Table, export: Export) -> Rows:
    """The rows, with each review followed by the first answers that it settles.

    Sessions that gave the same answer share one version.
    """
    rows: Rows = []
    for row, cells in table_rows(table):
        if not isinstance(versions := decoded(cells.get("versions")), list):
            rows.append((row, cells))
            continue
        export.count(REVIEWS_READ, row, "read {} as rulings on the first answers in versions.")
        task = {name: cell for name, cell in cells.items() if name not in ("versions", "sessions")}
        task["_view_id"] = first_cell(cells, "view_id", "_view_id")
        rows.append((row, {**task, _PART: _RULING}))
        for version in versions:
            ((_, first),) = record_rows([(row, version)])
            answer = {name: first.get(name) for name in ("answer", "accept", "spans", "_timestamp")}
            for session in version.get("sessions") or [first_cell(first, *RATER_COLUMNS)]:
                rater = dict.fromkeys(RATER_COLUMNS, session)
                rows.append((row, {**task, **answer, **rater, _PART: _VERSION}))
    return rows


def _role(cells: Cells) -> str:
    return "adjudicator" if cells.get(_PART) == _RULING else "human"


def _takes_several(cells: Cells) -> bool:
    several = isinstance(chosen := decoded(cells.get("accept")), list) and len(chosen) > 1
    return several or cells.get("config.choice_style") == "multiple"


def _marks_text(cells: Cells) -> bool:
    """Whether the annotator could mark spans. In the view `ner` they only judge a model's."""
    view = cells.get("_view_id")
    if view in ("blocks", "review", None):
        return cells.get("tokens") is not None
    return view in _SPAN_VIEWS


def _own_id(columns: Sequence[str], rows: Rows, hashed: str = "_task_hash") -> str | None:
    """The user's id, unless a row lacks it or one person had different tasks under one id."""
    inner = item_key(name.removeprefix("meta.") for name in columns if name.startswith("meta."))
    key = item_key(columns) or (inner and f"meta.{inner}")
    if not key:
        return None
    tasks: dict[tuple[Any, ...], str] = {}
    for _, cells in rows:
        asked = (cells[key], _question(cells), first_cell(cells, *RATER_COLUMNS))
        if cells[key] is None or tasks.setdefault(asked, cells[hashed]) != cells[hashed]:
            return None
    return key


def _is_choice(cells: Cells) -> bool:
    return first_cell(cells, "accept", "options") is not None


def _is_open(cells: Cells) -> bool:
    view = cells.get("_view_id") or ""
    mixed = view in ("blocks", "review") and cells.get("label") is None
    filled_in = first_cell(cells, "spans", "tokens", "user_input") is not None
    return not _is_choice(cells) and (view.endswith(_OPEN_VIEWS) or (mixed and filled_in))


def _question(cells: Cells) -> str:
    return cells.get("label") or ("choice" if _is_choice(cells) else "answer")


def _value(row: int, cells: Cells, export: Export) -> Any:
    if cells["answer"] == "ignore":
        export.count(SKIPPED_TASKS, row, "counted {} as missing, being ignore.")
        return None
    if not _is_choice(cells):
        export.note(ANSWER_READ, 'the label is "answer". The field "label" is the question.')
        return cells["answer"]
    chosen = decoded(cells.get("accept"))
    if cells["answer"] == "accept" and (chosen or _question(cells) in export.sets):
        return chosen or []
    export.count(NO_CHOICE, row, "counted {} as missing, with the task rejected or no choice.")
    return None
