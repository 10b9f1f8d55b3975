"""Narwhals, which speaks to every library's frames. It is imported on first use."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    import narwhals as nw
else:
    nw = lazy_loader.load("narwhals")

__all__ = ["nw"]
