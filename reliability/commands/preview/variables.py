"""Previews a coding sheet: its variables, each with its own scale."""

from collections.abc import Callable

from reliability.commands.preview.result import Overlap, PreviewedVariable, PreviewResult
from reliability.core.ratings import Ratings
from reliability.core.variables import Sheet
from reliability.evaluation.variables import Parts
from reliability.pipeline.result import deferred
from reliability.readers.table import CRITERION


def preview_variables(sheet: Sheet, describe: Callable[[Ratings], PreviewResult]) -> PreviewResult:
    """Join the previews of the variables. The overlap is that of the best covered."""
    parts = Parts.of(sheet, describe, possible=lambda _: True)
    results = list(parts.results.values())
    labels = deferred(lambda: parts.stacked("labels").rename({"variable": CRITERION}))
    return results[0].replaced(
        **parts.common_fields() | {"exports": {"labels": labels}},
        repeats=[],
        overlap=Overlap(
            two_labels=max(result.overlap["two_labels"] for result in results),
            judge_and_reference=max(result.overlap["judge_and_reference"] for result in results),
        ),
        problems=list(dict.fromkeys(note for result in results for note in result.problems)),
        variables=[
            PreviewedVariable(
                variable=name,
                scale=result.protocol["scale"],
                usable=sum(rater["usable"] for rater in result.protocol["raters"]),
                two_labels=result.overlap["two_labels"],
            )
            for name, result in parts.results.items()
        ],
    )
