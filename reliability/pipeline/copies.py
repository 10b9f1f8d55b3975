"""Copies of a result's fields, which a caller may change without changing the result.

A long field is copied once, so that a loop over `result.rows[i]` takes linear time. Its lists and
dicts report any change, after which the next reader gets a new copy.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from reliability.core.notes import NoteKind
from reliability.core.ratings import Group

# A field of at most this many lists, dicts and their members is simply copied for every reader.
_SHORT = 1_000
_CHANGING = ("__setitem__", "__delitem__", "pop", "clear")


def _watched(kind: type, *changing: str) -> type:
    """A subclass of list or dict that calls its `on_change`. It is pickled as the plain kind."""

    def reporting(name: str) -> Callable[..., Any]:
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            self.on_change()
            return getattr(kind, name)(self, *args, **kwargs)

        return method

    members: dict[str, Any] = {name: reporting(name) for name in (*_CHANGING, *changing)}
    members |= {"__slots__": ("on_change",), "__reduce_ex__": lambda self, _: (kind, (kind(self),))}
    return type(kind.__name__, (kind,), members)


_List = _watched(
    list, "append", "extend", "insert", "remove", "reverse", "sort", "__iadd__", "__imul__"
)
_Dict = _watched(dict, "popitem", "setdefault", "update", "__ior__")


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Group | NoteKind) else value


def plain_copy(value: Any) -> Any:
    """A value with every list and dict in it made anew."""
    if isinstance(value, dict):
        return {key: plain_copy(member) for key, member in value.items()}
    return [plain_copy(member) for member in value] if isinstance(value, list) else _plain(value)


def copy_of(name: str, read: Callable[[], Any], kept: dict[str, Any]) -> Any:
    """A copy of the field that `read` gives. A long one stays in `kept` until it is changed."""
    if (copy := kept.get(name)) is not None:
        return copy
    value, size, on_change = read(), 0, partial(kept.pop, name, None)

    def watched_copy(part: Any) -> Any:
        nonlocal size
        size += 1
        if isinstance(part, dict):
            copy = _Dict((key, watched_copy(member)) for key, member in part.items())
        elif isinstance(part, list):
            copy = _List(map(watched_copy, part))
        else:
            return _plain(part)
        copy.on_change = on_change
        return copy

    copy = watched_copy(value)
    return plain_copy(value) if size <= _SHORT else kept.setdefault(name, copy)
