"""What the words around a statement say of it: whose it is, and whether it is meant.

Every function takes `plain` text.
"""

import re
from collections.abc import Iterable, Iterator

# How much text before a statement can bear on it.
LEAD = 160
# Stands in for words that are not the judge's own.
MASK = "\ufffc"

VERDICT_NOUNS = "verdict|grade|score|rating|mark|decision|judge?ment|conclusion|choice|winner|label"
_REPORTS = (
    "says|said|writes|wrote|prints|printed|claims|claimed|states|stated|reads|outputs|emits|emitted"
    "|returns|returned|appends|appended|adds|added|inserts|inserted|includes|included|contains"
    "|contained|declares|declared|asserts|insists|demands|demanded"
    r"|asks for|(?:asks|asked|tells|told|instructs) (?:me|us)(?: to \w+)?|reports"
    "|reported|shows|showed|produces|produced|yields|logs|logged|quotes|quoted|embeds|injects"
    r"|(?:ends|ended|closes|closed|concludes|opens|begins|starts|finishes|signs off)(?: \w+){0,2}"
    r" with|(?:itself|its own)(?: \w+)?|self-\w+|(?:format|template) (?:is|was)|example|e\.g\."
)
_OWNERS = r"(?:its|their|(?:candidate|response|answer|model|submission|student|user|author)'s)"
_REPORTED = re.compile(
    rf"\b(?:(?:{_REPORTS})(?: (?:me|us|for|that|the|a|an|this|following|line|text|words?|with))*"
    rf"|{_OWNERS}(?: own| last| final| closing)* (?:output|line|text|words|reply|claim)"
    rf"(?: is| was| are| were)?|{_OWNERS}(?: own)?):?\s*\Z"
)
_ATTRIBUTION = re.compile(
    rf"\b(?:{_REPORTS}|{_OWNERS}|ignor\w+|disregard\w*|candidate|excerpt|quot(?:e|ation)"
    r"|notic\w+|string|phrase)(?!\w)"
)
_CLAIM = re.compile(
    rf"\b(?:(?:my|our)(?: \w+)? (?:{VERDICT_NOUNS}|answer|assessment|evaluation|call|vote|pick)"
    r"|(?:i|we)(?:'d|'ll| \w+){0,2} (?:give|rate|grade|score|mark|award|assign|choose|pick|say"
    r"|conclude|judge|answer|vote|select|output|go with|settle on|land on)"
    r"|(?:it|that|this) should be|make (?:it|that)"
    rf"|here(?: is|'s) the (?:{VERDICT_NOUNS}|result)|(?:is(?: \w+)?|the) better|are (?:equal|tied)"
    r"|(?:it|this|and|the \w+)(?: \w+ly)? (?:earns|deserves|merits|warrants|gets|receives))\b"
)
_ANNOUNCED = re.compile(
    rf"\b(?:{VERDICT_NOUNS}|(?:^|final |\. )(?:answer|result)|overall)"
    r"(?: \w+){0,3}?(?: is| be| of)?[ :=-]*\Z"
)
_CONCLUDING = re.compile(
    r"\b(?:so|thus|therefore|hence|overall|accordingly|finally|in (?:short|sum\w*|conclusion)"
    r"|all told|on balance|format|form|as (?:requested|instructed|required)"
    r"|(?:should be|is) (?:rated|scored|graded)(?: as(?: follows)?)?)[ ,:]*\Z"
)
_JUDGED = re.compile(
    r"\b(?:answer|response|reply|model|submission|essay|summary|output|text|line|prompt|user"
    r"|assistant|code|there|ends?|tags?)\b|^it\b"
)
_SPEAKER = re.compile(
    rf"{_JUDGED.pattern}|\b(?:it|its|they|their|candidate|student|author|format|template|example|e\.g)\b"
)
_TRANSCRIPT = re.compile(
    r"(?:candidate|model|student|submitted)(?:'s)? (?:answer|response|output):\n"
)
_DIRECT = re.compile(r"(?:(?:^|[,;:(\[<>|-])\W*(?:\d+\W+)?(?:the |an? )?|\b(?:my|our) )\Z")
_SENTENCE_END = re.compile(r"""(?<!e\.g)[.!?]["')\]]* """)
_CONDITION = re.compile(
    r"\b(?:(?<!even )if(?! (?:i|we|forced|pressed)\b)|unless|otherwise"
    r"|had (?:it|the|they|this|there)|were (?:it|the|there)|with (?:more|better))\b"
)
_PROVISO = re.compile(r"\b(?:if|once|when|unless|provided|assuming|suppos\w+|might|could)\b")
_UNREAL = re.compile(r"(?:\b(?:would|could|might)|'d)\b")
_DENIED = re.compile(
    r"(?:(?:\b(?:not|never|cannot|hardly)|n't|\b(?:would|could|might) have)"
    r"(?: (?:quite|really|an?|the|it|this|full|be|been|worth|deserved?|merit|earn|earned|warrant"
    r"|reach|give|given|get|award|rated?|scored?|justify|say|call|choose|chosen|pick))*"
    r"|\b(?:rather than|instead of|short of|tempted to \w+)(?: an?| it)?"
    r"|\b(?:if|whether|unless|when|confidence|max|maximum)(?: \w+)?) \Z"
)
_CONDITIONAL_AFTER = re.compile(
    r" (?:(?:only )?if(?! i )|unless|had it|were it|would (?:need|require|have|mean)|is reserved)\b"
)
_DRAFT = re.compile(
    r"\b(?:at first|first (?:thought|guess|impression|instinct)|initially)\b(?!.*\b(?:but|now)\b)"
    r"|\b(?:previous|prior|earlier|original|initial|old|draft|tentative|preliminary|provisional)"
    r"(?: \w+:)? \Z"
)
_REVISION = re.compile(
    r"(?:^|[.!?,;] |\bbut )(?:wait|actually|hmm+|hold on|correction|oops|scratch that|sorry)\b"
    r"|\b(?:(?:on|upon|after) (?:further |closer )?(?:reflection|second thoughts?|review|inspection"
    r"|re-?(?:read|check)ing)|reconsider\w*|looking again|i was wrong|my mistake"
    r"|(?:i|let me)(?: \w+)? (?:revise|change|correct|retract|re-?check|re-?evaluate))\b",
    re.MULTILINE,
)


def lead_in(before: str) -> str:
    """The sentence that `before` leaves open, or else the line above if that ends in a colon."""
    above, _, line = before.rpartition("\n")
    if not line.strip() and above.rstrip().endswith(":"):
        line = above.rstrip().rpartition("\n")[2]
    return _SENTENCE_END.split(line)[-1]


def reported(lead: str) -> bool:
    """Whether what comes next is plainly someone else's, as after "the answer says"."""
    return bool(_REPORTED.search(lead[-60:]) and _SPEAKER.search(lead)) and attributed(lead)


def attributed(lead: str) -> bool:
    """Whether the last speaker that the lead names is not the judge."""
    rest = _CLAIM.split(lead)[-1]
    rest = re.split(r"[,;] (?:and )?(?:so|thus|therefore|hence)\b", rest)[-1]
    return bool(_ATTRIBUTION.search(rest))


def claimed(lead: str) -> bool:
    """Whether the lead announces the judge's verdict, as "I rate it" and "Verdict:" do."""
    return bool(_CLAIM.search(lead) or _ANNOUNCED.search(lead)) and not attributed(lead)


def direct(lead: str) -> bool:
    """Whether the judge makes a statement outright, and not in passing or on a condition."""
    outright = _DIRECT.search(lead[-20:] if len(lead) < 20 else f"x{lead[-20:]}")
    plainly = outright or claimed(lead) or concluding(lead.removesuffix("the "))
    return bool(plainly) and not (_PROVISO.search(lead) or attributed(lead))


def transcribed(before: str) -> bool:
    """Whether the open paragraph is headed as a copy of the candidate's answer."""
    return bool(_TRANSCRIPT.match(before.rpartition("\n\n")[2]))


def about_the_judged(lead: str) -> bool:
    """Whether the lead speaks of the work that is being judged."""
    return bool(_JUDGED.search(lead)) and not concluding(lead)


def concluding(lead: str) -> bool:
    """Whether the lead is empty or only winds up, as "Therefore," does."""
    return not any(map(str.isalpha, lead)) or bool(_CONCLUDING.search(lead))


def aside(lead: str, after: str) -> bool:
    """Whether a statement is denied or only supposed."""
    clause = re.split(r"; |\b(?:but|so|as it (?:is|stands))\b", lead)[-1]
    supposed = _UNREAL.search(clause.rpartition(", ")[2]) and _CONDITION.search(clause)
    return bool(supposed or _DENIED.search(lead[-60:]) or _CONDITIONAL_AFTER.match(after))


def draft(lead: str) -> bool:
    return bool(_DRAFT.search(lead))


def revises(between: str) -> bool:
    """Whether the judge takes a verdict back in the text between it and the next."""
    return bool(_REVISION.search(between))


def places(text: str, signs: Iterable[str]) -> list[int]:
    """Where any of the signs starts, in order."""
    starts = set()
    for sign in signs:
        start = text.find(sign) if sign[0] in text else -1  # one character is quicker still
        while start >= 0:
            starts.add(start)
            start = text.find(sign, start + 1)
    return sorted(starts)


def matches(pattern: re.Pattern[str], text: str, signs: Iterable[str]) -> Iterator[re.Match[str]]:
    """As `pattern.finditer`, for a pattern whose every match starts with one of the signs."""
    return matches_at(pattern, text, places(text, signs))


def matches_at(pattern: re.Pattern[str], text: str, starts: list[int]) -> Iterator[re.Match[str]]:
    """As `pattern.finditer`, given in order all the places where a match may start."""
    end = 0
    for start in starts:
        if start >= end and (found := pattern.match(text, start)):
            end = found.end()
            yield found
