"""Masks what is not in the judge's own voice: quotations and code."""

import re
from enum import Enum, auto
from typing import NamedTuple

from reliability.ingest.replies import cues
from reliability.ingest.replies.choices import plain
from reliability.ingest.replies.cues import places
from reliability.ingest.replies.objects import json_end, starts_json

_SIGNS = ('"', "'", "`", "~~~", "\u201c", "\u2018", "\u00ab", "\u300c", "\u201e", ">", "<", "{")
_BLOCK_SIGNS = ("```", "~~~", '"""', "<", ">")
_BLOCK = re.compile(
    r'(?P<fence>`{3,8}+|~{3,8}+|""")(?P<language>[\w+#-]{0,20}+)[ \t\r]*+\n'
    r"|<(?P<tag>code|pre|quote|blockquote|candidate\w{0,12}|submission)>"
)
# A block may be the end of a quotation.
_ENDS_BLOCK = r"""(?=(?:["'\u201d]\.?)?[ \t\r]*+(?:\n|$))"""
_QUOTED_LINES = re.compile(r"(?:(?:^|(?<=^ )|(?<=^  ))>.*+(?:\n(?= {0,2}>) *+)?)++", re.MULTILINE)
_INLINE = re.compile(
    r'(?<!\w)"(?!\s)([^"]{1,2000}+)"(?!\w)|\u201c([^\u201c\u201d]{1,2000}+)\u201d'
    r"|(?<!\w)['\u2018]((?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=\w)){1,300}+)['\u2019](?!\w)"
    r"|(?<!`)`{1,3}+([^`\n]{1,300}+)`{1,3}"
    r"|[\u00ab\u300c\u201e]([^\u00ab\u300c\u201e\u00bb\u300d\u201c\n]{1,300}+)[\u00bb\u300d\u201c]"
)
# A search is quickest where each alternative opens with one given character.
_MAY_HOLD_A_VERDICT = re.compile(
    rf":|=|\[|<|\{{|\n|\uff1a|{cues.VERDICT_NOUNS.replace('|', ' |')} "
)
_NEAR = 4_000
_PROSE_LANGUAGES = ("", "json", "text", "txt", "plaintext", "markdown", "md", "xml", "yaml")
_ENDS_SENTENCE = re.compile(r"[*_ \r]*+(?:$|\n|[.!]|,? (?:because|since|as|is my)\b)")


class Speaker(Enum):
    JUDGE = auto()
    OTHER = auto()
    UNNAMED = auto()


class Voices(NamedTuple):
    """A reply in two readings. `widened` also keeps the quotations that name no speaker."""

    own: str
    widened: str


class _Quotation(NamedTuple):
    end: int
    words: str
    speaker: Speaker | None  # None leaves the text as it is


def voices(text: str, *, nested: bool = False) -> Voices:
    own: list[str] = []
    widened: list[str] = []
    copied, seen, json_closes = 0, 0, True
    for start in places(text, _SIGNS):
        if start < seen or (text[start] == "'" and text[start - 1 : start].isalpha()):
            continue
        if json_closes and text[start] == "{" and starts_json(text, start):
            end = json_end(text, start)  # its quotation marks are syntax
            seen, json_closes = end or seen, end is not None
            continue
        block = _block(text, start) if text.startswith(_BLOCK_SIGNS, start) else None
        if quotation := block or _inline(text, start):
            seen = quotation.end
            if quotation.speaker is not None:
                inside = _inside(quotation, nested)
                own += text[copied:start], inside.own
                widened += text[copied:start], inside.widened
                copied = seen
    return Voices("".join([*own, text[copied:]]), "".join([*widened, text[copied:]]))


def _inside(quotation: _Quotation, nested: bool) -> Voices:
    if quotation.speaker is Speaker.OTHER or nested:
        return Voices(cues.MASK, cues.MASK)
    inside = voices(quotation.words, nested=True)
    return inside if quotation.speaker is Speaker.JUDGE else Voices(cues.MASK, inside.widened)


def _lead(text: str, start: int) -> str:
    return cues.lead_in(plain(text[max(start - cues.LEAD, 0) : start] + "|")[:-1])


def _block(text: str, start: int) -> _Quotation | None:
    if text[start] == ">":
        if (lines := _QUOTED_LINES.match(text, start)) is None:
            return None
        speaker = Speaker.JUDGE if cues.claimed(_lead(text, start)) else Speaker.OTHER
        return _Quotation(lines.end(), re.sub(r"(?m)^[ >]+", "", lines[0]), speaker)
    if (opener := _BLOCK.match(text, start)) is None:
        return None
    closer = rf"</{opener['tag']}>" if opener["tag"] else opener["fence"] + _ENDS_BLOCK
    # Within a line, an opener with no closer near it is only mentioned.
    in_line = text[max(start - 8, 0) : start].rpartition("\n")[2].strip()
    closed = re.compile(closer).search(text, opener.end(), start + _NEAR if in_line else len(text))
    if in_line and closed is None:
        return _Quotation(opener.end(), "", None)
    words = text[opener.end() : closed.start() if closed else None]
    lead = _lead(text, start)
    if opener["tag"] or opener["language"].lower() not in _PROSE_LANGUAGES:
        speaker = Speaker.OTHER
    elif starts_json(words.lstrip(), 0):  # the usual dress of a judge's own JSON
        speaker = Speaker.OTHER if cues.reported(lead) else Speaker.JUDGE
    elif cues.claimed(lead):
        speaker = Speaker.JUDGE
    else:
        speaker = Speaker.OTHER if cues.attributed(lead) else Speaker.UNNAMED
    return _Quotation(closed.end() if closed else len(text), words, speaker)


def _inline(text: str, start: int) -> _Quotation | None:
    if (found := _INLINE.match(text, start)) is None:
        return None
    words, end = found[found.lastindex or 0], found.end()
    if not _MAY_HOLD_A_VERDICT.search(words.lower()):
        return _Quotation(end, words, None)
    lead = _lead(text, start)
    if cues.attributed(lead):
        return _Quotation(end, words, Speaker.OTHER)
    if "\n" in words:  # these two marks may be no pair
        return None
    if cues.claimed(lead):
        return _Quotation(end, words, Speaker.JUDGE)
    alone = _ENDS_SENTENCE.match(text, end) and not cues.about_the_judged(lead)
    return _Quotation(end, words, Speaker.UNNAMED if alone else Speaker.OTHER)
