"""Pass, fail or undecided: the one outcome that a first line, a next step and a status come from.

A pass and a fail both need evidence. All else is undecided.
"""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from reliability.core.notes import Note, headline_phrases

Outcome: TypeAlias = Literal["pass", "fail", "undecided"]

# From the best to the worst.
EXIT_STATUS: dict[Outcome, int] = {"pass": 0, "undecided": 3, "fail": 1}


def best_first(outcome: Outcome) -> int:
    """A key to sort outcomes by."""
    return list(EXIT_STATUS).index(outcome)


def best_of(outcomes: Iterable[Outcome]) -> Outcome:
    """The outcome of a choice: it passes if any candidate does, and fails if all do."""
    return min(outcomes, key=best_first, default="undecided")


def obstacles_to_verdict(found: Outcome | None, notes: Iterable[Note]) -> list[Note]:
    """The notes that turn a pass or a fail into undecided."""
    if found == "fail":
        return [note for note in notes if note.kind.misread]
    return [note for note in notes if note.kind.blocks and found == "pass"]


def obstacles_to_estimate(command: str, notes: Iterable[Note]) -> list[Note]:
    """A corrected figure or a ranking is undecided while its first line carries any doubt."""
    return [n for n in notes if n.kind.blocks or n.kind.doubt or headline_phrases([n], command)]
