"""Tries a pattern only where it can match. Finding a substring is far quicker than a search."""

import re
from collections.abc import Iterable, Iterator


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
