"""The rows that a study of a sheet adds to its result."""

from typing import TypedDict


class RaterOnVariable(TypedDict):
    """A judge's kappa against the reference, or a human's against the other humans."""

    rater: str
    kappa: float | None
    low: float | None
    high: float | None


class JudgeOnVariable(RaterOnVariable):
    """A judge's verdict on one variable."""

    admitted: bool
    standing: str | None
    reason: str
    reason_code: str


class StudiedVariable(TypedDict):
    """One variable's own study. `pick` is its own, which need not be the sheet's.

    `pick_holds` says whether the sheet's pick would pass `--check` on this variable alone. It is
    None if the sheet has no pick, or if a pooled pick misses the gate here by what may be luck.
    """

    variable: str
    level: str
    n: float
    counts: dict[str, float] | None
    floor: float | None
    pick: str | None
    pick_holds: bool | None
    suspect_humans: list[str]
    judges: list[JudgeOnVariable]
    humans: list[RaterOnVariable]
