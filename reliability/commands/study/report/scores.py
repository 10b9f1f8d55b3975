"""A study's table of mean or weighted scores."""

from reliability.commands.study.report.view import StudyView
from reliability.evaluation.report import words
from reliability.evaluation.report.scores import NAMES
from reliability.pipeline.figures import REFERENCE
from reliability.render.document import Section, TextTable


def details(view: StudyView) -> list[Section]:
    result = view.result
    errors = [f for f in result.figure_table.ready if f.statistic == "judge_error"]
    if not errors:
        return []
    rows = [
        [
            str(error.rater),
            words.count(error.n),
            *(
                words.point(result.find(name, error.rater, REFERENCE, error.variant, error.unit))
                for name in ("human_score", "judge_score")
            ),
            words.ranged(error, sign=True),
        ]
        for error in errors
    ]
    header = ["judge", f"{errors[0].unit}s", "humans' score", "judge's score", "difference"]
    return [Section(f"The {NAMES[str(errors[0].variant)]}", [TextTable(header, rows)])]
