"""Verdicts given in prose: after a marker, in brackets or tags, or as the reply's first word."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reliability.adapters.verdicts.choices import REACH, Choices

_VERDICTS = "verdict|grade|judge?ment"
_SCORES = "score|rating"
_QUESTIONS = "pass|passed|correct|is[ _]correct|criteri(?:a|on)[ _]met|met"
_OTHERS = (
    "label|decision|result|answer|conclusion|assessment|evaluation|winner|choice|classification"
)
_WORDS = f"{_VERDICTS}|{_SCORES}|{_QUESTIONS}|{_OTHERS}"
_MARKER = re.compile(
    rf"(?<![\w<\[/-])(?:(?P<final>final|overall|revised|total)[ _])?(?P<word>{_WORDS})"
    r"(?P<link>(?: \([^()\n]{1,30}\))? ?[:=]| is:? | [-\u2013\u2014] |(?=\n))"
)
_BRACKETS = re.compile(r"\[\[([^\[\]\n]{0,80})\]\]")
_TAG = re.compile(rf"<((?:final_)?(?:{_WORDS}))>|\[(result|verdict|score|grade)\]:?")
_CLAUSE_START = re.compile(
    r"(?:^|\n|[.!?;,|(] ?)(?:- |\d\. )?(?:(?:my|the|so|thus|therefore|hence|and|actually),? )*\Z"
)
_SUPPOSED = re.compile(r"\b(?:if|whether|unless|when|confidence)(?: \w+)? \Z")
_QUOTED = re.compile(r'(?<!\w)"[^"\n]{1,200}"|^>.*', re.MULTILINE)
_TRUTH = re.compile(r"\s*(?:(yes|true)|no|false)(?: *$|\n|[.,;!])")
_SENTENCE_END = re.compile(r"[\n:]|[.!?] ")
_LIST_ITEM = re.compile(r"[-+]?\d+(?:[.):]| -) \S")

FIRM, WEAK, STRAY = 2, 1, 0


class Mark(NamedTuple):
    """`verdict` is None if what follows the marker is no label.

    A firm marker always announces a verdict. A weak one, such as "Result:", may announce something
    else. A stray one, such as "Clarity score:", counts only if it is alone.
    """

    position: int
    word: str
    strength: int
    verdict: Any


def marks(text: str, choices: Choices) -> Iterator[Mark]:
    """Every marker in `plain` text, except those that the judge quotes."""
    text = _QUOTED.sub(_unquoted, text)
    yield from _worded(text, choices)
    yield from _bracketed(text, choices)
    for found in _TAG.finditer(text):
        value, closed, _ = text[found.end() : found.end() + REACH].partition(f"</{found[1]}>")
        verdict = _value(found[1] or found[2], value, choices) if closed or not found[1] else None
        if not _beside_the_point(found[1] or found[2], value, choices):
            yield Mark(found.start(), "tag", FIRM, verdict)


def opening(text: str, choices: Choices) -> Any:
    """The label that a reply opens with, unless it heads a list or another line contradicts it."""
    lines = [line for line in text.split("\n") if line]
    if not lines or _LIST_ITEM.match(lines[0]):
        return None
    verdict = choices.leading(lines[0], opening=True)
    denied = _TRUTH.match(lines[0].partition(":")[2][:REACH])
    if verdict is None or denied:
        return None
    later = (
        choices.leading(line, opening=True) for line in lines[1:] if not _LIST_ITEM.match(line)
    )
    return verdict if all(own is None or own == verdict for own in later) else None


def _unquoted(found: re.Match[str]) -> str:
    whole = found.end() - found.start() == len(found.string)
    marked = any(sign in found[0] for sign in ":[<") and not whole
    return "." * len(found[0]) if marked else found[0]


def _worded(text: str, choices: Choices) -> Iterator[Mark]:
    for found in _MARKER.finditer(text):
        word, link = found["word"], found["link"]
        before = text[max(found.start() - 40, 0) : found.start()]
        value = text[found.end() : found.end() + REACH]
        leads = _CLAUSE_START.search(before if found.start() <= 40 else f"_{before}") is not None
        question = re.fullmatch(_QUESTIONS, word) is not None
        if _SUPPOSED.search(before) or _beside_the_point(word, value, choices):
            continue
        if (question and ":" not in link and "=" not in link) or not _range_fits(link, choices):
            if not question:
                yield Mark(found.start(), word, FIRM, None)
            continue
        main = re.fullmatch(f"{_VERDICTS}|{_SCORES}", word) is not None
        if not link and before[-1:] not in ("", "\n"):  # only a heading needs no colon
            continue
        if found["final"] and word not in ("assessment", "evaluation", "conclusion"):
            strength = FIRM if link != " is " or found["final"] == "final" else WEAK
        elif link.startswith(" is"):
            if not (main and leads):
                continue
            strength = WEAK
        elif re.fullmatch(_VERDICTS, word) or (main and leads):
            strength = FIRM
        elif leads or main:
            strength = WEAK if leads else STRAY
        else:
            continue
        yield Mark(found.start(), word, strength, _value(word, value, choices))


def _range_fits(link: str, choices: Choices) -> bool:
    """As in "Score (1-10):"."""
    top = re.search(r"(?:\d ?(?:-|to)|out of) ?(\d+)\)", link)
    return top is None or choices.fits(f"/{top[1]}")


def _beside_the_point(word: str, value: str, choices: Choices) -> bool:
    """A numeric score, where the labels are words."""
    scored = word.endswith(("score", "rating")) and re.match(r"[\s\[(]*[-+.]?\d", value)
    return bool(scored) and not choices.numeric


def _value(word: str, text: str, choices: Choices) -> Any:
    if re.fullmatch(_QUESTIONS, word):
        found = _TRUTH.match(text)
        return choices.truths.get(bool(found[1])) if found else None
    return choices.leading(text)


def _bracketed(text: str, choices: Choices) -> Iterator[Mark]:
    earlier, end = None, None
    for found in _BRACKETS.finditer(text):
        verdict = (
            choices.leading(found[1])
            if choices.fits(text[found.end() : found.end() + 40])
            else None
        )
        if not choices.numeric and verdict is None and found[1].strip().isdigit():
            continue
        # Two different ones in a sentence are alternatives.
        alternative = end is not None and not _SENTENCE_END.search(text, end, found.start())
        earlier, end = None if alternative and earlier != verdict else verdict, found.end()
        yield Mark(found.start(), "brackets", FIRM, earlier)
