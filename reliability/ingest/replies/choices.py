"""The labels that a verdict may be, and how one is recognised at the start of some text."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reliability.core.names import single_spaced
from reliability.ingest.vocabulary import PASSES, Key, key_text, known_pair, label_key

# How much text after a marker can bear on its value.
REACH = 300

# Emoji, but not check boxes, of which only one is ticked.
_EMOJI = re.compile(
    r"[\u2190-\u21ff\u2600-\u260f\u2613-\u27bf\u2b00-\u2bff\ufe0f\U0001f300-\U0001faff]"
)
_EMPHASIS = re.compile(r"</?(?:b|i|em|strong)>|(?<!\w)_++|(?<!_)_++(?!\w)")
_REPLACED = {
    **dict.fromkeys("*`#", ""),
    **dict.fromkeys("\u201c\u201d\u00ab\u00bb\u300c\u300d", '"'),
    **dict.fromkeys("\u2018\u2019", "'"),
    **{"\u2212": "-", "\u3002": ".", "\u3010": "[", "\u3011": "]", "\t": " "},
    **{"\\[": "[", "\\]": "]", "\\_": "_"},
}
_COMPARISON = re.compile(r" ?([<>=]+) ?")
# Inspect AI's grades.
_SPELLED_OUT = {"correct": "c", "incorrect": "i", "partial": "p", "partially correct": "p"}
_NUMBER = r"[-+]?(?:\d++(?:\.\d++)?|\.\d++)"
_OPEN, _CLOSE = r"""(?:[\s"'\[(]|(?<=\n)- )*+""", r"""["'\])]*+"""
_OUT_OF = re.compile(
    rf"{_CLOSE},? ?(?:\(?(?:/|out of|of|max:?|on a(?= \d+.point)"
    r"|on a (?:scale (?:of|from) )?\d+ ?(?:to|-))"
    rf"|\(\d+ ?(?:to|-)) ?({_NUMBER})(?:.point)?(?: scale)?"
)
# What may follow a label: the end of its line or clause, or a reason.
_END = re.compile(
    rf"(?: (?:points?|stars?))?(?:\] (?!or |and )|{_CLOSE}(?: *+(?:$|\n|<[/|])"
    r"""|[.,;:!](?=\s|$|["')\]])| -+ | ?[\u2013\u2014]| [(|](?!partial|partly)"""
    r"""| (?:because|since|due to)\b))"""
)
_LINK = re.compile(r"[ ,;|(\u2013\u2014-]*+(?:(?:or|and|to|but|maybe|possibly|perhaps|also) )*+")


class Fraction(float):
    """A score that says what it is out of."""

    top: float

    def __new__(cls, score: float, top: float) -> "Fraction":
        fraction = super().__new__(cls, score)
        fraction.top = top
        return fraction


def plain(text: str) -> str:
    """Text without case, Markdown or emoji, its lines kept."""
    if not text.isascii():
        text = _EMOJI.sub("", unicodedata.normalize("NFKC", text))
    text = text.casefold()
    for sign, replacement in _REPLACED.items():
        if sign[0] in text:
            text = text.replace(sign, replacement)
    if "_" in text or "<" in text:
        text = _EMPHASIS.sub("", text)
    return "\n".join(map(str.strip, single_spaced(text).splitlines())).strip()


@dataclass(frozen=True, eq=False)
class Choices:
    """`meaning` gives what each allowed spelling stands for. Only `openers` may open a reply.

    With `any_number`, every number is allowed and stands for itself.
    """

    meaning: Mapping[Key, Any]
    openers: frozenset[Key]
    any_number: bool = False

    @classmethod
    def of(cls, meaning: Mapping[Key, Any], openers: frozenset[Key]) -> "Choices":
        """With the other words for pass and fail, or for the grades C, P and I."""
        synonyms: dict[Key, Any] = {}
        if known_pair(meaning):
            sides = {PASSES[key]: meant for key, meant in meaning.items()}
            synonyms = {key: sides[side] for key, side in PASSES.items()}
        elif {"c", "i"} <= set(meaning) <= {"c", "i", "p"}:
            synonyms = {word: meaning[key] for word, key in _SPELLED_OUT.items() if key in meaning}
        return cls({**synonyms, **meaning}, openers)

    @cached_property
    def numeric(self) -> bool:
        return self.any_number or any(isinstance(key, float) for key in self.openers)

    @cached_property
    def truths(self) -> dict[bool, Any]:
        """What true and false stand for, on a scale where they stand for anything."""
        sides = {PASSES[key]: meant for key, meant in self.meaning.items() if key in PASSES}
        for word, key in self._words.items():
            if denial := self._words.get(f"not {word}") or self._words.get(f"un{word}"):
                sides = sides or {True: self.meaning[key], False: self.meaning[denial]}
        return sides if len(sides) == 2 and (self.any_number or self._two_sided) else {}

    @cached_property
    def _two_sided(self) -> bool:
        return not any(isinstance(key, float) and key not in PASSES for key in self.meaning)

    @cached_property
    def _words(self) -> dict[str, Key]:
        words = {plain(key): key for key in self.meaning if isinstance(key, str)}
        words = {word.replace(" ", "_"): key for word, key in words.items()} | words
        for spacing in (r"\1", r" \1 "):
            words = {_COMPARISON.sub(spacing, word): key for word, key in words.items()} | words
        return {word: words[word] for word in sorted(words, key=len, reverse=True) if word}

    @cached_property
    def _start(self) -> re.Pattern[str]:
        labels = "|".join([*map(re.escape, self._words), _NUMBER])
        return re.compile(rf"{_OPEN}(?:(?:assistant|response) (?=[a-z]\b))??({labels})(?!\w)")

    def exact(self, value: Any) -> Any:
        """What a whole value stands for, or None."""
        key = label_key(value)
        if key in self.meaning and not (self.any_number and isinstance(key, float)):
            return self.meaning[key]
        return key if self.any_number and isinstance(key, float) else None

    def leading(self, text: str, *, opening: bool = False) -> Any:
        """What the label at the start of `plain` text stands for, if it stands alone."""
        key, rest = self._split(text[:REACH])
        if key is None or (opening and not self._opens(key, text)):
            return None
        # "3 - 4" and "yes, and no" name two labels.
        other, _ = self._split(rest[_LINK.match(rest).end() :].partition("\n")[0])  # type: ignore[union-attr]
        if other is not None and other != key and self.exact(other) != self.exact(key):
            return None
        return key if self.any_number and isinstance(key, Fraction) else self.exact(key)

    def fits(self, rest: str) -> bool:
        """Whether text after a number leaves it on this scale, as "/10" after a 4 may not."""
        if (found := _OUT_OF.match(rest)) is None:
            return True
        numbers = [key for key in self.meaning if isinstance(key, float)]
        return (self.any_number and not numbers) or float(found[1]) == max(numbers, default=None)

    def _opens(self, key: Key, text: str) -> bool:
        named = text.startswith(("assistant ", "response "))
        return not named and (key in self.openers or self.any_number)

    def _split(self, text: str) -> tuple[Key | None, str]:
        if (found := self._start.match(text)) is None:
            return None, text
        key, rest = self._words.get(found[1]) or label_key(found[1]), text[found.end() :]
        if isinstance(key, float) and (out_of := _OUT_OF.match(rest)):
            if not self.fits(rest):
                return None, text
            key, rest = Fraction(key, float(out_of[1])), rest[out_of.end() :]
        ends = _END.match(rest) and (isinstance(key, float) or key_text(key) in self.meaning)
        return (key, rest) if ends else (None, text)
