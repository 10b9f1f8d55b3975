"""The wording on a judge's repeated runs."""

from collections.abc import Iterator

from reliability.commands.study.report.view import StudyView
from reliability.evaluation.report.common import consistency
from reliability.evaluation.report.words import point, ranged
from reliability.render.document import Block, Section, TextTable


def details(view: StudyView) -> list[Section]:
    return [Section("Repeated runs", [*_blocks(view)])]


def _blocks(view: StudyView) -> Iterator[Block]:
    yield from consistency(view.result, view.result.repeats)
    rows = [
        [
            row["rater"],
            *(
                point(view.get(name, row["rater"], variant=view.weights))
                for name in ("single_run_kappa", "majority_kappa")
            ),
            ranged(view.get("majority_gain", row["rater"], variant=view.weights), sign=True),
            "yes" if row["majority_helps"] else "not shown",
        ]
        for row in view.result.repeats
    ]
    if rows:
        note = (
            "On the repeated items. A tied vote is an invalid answer, as with --repeats majority, "
            "so it takes three runs to gain anything."
        )
        yield TextTable(
            ["judge", "kappa of one run", "of their majority", "gain", "voting helps"], rows, note
        )
