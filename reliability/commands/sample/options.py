"""The options of a sample."""

from dataclasses import dataclass
from math import inf
from os import PathLike
from typing import Any

from reliability.core.errors import ReliabilityError, option_name, quote
from reliability.core.names import Names, as_names
from reliability.core.options import Bounds, option, same_as
from reliability.evaluation.texts import TextOptions
from reliability.inference.options import ConfidenceOptions

DEFAULT_OVERLAP = 0.2


@dataclass(frozen=True, kw_only=True)
class SampleOptions(TextOptions):
    """How many items are drawn, how, and who labels them."""

    size: int = option(
        200,
        "The number of items to draw in this round, rounded to whole clusters.",
        within=Bounds(1, inf, closed=True, whole=True),
    )
    balance: bool = option(
        False,
        "Draw equally from each stratum, to get enough of a rare verdict. Otherwise each gets its "
        "share. The labels must then be analysed with `design`.",
    )
    holdout: float | None = option(
        None,
        "The share of the sample to keep apart as a test, if a prompt will be tuned on the rest. "
        "By default none, or the earlier round's.",
        within=Bounds(0, 1),
    )
    assign: Names = option(None, "The humans who share the work.")
    overlap: float | None = option(
        None,
        f"The share of the sample that two of them label, by default {DEFAULT_OVERLAP}. From 2 up, "
        "the number of them who label every item.",
        within=Bounds(0, inf, closed=True),
    )
    design: str | PathLike[str] | Any = option(
        None,
        "An earlier sample to extend: its saved JSON, or in Python its result. The new design "
        "covers all rounds, and its sheet has only the new items.",
        is_path=True,
    )
    seed: int = same_as(ConfidenceOptions, "seed")

    def __post_init__(self) -> None:
        super().__post_init__()
        folded = [name.casefold() for name in self.humans_assigned]
        if twice := [name for name in self.humans_assigned if folded.count(name.casefold()) > 1]:
            raise ReliabilityError(f"{option_name('assign')}: {quote(twice[0])} is named twice.")
        if self.overlap and len(folded) < 2:
            raise ReliabilityError(
                f"{option_name('overlap')} needs two or more humans. Name them with "
                f"{option_name('assign')}."
            )
        if self.overlap and self.overlap > 1 and self.overlap not in range(len(folded) + 1):
            raise ReliabilityError(
                f"{option_name('overlap')}: {self.overlap:g} is neither a share from 0 to 1, nor a "
                f"number of humans from 2 to {len(folded)}."
            )

    @property
    def humans_assigned(self) -> list[str]:
        """The names in `assign`."""
        return list(as_names(self.assign))
