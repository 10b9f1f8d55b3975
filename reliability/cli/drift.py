"""The `drift` command."""

from dataclasses import dataclass
from typing import Any

from cyclopts import Parameter

from reliability.adapters.companion import read_companion
from reliability.adapters.options import ReadOptions
from reliability.adapters.read import read
from reliability.analyses.drift.run import drift as run_drift
from reliability.analyses.drift.sides import saved_result
from reliability.analyses.findings import Findings
from reliability.cli.emit import emit
from reliability.cli.flags import Files, Intervals, Names, Output, Reading, given
from reliability.core.errors import ReliabilityError


@Parameter(name="*", group="The drift check")
@dataclass(frozen=True)
class Drift:
    reference: Names = None
    """Files of human labels to read with each side."""
    margin: float | None = None
    """The fall in kappa that matters. Default: 0.10."""
    weights: str | None = None
    """As for study. Default: those of a saved result."""
    ties: str | None = None
    """As for study. A saved result keeps its own."""
    invalid: str | None = None
    """As for study. A saved result keeps its own."""
    missing: str | None = None
    """As for study. A saved result keeps its own."""


def drift(
    *files: Files,
    options: Drift | None = None,
    reading: Reading | None = None,
    intervals: Intervals | None = None,
    output: Output | None = None,
    check: bool = False,
) -> int:
    """Whether a judge has got worse: OLD NEW, each a label file or a study's saved JSON.

    Parameters
    ----------
    check
        Exit with 0 if every judge is stable, 1 if one regressed, and otherwise 3.
    """
    settings, flags = given(options, intervals), given(reading)
    humans = settings.pop("reference", [])

    def analyse() -> Findings:
        if len(files) != 2:
            raise ReliabilityError(
                f"drift takes two files, OLD and NEW, not {len(files)}. Human labels that both "
                "share go in --reference."
            )
        old: Any = saved_result(files[0]) or read(files[0], *humans, **flags)
        scale = getattr(old, "scored", old).scale
        new = saved_result(files[1]) or read_companion(
            [files[1], *humans], ReadOptions(**flags), scale
        )
        return run_drift(old, new, judges=flags.get("judges"), **settings)

    return emit(analyse, output, [*files, *humans], check)
