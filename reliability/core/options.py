"""How a set of options is declared.

A set is a frozen, keyword-only dataclass whose fields are made by `option`. That one declaration
gives the Python keywords and their docstring, the flags and their help, the names in a settings
file, and the checks on each value.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from reliability.core.errors import ReliabilityError, option_name, quote, require_choice

T = TypeVar("T")


class Bounds(NamedTuple):
    """The numbers allowed. If `closed`, so are the limits. If `whole`, only integers are."""

    low: float
    high: float
    closed: bool = False
    whole: bool = False

    def require(self, keyword: str, value: Any) -> None:
        """Refuse a value that is no such number."""
        low, high = self.low, self.high
        is_number = isinstance(value, int | float) or hasattr(value, "dtype")
        if not (is_number and (low <= value <= high if self.closed else low < value < high)):
            span = (
                f"from {low:g} to {high:g}" if self.closed else f"above {low:g} and below {high:g}"
            )
            raise ReliabilityError(
                f"{option_name(keyword)}: {quote(value)} is out of range. Give a number {span}."
            )
        if self.whole and not hasattr(value, "__index__"):
            raise ReliabilityError(f"{option_name(keyword)}: {quote(value)} is not a whole number.")


class Declaration(NamedTuple):
    """All that is known of one option. `alternatives` are the members of its type's union."""

    name: str
    alternatives: tuple[Any, ...]
    default: Any
    doc: str
    within: Bounds | None
    is_path: bool
    is_flag: bool
    may_start_with_hyphen: bool

    @property
    def choices(self) -> tuple[str, ...]:
        """The words that its type lists."""
        literals = (kind for kind in self.alternatives if get_origin(kind) is Literal)
        return tuple(word for literal in literals for word in get_args(literal))

    @property
    def only_choices(self) -> bool:
        """Whether it takes nothing but those words."""
        return all(kind is NoneType or get_origin(kind) is Literal for kind in self.alternatives)

    def require_valid(self, value: Any) -> None:
        """Refuse a value that is not among the choices, or not within the bounds."""
        if value is None and NoneType in self.alternatives:
            return
        if self.only_choices:
            require_choice(self.name, value, self.choices)
        if self.within is not None:
            self.within.require(self.name, value)


def option(
    default: T,
    doc: str,
    *,
    within: Bounds | None = None,
    is_path: bool = False,
    is_flag: bool = True,
    may_start_with_hyphen: bool = False,
    kw_only: bool = False,
) -> T:
    """Declare a field of `Options`.

    Parameters
    ----------
    default
        Its value when not given. With None, `doc` says what happens then.
    doc
        What it does, in words that suit both a docstring and `--help`. Other options are named
        in backticks, which the help turns into flags.
    within
        The numbers allowed.
    is_path
        Whether it names files, which a settings file locates from its own folder.
    is_flag
        Whether the command line has it.
    may_start_with_hyphen
        Whether its text may look like a flag, as the labels -1,0,1 do.
    kw_only
        Makes it keyword-only in a set whose other fields are positional.
    """
    metadata = {
        "doc": doc,
        "within": within,
        "is_path": is_path,
        "is_flag": is_flag,
        "may_start_with_hyphen": may_start_with_hyphen,
    }
    if kw_only:
        return field(default=default, metadata=metadata, kw_only=True)
    return field(default=default, metadata=metadata)


def same_as(kind: type["Options"], name: str, *, unless: str | None = None) -> Any:
    """Declare a field as another set does.

    `unless` says where the value comes from when it is not given. The field then defaults to None.
    """
    (original,) = (entry for entry in fields(kind) if entry.name == name)
    if unless is None:
        return field(default=original.default, metadata=original.metadata)
    otherwise = "" if original.default is None else f" Without one it is {original.default}."
    doc = f"{original.metadata['doc']} {unless}{otherwise}"
    return field(default=None, metadata={**original.metadata, "doc": doc})


def required(doc: str) -> Any:
    """Declare a field that has no default, such as the labels that a function is to analyse."""
    return option(MISSING, doc, is_flag=False)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of every set of options. A subclass adds checks that involve several of them."""

    # Inherited options that a command cannot honour. It has neither their keywords nor their flags.
    # Each comes with what to do instead.
    refuses: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def require_accepted(cls, keywords: Iterable[str]) -> None:
        """Answer an option that other commands have with the reason why this one has not."""
        for keyword in cls.refuses.keys() & set(keywords):
            raise ReliabilityError(f"{option_name(keyword)}: {cls.refuses[keyword]}")

    def __post_init__(self) -> None:
        for declared in declarations(type(self)):
            declared.require_valid(getattr(self, declared.name))

    def values(self, kind: type["Options"]) -> dict[str, Any]:
        """The values of the options that a set declares, by name."""
        return {name: getattr(self, name) for name in names_of(kind)}

    def only(self, kind: type["OptionSet"], **changes: Any) -> "OptionSet":
        """A set of another kind, with the values that the two share and any changes."""
        names = (entry.name for entry in fields(kind))
        shared = {name: getattr(self, name) for name in names if hasattr(self, name)}
        return kind(**shared | changes)


OptionSet = TypeVar("OptionSet", bound=Options)


def declarations(kind: type[Options]) -> tuple[Declaration, ...]:
    """The options of a set, inherited ones included. A plain field is the package's own."""
    return _declarations(fields(kind), tuple(kind.refuses))


@cache
def _declarations(
    entries: tuple[Field[Any], ...], refused: tuple[str, ...]
) -> tuple[Declaration, ...]:
    return tuple(
        Declaration(entry.name, tuple(_alternatives(entry.type)), entry.default, **entry.metadata)
        for entry in entries
        if entry.metadata and entry.name not in refused
    )


def names_of(kind: type[Options]) -> list[str]:
    """The names of a set's options."""
    return [declared.name for declared in declarations(kind)]


def _alternatives(hint: Any) -> Iterator[Any]:
    if get_origin(hint) in (Union, UnionType):
        for member in get_args(hint):
            yield from _alternatives(member)
    else:
        yield hint
