"""Arize Phoenix's span annotations."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import (
    FREE_TEXT_LEFT_OUT,
    Answer,
    Cells,
    Export,
    Rows,
    Unreadable,
    first_cell,
    record_rows,
    table_rows,
)
from reliability.readers.table import Table

SHARED_ACCOUNT = NoteKind("shared_account", "Annotators who share an account were told apart.")

_RESULTS = ("result.label", "result.score")
_SPANS = ("span_id", "context.span_id")


def recognises(table: Table) -> bool:
    columns = set(table.frame.columns)
    named = bool({"annotation_name", "name"} & columns)
    return "annotator_kind" in columns and named and bool(columns & set(_RESULTS))


def recognises_pages(records: Sequence[Any]) -> bool:
    page = records[0].get("data")
    first = page[0] if isinstance(page, list) and page else None
    return isinstance(first, dict) and {"annotator_kind", "name", "result"} <= first.keys()


def read(table: Table, wanted: Sequence[str]) -> Export:
    return _export(table_rows(table))


def read_pages(pages: Sequence[Any]) -> Export:
    export = _export(record_rows(enumerate((each for page in pages for each in page["data"]), 1)))
    export.note_next_page(pages[-1], "next_cursor")
    return export


def _export(rows: Rows) -> Export:
    export = Export("Phoenix")
    labelled = {_name(cells) for _, cells in rows if first_cell(cells, *_RESULTS) is not None}
    # An identifier that recurs stands for an annotator. Otherwise it only names its annotation.
    uses = Counter(cells.get("identifier") for _, cells in rows)
    handles = {identifier for identifier, count in uses.items() if identifier and count > 1}
    judges: dict[str, set[str | None]] = {}
    answered: dict[tuple[Any, ...], set[str]] = {}
    users: dict[str, set[str]] = {}
    for _, cells in rows:
        judges.setdefault(_judge(cells), set()).add(handle := _handle(cells, handles))
        if handle and cells["annotator_kind"] == "HUMAN" and (user := cells.get("user_id")):
            answered.setdefault((user, first_cell(cells, *_SPANS), _name(cells)), set()).add(handle)
            users.setdefault(handle, set()).add(user)
    # Whatever is sent with one API key has the user_id of its owner.
    shared = {user for (user, *_), names in answered.items() if len(names) > 1}
    for row, cells in rows:
        if (span := first_cell(cells, *_SPANS)) is None:
            raise Unreadable(
                row,
                "there is no span_id, and id names only the annotation. span_id is the frame's "
                "index, so save the frame again without index=False.",
            )
        if _name(cells) not in labelled:
            export.note(FREE_TEXT_LEFT_OUT, f"left out {_name(cells)}, which has no labels.")
            continue
        human, handle = cells["annotator_kind"] == "HUMAN", _handle(cells, handles)
        rater: str | None
        if human and handle and cells.get("user_id") in shared:
            rater = handle if len(users[handle]) == 1 else f"{cells['user_id']} {handle}"
            export.count(SHARED_ACCOUNT, row, "told {} under one user_id apart by identifier.")
        elif human:
            rater = cells.get("user_id") or handle
        elif handle and len(judges[_judge(cells)]) > 1:
            rater = f"{_judge(cells)} {handle}"
        else:
            rater = _judge(cells)
        export.answers.append(
            Answer(
                row=row,
                item=span,
                rater=rater,
                criterion=_name(cells),
                value=first_cell(cells, *_RESULTS),
                role="human" if human else "judge",
                time=cells.get("created_at"),
                data=cells,
            )
        )
    return export


def _name(cells: Cells) -> str:
    return str(first_cell(cells, "annotation_name", "name"))


def _judge(cells: Cells) -> str:
    return f"{_name(cells)} ({cells['annotator_kind']})"


def _handle(cells: Cells, handles: set[str]) -> str | None:
    return cells["identifier"] if cells.get("identifier") in handles else None
