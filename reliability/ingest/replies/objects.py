"""Verdicts given as JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reliability.ingest.replies.choices import Choices, plain
from reliability.ingest.replies.cues import matches
from reliability.ingest.vocabulary import label_key

# Keys that hold a verdict. One in an earlier row outranks those below it.
_QUESTIONS = (
    "pass",
    "passed",
    "passes",
    "criteriamet",
    "criterionmet",
    "met",
    "correct",
    "iscorrect",
)
_SCORES = ("finalscore", "overallscore", "finalrating", "overallrating"), ("score", "rating")
_KEYS = (
    ("finalverdict", "finalgrade", "finallabel", "finaldecision", "overallverdict"),
    ("verdict", "finalresult", "overallpass"),
    ("grade", "label", "decision", "judgment", "judgement", "winner", "choice", *_QUESTIONS),
    *_SCORES,
    ("result", "classification", "finalanswer"),
    ("answer",),
)
# These may hold prose instead, and count only if they hold a label.
_LOOSE = ("overall", "status", "outcome", "evaluation", "assessment")
_TOPS = ("maxscore", "outof", "max", "maximum")
_START = re.compile(r"""(?:\[\s{0,40})?\{\s{0,200}["']""")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]', re.DOTALL)
_MENTION = re.compile(rf"""["']({"|".join(key for row in _KEYS for key in row)})["']:""")
_DEEPEST = 5


class JsonStretch(NamedTuple):
    """A stretch of JSON. If it `decides`, `verdict` is its label, or None for an invalid one."""

    start: int
    end: int
    decides: bool
    verdict: Any = None


class _Members(list[tuple[str, Any]]):
    """An object's members, a repeated key included."""


def starts_json(text: str, start: int) -> bool:
    return bool(_START.match(text, start))


def json_end(text: str, start: int) -> int | None:
    """Where the value that opens at `start` closes, if it does."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if depth == 0:
            return token.end()
    return None


def spans(text: str, choices: Choices, key: str | None) -> Iterator[JsonStretch]:
    position = 0
    for found in matches(_START, text, "[{"):
        if (start := found.start()) < position:
            continue
        if (end := json_end(text, start)) is None:  # cut off, or a fragment in a paragraph of prose
            end = text.find("\n\n", start)
            whole = end < 0 or _START.search(text, end)
            yield JsonStretch(start, len(text) if whole else end, True)
            return
        position = end
        yield JsonStretch(start, end, *_decide(text[start:end], choices, key))


def _decide(text: str, choices: Choices, key: str | None) -> tuple[bool, Any]:
    try:
        value = json.loads(text, strict=False, object_pairs_hook=_Members)
    except (ValueError, RecursionError):
        return bool(key or _MENTION.search(re.sub(r"[\s_]", "", text.casefold()))), None
    found = list(
        _named(value, key.split("."), choices) if key else _usual(value, choices, _DEEPEST)
    )
    return bool(found), found[0] if len(found) == 1 else None


def _bare(key: str) -> str:
    return re.sub(r"[\s_-]", "", key.casefold())


def _named(value: Any, path: list[str], choices: Choices) -> Iterator[Any]:
    if isinstance(value, _Members):
        for name, member in value:
            if _bare(name) == _bare(".".join(path)):
                yield _label(member, choices, question=True)
            elif len(path) > 1 and _bare(name) == _bare(path[0]):
                yield from _named(member, path[1:], choices)
    elif isinstance(value, list):
        for member in value:
            if isinstance(member, _Members):
                yield from _named(member, path, choices)


def _usual(value: Any, choices: Choices, depth: int) -> Iterator[Any]:
    """The object's own verdict, or else those of the objects inside it."""
    if not isinstance(value, list) or not depth:
        return
    if isinstance(value, _Members):
        members = [
            (_bare(name), member) for name, member in value if not isinstance(member, _Members)
        ]
        rows = [
            [
                _label(member, choices, name in _QUESTIONS)
                for name, member in members
                if name in row and _suits(name, member, choices)
            ]
            for row in _rows(choices)
        ]
        loose = [_label(member, choices, False) for name, member in members if name in _LOOSE]
        rows.append([label for label in loose if label is not None])
        if not all(
            choices.fits(f"/{member}")
            for name, member in members
            if name in _TOPS and choices.numeric
        ):
            yield None
            return
        if best := next(filter(None, rows), None):
            plain_keys = {label for row in rows[1:3] for label in row if label is not None}
            contradictory = len(set(best)) > 1 or (best in rows[1:3] and len(plain_keys) > 1)
            if best is rows[-1]:  # a "status" may be the request's, with the verdict beside it
                inner = [member for _, member in value if isinstance(member, _Members)]
                contradictory |= bool({*_usual(inner, choices, depth)} - {best[0]})
            yield None if contradictory and not choices.any_number else best[0]
            return
        if any(
            isinstance(member, bool) or _label(member, choices, False) is not None
            for _, member in members
        ):
            return  # under a key that we do not know, this may be the overall verdict
        value = [member for _, member in value]
    for member in value:
        yield from _usual(member, choices, depth - 1)


def _rows(choices: Choices) -> tuple[tuple[str, ...], ...]:
    """When a threshold is to be applied, the score is what was asked for."""
    return (*_SCORES, *_KEYS) if choices.any_number and not choices.meaning else _KEYS


def _suits(name: str, value: Any, choices: Choices) -> bool:
    """A score says nothing on a scale of words, and true or false nothing on one of scores."""
    if any(name in row for row in _SCORES):
        return choices.numeric or not isinstance(label_key(value), float)
    if choices.numeric and not choices.truths and isinstance(value, str):
        return choices.exact(value) is not None or any(c.isdigit() for c in value)
    return name not in _QUESTIONS or bool(choices.truths) or not choices.numeric


def _label(value: Any, choices: Choices, question: bool) -> Any:
    if value is None or isinstance(value, list):
        return None
    truth: dict[Any, bool] = {
        "true": True,
        "false": False,
        **({"yes": True, "no": False, 1.0: True, 0.0: False} if question else {}),
    }
    key = label_key(value)
    if (found := choices.exact(value)) is not None:
        return found
    if key in truth:
        return choices.truths.get(truth[key])
    return choices.leading(plain(value)) if isinstance(value, str) else None
