"""The parts of a study's report that only some studies have."""

from collections.abc import Iterator

from reliability.commands.study.report.view import StudyView
from reliability.evaluation.report import words
from reliability.evaluation.report.common import consistency
from reliability.evaluation.report.words import point, ranged
from reliability.render.document import Block, TextTable


def alt_test(view: StudyView) -> Iterator[Block]:
    if (tests := view.result.alt_test) is None:
        return
    rows = [
        [
            test["judge"],
            f"{sum(human['beaten'] for human in test['humans'])} of {len(test['humans'])}",
            point(view.get("winning_rate", test["judge"])),
            ranged(view.get("advantage_probability", test["judge"])),
            words.yes_no(test["passes"]),
        ]
        for test in sorted(tests, key=lambda test: view.judges.index(test["judge"]))
    ]
    note = (
        f"With an allowance of {view.result.protocol['settings']['epsilon']:g}, a judge passes by "
        "beating half the humans. Ties count for the judge, so an advantage above 0.5 does not "
        "make it better. The test takes items as independent, and does not affect the pick."
    )
    yield TextTable(
        ["judge", "humans beaten", "winning rate", "advantage probability", "passes"], rows, note
    )


def runs(view: StudyView) -> Iterator[Block]:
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
