"""The one error that bad input raises, and the helpers that word errors and notes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from typing import NamedTuple

from reliability.core.shell import shell_word

_on_command_line = ContextVar("on_command_line", default=False)


class ReliabilityError(ValueError):
    """Input that cannot be analysed. It is a `ValueError`.

    Parameters
    ----------
    *args : str
        The message, which names the place, the value and the remedy.

    Examples
    --------
    >>> import reliability as rel
    >>> try:
    ...     rel.icc([[1, 2], [3, 4]], confidence=95)
    ... except rel.ReliabilityError as error:
    ...     print(error)
    `confidence`: "95" is out of range. Give a number above 0 and below 1.
    """


class Choice(NamedTuple):
    """One way to read some files, as a sentence and as reading options."""

    summary: str
    options: Mapping[str, object]


class NeedsOptions(ReliabilityError):
    """A refusal that reading options would lift. `remedy` holds them, by keyword.

    It is a `stopgap` if the fault is in the data, and the options only leave that part out.
    Where the data cannot tell which options are right, it has `choices` instead.
    """

    def __init__(
        self,
        message: str,
        remedy: Mapping[str, object] | None = None,
        *,
        stopgap: bool = False,
        choices: Sequence[Choice] = (),
    ) -> None:
        super().__init__(message)
        self.remedy, self.stopgap, self.choices = remedy or {}, stopgap, choices


def quote(value: object, width: int = 60) -> str:
    """Quote a user's value on one line, shortened if it is long."""
    text = " ".join(str(value)[: 4 * width].split())
    return f'"{text}"' if len(text) <= width else f'"{text[: width - 3]}..."'


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names with commas, counting those that do not fit."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def plural(count: float, noun: str, many: str | None = None) -> str:
    """Write a count with its noun: `1 item`, `1,200 items`."""
    return f"{count:,.10g} {noun if count == 1 else many or noun + 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that proposes the nearest known name, or nothing if none is near."""
    folded = {option.casefold(): option for option in known}
    near = get_close_matches(name.casefold()[:200], folded, n=1, cutoff=0.5)
    return f" Did you mean {quote(folded[near[0]])}?" if near else ""


def require_choice(keyword: str, value: object, allowed: Sequence[str]) -> None:
    """Refuse a setting that is not one of the allowed words."""
    if value not in allowed:
        raise ReliabilityError(
            f"{option_name(keyword)}: {quote(value)} is not one of {listing(allowed)}."
            + suggestion(str(value), allowed)
        )


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this block, `option_name` writes flags."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def flag(keyword: str) -> str:
    """The command line's name for an option."""
    return f"--{keyword.replace('_', '-')}"


def option_name(keyword: str, value: str | float | None = None) -> str:
    """An option, perhaps with a value, as the caller would write it.

    >>> option_name("floor_summary"), option_name("level", "ordinal")
    ('`floor_summary`', "level='ordinal'")
    >>> with naming_flags():
    ...     option_name("floor_summary"), option_name("level", "ordinal")
    ('--floor-summary', '--level ordinal')
    """
    if not _on_command_line.get():
        return f"`{keyword}`" if value is None else f"{keyword}={value!r}"
    if value is None or value is True:
        return flag(keyword)
    if str(value).startswith("-"):  # apart, it would be taken for a flag
        return shell_word(f"{flag(keyword)}={value}")
    return f"{flag(keyword)} {shell_word(str(value))}"
