"""The places where a reply states a verdict, and which of them counts."""

import re
from collections import defaultdict
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple

from reliability.ingest.replies import cues
from reliability.ingest.replies.choices import REACH

_SUMMING_UP = re.compile(
    rf"\b(?:{cues.VERDICT_NOUNS}|overall|final|total|summary|result|answer|my|i|so|therefore|thus)\b"
)
_GENERAL = re.compile(r"\b(?:analysis|reasoning|explanation|evaluation|assessment|feedback|json)\b")
# "Tone verdict:", "Depth: [[8]]", or a list item with words before its verdict.
_NAME = re.compile(r"(?:^|[.,;] )((?:[\w'/&-]+ ){0,2}[\w'/&-]+)(?::| [-\u2013\u2014|])? [(\[]?\Z")
_ITEM = re.compile(r"(?:[-\u2022|]|\d+[.)]) (?=.*[a-z])")
_NUMBERED = re.compile(
    r"(?:- )?(?:criteri(?:on|a)|aspect|dimension|part|question|item|claim|check|requirement|rubric"
    r"|test|assistant|response) (?:\d+|[a-z])\b(?! [a-z]|')"
)
_HEADING = re.compile(r"(?:- |\d+[.)] )?(?:[\w'/&()-]+ ){0,7}[\w'/&()-]+:?")
_TAKING_STOCK = re.compile(
    r"(?:since|because|given|overall|therefore|all (?:in all|told)|on balance"
    r"|in sum\w*|taken together|averaging)\b"
)


class Rank(IntEnum):
    DOUBT = 0  # never wins, but may contradict
    STRAY = 1  # "Clarity score:", which counts only if it is alone
    WEAK = 2  # "Result:", which may announce something else
    FIRM = 3  # "Verdict:", "[[A]]", JSON, or a label alone on the first or last line
    OVERALL = 4
    FINAL = 5


class Statement(NamedTuple):
    """`verdict` is None if what is stated is no label. `form` is a marker's word, or its kind.

    One made `in_passing` may stand, but cannot overrule another.
    """

    start: int
    end: int
    form: str
    rank: Rank
    verdict: Any
    in_passing: bool = False


class Scope(Enum):
    """What a statement is about."""

    PART = auto()
    WHOLE = auto()
    UNKNOWN = auto()


def meant(statements: list[Statement], text: str) -> list[Statement]:
    """The statements that are neither reported nor asides. A draft counts only if it is alone."""
    kept: list[Statement] = []
    drafts: list[Statement] = []
    end = 0
    for statement in sorted(statements, key=lambda statement: statement.start):
        lead = cues.lead_in(text[max(statement.start - cues.LEAD, end) : statement.start])
        blank, end = not text[end : statement.start].strip(), statement.end
        if statement.form == "line" and blank and kept and kept[-1].verdict is None:
            continue  # the marker above has refused this value
        if not (cues.reported(lead) or cues.aside(lead, text[end : end + 30])):
            copied = cues.transcribed(text[max(statement.start - REACH, 0) : statement.start])
            if copied or not (statement.form == "line" or cues.direct(lead)):
                statement = statement._replace(rank=min(statement.rank, Rank.FIRM), in_passing=True)
            (drafts if cues.draft(lead) else kept).append(statement)
    if any(map(counts, kept)):
        return kept
    return sorted(drafts + kept, key=lambda statement: statement.start)


def counts(statement: Statement) -> bool:
    """Whether a statement bears on the verdict, if only by making it invalid."""
    return statement.rank >= (Rank.FIRM if statement.verdict is None else Rank.WEAK)


def winner(statements: list[Statement], text: str) -> Any:
    """The verdict of the highest rank, unless its equal or a later statement contradicts it."""
    doubts = [statement for statement in statements if statement.rank is Rank.DOUBT]
    standing = _standing(list(filter(counts, statements)), text)
    if not standing:
        return None
    best = max(reversed(standing), key=lambda statement: statement.rank)
    rivals = [other for other in standing if other.rank == best.rank or other.start > best.start]
    if best.rank < Rank.OVERALL:
        rivals += doubts
    return best.verdict if all(rival.verdict == best.verdict for rival in rivals) else None


def _standing(statements: list[Statement], text: str) -> list[Statement]:
    """Those left once verdicts on single criteria, and those taken back, are set aside."""
    if len(statements) < 2:
        return statements
    ends = [0, *(statement.end for statement in statements)]
    gaps = [text[end : statement.start] for end, statement in zip(ends, statements, strict=False)]
    scopes: list[Scope] = []
    for statement, gap in zip(statements, gaps, strict=True):
        scopes.append(_scope(statement, gap, previous=scopes[-1] if scopes else None))
    parts: dict[tuple[str, Rank], list[int]] = defaultdict(list)
    for statement, scope in zip(statements, scopes, strict=True):
        if scope is Scope.PART:
            parts[statement.form, statement.rank].append(statement.start)
    standing: list[Statement] = []
    summed_up = False
    for statement, gap, scope in zip(statements, gaps, scopes, strict=True):
        series = parts[statement.form, statement.rank]
        in_a_series = len(series) > 1 and (
            scope is not Scope.WHOLE or series[0] < statement.start < series[-1]
        )
        if in_a_series or (summed_up and scope is Scope.PART):
            continue
        outright = statement.rank >= Rank.FIRM and not statement.in_passing
        if outright and scope is not Scope.PART and cues.revises(gap):
            standing.clear()
        # A marker with no label, such as the heading "Verdict", leads up to the next statement.
        if standing and standing[-1].verdict is None:
            standing.pop()
        standing.append(statement)
        summed_up |= statement.rank >= Rank.OVERALL
    return standing


def _scope(statement: Statement, gap: str, *, previous: Scope | None) -> Scope:
    """Judged from the text since the statement before."""
    if statement.rank >= Rank.OVERALL or statement.form == "line":
        return Scope.WHOLE
    *above, line = gap.split("\n")
    above = [other for other in above[0 if previous is None else 1 :] if other]
    if _NUMBERED.match(line) and ":" in line[:20]:
        return Scope.PART
    if cues.revises(line[-cues.LEAD :]) or cues.draft(line[-cues.LEAD :]):
        return Scope.UNKNOWN
    if name := _NAME.search(line[-60:]):
        if _SUMMING_UP.search(name[1]):
            return Scope.UNKNOWN
        if " is " not in name[0]:
            return Scope.PART
    if _ITEM.match(line):
        return Scope.PART
    for other in reversed(above):
        if _NUMBERED.match(other):
            return Scope.PART
        heading = _HEADING.fullmatch(other) and (previous is Scope.PART or other.count(" ") < 4)
        if heading and not _GENERAL.search(other) and not cues.revises(other):
            return Scope.WHOLE if _SUMMING_UP.search(other) else Scope.PART
    opener = above[0] if above else line
    return Scope.WHOLE if not opener or _TAKING_STOCK.match(opener) else Scope.UNKNOWN
