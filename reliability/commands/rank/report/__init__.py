"""The report of a ranking."""

from collections.abc import Iterator, Sequence

from reliability.commands.rank.report.answer import answer, headline
from reliability.commands.rank.result import RankFindings, SystemRow
from reliability.core.errors import listing, plural
from reliability.evaluation.report import words
from reliability.evaluation.report.closing import closing
from reliability.evaluation.report.common import confidence, interval_note, label_account
from reliability.evaluation.report.scores import ScoreWords
from reliability.render.charts.kinds import Forest, Range
from reliability.render.document import Block, Chart, Document, Paragraph, Section, TextTable

_TERMINAL_ROWS, _REPORT_ROWS, _CHART_ROWS = 10, 200, 40
_DEFINITIONS = {
    "item": "the share of its items that pass",
    "all-pass": "the share of its responses whose items all pass",
    "mean": "the mean of its labels",
    "weighted": "the mean over its responses of the points met, as a share of the positive points",
    "win-rate": "the share of its pairs that it wins against the baseline, with a tie as half",
}


def build(result: RankFindings) -> Document:
    sections = [
        Section("Leaderboard", [*_chart(result), _leaderboard(result, result.systems)]),
        Section("From the held-out labels alone", [*_held_out(result)]),
        Section("Head to head", [*_pairs(result, _TERMINAL_ROWS)], "terminal"),
        Section("Head to head", [*_pairs(result, _REPORT_ROWS)], "report"),
        Section("How far the judge is off", [*_errors(result, _TERMINAL_ROWS)], "terminal"),
        Section("How far the judge is off", [*_errors(result, _REPORT_ROWS)], "report"),
        label_account(result, where="report"),
        *closing(result, _methods(result)),
    ]
    return Document("Leaderboard", headline(result), answer(result), result.caveats, sections)


def _chart(result: RankFindings) -> Iterator[Block]:
    style = ScoreWords(result.score)
    rows = [
        Range(
            name=row["system"],
            value=row["estimate"],
            low=row["low"],
            high=row["high"],
            strong=row["best_rank"] == 1,
            bar=row["judge_score"] if result.corrected else None,
        )
        for row in result.systems[:_CHART_ROWS]
    ]
    if result.leader is not None:
        whose = "as the humans would give it" if result.corrected else "as the judge gives it"
        yield Chart(
            "leaderboard",
            "Which system scores highest?",
            f"Each system's {style.name} {whose}, with its {confidence(result)} interval. Those "
            f"that could be first stand out. {_more(len(result.systems), _CHART_ROWS, 'systems')}",
            Forest(rows, style.name, "the judge's own score", share=style.share),
            stamp="" if result.corrected else "Uncorrected: the judge alone",
        )


def _held_out(result: RankFindings) -> Iterator[TextTable]:
    if result.held_out is not None:
        yield _leaderboard(result, result.held_out["systems"])


def _leaderboard(result: RankFindings, systems: Sequence[SystemRow]) -> TextTable:
    style, several = ScoreWords(result.score), len(systems) > 1
    rows = [
        [
            row["system"],
            _ranks(row) if several else words.NONE,
            style.level(row["estimate"], row["low"], row["high"]),
            style.level(row["judge_score"]) if result.corrected else words.NONE,
            words.count(row["units"]),
            words.count(row["labelled"]) if result.corrected else words.NONE,
        ]
        for row in systems
    ]
    header = [
        "system",
        "possible rank",
        f"{'corrected' if result.corrected else 'uncorrected'} {style.name}",
        "judges' mean" if len(result.judges) > 1 else "judge's own",
        f"{result.unit}s",
        "labelled",
    ]
    return TextTable(header, rows, _brackets(result)).without_empty_columns()


def _brackets(result: RankFindings) -> str:
    if result.protocol["settings"].get("response") and not result.protocol["clusters"]:
        return f"Brackets are {confidence(result)} intervals, taking responses as independent."
    return interval_note(result)


def _ranks(row: SystemRow) -> str:
    best, worst = row["best_rank"], row["worst_rank"]
    return str(best) if best == worst else f"{best} to {worst}"


def _more(total: int, shown: int, noun: str) -> str:
    return words.more_rows(total, shown, noun)


def _pairs(result: RankFindings, most: int) -> Iterator[Block]:
    style = ScoreWords(result.score)
    rows = [
        [
            pair["first"],
            pair["second"],
            style.gap(pair["difference"], pair["low"], pair["high"]),
            words.p_value(pair["p_adjusted"]),
            pair["better"] or ("unknown" if pair["difference"] is None else "too close"),
        ]
        for pair in result.pairs[:most]
    ]
    if rows:
        gap = "lead, in points" if style.share else "lead"
        note = (
            "A lead is estimated for that pair, so it need not equal the gap between two scores. "
            "The p-value and the verdict allow for the number of pairs. "
            + _more(len(result.pairs), most, "pairs")
        )
        yield TextTable(["system", "against", gap, "p", "better"], rows, note.strip(), (0, 1, 4))


def _errors(result: RankFindings, most: int) -> Iterator[Block]:
    style, several = ScoreWords(result.score), len(result.judges) > 1
    errors = [row for row in result.judge_errors if row["error"] is not None]
    rows = [
        [
            row["judge"] if several else words.NONE,
            row["system"],
            style.gap(row["error"], row["low"], row["high"]),
        ]
        for row in errors[:most]
    ]
    if rows:
        header = ["judge", "system", "judge less humans" + (", in points" if style.share else "")]
        yield TextTable(
            header, rows, _more(len(errors), most, "rows"), (0, 1)
        ).without_empty_columns()
    for test in result.favouritism:
        finding = "differs" if test["differs"] else "is not shown to differ"
        text = (
            f"The error of {test['judge']} {finding} between systems "
            f"(p {words.p_value(test['p_adjusted'], '= ')})."
        )
        reversed_pairs = [
            f"{row['judge_prefers']} above {row['humans_prefer']}"
            + ("" if row["settled"] else " (too close to call)")
            for row in result.reversals
            if row["judge"] == test["judge"]
        ]
        if reversed_pairs:
            text += (
                f" It reverses {plural(len(reversed_pairs), 'pair')}, putting "
                f"{listing(reversed_pairs, 3)}."
            )
        yield Paragraph(text)


def _methods(result: RankFindings) -> str:
    text = f"A system's score is {_DEFINITIONS[result.score]}. "
    if not result.corrected:
        text += f"The scores are those of {listing(result.judges)}, with no human correction. "
    elif result.worth is not None:
        text += (
            f"Humans labelled {plural(result.worth['labelled_items'], 'item')}. We estimated their "
            "score on all items by power-tuned prediction-powered inference, from the labels of "
            f"{listing(result.judges)}, "
        )
        text += (
            "assuming that the labelled items were drawn at random. "
            if result.design is None
            else "weighting each labelled item by its chance of selection in a stratified sample. "
        )
        if len(result.judges) > 1:
            text += "The judges were combined by cross-fitted ridge regression. "
    return text + (
        f"Intervals ({confidence(result)}) use Student's t and a jackknife over clusters, widened "
        "where few clusters differ. Differences are paired on shared clusters. Which system is "
        "better, and the possible ranks, follow Holm's correction over all pairs."
    )
