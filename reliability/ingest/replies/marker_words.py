"""The words that mark a verdict in prose, and where they stand in a reply."""

import re
from collections.abc import Iterator

from reliability.ingest.replies.search import matches_at, places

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
