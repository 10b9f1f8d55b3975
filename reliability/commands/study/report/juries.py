"""The parts of a study's report on juries and on prices."""

from collections.abc import Iterator

from reliability.commands.study.report import charts
from reliability.commands.study.report.view import StudyView
from reliability.commands.study.result import JuryRow
from reliability.core.errors import listing, plural
from reliability.evaluation.report import words
from reliability.evaluation.report.common import likely_range
from reliability.pipeline.figures import Figure
from reliability.render.document import Section, TextTable

_IN_THE_OPENING = 2
_FINDINGS = {True: "clearly better than", False: "clearly worse than", None: "not shown to beat"}


def qualifiers(view: StudyView) -> Iterator[str]:
    """For the first line: a jury that is picked without being shown to help."""
    result = view.result
    for row in result.juries:
        if row["jury"] == result.pick and row["best_single"] and not row["helps"]:
            yield f"a jury that is {_FINDINGS[row['helps']]} {row['best_single']} alone"


def paragraphs(view: StudyView, judge: str) -> Iterator[str]:
    """Whether the leading juries do better than the best single judge."""
    for row in _juries(view)[:_IN_THE_OPENING]:
        if (gain := _gain(view, row)) is None or gain.estimate is None:
            yield f"Jury: {row['jury']} could not be compared with a single judge."
            continue
        spread = (
            "" if gain.low is None else f", likely {likely_range(view.result, gain, sign=True)}"
        )
        yield (
            f"Jury: {row['jury']}, the {row['rule']} of {plural(len(row['members']), 'judge')}, is "
            f"{_FINDINGS[row['helps']]} the best single judge, {row['best_single']}. It changes "
            f"kappa by {words.number(gain.estimate, sign=True)}{spread}."
        )


def sections(view: StudyView) -> list[Section]:
    return [_jury_section(view), _price_section(view)]


def _jury_section(view: StudyView) -> Section:
    rows = [
        [
            row["jury"],
            words.point(view.kappa(row["jury"])),
            row["best_single"] or words.NONE,
            words.point(view.kappa(row["best_single"]) if row["best_single"] else None),
            words.ranged(_gain(view, row), sign=True),
            "not shown" if row["helps"] is None else words.yes_no(row["helps"]),
        ]
        for row in _juries(view)
    ]
    header = ["jury", "kappa", "best single", "its kappa", "gain", "helps"]
    note = " ".join([*methods(view), "The gain is on the items that both answered."])
    return Section("Juries", [TextTable(header, rows, note, left=(0, 2))] if rows else [])


def methods(view: StudyView) -> Iterator[str]:
    for row in _juries(view):
        yield f"{row['jury']} is the {row['rule']} of {listing(row['members'])}."


def cheapest_sentences(view: StudyView, pick: str) -> Iterator[str]:
    """What the cheapest judge saves, and how much worse than the best it may be."""
    prices, best = view.result.prices, view.result.decision["highest_kappa"]
    if best is None or best == pick:
        yield "It also has the highest kappa."
        return
    text = f"{best} has the highest kappa, and costs {words.price(prices[best])}."
    variant = view.weights
    ahead, behind = (
        view.get("kappa_difference", *pair, variant) for pair in ((best, pick), (pick, best))
    )
    most = ahead.high if ahead else -behind.low if behind and behind.low is not None else None
    if most is None:
        yield f"{text} These data cannot compare the two."
    else:
        yield f"{text} The pick's may be up to {words.number(most, 2)} lower."


def _price_section(view: StudyView) -> Section:
    prices, verdicts = view.result.prices, {v["judge"]: v for v in view.result.verdicts}
    rows = [
        [
            judge,
            words.price(prices[judge]),
            words.ranged(view.kappa(judge)),
            words.yes_no(verdicts[judge]["admitted"]),
            words.yes_no(judge in view.result.decision["set_aside"])
            if verdicts[judge]["admitted"]
            else words.NONE,
        ]
        for judge in sorted(prices, key=prices.__getitem__)
    ]
    notes = ["A jury costs the sum of its members' prices."] if view.result.juries else []
    if unpriced := [judge for judge in view.judges if judge not in prices]:
        notes.append(f"No price is known for {listing(unpriced)}.")
    header = ["judge", "price", "kappa", "admit", "clearly below the best"]
    table = [TextTable(header, rows, " ".join(notes)).without_empty_columns()] if rows else []
    return Section("Quality against price", [*table, *charts.prices(view)])


def _juries(view: StudyView) -> list[JuryRow]:
    return sorted(view.result.juries, key=lambda row: view.judges.index(row["jury"]))


def _gain(view: StudyView, row: JuryRow) -> Figure | None:
    return view.get("jury_gain", row["jury"], str(row["best_single"]), view.weights)
