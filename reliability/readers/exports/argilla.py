"""Argilla's records, nested or flat."""

from collections.abc import Iterator, Sequence
from typing import Any

from reliability.readers.exports.answers import Answer, Export

_RESPONSES, _SUGGESTION = ".responses", ".suggestion"
_LONGEST_LABEL = 60


def recognises(records: Sequence[Any]) -> bool:
    if {"fields", "responses"} <= set(records[0]):
        return True
    marks = (f"{_RESPONSES}.users", f"{_SUGGESTION}.agent")
    return any(key.endswith(marks) for record in records[:1000] for key in record)


def read(records: Sequence[Any]) -> Export:
    nested = "fields" in records[0] and "responses" in records[0]
    answers = [
        own
        for row, record in enumerate(records, 1)
        for own in (_nested if nested else _flat)(row, record)
    ]
    by_question: dict[str, list[Any]] = {}
    for own in answers:
        by_question.setdefault(own.criterion, []).append(own.value)
    prose = [question for question, values in by_question.items() if _no_labels(values)]
    export = Export("Argilla", [own for own in answers if own.criterion not in prose])
    export.notes += [f"left out {question}, which holds free text or spans." for question in prose]
    if nested:
        export.notes.append(
            "this layout does not mark drafts and discarded answers, so they count as submitted. "
            "The flat layout, to_list(flatten=True), does."
        )
    if any(own.role == "judge" for own in export.answers):
        export.notes.append("suggestions count as a judge, but annotators may have seen them.")
    return export


def _no_labels(values: Sequence[Any]) -> bool:
    """The records do not give a question's type."""
    if any(isinstance(own, list) and own and isinstance(own[0], dict) for own in values):
        return True
    texts = [own for own in values if isinstance(own, str)]
    sentences = len(set(texts)) == len(texts) and sum(own.count(" ") for own in texts) > 3 * len(
        texts
    )
    return sentences or sum(map(len, texts)) > _LONGEST_LABEL * len(texts)


def _nested(row: int, record: Any) -> Iterator[Answer]:
    data = {**(record.get("metadata") or {}), **(record["fields"] or {})}
    for question, responses in (record["responses"] or {}).items():
        for own in responses or ():
            value = own["value"] if own.get("status", "submitted") == "submitted" else None
            yield Answer(row, record["id"], own["user_id"], question, value, "human", data=data)
    for question, own in (record.get("suggestions") or {}).items():
        agent = own.get("agent") or "suggestion"
        yield Answer(row, record["id"], agent, question, own["value"], "judge", data=data)


def _flat(row: int, record: Any) -> Iterator[Answer]:
    data = {k: v for k, v in record.items() if _RESPONSES not in k and _SUGGESTION not in k}
    for key, values in record.items():
        question = key.rpartition(".")[0]
        if key.endswith(_RESPONSES) and values:
            statuses = record.get(f"{key}.status") or ["submitted"] * len(values)
            for value, user, status in zip(values, record[f"{key}.users"], statuses, strict=True):
                given = value if status in ("submitted", None) else None
                yield Answer(row, record["id"], user, question, given, "human", data=data)
        elif key.endswith(_SUGGESTION) and values is not None:
            agent = record.get(f"{key}.agent") or "suggestion"
            yield Answer(row, record["id"], agent, question, values, "judge", data=data)
