"""The report of a corrected pass rate or mean score."""

from collections.abc import Iterator

from reliability.commands.correct.result import CorrectFindings
from reliability.core.errors import plural
from reliability.estimators.judge.corrected_rate import METHODS, PPI, ROGAN_GLADEN, STRATIFIED
from reliability.evaluation.design import HOLDOUT
from reliability.evaluation.report import words
from reliability.evaluation.report.common import (
    as_range,
    closing,
    confidence,
    estimate,
    interval_note,
    likely_range,
    undefined_figures,
    weighting,
)
from reliability.evaluation.report.words import point, ranged
from reliability.pipeline.figures import REFERENCE, Figure
from reliability.render.charts.kinds import Forest
from reliability.render.document import Chart, Document, Paragraph, Section, TextTable

_TITLES = {
    PPI: "prediction-powered inference",
    ROGAN_GLADEN: "the Rogan-Gladen correction",
    STRATIFIED: "stratification by the judge's verdict",
}
_ASSUMES = {
    PPI: "a random sample",
    ROGAN_GLADEN: "that the error rates carry over",
    STRATIFIED: "a random sample of each verdict",
}
_ROWS = 40


def build_mean(result: CorrectFindings) -> Document:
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
        f"Next: {_next_step(result, main)}.",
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
        _headline(result, f"mean score would be {words.ranged(main)}{doubt}"),
        answer,
        result.caveats,
        [
            Section("Mean scores", [chart, TextTable(header, rows, note.strip())]),
            *closing(result, methods),
        ],
    )


def build(result: CorrectFindings) -> Document:
    if result.score == "mean":
        return build_mean(result)
    judge, method, sets = result.judge, result.method, result.sets
    corrected = [
        f
        for f in result.figure_table
        if (f.statistic, f.variant) == ("corrected_pass_rate", method)
    ]
    corrected.sort(key=lambda f: (f.rater != judge, f.rater, f.unit))
    main = corrected[0]._replace(low=result.low, high=result.high)
    answer = [
        f"That is the share that humans would pass, of items like the {sets['judged']:,} that only "
        f"{judge} labelled. {judge} itself passes {point(_raw(result, main), share=True)} of "
        f"those. Its errors were measured on {plural(sets['calibration'], 'item')} that humans "
        "also labelled (the calibration set), of which they pass "
        f"{point(_human(result, main), share=True)}.",
        *correct_design(result),
        f"How sure: {_certainty(result, main)}",
        f"Next: {_next_step(result, main)}.",
    ]
    several = len({f.rater for f in corrected}) > 1
    rows = [
        [
            str(f.rater) if several else words.NONE,
            _name(f),
            ranged(f, share=True),
            point(raw := _raw(result, f), share=True),
            words.count(raw.n if raw else 0),
            ranged(human := _human(result, f), share=True),
            words.count(human.n if human else 0),
        ]
        for f in corrected[:_ROWS]
    ]
    header = [
        "judge",
        "pass rate of",
        "corrected",
        "judge's rate",
        "number judged",
        "humans' rate in calibration",
        "number in calibration",
    ]
    note = f"{interval_note(result)} {words.more_rows(len(corrected), _ROWS, 'rows')}"
    alternatives = " ".join(
        f"With --method {other}, which assumes {_ASSUMES[other]}, the figure is "
        f"{ranged(result.find('corrected_pass_rate', judge, REFERENCE, other), share=True)}."
        for other in METHODS
        if other != method
    )
    resampling = (
        "bootstrap" if result.protocol["settings"]["interval"] == "bootstrap" else "jackknife"
    )
    chart = Chart(
        "corrected",
        "How far is the judge's own pass rate off?",
        f"The corrected rate with its {confidence(result)} interval, beside the rate that {judge} "
        "gave.",
        Forest(
            [
                as_range(_name(f), f, f is main, estimate(_raw(result, f)))
                for f in corrected[:_ROWS]
                if f.rater == judge
            ],
            "pass rate",
            "the judge's own rate",
            share=True,
        ),
    )
    methods = (
        f"{judge} labelled {plural(sets['judged'], 'item')}, and {sets['calibration']:,} more that "
        f"humans also labelled. We estimated the humans' pass rate as {ranged(main, share=True)} "
        f"by {_TITLES[method]}, assuming that {result.assumption}. The {confidence(result)} "
        "interval covers the sampling error of both sets, by a "
        f"{resampling} over "
        f"{'clusters' if result.protocol['clusters'] else 'items'}."
    )
    sections = [
        Section(
            "Pass rates",
            [
                chart,
                TextTable(header, rows, note.strip(), (0, 1)).without_empty_columns(),
                Paragraph(f"The method is {_TITLES[method]}. {alternatives}"),
            ],
        ),
        undefined_figures(corrected),
        *closing(result, methods),
    ]
    return Document(
        "Corrected pass rate",
        _headline(result, _finding(result, main)),
        answer,
        result.caveats,
        sections,
    )


def _certainty(result: CorrectFindings, main: Figure) -> str:
    if main.low is None:
        return f"there is no interval, as {main.undefined or 'the data are too few'}."
    limits = likely_range(result, main, share=True)
    if result.sets_differ:
        return f"under one reading or the other, the true rate is likely {limits}."
    return f"assuming that {result.assumption}, the true rate is likely {limits}."


def _finding(result: CorrectFindings, main: Figure) -> str:
    if not result.sets_differ or main.low is None:
        return f"pass rate would be {ranged(main, share=True)}"
    return f"pass rate is {words.span(main, share=True)}, depending on how their items were drawn"


def _headline(result: CorrectFindings, finding: str) -> str:
    return f"{'The' if result.outcome == 'pass' else 'Undecided: the'} humans' {finding}"


def _next_step(result: CorrectFindings, main: Figure) -> str:
    mean = result.score == "mean"
    if result.sets_differ:
        return "say how the humans' items were drawn, with --drawn-by"
    if result.outcome != "pass":
        return "have humans label more of the items" + (", drawn at random" if main.low else "")
    return (
        f"report this {'mean' if mean else 'rate'} with its range, not the judge's own. More human "
        "labels would narrow it"
    )


def _name(figure: Figure) -> str:
    return f"{figure.unit}s" + (f", {figure.group}" if figure.group else "")


def _raw(result: CorrectFindings, like: Figure) -> Figure | None:
    return result.find("pass_rate", like.rater, REFERENCE, None, like.unit, like.group)


def _human(result: CorrectFindings, like: Figure) -> Figure | None:
    return result.find("calibration_pass_rate", like.rater, REFERENCE, None, like.unit, like.group)


def correct_design(result: CorrectFindings) -> Iterator[str]:
    """The weighting, and the figure from the held-out labels alone."""
    if result.design is None:
        return
    yield f"{weighting(result.design)} The humans' figure above is weighted too."
    share = result.score != "mean"
    if share:
        part = result.find(
            "corrected_pass_rate", result.judge, REFERENCE, result.method, group=HOLDOUT
        )
    else:
        part = result.find("corrected_score", None, REFERENCE, group=HOLDOUT)
    if part is not None:
        yield (
            f"Held out: those {plural(result.design['held_out'], 'item')} alone give "
            f"{ranged(part, share=share)}. If the prompt was tuned on the rest, report that."
        )
