"""Inspect AI's logs. The rater is the scorer, and an epoch is a repeat."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from reliability.core import limits
from reliability.core.errors import ReliabilityError
from reliability.core.notes import NoteKind
from reliability.readers.archive import open_archive, read_member
from reliability.readers.content import Content
from reliability.readers.documents import documents
from reliability.readers.exports.answers import SAMPLES_LEFT_OUT, Answer, Export
from reliability.readers.exports.inspect_scorers import (
    Scorer,
    describe_scorers,
    find_scorers,
    history,
    votes,
)
from reliability.readers.records import value_text

UNFINISHED_RUN = NoteKind("unfinished_run", "The run did not finish.")
SCORES_EDITED = NoteKind("scores_edited", "A person's edits count as their own labels.")

_KEPT = ("id", "epoch", "scores", "metadata", "invalidation")


def recognises(records: Sequence[Any]) -> bool:
    return len(records) == 1 and {"eval", "version", "status"} <= set(records[0])


def read(records: Sequence[Any]) -> Export:
    return _export(records[0], records[0].get("samples") or [])


def read_archive(path: Content) -> Export:
    with open_archive(path, "an Inspect log", limits.ARCHIVE_BYTES) as archive:
        # Of a sample that was run again, the last counts.
        members = {member.filename: member for member in archive.infolist()}

        def load(name: str) -> Any:
            text = read_member(path, archive, members[name]).decode()
            return documents(text, f"{path}: {name}")[0][1]

        header = next(
            (name for name in ("header.json", "_journal/start.json") if name in members), None
        )
        if header is None:
            raise ReliabilityError(f"{path} is not an Inspect log: it has no header.json.")
        whole = (load(n) for n in members if n.startswith("samples/") and n.endswith(".json"))
        return _export(load(header), [{key: sample.get(key) for key in _KEPT} for sample in whole])


def _export(header: Any, samples: Sequence[Any]) -> Export:
    export = Export("Inspect AI", synonyms={"C": "correct", "I": "incorrect"})
    if header.get("status") != "success":
        export.note(UNFINISHED_RUN, "the run did not finish, so some samples may be absent.")
    scorers = find_scorers(header, [sample.get("scores") or {} for sample in samples])
    describe_scorers(scorers, export)
    for row, sample in enumerate(samples, 1):
        for scorer in scorers:
            export.answers += _answers(row, sample, scorer, export)
    return export


def _answers(row: int, sample: Any, scorer: Scorer, export: Export) -> Iterator[Answer]:
    score = (sample.get("scores") or {}).get(scorer.name) or {}
    original, edits = history(score)
    if sample.get("invalidation") or (edits and _is_blank(score["value"])):
        export.count(SAMPLES_LEFT_OUT, row, "left out {} that a person invalidated or excluded.")
        return
    answer = partial(
        Answer,
        row=row,
        item=sample["id"],
        repeat=sample.get("epoch"),
        data=sample.get("metadata") or {},
    )
    keys: Sequence[str | None] = scorer.keys
    for key in keys or [None]:
        criterion = key or scorer.question
        for rater, given in _grades(scorer, original):
            value = _part(given.get("value"), key)
            problem = _problem(given, value)
            yield answer(
                rater=rater, criterion=criterion, value=value, role="judge", problem=problem
            )
        latest = {_author(edit): _part(edit["value"], key) for edit in edits}
        for author, value in latest.items():
            export.count(
                SCORES_EDITED,
                row,
                "a person edited {}. The scorer keeps its own grade, and the edit is the person's.",
            )
            if original:
                export.count_judge_seen(row)
            # With a stated role, an editor would displace the humans of a table that states none.
            yield answer(rater=author, criterion=criterion, value=value, role=None)


def _grades(scorer: Scorer, score: Any) -> list[tuple[str, Any]]:
    """Each grader's score: the scorer's own, or else the votes of its panel."""
    if not scorer.members:
        return [(scorer.name, score)]
    cast = votes(score)
    if len(cast) != len(scorer.members):
        unknown = {"value": float("nan"), "reason": "not every vote is recorded"} if score else {}
        return [(member, unknown) for member in scorer.members]
    return [
        (member, {"value": float("nan") if vote is None else vote})
        for member, vote in zip(scorer.members, cast, strict=True)
    ]


def _author(edit: Any) -> str:
    return (edit.get("provenance") or {}).get("author") or "editor"


def _part(whole: Any, key: str | None) -> Any:
    """One criterion's value. A list is not a set of choices, so it keeps its order."""
    value = whole.get(key) if isinstance(whole, dict) else whole
    return value_text(value) if isinstance(value, list) else value


def _is_blank(value: Any) -> bool:
    return value is None or bool(value != value)


def _problem(score: Any, value: Any) -> str | None:
    """Some versions record a reply without a grade as NaN, and others as a plain I."""
    if str(score.get("explanation")).startswith("Grade not found in model output"):
        return "no grade in the judge's reply"
    unscored = (score.get("metadata") or {}).get("unscored_reason")
    if value != value or unscored or score.get("reason") == "grader_failed":
        return f"unscored: {score.get('reason') or unscored or 'no reason given'}"
    return None
