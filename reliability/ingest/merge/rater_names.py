"""Raters whose names are so alike that they may be one person, mistyped."""

import re
from collections.abc import Iterator
from itertools import combinations

from reliability.core.cells import MISSING
from reliability.core.errors import quote
from reliability.core.names import fold
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.ingest.labels.typos import is_slip

SIMILAR_RATERS = NoteKind(
    "similar_raters",
    "Two raters with like names never share an item.",
    doubt="two names may be one rater",
)

_MOST_COMPARED, _MOST_NOTES = 60, 3


def similar_rater_notes(ratings: Ratings) -> Iterator[Note]:
    """Two names that differ by punctuation or by one keystroke, and never meet on an item."""
    names = [fold(name) for name in ratings.raters]
    first: dict[str, int] = {}
    pairs = {
        (first[letters], rater)
        for rater, name in enumerate(names)
        if first.setdefault(letters := _letters(name), rater) != rater
    }
    volume = ratings.cells.answers_per_rater()
    if len(names) <= _MOST_COMPARED:
        pairs |= {
            (a, b)
            for a, b in combinations(range(len(names)), 2)
            if 4 * min(volume[[a, b]]) <= max(volume[[a, b]]) and is_slip(names[a], names[b])
        }
    for pair in sorted(pairs)[:_MOST_NOTES]:
        rare, usual = sorted(pair, key=lambda rater: volume[rater])
        if not (ratings.cells.of_raters([rare, usual]).grid() != MISSING).all(axis=1).any():
            yield Note(
                SIMILAR_RATERS,
                f"{quote(ratings.raters[rare])} may be {quote(ratings.raters[usual])}: they never "
                f"label the same item ({volume[rare]:,} and {volume[usual]:,} labels). They count "
                "as two raters. If they are one, correct the name.",
            )


def _letters(name: str) -> str:
    """A name without its punctuation, except between digits."""
    return re.sub(r"(?<!\d)[\W_]+|[\W_]+(?!\d)", "", name) or name
