"""Narwhals, which speaks to every library's frames. It is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any


class _OnFirstUse:
    """Python's own lazy modules fail if their first use is from two threads at once."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("narwhals"), name)


if TYPE_CHECKING:
    import narwhals as nw
else:
    nw = _OnFirstUse()

__all__ = ["nw"]
