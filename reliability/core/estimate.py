"""A statistic with its uncertainty."""

from dataclasses import dataclass
from math import nan
from typing import SupportsFloat


@dataclass(frozen=True)
class Estimate:
    """One figure. Where it is 0/0, `value` is NaN and `undefined` gives the reason.

    `se` is the large-sample standard error, and `low` and `high` bound the interval. `n` counts
    the items behind the figure and `clusters` the independent units among them. `observed` and
    `chance` are the agreements that a chance-corrected figure compares. `notes` says how the
    input was read, wherever that involved a choice. Where a standard test that the figure is 0
    exists, `p` is its p-value and `se_null` the standard error that it assumes.
    """

    value: float
    se: float = nan
    low: float = nan
    high: float = nan
    n: float = 0
    observed: float | None = None
    chance: float | None = None
    undefined: str | None = None
    clusters: int = 0
    notes: tuple[str, ...] = ()
    se_null: float | None = None
    p: float | None = None

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        if self.undefined:
            return f"undefined ({self.undefined})"
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}], n = {self.n:,.10g}"


def whole(count: SupportsFloat) -> float:
    """A count as an integer, unless split ties really made it a fraction."""
    number = float(count)
    return round(number) if abs(number - round(number)) < 1e-6 else number
