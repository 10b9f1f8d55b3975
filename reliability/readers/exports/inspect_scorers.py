"""Who stands behind the scores of an Inspect log: rival graders, panels and editors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reliability.core.errors import listing
from reliability.core.notes import NoteKind
from reliability.readers.exports.answers import Export

PANEL_AS_RATERS = NoteKind("panel_as_raters", "Each vote of a panel is a rater.")
SCORERS_AS_RATERS = NoteKind("scorers_as_raters", "Scorers were read as graders of one question.")

_UNCHANGED = "UNCHANGED"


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
