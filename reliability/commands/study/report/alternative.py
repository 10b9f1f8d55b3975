"""The wording of the alternative annotator test."""

from collections.abc import Iterator

from reliability.commands.study.report.view import StudyView
from reliability.evaluation.report import words
from reliability.evaluation.report.words import point, ranged
from reliability.render.document import Block, Section, TextTable


def details(view: StudyView) -> list[Section]:
    return [Section("Alternative annotator test", [*_blocks(view)])]


def _blocks(view: StudyView) -> Iterator[Block]:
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
