"""The one way to put work off until someone asks for it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")


class Lazy(Generic[T]):
    """A `value` that is made when it is first needed, or else when it is pickled."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make

    @cached_property
    def value(self) -> T:
        return self._make()

    def __getstate__(self) -> dict[str, Any]:
        return {"value": self.value}


def deferred(make: Callable[[], T]) -> T:
    """A `Lazy` in place of a long field or table of findings, which `resolve` it on reading."""
    return cast(T, Lazy(make))


def resolve(value: T) -> T:
    """A value, whether it was `deferred` or not."""
    return value.value if isinstance(value, Lazy) else value
