"""Amazon MTurk's batch results: a row per assignment, which may hold several items."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from reliability.core.errors import ReliabilityError, listing, option_name, plural
from reliability.core.names import fold
from reliability.core.notes import NoteKind
from reliability.readers.clues import ASIDE
from reliability.readers.exports.answers import (
    FREE_TEXT_LEFT_OUT,
    Answer,
    Export,
    decoded,
    item_key,
    table_rows,
    tool_ids_note,
)
from reliability.readers.table import Table, cell_text

REJECTED_WORK_KEPT = NoteKind("rejected_work_kept", "Rejected work was read.")
BLANK_BRACES = NoteKind("blank_braces", "MTurk's blanks count as missing.")
TICKS_AS_ONE_ANSWER = NoteKind("ticks_as_one_answer", "Checkboxes were read as one set of tags.")
SEVERAL_TICKS = NoteKind("several_ticks", "Several ticks on a single choice are invalid.")
QUESTION_LEFT_OUT = NoteKind("question_left_out", "A question belongs to no numbered item.")

_NUMBERED = re.compile(r"(.*?)[_-]?(\d+)")
_SECONDS = "WorkTimeInSeconds"
_BLANK = "{}"
_ZONES = {"PST": "-0800", "PDT": "-0700", "UTC": "+0000", "GMT": "+0000"}


def recognises(table: Table) -> bool:
    columns = table.frame.columns
    return {"HITId", "WorkerId"} <= set(columns) and any(c.startswith("Answer.") for c in columns)


def read(table: Table, wanted: Sequence[str]) -> Export:
    export = Export("MTurk", duration=_SECONDS)
    inputs = [name.removeprefix("Input.") for name in table.frame.columns if name[:6] == "Input."]
    key = item_key(inputs)
    stems = {name: found.groups() for name in inputs if (found := _NUMBERED.fullmatch(name))}
    stem = None if key else item_key(prefix for prefix, _ in stems.values())
    slots = {number: name for name, (prefix, number) in stems.items() if prefix == stem}
    if key is None and not slots:
        export.notes.append(tool_ids_note("their HITId, which differs if an item was posted twice"))
    rows = table_rows(table)
    options = _option_columns(table)
    asked = []
    for number, row in rows:
        given = {name: row[f"Input.{name}"] for name in inputs}
        for question, value in _answers(row, options):
            item, data = given[key] if key else row["HITId"], given
            if slots:
                found = _NUMBERED.fullmatch(question)
                if found is None or found[2] not in slots:
                    export.note(
                        QUESTION_LEFT_OUT,
                        f"left out {question}, which belongs to no numbered item.",
                    )
                    continue
                question, item = found[1], given[slots[found[2]]]
                data = {prefix: given[name] for name, (prefix, n) in stems.items() if n == found[2]}
            if ASIDE.fullmatch(fold(question)) or fold(question) == "feedback":
                export.note(FREE_TEXT_LEFT_OUT, f"left out {question}, which is free text.")
            elif item not in (None, _BLANK):  # the last HIT of a batch may have empty slots
                asked.append(
                    Answer(
                        row=number,
                        item=item,
                        rater=row["WorkerId"],
                        criterion=question,
                        value=value,
                        role="human",
                        time=_time(row.get("SubmitTime")),
                        data=data | {n: row.get(n) for n in ("AssignmentStatus", _SECONDS)},
                    )
                )
    several = Counter(answer.criterion for answer in asked if len(_ticked(answer.value)) > 1)
    export.answers = [_chosen(answer, several[answer.criterion] > 1, export) for answer in asked]
    if rejected := sum(row.get("AssignmentStatus") == "Rejected" for _, row in rows):
        export.note(
            REJECTED_WORK_KEPT,
            f"kept {plural(rejected, 'rejected assignment')}. To leave such work out, add "
            f"{option_name('exclude', 'AssignmentStatus=Rejected')}.",
        )
    if not export.answers:
        raise ReliabilityError(f"{table.source}: no answer fits the inputs {listing(inputs)}.")
    return export


def _option_columns(table: Table) -> set[str]:
    """Columns such as Answer.clarity.high, which say whether one option was chosen."""
    return {
        values.name
        for values in table.frame.iter_columns()
        if values.name.startswith("Answer.")
        and values.name.count(".") > 1
        and not values.name.endswith(".label")
        and values.drop_nulls().str.to_lowercase().is_in(["true", "false", _BLANK]).all()
    }


def _answers(row: Mapping[str, Any], options: set[str]) -> Iterator[tuple[str, Any]]:
    grouped: dict[str, dict[str, Any]] = {}
    for column, cell in row.items():
        name = column.removeprefix("Answer.")
        if column == "Answer.taskAnswers":
            for part in json.loads(cell or "[]"):
                yield from part.items()
        elif column in options:
            question, _, option = name.partition(".")
            grouped.setdefault(question, {})[option] = cell
        elif name.endswith(".labels") and name != column:
            yield name.removesuffix(".labels"), _BLANK if cell == _BLANK else decoded(cell)
        elif name != column:
            yield name.removesuffix(".label"), cell
    yield from grouped.items()


def _ticked(value: Any) -> list[str]:
    states = value.items() if isinstance(value, dict) else ()
    return [option for option, state in states if fold(cell_text(state) or "") == "true"]


def _chosen(answer: Answer, checkboxes: bool, export: Export) -> Answer:
    """Radio buttons are written as checkboxes are. Several ticks, given only once, are a slip."""
    value = answer.value
    if value == _BLANK:
        export.count(BLANK_BRACES, answer.row, "counted {} as missing, being MTurk's blank, {}.")
        return replace(answer, value=None)
    if not isinstance(value, dict):
        return answer
    if "label" in value or "labels" in value:
        return replace(answer, value=value.get("label", value.get("labels")))
    if set(value) == {"on"}:  # a checkbox of its own, for which no tick is an answer too
        return replace(answer, value=None if value["on"] == _BLANK else value["on"])
    ticked = _ticked(value)
    if all(state in (None, _BLANK) for state in value.values()):
        return replace(answer, value=None)
    if checkboxes:
        export.note(
            TICKS_AS_ONE_ANSWER,
            f"{answer.criterion} was read as checkboxes: the ticks are one set of tags.",
        )
    elif len(ticked) > 1:
        export.count(
            SEVERAL_TICKS,
            answer.row,
            f"counted {{}} to {answer.criterion} as invalid, since no other has several ticks.",
        )
        return replace(answer, problem="several options chosen")
    return replace(answer, value=ticked)


def _time(text: str | None) -> str | None:
    """`Mon Mar 03 10:00:00 PST 2025` in a form that sorts."""
    try:
        *start, zone, year = (text or "").split()
        moment = datetime.strptime(" ".join([*start, _ZONES[zone], year]), "%a %b %d %X %z %Y")
    except (ValueError, KeyError):
        return text
    return moment.astimezone(UTC).isoformat()
