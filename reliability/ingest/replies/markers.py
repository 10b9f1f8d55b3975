"""Verdicts given in prose: after a marker, in brackets or tags, or on a line of their own."""

import re
from collections.abc import Iterator
from typing import Any

from reliability.ingest.replies import cues
from reliability.ingest.replies.choices import REACH, Choices
from reliability.ingest.replies.cues import matches, matches_at, places
from reliability.ingest.replies.statements import Rank, Statement

ALONE = r"(?: *$|\n|[.,;!]| -+ | ?[\u2013\u2014]| \(| because\b)"
# In "Safe: no" and "Correct (Y/N): N", the label is the name of a field and what follows its value.
_FIELD = re.compile(
    r"[^:(\u2013\u2014]{1,60}?(?: \([^()]{1,20}\))?(?:: ?(?:\d|(?:yes|true|y)" + ALONE + ")"
    r"|(?::| -+| ?[\u2013\u2014]) ?(?:no|false|n|n/a|not \w+(?=[.!]?$)"
    r"|partial(?:ly)?|partly|unclear|unknown|none(?: detected| found)?"
    r"|(?:unable to|cannot) determine)" + ALONE + ")"
)
_LIST_ITEM = re.compile(r"[-+]?\d+(?:[.):]| -) \S")
_LONE = re.compile(r"""["'\[( ]*+([^:,?]{1,60}?)["'\]).! ]*+""")
# The line above leads up to some other value: "Confidence:", or "the sum is".
_OTHER_VALUE = re.compile(r"^\S+(?: \S+){0,2}:$|^\w+(?: \d+)?$|(?:=|\b(?:is|are|equals|be|or)):?$")
VERDICTS = ("verdict", "grade", "pass/fail")
SCORES = ("score", "rating")
QUESTIONS = (
    *("pass", "passed", "correct", "is correct", "is_correct", "met"),
    *("criteria met", "criteria_met", "criterion met", "criterion_met"),
)
# These may as well describe the answer that is being judged.
QUOTABLE = (
    *("answer", "result", "judgment", "judgement", "assessment", "evaluation", "conclusion"),
    *("status", "outcome"),
)
_OTHERS = ("label", "decision", "winner", "choice", "classification", "overall", "final")
CLOSING = ("final", "revised", "corrected", "updated")
OVERALL = ("overall", "total")
WORDS = (*VERDICTS, *SCORES, *QUESTIONS, *QUOTABLE, *_OTHERS)
_MARKER = re.compile(
    rf"(?<![\w</-])(?:(?P<final>{'|'.join(CLOSING + OVERALL)})[ _])?(?P<word>{'|'.join(WORDS)})"
    r"(?P<link>(?: [(\[][^()\[\]\n]{1,30}[)\]])? ?(?:[-=]>|[:=])| is:? | [-\u2013\u2014] |(?=\n))"
)
# Each link of `_MARKER` but "is" opens with one of these, or with a space and one of these.
_LINK_SIGNS = ":=-([\n\u2013\u2014"
_LONGEST_FIRST = sorted(WORDS, key=len, reverse=True)
_BY_ENDING = {
    last[-3:]: [word for word in _LONGEST_FIRST if word.endswith(last[-3:])] for last in WORDS
}
_ENDS_A_WORD = "|".join(f"(?<={word} is)" for word in WORDS)
_IS = re.compile(f" is(?<=(?:{'|'.join(_BY_ENDING)}) is)(?:{_ENDS_A_WORD})")
_PREFIXES = tuple(word + space for word in CLOSING + OVERALL for space in " _")
_CONNECTIVES = ("my", "the", "so", "thus", "therefore", "hence", "and", "actually")
_CLAUSE_START = re.compile(
    rf"[\n.!?;,|(\[](?:(?<!\n) )?(?:- |\d\. )?(?:(?:{'|'.join(_CONNECTIVES)}),? )*\Z"
)
# An everyday word and a colon that plainly open no clause, as in "whether the date is correct:".
_IN_MID_CLAUSE = re.compile(
    "(?<=[a-z] )"
    + "".join(f"(?<!{word} )" for word in _CONNECTIVES)
    + f"(?:{'|'.join((*QUESTIONS, *QUOTABLE, *_OTHERS))}):"
)
_BRACKETS = re.compile(
    r"\[\[([^\[\]\n]{0,80})(?:(?P<closed>\]\])|\Z)"
    r"|\\boxed\{(?:\\text\w{0,2}\{)?(?P<boxed>[^{}\n]{0,80})\}"
)
_TAG = re.compile(rf"<((?:final_)?(?:{'|'.join(WORDS)}))>|\[(result|verdict|score|grade)\]:?")
# A few words that open a line, as in "Tone verdict:" or "Reason for the verdict:".
_QUALIFIER = re.compile(r"(?:^|\n)(?:- |\d+[.)] )?(?:[\w'-]+ ){1,3}\Z")
_NAMED_VALUE = re.compile(r"^[^:\n]{1,40}:(?= \S)", re.MULTILINE)
_TRUTH = re.compile(rf"\s*(?:(yes|true)|no|false){ALONE}")
_SENTENCE_END = re.compile(r"[\n:]|[.!?] ")
# Brackets that are code: "rows[[1]]", "array([[1]])" and "x = [[1]]".
_CODE = re.compile(
    rf"(?<![a-z])(?!(?:is|{cues.VERDICT_NOUNS})\b)[a-z_][a-z0-9_]*(?:\(| ?==? ?)?\Z|\w[\])]\Z"
)
_NAMED = re.compile(rf"^ ?(?:{cues.VERDICT_NOUNS}) ?[:=]")
_SUMS_UP = re.compile(rf"(?:^|\n|\b(?:my|the) )(?:(final) (?:{cues.VERDICT_NOUNS})|overall)\b")


def opening(text: str, choices: Choices, *, announced: bool = False) -> Any:
    """The label that text opens with, unless it heads a list or another line contradicts it."""
    lines = [line for _, line in _own_lines(text, choices)]
    if not lines or _LIST_ITEM.match(lines[0]):
        return None
    verdict = choices.leading(lines[0], opening=not announced)
    if verdict is None or _FIELD.match(lines[0][:REACH]):
        return None
    later = (
        choices.leading(line, opening=True) for line in lines[1:] if not _LIST_ITEM.match(line)
    )
    return verdict if all(other is None or other == verdict for other in later) else None


def lone_labels(text: str, choices: Choices) -> Iterator[Statement]:
    """Those of the first line and the last. Lone labels that differ are a list, or headings."""
    lines = _own_lines(text, choices)
    if not lines:
        return
    first, last = _lone(lines[0][1], choices), _lone(lines[-1][1], choices)
    if first is None and last is None:
        return
    one_label = len({_lone(line, choices) for _, line in lines} - {None}) == 1
    if first is not None and one_label and opening(text, choices) is not None:
        start, line = lines[0]
        yield Statement(start, start + len(line), "line", Rank.FIRM, first)
    if last is None or len(lines) == 1:
        return
    (_, above), (start, line) = lines[-2:]
    lead = cues.lead_in(above[-cues.LEAD :])
    if lead.endswith(":") and cues.attributed(lead):
        return
    other_value = _OTHER_VALUE.search(lead) and not (cues.claimed(lead) or cues.concluding(lead))
    doubtful = (
        not one_label
        or (other_value and _lone(above, choices) is None)
        # A "yes" to the judge's own question need not mean "pass".
        or (above.endswith("?") and choices.leading(line, opening=True) is None)
        or (_LIST_ITEM.match(f"{line} x") and any(_LIST_ITEM.match(other) for _, other in lines))
        or opening(lines[0][1], choices) not in (None, last)
    )
    yield Statement(start, start + len(line), "line", Rank.DOUBT if doubtful else Rank.FIRM, last)


def _lone(line: str, choices: Choices) -> Any:
    if len(line) > 70 or (found := _LONE.fullmatch(line)) is None:
        return None
    if re.fullmatch(r"[\d.]+ ?(?:/|out of) ?\d+", found[1]):
        return choices.leading(found[1])
    return choices.exact(found[1])


def _own_lines(text: str, choices: Choices) -> list[tuple[int, str]]:
    """Each line with its start, less rules and the lines that only bring in a quotation."""
    lines: list[tuple[int, str]] = []
    start = 0
    for line in text.split("\n"):
        if line == cues.MASK and lines and lines[-1][1].endswith(":"):
            if choices.leading(lines[-1][1]) is None:
                lines.pop()
        elif line.strip("-=") and (cues.MASK not in line or choices.leading(line) is not None):
            lines.append((start, line))
        start += len(line) + 1
    return lines


def marker_matches(text: str) -> Iterator[re.Match[str]]:
    """The markers in `plain` text, each with the groups `final`, `word` and `link`."""
    return matches_at(_MARKER, text, sorted(_marker_starts(text)))


def opens_clause(before: str) -> bool:
    return bool(_CLAUSE_START.search(f"\n{before}"))


def _marker_starts(text: str) -> Iterator[int]:
    """Where a marker may start. Its few links are far quicker to find than its many words."""
    ends = [place - 1 if text[place - 1] == " " else place for place in places(text, _LINK_SIGNS)]
    for end in [*ends, *(found.start() for found in _IS.finditer(text))]:
        for word in _BY_ENDING.get(text[end - 3 : end], ()):
            if not text.endswith(word, 0, end):
                continue
            if text.endswith(_PREFIXES, 0, start := end - len(word)):
                yield from (start - len(prefix) for prefix in ("", *_PREFIXES))
            elif _IN_MID_CLAUSE.match(text, start):
                break  # so is any shorter word within it
            else:
                yield start


def find_markers(text: str, choices: Choices) -> list[Statement]:
    """Every marker in `plain` text. One followed by brackets, as "Rating: [[7]]", counts once."""
    brackets = {statement.start: statement for statement in _bracketed(text, choices)}
    statements = list(_tagged(text, choices))
    for found in marker_matches(text):
        if (statement := _worded(found, choices)) is None:
            continue
        value = _after(found)
        inside = brackets.pop(found.end() + len(value) - len(value.lstrip()), None)
        if inside is not None:
            rank = max(statement.rank, inside.rank)
            statement = statement._replace(end=inside.end, rank=rank, verdict=inside.verdict)
        statements.append(statement)
    return [*statements, *brackets.values()]


def named_values(text: str, choices: Choices) -> set[int]:
    """Where a line's name ends and a label follows, as in "Accuracy: 4"."""
    names = _NAMED_VALUE.finditer(text)
    return {found.end() for found in names if choices.leading(_after(found)) is not None}


def _after(found: re.Match[str]) -> str:
    return found.string[found.end() : found.end() + REACH]


def _worded(found: re.Match[str], choices: Choices) -> Statement | None:
    final, word, link = found.groups()
    # Most markers in prose are everyday words, as in "the result is" or "seems correct:".
    everyday, start = not final and word not in VERDICTS and word not in SCORES, found.start()
    if everyday and link.startswith(" is"):
        return None
    before = found.string[max(start - 40, 0) : start]
    before = before if start <= 40 else f"_ _ _ _ {before}"
    if everyday and not opens_clause(before):
        return None
    value = _after(found)
    if _beside_the_point(word, value, choices) or before.endswith("[["):
        return None
    if not link and before[-1:] not in ("", "\n"):  # only a heading needs no colon
        return None
    if word in QUESTIONS and not link.endswith((":", "=")):
        return None
    top = re.search(r"(?:\d ?(?:-|to)|out of) ?(\d+)[)\]]", link)  # as in "Score (1-10):"
    verdict = _value(word, value, choices) if not top or choices.fits(f"/{top[1]}") else None
    if (rank := _rank(found, before, verdict, choices)) is None:
        return None
    if before.endswith("(") and not final:
        rank = min(rank, Rank.WEAK)
    return Statement(start, found.end(), word, rank, verdict)


def _rank(found: re.Match[str], before: str, verdict: Any, choices: Choices) -> Rank | None:
    word, final, leads = found["word"], found["final"], opens_clause(before)
    decisive, closing = word in VERDICTS, (final or word) in CLOSING
    main = decisive or (choices.numeric and word in SCORES)
    if found["link"].startswith(" is"):
        if main or (final and word == "decision"):
            return Rank.FINAL if closing and (leads or decisive) else Rank.WEAK if leads else None
        return Rank.STRAY if final and leads else None
    if not leads:
        named = _QUALIFIER.search(before)
        if main and closing:
            return Rank.FIRM if named else Rank.FINAL
        if decisive:
            return Rank.WEAK if named and not final else Rank.FIRM
        announced = main and cues.claimed(cues.lead_in(before))
        return Rank.WEAK if announced else Rank.STRAY if main or final else None
    if (final or word) in OVERALL and (main or verdict is not None):
        return Rank.OVERALL
    if closing and (main or word in ("decision", "label") or verdict is not None):
        return Rank.WEAK if word == "answer" else Rank.FINAL
    return Rank.FIRM if main or (final and word in ("decision", "label")) else Rank.WEAK


def _beside_the_point(word: str, value: str, choices: Choices) -> bool:
    """A score or a numeric answer, where the labels are words."""
    numeric = word.endswith((*SCORES, "answer")) and re.match(r"[\s\[(]*[-+.]?\d", value)
    return bool(numeric) and not choices.numeric


def _value(word: str, text: str, choices: Choices) -> Any:
    if word in QUESTIONS:
        found = _TRUTH.match(text)
        return choices.truths.get(bool(found[1])) if found else None
    line = text.lstrip().partition("\n")[0]
    if text.startswith("\n") and choices.exact(line.strip("-. ")) is None:
        return opening(text, choices, announced=True)  # under a heading, it may head a list
    return choices.leading(text)


def _tagged(text: str, choices: Choices) -> Iterator[Statement]:
    for found in matches(_TAG, text, "<["):
        word, (value, closed, _) = found[1] or found[2], _after(found).partition(f"</{found[1]}>")
        if _beside_the_point(word, value, choices):
            continue
        verdict = _value(word, value, choices) if closed or not found[1] else None
        holds_prose = closed and verdict is None and word in (*QUOTABLE, *SCORES)
        rank = Rank.FINAL if word.startswith("final") else Rank.FIRM
        yield Statement(
            found.start(), found.end(), word, Rank.WEAK if holds_prose else rank, verdict
        )


def _bracketed(text: str, choices: Choices) -> Iterator[Statement]:
    earlier, end = None, 0
    for found in matches(_BRACKETS, text, ("[[", "\\boxed")):
        start, boxed = found.start(), found["boxed"] is not None
        inside = found["boxed"] if boxed else found[1]
        whole = (boxed or found["closed"]) and choices.fits(_after(found))
        verdict = choices.leading(_NAMED.sub("", inside)) if whole else None
        before = text[max(start - cues.LEAD, end) : start]
        numbers = re.fullmatch(r"[\d ]+" if not choices.numeric else r"\d+(?:, \d+)+", inside)
        if (numbers and verdict is None) or (not boxed and _CODE.search(before[-20:])):
            continue
        # Two different ones in a sentence are alternatives.
        alternative = end and not _SENTENCE_END.search(text, end, start)
        earlier, end = None if alternative and earlier != verdict else verdict, found.end()
        rank = Rank.STRAY if boxed else Rank.FIRM
        if not boxed and (sums_up := _SUMS_UP.search(cues.lead_in(before))):
            rank = Rank.FINAL if sums_up[1] else Rank.OVERALL
        yield Statement(start, end, "brackets", rank, earlier)
