"""The quick searches find just what their patterns would."""

import random

from reliability.ingest.replies import markers
from reliability.ingest.replies import markers as marker_words
from reliability.ingest.replies.choices import Choices

LINKS = [":", " :", "=", " =", "->", " ->", "=>", " is", " is:", " -", " \u2013", " \u2014", "\n"]
LINKS += [" (1-5):", " [verdict: pass] =", "", "-", "/", "<"]
BEFORE = ["", "", " ", "so ", "quite ", ". ", "\n"]
CHOICES = Choices.of({"pass": True, "fail": False}, frozenset({"pass", "fail"}))


def test_markers_found_from_their_links_are_those_found_by_trying_every_place(monkeypatch):
    rng, prefixes = random.Random(0), [*marker_words._PREFIXES, *[""] * 24]
    pieces = [BEFORE, prefixes, marker_words.WORDS, LINKS, ["", " ", " pass. ", " yes\n"]] * 3
    texts = ["".join(map(rng.choice, pieces)) for _ in range(3_000)]
    quick = [markers.find_markers(text, CHOICES) for text in texts]
    monkeypatch.setattr(marker_words, "_marker_starts", lambda text: range(len(text)))
    assert quick == [markers.find_markers(text, CHOICES) for text in texts]
    assert sum(map(len, quick)) > 1_000
