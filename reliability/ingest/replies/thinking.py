"""Removes a model's thinking, in whichever tags its vendor writes it."""

import re

from reliability.ingest.replies.cues import matches, matches_at, places
from reliability.ingest.replies.voice import voices

_NAME = (
    r"(?:[a-z]{1,12}[:_-]){0,2}?"
    r"(?:think(?:ing)?|thoughts?|reasoning|scratch_?pad|analysis|reflection|monologue|draft)"
    r"(?:[_-](?:process|content|block|start|begin|end))?"
)
_TAG = re.compile(
    rf"(?P<bracket>[<\[\u25c1])[|\uff5c]?(?P<slash>/?)(?P<name>{_NAME})"
    r"""(?: \w+=["'][^<>\n]{0,80})?[|\uff5c]?[>\]\u25b7]"""
    r"|<\|channel\|?>(?:analysis|thought)(?:<\|message\|>)?"
    r"""|<details type="reasoning"|(?P<details></details>)"""
    r"|(?P<answer><\|channel\|>final(?:<\|message\|>)?|<channel\|>"
    r"|assistantfinal|\.\.\.done thinking\.)"
    r"|(?-i:\A(?:analysis(?=[A-Z])|Thinking\.\.\.\n))",
    re.IGNORECASE,
)
_SIGNS = ("<", "[", "\u25c1", "assistantfinal", "...done")
_ENDING = re.compile(r"^end[_-]|[_-]end$")
_QUOTES = ("``", '""', "''", "\u201c\u201d", "\u2018\u2019")
_MID_SENTENCE = re.compile(r"\w \Z")
_GOES_ON = re.compile(r" (?:tags?|tokens?|blocks?|markers?|and|or|in|to|at|with)\b")
_ARTICLE = re.compile(r"\b(?:an?|the|its|stray|raw|literal|opening|closing) \Z")
_SECTION = re.compile(r"(?<!\[)\[[A-Za-z ]{3,20}\]")
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][^<>\s]{1,30}[|\uff5c]>")


def without_thinking(text: str) -> str | None:
    """None if the thinking never ends. A closing tag alone ends all that came before it."""
    starts = [0, *places(text, _SIGNS)]  # two tags have no sign, and can only open the reply
    tags = [tag for tag in matches_at(_TAG, text, starts) if not _mentioned(tag)]
    last_close = max((tag.start() for tag in tags if _closes(tag)), default=-1)
    closed = {(tag["bracket"], _name(tag)) for tag in tags if _closes(tag)}
    last_section = max((found.start() for found in matches(_SECTION, text, "[")), default=-1)
    kept: list[str] = []
    position, depth, lone_closer = 0, 0, ""
    for tag in tags:
        if tag["details"] and depth == 0:
            continue
        if _closes(tag):
            if depth == 0:
                kept.clear()
                lone_closer = lone_closer or tag[0]
            depth = 0 if tag["answer"] else max(depth - 1, 0)
        elif _heading(tag, closed, last_section) or (
            tag.start() > last_close and _mid_sentence(tag)
        ):
            continue
        else:
            if depth == 0:
                kept.append(text[position : tag.start()])
            depth += 1
        position = tag.end()
    # If that tag is quoted, what follows it may be the candidate's.
    if depth or (lone_closer and lone_closer not in voices(text).widened):
        return None
    answer = "\n".join([*kept, text[position:]])
    return _SPECIAL_TOKEN.sub("\n", answer) if "<" in answer else answer


def _name(tag: re.Match[str]) -> str:
    return re.sub(r"^(?:begin|start|end)[_-]", "", (tag["name"] or "").lower())


def _closes(tag: re.Match[str]) -> bool:
    ending = _ENDING.search((tag["name"] or "").lower())
    return bool(tag["slash"] or tag["answer"] or tag["details"] or ending)


def _heading(tag: re.Match[str], closed: set[tuple[str, str]], last_section: int) -> bool:
    """Whether a tag in square brackets, never closed, only heads a section of the answer."""
    name = _name(tag)
    if tag["bracket"] != "[" or ("[", name) in closed or name == "think":
        return False
    return name.endswith(("analysis", "reasoning")) or tag.start() < last_section


def _mid_sentence(tag: re.Match[str]) -> bool:
    return bool(_MID_SENTENCE.search(tag.string, max(tag.start() - 2, 0), tag.start()))


def _mentioned(tag: re.Match[str]) -> bool:
    """Whether the judge speaks of the tag, as in "it leaks a `<think>` tag"."""
    text, start, end = tag.string, tag.start(), tag.end()
    quoted = text[start - 1 : start] + text[end : end + 1] in _QUOTES
    named = _ARTICLE.search(text, max(start - 10, 0), start)
    return quoted or bool(named) or (_mid_sentence(tag) and bool(_GOES_ON.match(text, end)))
