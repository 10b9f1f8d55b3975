"""The spans of text in Label Studio's exports, full and flat."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from reliability.readers.exports.answers import (
    OTHER_ANSWERS_LEFT_OUT,
    Answer,
    item_key,
    table_rows,
    tool_ids_note,
)
from reliability.readers.exports.label_studio import (
    FORMAT,
    TASK_IDS,
    annotations_of,
    from_prediction,
)
from reliability.readers.exports.label_studio_csv import OWN_COLUMNS, ids_lost, results_in
from reliability.readers.exports.spans import Span, SpanExport
from reliability.readers.table import Table

# With valueType="url", a task holds only the address of its text.
_ADDRESS = re.compile(r"(\w+://|/data/)\S+")
_NO_SPAN = "left out {} that are no labelled spans of plain text."


def read(tasks: Sequence[Any]) -> SpanExport:
    export = SpanExport(FORMAT)
    work = [
        (row, task, *annotation)
        for row, task in enumerate(tasks, 1)
        for annotation in annotations_of(task, export)
    ]
    # The name of each control that marks spans, and of the text that it is for.
    controls = {
        entry["from_name"]: entry.get("to_name")
        for *_, annotation in work
        for entry in annotation.get("result") or ()
        if _is_span(entry.get("value"), entry)
    }
    if (key := item_key(tasks[0]["data"])) is None:
        export.notes.append(tool_ids_note(TASK_IDS))
    given: list[tuple[Answer, Mapping[str, Any]]] = []
    for row, task, rater, role, annotation in work:
        spans: dict[str, list[Span]] = {name: [] for name in controls}
        for entry in annotation.get("result") or ():
            if _is_span(entry.get("value"), entry):
                spans[entry["from_name"]] += _spans(entry["value"])
            else:
                export.count(OTHER_ANSWERS_LEFT_OUT, row, _NO_SPAN)
        if role == "human" and any(spans.values()) and from_prediction(annotation):
            export.count_judge_seen(row)
        skipped = annotation.get("was_cancelled") or annotation.get("skipped")
        for name, marked in spans.items():
            answer = Answer(
                row=row,
                item=task["id"] if key is None else task["data"].get(key),
                rater=rater,
                criterion=name,
                value=None if skipped else marked,
                role=role,
                time=annotation.get("created_at"),
                data=task["data"],
            )
            given.append((answer, task["data"]))
    _add(export, given, controls)
    return export


def read_flat(table: Table, wanted: Sequence[str]) -> SpanExport:
    export, rows = SpanExport(f"{FORMAT} (flat)"), table_rows(table)
    columns = [name for name in table.frame.columns if name not in OWN_COLUMNS]
    controls = [
        name
        for name in columns
        if any(_is_span(value) for cell in table.frame[name] for value in results_in(cell))
    ]
    if (key := item_key(columns)) is None:
        export.notes.append(tool_ids_note(TASK_IDS))
        export.ids_lost = ids_lost(table, controls)
    given: list[tuple[Answer, Mapping[str, Any]]] = []
    for row, cells in rows:
        if cells["annotator"] is None and not any(cells[name] for name in controls):
            continue
        data = {name: cells[name] for name in columns if name not in controls}
        for name in controls:
            spans = []
            for value in results_in(cells[name]):
                if _is_span(value):
                    spans += _spans(value)
                else:
                    export.count(OTHER_ANSWERS_LEFT_OUT, row, _NO_SPAN)
            answer = Answer(
                row=row,
                item=cells[key or "id"],
                rater=None if cells["annotator"] == "None" else cells["annotator"],
                criterion=name,
                value=spans,
                role="human",
                time=cells.get("created_at"),
                data=data,
            )
            given.append((answer, data))
    _add(export, given, dict.fromkeys(controls))
    return export


def _is_span(value: Any, entry: Mapping[str, Any] | None = None) -> bool:
    """Regions of sound have a length or a channel. Those of HTML and dialogues start at a path."""
    return (
        isinstance(value, dict)
        and isinstance(value.get("labels"), list)
        and all(isinstance(value.get(edge), int) for edge in ("start", "end"))
        and not {"original_length", "channel", "startOffset"} & {*value, *(entry or ())}
    )


def _spans(value: Mapping[str, Any]) -> list[Span]:
    """A region with several labels is a span for each."""
    labels = value["labels"] or [None]
    return [Span(value["start"], value["end"], label, value.get("text")) for label in labels]


def _add(
    export: SpanExport,
    given: Sequence[tuple[Answer, Mapping[str, Any]]],
    controls: Mapping[str, str | None],
) -> None:
    fields = {
        name: _text_field([pair for pair in given if pair[0].criterion == name], target)
        for name, target in controls.items()
    }
    for answer, data in given:
        text = data.get(fields[answer.criterion] or "")
        export.add(answer, text if isinstance(text, str) and not _ADDRESS.fullmatch(text) else None)


def _text_field(
    given: Sequence[tuple[Answer, Mapping[str, Any]]], target: str | None
) -> str | None:
    """The field of a task's data that was marked. Only the form, which is not exported, says.

    It is the one in which most spans find their own words at their offsets. If none does, it is
    the one named as the form's text is, or else `text`.
    """
    found: dict[str, int] = {}
    for answer, data in given:
        for name, text in data.items():
            if isinstance(text, str):
                hits = (text[s.start : s.end] == s.text for s in answer.value or ())
                found[name] = found.get(name, 0) + sum(hits)
    usual = [name for name in (target, "text") if name is not None and name in found]
    return max([*usual, *filter(found.get, found)], key=found.__getitem__, default=None)
