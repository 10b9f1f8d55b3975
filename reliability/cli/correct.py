"""The `correct` command."""

from dataclasses import dataclass

from cyclopts import Parameter

from reliability.adapters.companion import read_companion
from reliability.adapters.options import ReadOptions
from reliability.adapters.read import read
from reliability.analyses.correct.run import correct as run_correct
from reliability.analyses.findings import Findings
from reliability.cli.emit import emit
from reliability.cli.flags import Files, Intervals, Names, Output, Reading, given


@Parameter(name="*", group="The correction")
@dataclass(frozen=True)
class Correct:
    judged: Names = None
    """Files of the larger set. Default: the items that have no human label."""
    method: str | None = None
    """ppi (default) if the calibration set is a random sample of the same population, or
    rogan-gladen if only the judge's error rates carry over."""
    ties: str | None = None
    """A tie in the reference: split (default), drop, fail or pass."""


def correct(
    *files: Files,
    options: Correct | None = None,
    reading: Reading | None = None,
    intervals: Intervals | None = None,
    output: Output | None = None,
) -> int:
    """The pass rate that the humans would have given."""
    settings = given(options, intervals)
    larger = settings.pop("judged", [])

    def analyse() -> Findings:
        ratings = read(*files, **{"repeats": "keep", **given(reading)})
        judged = (
            read_companion(larger, ReadOptions(**given(reading)), ratings.scale) if larger else None
        )
        return run_correct(ratings, judged, **settings)

    return emit(analyse, output, [*files, *larger])
