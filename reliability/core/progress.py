"""How a long analysis says how far it is."""

from collections.abc import Callable
from typing import TypeAlias

# Called with the name of a step, how much of it is done, and its size.
Progress: TypeAlias = Callable[[str, int, int], None]


def silent(step: str, done: int, total: int) -> None:
    """The default, which shows nothing."""
