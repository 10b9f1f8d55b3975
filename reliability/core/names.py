"""How names typed by a user are matched against names found in the data."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from reliability.core.errors import ReliabilityError, listing, option_name, quote, suggestion

Names: TypeAlias = str | Iterable[object] | None

_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"
# What `str.split` splits at, but for the plain space.
_BREAKS = (
    "\t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007"
    "\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
)
_LONG = 500
# Two or more. A pattern that opens with two plain spaces is found twice as fast as " {2,}".
_SPACES = re.compile("  [ ]*")


def tidy(text: str) -> str:
    """Text in one Unicode form, with single spaces and no invisible characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        for sign in _INVISIBLE:
            text = text.replace(sign, "")
    if len(text) < _LONG:
        return " ".join(text.split())
    # Splitting a long reply into its words would take longer than parsing it.
    for sign in _BREAKS:
        text = text.replace(sign, " ")
    return single_spaced(text).strip()


def single_spaced(text: str) -> str:
    """Text with one space for each run of spaces."""
    return _SPACES.sub(" ", text)


def fold(text: str) -> str:
    """The form in which two spellings of one name are equal."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def natural(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts `rater2` before `rater10`."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(p) if i % 2 else 0, p) for i, p in enumerate(parts)], name


def as_names(names: Names) -> tuple[str, ...]:
    """A list of names, given as a list or as comma-separated text with `\\,` for a comma."""
    if names is None:
        return ()
    if isinstance(names, str):
        names = [part.replace("\\,", ",") for part in re.split(r"(?<!\\),", names)]
    return tuple(name for part in names if (name := tidy(str(part))))


def as_list(names: Iterable[object]) -> str:
    """Names as the comma-separated text that `as_names` reads."""
    return ",".join(str(name).replace(",", "\\,") for name in names)


def lookup(name: str, known: Iterable[str]) -> str | None:
    """The known name that is meant: the same one, or else one that differs only in form."""
    options = list(known)
    return name if name in options else next((k for k in options if fold(k) == fold(name)), None)


def matching(pattern: str, known: Sequence[str]) -> list[str]:
    """The known names that a pattern selects. Only `*` is special."""
    if (same := lookup(pattern, known)) is not None:
        return [same]
    shape = re.compile(".*".join(map(re.escape, fold(pattern).split("*"))))
    return [name for name in known if shape.fullmatch(fold(name))]


def unknown(flag: str, name: str, known: Sequence[str], kind: str, where: str) -> ReliabilityError:
    """The error for a name that matches nothing."""
    kinds = "criteria" if kind == "criterion" else f"{kind}s"
    found = f"The {kinds} are: {listing(known)}." if known else f"There are no {kinds} to choose."
    return ReliabilityError(
        f"{option_name(flag)}: there is no {kind} {quote(name)} in "
        f"{where}.{suggestion(name, known)} {found}"
    )
