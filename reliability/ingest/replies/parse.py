"""The policy: keep the judge's own words, rank its statements, and repair nothing."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from reliability.core.errors import ReliabilityError, option_name, quote
from reliability.core.names import Names
from reliability.ingest.labels.scales import declared_labels
from reliability.ingest.options import ReadOptions
from reliability.ingest.replies.choices import REACH, Choices, plain
from reliability.ingest.replies.cues import MASK
from reliability.ingest.replies.markers import find_markers, lone_labels, named_values, opening
from reliability.ingest.replies.objects import json_end, spans, starts_json
from reliability.ingest.replies.statements import Rank, Statement, counts, meant, winner
from reliability.ingest.replies.thinking import without_thinking
from reliability.ingest.replies.voice import voices

_CROSSED_OUT = re.compile(r"\s*+.{0,40}[\u274c\u274e\u2716-\u2718]")
_BEFORE_JSON = re.compile(r"\s*+(?:```(?:json)?\s*+)?")
_BRACKETS = {"[": "]", "(": ")", "{": "}", "\u201c": "\u201d"}
# Stands in the prose for a stretch of JSON. What a JSON string says is no marker.
_JSON = "{}"


def parse_verdict(
    text: Any,
    labels: Names = ("pass", "fail"),
    *,
    key: str | None = None,
    pattern: str | None = None,
) -> Any:
    """Find the label that a judge's reply gives.

    Parameters
    ----------
    text : str
        The whole reply.
    labels : str or list, default ("pass", "fail")
        The labels allowed.
    key : str, optional
        The JSON key that holds the verdict, or `a.b` for a nested one. It replaces the usual rules.
    pattern : str, optional
        A regular expression whose last match holds the verdict, in its first group. It replaces
        the usual rules too.

    Returns
    -------
    object
        The label as it stands in `labels`, or None if the reply gives none.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.parse_verdict("It would pass with a source.\\n\\n**Verdict:** FAIL", ["pass", "fail"])
    'fail'
    >>> rel.parse_verdict("Score: 4/10", [1, 2, 3, 4, 5]) is None
    True
    """
    given: Any = labels if isinstance(labels, str) or labels is None else list(labels)
    declared = declared_labels(ReadOptions(labels=given))
    if not declared:
        raise ReliabilityError('parse_verdict needs the allowed labels, as in ["pass", "fail"].')
    meaning = declared if isinstance(given, str) else dict(zip(declared, given, strict=True))
    parser = Parser.of(key, pattern)
    choices = Choices.of(meaning, frozenset(meaning))
    return None if text is None else parser.parse(str(text), choices)


@dataclass(frozen=True)
class Parser:
    key: str | None = None
    pattern: re.Pattern[str] | None = None

    @classmethod
    def of(cls, key: str | None, pattern: str | None) -> "Parser":
        if key and pattern:
            raise ReliabilityError(
                f"Give {option_name('verdict_key')} or {option_name('verdict_pattern')}, not both."
            )
        try:
            return cls(key, re.compile(pattern, re.MULTILINE) if pattern else None)
        except re.error as error:
            raise ReliabilityError(
                f"{option_name('verdict_pattern')}: {quote(pattern)} is no regular expression "
                f"({error})."
            ) from None

    def parse(self, text: str, choices: Choices) -> Any:
        by_the_rules = not (self.key or self.pattern)
        if by_the_rules and len(text) <= REACH and (exact := choices.exact(text)) is not None:
            return exact
        # A reply that is one JSON value may mention thinking tags inside its strings.
        if (answer := text if _all_json(text) else without_thinking(text)) is None:
            return None
        if self.pattern is not None:
            values = [match[min(1, self.pattern.groups)] for match in self.pattern.finditer(answer)]
            return choices.exact(values[-1]) if values else None
        if self.key:
            found = [
                span for span in spans(voices(answer).widened, choices, self.key) if span.decides
            ]
            return found[-1].verdict if found else None
        # A question mark spoils a value that was cut off, and leaves earlier ones as they are.
        own, widened = voices(f"{answer.rstrip()}?" if cut_off(answer) else answer)
        reading = _read(own, choices)
        if reading.firm or widened == own:
            return reading.verdict
        quoted = _read(widened, choices).verdict
        return quoted if reading.verdict in (None, quoted) else None


class _Reading(NamedTuple):
    """It is `firm` if the reply has a firm statement, valid or not."""

    verdict: Any
    firm: bool = False


def _all_json(text: str) -> bool:
    start = _BEFORE_JSON.match(text).end()  # type: ignore[union-attr]
    end = json_end(text, start) if starts_json(text, start) else None
    return end is not None and not text[end:].strip("` \r\n")


def cut_off(text: str) -> bool:
    """Whether the reply stops in a word or number, within brackets, quotes or bold type."""
    line = text.rstrip().rpartition("\n")[2]
    unclosed = any(line.count(opener) > line.count(closer) for opener, closer in _BRACKETS.items())
    unpaired = any(
        line.count(sign) % 2 and not line.rpartition(sign)[0][-1:].isalnum()
        for sign in ('"', "**", "`")
    )
    return (unclosed or unpaired) and line.rstrip(".")[-1:].isalnum()


def _read(text: str, choices: Choices) -> _Reading:
    prose, objects = _prose(text, choices)
    statements = meant(
        [*objects, *find_markers(prose, choices), *lone_labels(prose, choices)], prose
    )
    crossed_out = choices.truths.get(True) if _CROSSED_OUT.match(text) else None
    if crossed_out is not None:
        statements = [
            s for s in statements if (s.start, s.form, s.verdict) != (0, "line", crossed_out)
        ]
    if any(map(counts, statements)):
        firm = any(statement.rank >= Rank.FIRM for statement in statements)
        return _Reading(winner(statements, prose), firm)
    verdict = opening(prose, choices)
    if verdict is None or verdict == crossed_out:
        verdict = _only_stray(statements, prose, choices)
    doubted = any(s.rank is Rank.DOUBT and s.verdict != verdict for s in statements)
    return _Reading(None if doubted else verdict)


def _only_stray(statements: list[Statement], prose: str, choices: Choices) -> Any:
    """The verdict of "Helpfulness rating: 4", if nothing else is given a label."""
    strays = [statement for statement in statements if statement.rank is Rank.STRAY]
    if len(strays) != 1 or named_values(prose, choices) - {s.end for s in statements}:
        return None
    return strays[0].verdict


def _prose(text: str, choices: Choices) -> tuple[str, list[Statement]]:
    """The `plain` text without its JSON, and the statements which that JSON makes."""
    pieces: list[str] = []
    statements = []
    position, size = 0, 0
    for span in spans(text, choices, None):
        # The masks keep the spaces and line breaks at either end.
        piece = plain(f"{MASK}{text[position : span.start]}{MASK}")[1:-1]
        pieces += piece, _JSON
        position, size = span.end, size + len(piece) + len(_JSON)
        if span.decides:
            # Within a sentence, it may be quoted from the answer.
            inline = piece.rstrip(" ").removesuffix("json")[-1:].isalpha()
            rank = Rank.WEAK if inline else Rank.FIRM
            statements.append(Statement(size - len(_JSON), size, "json", rank, span.verdict))
    if not pieces:
        return plain(text), []
    return "".join([*pieces, plain(MASK + text[position:])[1:]]), statements
