"""Inspect AI's logs. The rater is the scorer, and an epoch is a repeat."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from reliability.core import limits
from reliability.core.errors import ReliabilityError, listing
from reliability.core.notes import NoteKind
from reliability.readers.archive import open_archive, read_member
from reliability.readers.content import Content
from reliability.readers.exports.answers import SAMPLES_LEFT_OUT, Answer, Export
from reliability.readers.records import documents, value_text

PANEL_AS_RATERS = NoteKind("panel_as_raters", "Each vote of a panel is a rater.")
SCORERS_AS_RATERS = NoteKind("scorers_as_raters", "Scorers were read as graders of one question.")

_UNCHANGED = "UNCHANGED"
UNFINISHED_RUN = NoteKind("unfinished_run", "The run did not finish.")
SCORES_EDITED = NoteKind("scores_edited", "A person's edits count as their own labels.")

_KEPT = ("id", "epoch", "scores", "metadata", "invalidation")


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """`question` is shared by rival graders. `keys` are those of its values, if they are dicts.

    `members` names the graders of a panel, in the order of their votes.
    """

    name: str
    question: str
    keys: Sequence[str]
    members: Sequence[str]


def history(score: Any) -> tuple[Any, list[Any]]:
    """The scorer's own score, which is empty if a person added it, and the edits of its value."""
    if not (entries := score.get("history")):
        return score, []
    first = entries[0]
    added = len(entries) == 1 or first.get("provenance") or _UNCHANGED in first.values()
    edits = entries if added else entries[1:]
    return {} if added else first, [e for e in edits if e.get("value", _UNCHANGED) != _UNCHANGED]


def votes(score: Any) -> list[Any]:
    panel = (score.get("metadata") or {}).get("panel")
    return (panel.get("votes") or []) if isinstance(panel, dict) else []


def find_scorers(header: Any, samples: Sequence[Mapping[str, Any]]) -> list[Scorer]:
    """`samples` holds each sample's scores, by their scorer's name."""
    declared = _declared(header)
    names = list(dict.fromkeys(name for scores in samples for name in scores) or declared)
    scorers = []
    for name in names:
        given = [scores[name] for scores in samples if name in scores]
        originals = [history(score)[0] for score in given]
        values = [score.get("value") for score in (*originals, *given)]
        values += [vote for score in originals for vote in votes(score)]
        keys = dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)
        declaration = declared.get(name) or {"name": name if declared else names[0]}
        size = max((len(votes(score)) for score in originals), default=0)
        scorers.append(
            Scorer(
                name=name,
                question=declaration["name"],
                keys=list(keys),
                members=[f"{name}:{member}" for member in _members(declaration, size)],
            )
        )
    return scorers


def describe_scorers(scorers: Sequence[Scorer], export: Export) -> None:
    """Says which scorers were taken for rivals, for criteria and for panels."""
    questions: dict[str, list[str]] = {}
    for scorer in scorers:
        if not scorer.keys:
            questions.setdefault(scorer.question, []).append(scorer.name)
            export.scorers += tuple(scorer.members or [scorer.name])
        if scorer.members:
            export.note(
                PANEL_AS_RATERS,
                f"each vote of the panel {scorer.name} is a rater. Its majority was not read.",
            )
    for names in questions.values():
        if len(names) > 1:
            export.note(SCORERS_AS_RATERS, f"took {listing(names)} for graders of one question.")
    export.note_scorers_as_criteria(list(questions))


def _declared(header: Any) -> dict[str, Any]:
    """The scorers, under the names of their scores. A second of one kind gets a number."""
    declared: dict[str, Any] = {}
    for scorer in header["eval"].get("scorers") or ():
        name = kind = scorer["name"].rpartition("/")[2]
        number = 0
        while name in declared:
            name = f"{kind}{(number := number + 1)}"
        declared[name] = {**scorer, "name": kind}
    for score in (header.get("results") or {}).get("scores") or ():  # all that old logs have
        name = score.get("scorer") or score["name"]
        kind = name.rstrip("0123456789")
        declared.setdefault(name, {"name": kind if kind in declared else name})
    return declared


def _members(declaration: Any, size: int) -> list[str]:
    """A panel's models, or their numbers if those do not tell its members apart."""
    models = (declaration.get("options") or {}).get("model")
    if isinstance(models, list):
        names = [str(model.get("model") if isinstance(model, dict) else model) for model in models]
        if len(set(names)) == len(names) == size:
            return names
    return [str(number) for number in range(1, size + 1)]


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
