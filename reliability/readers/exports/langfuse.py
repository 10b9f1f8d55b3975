"""Langfuse's scores: pages from its API, or a table of them."""

from collections.abc import Iterable, Sequence
from typing import Any

from reliability.core.errors import option_name, quote
from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import (
    FREE_TEXT_LEFT_OUT,
    PAGES_MISSING,
    ROLE_UNKNOWN,
    Answer,
    Cells,
    Export,
    Rows,
    Unreadable,
    any_case,
    first_cell,
    record_rows,
    table_rows,
)
from reliability.readers.table import Table

MIXED_SUBJECTS = NoteKind("mixed_subjects", "Scores are of both traces and observations.")
CATEGORY_ABSENT = NoteKind("category_absent", "Scores without a category count as missing.")
DUPLICATES_LEFT_OUT = NoteKind("duplicates_left_out", "Scores that are listed twice count once.")

# What a score is about, from the narrowest.
_SUBJECTS = ("observationid", "traceid", "sessionid", "datasetrunid")
# Version 3 of the API has a subject instead, which is of one of these kinds.
_KINDS = {
    "observation": "observationId",
    "trace": "traceId",
    "session": "sessionId",
    "experiment": "datasetRunId",
}
_ROLES = {"ANNOTATION": "human", "EVAL": "judge"}


def recognises(records: Sequence[Any]) -> bool:
    scores = records[0].get("data")
    return isinstance(scores, list) and any(
        isinstance(s, dict) and _is_score(s) for s in scores[:1]
    )


def recognises_table(table: Table) -> bool:
    return _is_score(table.frame.columns)


def read(pages: Sequence[Any]) -> Export:
    rows = record_rows(enumerate((score for page in pages for score in page["data"]), 1))
    export = _export(rows)
    total = any_case(pages[0].get("meta") or {}).get("totalitems") or 0
    if (held := len({cells.get("id") or row for row, cells in rows})) < total:
        export.note(
            PAGES_MISSING,
            f"it holds {held:,} of {total:,} scores. Unless the other pages are given too, the "
            "figures describe only those.",
        )
    export.note_next_page(pages[-1].get("meta") or {}, "cursor")
    return export


def read_table(table: Table, wanted: Sequence[str]) -> Export:
    return _export(table_rows(table))


def _is_score(names: Iterable[str]) -> bool:
    keys = set(any_case(dict.fromkeys(names)))
    typed = bool({"datatype", "stringvalue"} & keys)
    return {"name", "source"} <= keys and typed and bool(keys & {*_SUBJECTS, "projectid"})


def _in_one_shape(row: int, cells: Cells) -> Cells:
    """A score with the fields of version 2. Version 3 has a subject, and a category as `value`."""
    score = any_case(cells)
    if score.keys() & set(_SUBJECTS):
        return cells
    nameless = score["source"] == "ANNOTATION" and not score.get("authoruserid")
    if nameless or not score.get("subject.id"):
        raise Unreadable(
            row,
            f"the score {quote(score['name'])} has no {'author' if nameless else 'subject'}. "
            "Fetch the scores again with fields=subject,annotation.",
        )
    return {
        **cells,
        "traceId": score.get("subject.traceid"),
        _KINDS[score["subject.kind"]]: score["subject.id"],
        "stringValue": score.get("value"),
    }


def _export(rows: Rows) -> Export:
    export, seen, subjects = Export("Langfuse"), set(), set()
    for row, cells in rows:
        score = any_case(cells := _in_one_shape(row, cells))
        name, source = score["name"], score["source"]
        if score.get("id") in seen:
            export.count(DUPLICATES_LEFT_OUT, row, "left out {} that the pages list twice.")
            continue
        seen.add(score.get("id") or row)
        if score.get("datatype") in ("TEXT", "CORRECTION"):
            export.note(FREE_TEXT_LEFT_OUT, f"left out {name}, which is free text.")
            continue
        if (role := _ROLES.get(source)) is None:
            export.note(
                ROLE_UNKNOWN,
                f"{name} ({source}) may be a person or a judge. Name it with "
                f"{option_name('humans')} or {option_name('judges')}.",
            )
        subjects.add(next((key for key in _SUBJECTS if score.get(key)), None))
        export.answers.append(
            Answer(
                row=row,
                item=first_cell(score, *_SUBJECTS),
                rater=score.get("authoruserid") if role == "human" else f"{name} ({source})",
                criterion=name,
                value=_value(row, score, export),
                role=role,
                time=score.get("timestamp"),
                data=cells,
            )
        )
    if {"observationid", "traceid"} <= subjects:
        export.note(
            MIXED_SUBJECTS,
            "some scores are of observations and some of whole traces, which are different items. "
            f"To match them by trace, add {option_name('item', 'traceId')}.",
        )
    return export


def _value(row: int, score: Cells, export: Export) -> Any:
    """A category's `value` is 0 unless a config numbers the categories."""
    if score.get("datatype") == "NUMERIC":
        return score.get("value")
    if score.get("datatype") != "CATEGORICAL":
        return first_cell(score, "stringvalue", "value")
    if score.get("stringvalue") is None:
        export.count(CATEGORY_ABSENT, row, "counted {} with no stringValue as missing.")
    return score.get("stringvalue")
