"""Which spellings are the same label, which mean pass and fail, and which mean no answer."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite
from typing import Any, TypeAlias

from reliability.core.names import fold
from reliability.readers.table import cell_text

# What equal spellings have in common: a number, or folded text.
Key: TypeAlias = float | str

# Failing label first.
PAIRS: tuple[tuple[Key, Key], ...] = (
    ("fail", "pass"),
    ("failed", "passed"),
    ("no", "yes"),
    ("n", "y"),
    ("false", "true"),
    ("incorrect", "correct"),
    (0.0, 1.0),
)
PASSES = {key: bool(side) for pair in PAIRS for side, key in enumerate(pair)}
GAPS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "none"})

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,15}(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[12]?[0-9]{1,2})?")


@dataclass(frozen=True)
class Unusable:
    """An answer that its source already knows to be no label, such as a refusal."""

    reason: str

    def __str__(self) -> str:
        return f"({self.reason})"


TIE = "tie"
TIE_WORDS = frozenset({TIE, "tied", "tie (bothbad)", "draw", "equal", "same", "both", "neither"})


def label_key(spelling: Any) -> Key:
    """`Pass` and ` PASS` have one key, and so have `1`, `1.0` and `"1"`. A blank's key is ""."""
    if type(spelling) is float and isfinite(spelling):
        return spelling + 0.0
    text = fold(cell_text(spelling) or "")
    number = text.replace("\N{MINUS SIGN}", "-")
    return float(number) + 0.0 if _NUMBER.fullmatch(number) else text


def key_text(key: Key) -> str:
    return cell_text(key) or ""


def known_pair(keys: Iterable[Key]) -> bool:
    """Whether the keys are two, one meaning pass and the other fail."""
    sides = [PASSES.get(key) for key in keys]
    return len(sides) == 2 and set(sides) == {True, False}
