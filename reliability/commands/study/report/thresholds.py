"""The part of a study's report on judges whose scores are cut into pass and fail."""

from collections.abc import Iterator

from reliability.commands.study.report import charts
from reliability.commands.study.report.view import StudyView
from reliability.commands.study.result import ThresholdRow
from reliability.commands.study.thresholds import FAR_THRESHOLD
from reliability.core.errors import listing, plural
from reliability.evaluation.report import words
from reliability.render.document import Section, TextTable


def qualifiers(view: StudyView) -> Iterator[str]:
    """For the first line: the threshold that a pick rests on, or one that may have cost a pick."""
    result = view.result
    codes = {note.code for note in result.caveats}
    for row in result.thresholds:
        if row["judge"] == result.pick and row["folds"]:
            yield f"at a threshold of {_cut(row['threshold'])}"
    if FAR_THRESHOLD in codes:
        far = [row["judge"] for row in result.thresholds if row["far"]]
        yield f"another threshold may suit {listing(far, 3)} better"


def paragraphs(view: StudyView, judge: str) -> Iterator[str]:
    """How good a judge's scores are, where they were cut, and whose threshold is far off."""
    rows = {row["judge"]: row for row in view.result.thresholds}
    sentences = []
    if (row := rows.get(judge)) is not None:
        if row["folds"]:
            sentences.append(
                f"{judge} passes an item at a score of {_cut(row['threshold'])} or more, the cut "
                f"that {_aim(view)}. Its figures come from {_units(view)} that did not choose "
                "their cut."
            )
        elif row["far"]:
            sentences.append(
                f"{_cut(row['threshold'])} is far from "
                f"{_cut(row['suggested'])}, the cut that {_aim(view)} for {judge}."
            )
        else:
            sentences.append(
                f"{judge} passes an item at a score of {_cut(row['threshold'])} or more."
            )
        if (area := view.get("auc", judge)) is not None and area.estimate is not None:
            sentences.append(
                "It scores a passing item above a failing one "
                f"{area.estimate:.0%} of the time (AUC {area.estimate:.2f}; guessing gives 0.50)."
            )
    if others := [name for name, other in rows.items() if other["far"] and name != judge]:
        sentences.append(
            f"{'The' if sentences else 'the'} one given for {listing(others, 3)} is far from the "
            f"cut that {_aim(view)}."
        )
    if sentences:
        yield "Threshold: " + " ".join(sentences)


def steps(view: StudyView, judge: str) -> Iterator[str]:
    """What to do about a threshold, after the usual next step."""
    for row in view.result.thresholds:
        if row["judge"] == view.result.pick == judge and row["folds"]:
            yield f"On new items, give --threshold {_cut(row['threshold'])}."


def sections(view: StudyView) -> list[Section]:
    return [_section(view)]


def _section(view: StudyView) -> Section:
    rows = sorted(view.result.thresholds, key=lambda row: view.judges.index(row["judge"]))
    cells = [
        [
            row["judge"],
            _cut(row["threshold"]) + (" (auto)" if row["folds"] else ""),
            _cut(row["suggested"]),
            words.ranged(area := view.get("auc", row["judge"])),
            words.ranged(view.get("brier", row["judge"])),
            words.count(area.n) if area else words.NONE,
        ]
        for row in rows
    ]
    note = "AUC is the chance that a passing item outscores a failing one, whatever the threshold."
    if any(view.get("brier", row["judge"]) for row in rows):
        note += (
            " Scores from 0 to 1 are taken as chances of passing. Brier is their mean squared "
            "error: 0 is perfect, and always saying 0.5 gives 0.25."
        )
    header = ["judge", "threshold", "auto would take", "AUC", "Brier", "items scored"]
    table = [TextTable(header, cells, note).without_empty_columns()] if rows else []
    return Section("Scores and thresholds", [*table, *charts.calibration(view, rows)])


def methods(view: StudyView) -> Iterator[str]:
    chosen: list[ThresholdRow] = [row for row in view.result.thresholds if row["folds"]]
    if chosen:
        cuts = listing(f"{row['judge']} {_cut(row['threshold'])}" for row in chosen)
        folds = plural(max(row["folds"] or 0 for row in chosen), "fold")
        yield (
            f"Scores were cut at the threshold that {_aim(view)} ({cuts}), and the figures were "
            f"cross-fitted over {folds} of {_units(view)}."
        )


def _cut(threshold: float | None) -> str:
    """With all its digits, since the reader is to type it."""
    return words.NONE if threshold is None else repr(threshold).removesuffix(".0")


def _aim(view: StudyView) -> str:
    if view.result.protocol["settings"]["cost_ratio"] is None:
        return "balances false passes and false fails"
    return "makes the errors cost least"


def _units(view: StudyView) -> str:
    record = view.result.protocol
    if record["clusters"]:
        return "clusters"
    return "responses" if record["settings"].get("response") else "items"
