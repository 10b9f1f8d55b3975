"""Argilla's records: nested or flat, as a list, a dict or a table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from reliability.core.errors import quote
from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import (
    FREE_TEXT_LEFT_OUT,
    Answer,
    Export,
    Unreadable,
    decoded,
    ranking,
    table_rows,
)
from reliability.readers.table import Table

DRAFTS_UNMARKED = NoteKind("drafts_unmarked", "The export does not mark drafts.")
SUGGESTIONS_SEEN = NoteKind(
    "suggestions_seen", "Suggestions were read as a judge.", doubt="humans saw suggested answers"
)
READ_AS_RANKING = NoteKind("read_as_ranking", "A question was read as a ranking.")
ORDER_IGNORED = NoteKind("order_ignored", "A question was read as a multiple choice.")
NOT_SUBMITTED = NoteKind("not_submitted", "Unsubmitted answers count as missing.")

_RESPONSES, _SUGGESTION = ".responses", ".suggestion"
_MARKS = (f"{_RESPONSES}.users", f"{_SUGGESTION}.agent")
_LONGEST_LABEL = 60


def recognises(records: Sequence[Any]) -> bool:
    if _by_id(records):
        records = list(records[0].values())
    nested = {"fields", "responses"} <= set(records[0])
    return nested or any(key.endswith(_MARKS) for record in records[:1000] for key in record)


def recognises_table(table: Table) -> bool:
    columns = table.frame.columns
    nested = {"fields", "responses", "suggestions"} <= set(columns)
    return nested or any(name.endswith(_MARKS) for name in columns)


def read(records: Sequence[Any]) -> Export:
    if _by_id(records):
        records = [{"id": key, **record} for key, record in records[0].items()]
    elif len(records) == 1 and isinstance(records[0].get("id"), list):
        records = _from_columns(records[0])
    return _export(list(enumerate(records, 1)))


def read_table(table: Table, wanted: Sequence[str]) -> Export:
    return _export(
        [
            (row, {name: decoded(cell) for name, cell in cells.items()})
            for row, cells in table_rows(table)
        ]
    )


def _by_id(records: Sequence[Any]) -> bool:
    """As `to_dict(orient="index")` writes them."""
    values = records[0].values()
    return len(records) == 1 and bool(values) and all(isinstance(v, dict) for v in values)


def _from_columns(columns: Any) -> list[Any]:
    size = len(columns["id"])
    for name, values in columns.items():
        if len(values) != size:
            raise Unreadable(
                1,
                f"{quote(name)} has {len(values)} values for {size} records, so they cannot be "
                "matched up. Export with to_list(flatten=True).",
            )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _export(records: Sequence[tuple[int, Any]]) -> Export:
    export = Export("Argilla")
    nested = {"fields", "responses"} <= set(records[0][1])
    by_question: dict[str, list[Answer]] = {}
    for row, record in records:
        for answer in (_nested if nested else _flat)(row, record):
            by_question.setdefault(answer.criterion, []).append(answer)
            if answer.value is None:
                export.count(NOT_SUBMITTED, row, "counted {} as missing, being unsubmitted.")
    for question, answers in by_question.items():
        export.answers += _labels(question, answers, export)
    export.answers.sort(key=lambda answer: answer.row)
    if nested:
        export.note(
            DRAFTS_UNMARKED,
            "this layout does not mark drafts and discarded answers, so they count as "
            "submitted. The flat layout, to_list(flatten=True), does.",
        )
    if any(answer.role == "judge" for answer in export.answers):
        export.note(
            SUGGESTIONS_SEEN, "suggestions count as a judge, but annotators may have seen them."
        )
    return export


def _labels(question: str, answers: list[Answer], export: Export) -> list[Answer]:
    """The records do not give a question's type, so its values must."""
    lists = [answer for answer in answers if isinstance(answer.value, list) and answer.value]
    parts = [part for answer in lists for part in answer.value if isinstance(part, dict)]
    if any("rank" not in part for part in parts) or _is_prose([a.value for a in answers]):
        export.note(FREE_TEXT_LEFT_OUT, f"left out {question}, which holds free text or spans.")
        return []
    complete = [answer for answer in lists if answer.role == "human"] or lists
    options = {frozenset(map(str, answer.value)) for answer in complete}
    if parts or (len(lists) > 1 and len(options) == 1 and len(complete[0].value) > 1):
        export.note(
            READ_AS_RANKING,
            f"{question} was read as a ranking, since its answers order the same options. Two "
            "rankings agree only if they are the same throughout.",
        )
        return [replace(answer, value=_ranked(answer.value)) for answer in answers]
    orders = {tuple(map(str, answer.value)) for answer in lists}
    if len(orders) > len(set(map(frozenset, orders))):
        export.note(
            ORDER_IGNORED,
            f"{question} was read as a multiple choice, since its answers hold different "
            "options. Their order does not count.",
        )
    return answers


def _ranked(value: Any) -> Any:
    """Options that share a rank are joined by `=`."""
    if not isinstance(value, list) or not value:
        return value
    if not isinstance(value[0], dict):
        return ranking(value)
    pairs = sorted((part["rank"], part["value"]) for part in value if part["rank"] is not None)
    ties = groupby(pairs, key=lambda pair: pair[0])
    return ranking("=".join(option for _, option in tied) for _, tied in ties)


def _is_prose(values: Sequence[Any]) -> bool:
    texts = [value for value in values if isinstance(value, str)]
    spaces = sum(text.count(" ") for text in texts)
    sentences = len(set(texts)) == len(texts) and spaces > 3 * len(texts)
    return sentences or sum(map(len, texts)) > _LONGEST_LABEL * len(texts)


def _nested(row: int, record: Any) -> Iterator[Answer]:
    data = {**(record.get("metadata") or {}), **(record["fields"] or {})}
    answer = partial(Answer, row=row, item=record["id"], data=data)
    for question, responses in (record["responses"] or {}).items():
        for given in responses or ():
            value = given["value"] if given.get("status", "submitted") == "submitted" else None
            yield answer(rater=given["user_id"], criterion=question, value=value, role="human")
    for question, given in (record.get("suggestions") or {}).items():
        if given is not None:
            agent = given.get("agent") or "suggestion"
            yield answer(rater=agent, criterion=question, value=given["value"], role="judge")


def _flat(row: int, record: Any) -> Iterator[Answer]:
    data = {k: v for k, v in record.items() if _RESPONSES not in k and _SUGGESTION not in k}
    answer = partial(Answer, row=row, item=record["id"], data=data)
    for key, values in record.items():
        question = key.rpartition(".")[0]
        if key.endswith(_RESPONSES) and values:
            if not isinstance(values, list):
                raise Unreadable(
                    row,
                    f"{key} is {quote(values)}, which is no list. Save the records as JSON "
                    "or Parquet.",
                )
            statuses = record.get(f"{key}.status") or ["submitted"] * len(values)
            for value, user, status in zip(values, record[f"{key}.users"], statuses, strict=True):
                given = value if status in ("submitted", None) else None
                yield answer(rater=user, criterion=question, value=given, role="human")
        elif key.endswith(_SUGGESTION) and values is not None:
            agent = record.get(f"{key}.agent") or "suggestion"
            yield answer(rater=agent, criterion=question, value=values, role="judge")
