"""The quick searches find just what their patterns would."""

import random

from reliability.ingest.replies import markers
from reliability.ingest.replies.search import matches_at


def test_every_marker_is_found_from_its_link():
    links = [
        ":",
        " :",
        "=",
        " =",
        "->",
        " ->",
        "=>",
        " is ",
        " is: ",
        " - ",
        " \u2013 ",
        " \u2014 ",
    ]
    links += ["\n", " (1-5):", " [verdict: x] =", " ", "", "-", "/", "<", " is"]
    rng, found = random.Random(0), 0
    for _ in range(2_000):
        prefixes, words = [*markers._PREFIXES, *[""] * 12], markers._WORDS
        text = "".join(rng.choice(pieces) for pieces in [prefixes, words, links] * 3)
        quick = matches_at(markers._MARKER, text, markers._marker_starts(text))
        expected = [marker.span() for marker in markers._MARKER.finditer(text)]
        assert [marker.span() for marker in quick] == expected, text
        found += len(expected)
    assert found > 2_000
