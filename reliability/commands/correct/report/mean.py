"""The report of a corrected mean score."""

from reliability.commands.correct.result import CorrectResult
from reliability.commands.sample.report.weighted import correct_design
from reliability.core.errors import plural
from reliability.evaluation.report import words
from reliability.evaluation.report.closing import closing
from reliability.evaluation.report.common import (
    as_range,
    confidence,
    estimate,
    interval_note,
    likely_range,
)
from reliability.pipeline.figures import REFERENCE, Figure
from reliability.render.charts.kinds import Forest
from reliability.render.document import Chart, Document, Section, Table

_ROWS = 40


def build_mean(result: CorrectResult) -> Document:
    corrected = [f for f in result.figure_table if f.statistic == "corrected_score"]
    main, shown = corrected[0], corrected[:_ROWS]

    def beside(figure: Figure, statistic: str) -> Figure | None:
        return result.find(statistic, None, REFERENCE, None, figure.unit, figure.group)

    rows = [
        [
            f.group or "all",
            words.count(f.n),
            words.point(beside(f, "judge_score")),
            words.count(humans.n if (humans := beside(f, "human_score")) else 0),
            words.ranged(humans),
            words.ranged(f),
        ]
        for f in shown
    ]
    header = ["mean of", f"{main.unit}s", "judge's own", "labelled", "humans alone", "corrected"]
    note = f"{interval_note(result)} {words.more_rows(len(corrected), _ROWS, 'rows')}"
    ranges = [
        as_range(f.group or "all", f, f is main, estimate(beside(f, "judge_score"))) for f in shown
    ]
    chart = Chart(
        "corrected",
        "How far is the judge's own mean off?",
        f"The corrected mean with its {confidence(result)} interval, beside the judge's own.",
        Forest(ranges, "mean score", "the judge's own mean"),
    )
    labelled = plural(result.sets["calibration"], main.unit)
    answer = [
        f"The mean from {result.judge} is {words.point(beside(main, 'judge_score'))}. The humans "
        f"gave {words.point(beside(main, 'human_score'))} on the {labelled} that they scored.",
        *correct_design(result),
        f"How sure: assuming that {result.assumption}, the true mean is likely "
        f"{likely_range(result, main)}.",
        "Next: check how the humans' items were drawn."
        if result.sets_differ
        else "Next: report this mean with its range, not the judge's own.",
    ]
    methods = (
        f"Humans scored {labelled}, and {result.judge} scored {result.sets['judged']:,} more. We "
        f"estimated the humans' mean as {words.ranged(main)} by power-tuned prediction-powered "
        f"inference, assuming that {result.assumption}. Several judges are combined by "
        f"cross-fitted ridge regression. The {confidence(result)} interval uses Student's t and a "
        "jackknife."
    )
    doubt = " only if the sample were random, which is in doubt" if result.sets_differ else ""
    return Document(
        "Corrected mean score",
        f"The humans' mean score would be {words.ranged(main)}{doubt}",
        answer,
        result.caveats,
        [
            Section("Mean scores", [chart, Table(header, rows, note.strip())]),
            *closing(result, methods),
        ],
    )
