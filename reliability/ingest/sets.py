"""How a set of tags is spelled, and how to tell sets and rankings from other text."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from reliability.readers.table import cell_text

SEPARATORS = ("|", ";", ",")
NO_TAG = "[]"
_EMPTY = (NO_TAG, "{}", "set()", "frozenset()")
_RANKED = re.compile(r"\s*[>=]+\s*")
# NumPy prints a list of text without commas, and Python would read that as one string.
_NO_COMMA = re.compile(r"(?<=['\"])\s+(?=['\"])")
_LONGEST_TAG = 60


def parse_list(spelling: Any) -> list[str] | None:
    """The members of a flat list or set, as JSON, Python or NumPy writes it. Otherwise None."""
    if not isinstance(spelling, str):
        return None
    if (text := spelling.strip()) in _EMPTY:
        return []
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        try:
            members = json.loads(text)
        except ValueError:
            members = ast.literal_eval(_NO_COMMA.sub(", ", text)) if "\\" not in text else None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    if isinstance(members, set):
        members = sorted(members, key=str)
    if not isinstance(members, list):
        return None
    if not all(member is None or isinstance(member, str | int | float) for member in members):
        return None
    return _filled(map(cell_text, members))


def tags_in(spelling: Any, separator: str) -> list[str]:
    """The tags of one answer, in the order written."""
    if (members := parse_list(spelling)) is not None:
        return members
    return _filled((cell_text(spelling) or "").split(separator))


def set_label(tags: Sequence[str]) -> str:
    """One label for a set, which `tags_in` reads back with the first of the separators."""
    joined = SEPARATORS[0].join(tags)
    plain = tags and tags_in(joined, SEPARATORS[0]) == list(tags)
    return joined if plain else json.dumps(list(tags), ensure_ascii=False)


def likely_separator(spellings: Collection[str]) -> str | None:
    """The character that seems to join tags in some distinct labels, if one does.

    Most joined labels must be made of short parts that other labels have too. Those such as
    "yes, clearly" and "no, maybe" can pass that test, but have one length and one order.
    """
    for separator in SEPARATORS:
        answers = [tuple(tags_in(spelling.casefold(), separator)) for spelling in spellings]
        uses = Counter(tag for answer in answers for tag in set(answer))
        joined = [answer for answer in answers if len(answer) > 1]
        shared = [a for a in joined if all(uses[t] > 1 and len(t) <= _LONGEST_TAG for t in a)]
        recurring = {len(a) for a in answers if a and all(uses[tag] > 1 for tag in a)}
        if 2 * len(shared) > len(joined) and (len(recurring) > 1 or has_two_orders(shared)):
            return separator
    return None


def parse_ranking(spelling: Any) -> tuple[str, ...]:
    """The options in a ranking such as `b>a=c`. Other text has none."""
    is_ranking = isinstance(spelling, str) and ">" in spelling
    return tuple(_filled(_RANKED.split(spelling))) if is_ranking else ()


def has_two_orders(answers: Iterable[Sequence[str]]) -> bool:
    """Whether the same members occur in two orders."""
    orders = set(map(tuple, answers))
    return len(orders) > len({tuple(sorted(order)) for order in orders})


def _filled(parts: Iterable[str | None]) -> list[str]:
    return [text for part in parts if part and (text := part.strip())]
