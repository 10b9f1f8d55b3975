"""MLflow's assessments, within their traces or as a table."""

from collections.abc import Sequence
from typing import Any

from reliability.core.errors import quote
from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import (
    GRADER_ERRORS,
    NO_SCORE,
    PARTS_AS_ITEMS,
    Answer,
    Cells,
    Export,
    Rows,
    Unreadable,
    decoded,
    first_cell,
    record_rows,
    table_rows,
)
from reliability.readers.table import Table

SUPERSEDED_LEFT_OUT = NoteKind("superseded_left_out", "Replaced assessments were left out.")
EXPECTATIONS_LEFT_OUT = NoteKind(
    "expectations_left_out", "Expectations that no feedback answers were left out."
)

_RATER, _KIND = "source.source_id", "source.source_type"
_VALUES = ("feedback.value", "expectation.value")


def recognises(records: Sequence[Any]) -> bool:
    return any(
        isinstance(info := record.get("info", record), dict)
        and "trace_id" in info
        and isinstance(info.get("assessments"), list)
        for record in _traces(records)
    )


def recognises_table(table: Table) -> bool:
    return {"assessment_name", "trace_id", _KIND} <= set(table.frame.columns)


def recognises_traces(table: Table) -> bool:
    """The frame of `search_traces`, with a list of assessments in each row."""
    frame = table.frame
    named = {"trace_id", "assessments"} <= set(frame.columns)
    return named and frame["assessments"].str.starts_with("[").any()


def read(records: Sequence[Any]) -> Export:
    export = _of_traces([(row, t.get("info", t)) for row, t in enumerate(_traces(records), 1)])
    export.note_next_page(records[-1], "next_page_token")
    return export


def read_traces(table: Table, wanted: Sequence[str]) -> Export:
    traces: Rows = []
    for row, cells in table_rows(table):
        if isinstance(assessments := decoded(cells["assessments"]), str):
            raise Unreadable(
                row,
                f"the assessments {quote(assessments)} are no list of records. Save the traces "
                "as JSON, which `mlflow traces search` can write.",
            )
        traces.append((row, {**cells, "assessments": assessments}))
    return _of_traces(traces)


def read_table(table: Table, wanted: Sequence[str]) -> Export:
    return _export(table_rows(table))


def _traces(records: Sequence[Any]) -> list[Any]:
    """The command line writes pages of traces."""
    lists = (r["traces"] if isinstance(r.get("traces"), list) else [r] for r in records)
    return [trace for traces in lists for trace in traces if isinstance(trace, dict)]


def _of_traces(traces: Rows) -> Export:
    return _export(
        record_rows(
            (row, {**assessment, "trace_id": info["trace_id"]})
            for row, info in traces
            for assessment in info.get("assessments") or ()
        )
    )


def _export(rows: Rows) -> Export:
    export = Export("MLflow")
    by_id = {cells.get("assessment_id"): cells for _, cells in rows}
    overriders = {cells["overrides"]: cells for _, cells in rows if cells.get("overrides")}
    roles: dict[str, set[str]] = {}
    spans: dict[tuple[str, str], set[str]] = {}
    for _, cells in rows:
        roles.setdefault(cells.get(_RATER) or "", set()).add(_role(cells))
        if cells.get("span_id"):
            spans.setdefault((cells["trace_id"], _name(cells)), set()).add(cells["span_id"])
    asked = {_name(cells) for _, cells in rows if _role(cells) != "gold"}
    for row, cells in rows:
        role, rater, item = _role(cells), cells.get(_RATER), cells["trace_id"]
        if asked and _name(cells) not in asked:  # such as expected_response, which a scorer reads
            export.note(
                EXPECTATIONS_LEFT_OUT,
                f"left out the expectation {_name(cells)}, since no feedback has that name.",
            )
            continue
        if _superseded(cells, overriders.get(cells.get("assessment_id"))):
            export.count(SUPERSEDED_LEFT_OUT, row, "left out {} since replaced or withdrawn.")
            continue
        if cells.get("overrides") and role == "human":
            overridden = by_id.get(cells["overrides"])
            if overridden is None or _role(overridden) == "judge":
                export.count_judge_seen(row)
        if role != "human" and (rater is None or len(roles[rater]) > 1):
            rater = f"{rater or _name(cells)} ({role})"
        if cells.get("span_id") and len(spans[item, _name(cells)]) > 1:
            item = f"{item}/{cells['span_id']}"
            export.note(PARTS_AS_ITEMS, "where a trace has several graded spans, each is an item.")
        export.answers += [
            Answer(
                row=row,
                item=item,
                rater=rater,
                criterion=criterion,
                value=value,
                role=role,
                time=cells.get("create_time"),
                data=cells,
            )
            for criterion, value in _values(row, cells, export).items()
        ]
    return export


def _name(cells: Cells) -> str:
    return str(first_cell(cells, "assessment_name", "name"))


def _under(cells: Cells, field: str) -> dict[str, Any]:
    """The filled cells of a field and of the fields within it, by the rest of their names."""
    return {
        name.removeprefix(field): cell
        for name, cell in cells.items()
        if cell is not None and f"{name}.".startswith(f"{field}.")
    }


def _role(cells: Cells) -> str:
    if _under(cells, "expectation"):
        return "gold"
    return "human" if cells[_KIND] == "HUMAN" else "judge"


def _superseded(cells: Cells, overrider: Cells | None) -> bool:
    """An answer that somebody else overrode is still its rater's answer."""
    if str(cells.get("valid")).lower() != "false":
        return False
    if overrider is None:
        return _role(cells) != "judge"
    return all(overrider.get(field) == cells.get(field) for field in (_RATER, _KIND))


def _values(row: int, cells: Cells, export: Export) -> dict[str, Any]:
    """The value by criterion. Each key of a value that is an object is a criterion."""
    name = _name(cells)
    if _under(cells, "feedback.error"):
        export.count(GRADER_ERRORS, row, "a grader's error left {} missing, not failed.")
        return {name: None}
    values = {name + key: cell for field in _VALUES for key, cell in _under(cells, field).items()}
    if not values:
        export.count(NO_SCORE, row, "counted {} with no plain value as missing.")
    return values or {name: None}
