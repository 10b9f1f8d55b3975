"""A calibration set that may be no random sample, and the two readings that it then has."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from reliability.checks.sampling import EVEN_SPLIT
from reliability.commands.correct.sets import two_sets
from reliability.core.errors import option_name
from reliability.core.notes import Note
from reliability.estimators.judge.corrected_rate import ROGAN_GLADEN, STRATIFIED
from reliability.evaluation.score_checks import SETS_DIFFER
from reliability.inference.options import IntervalOptions
from reliability.pipeline.checks import FALSE_ALARM
from reliability.pipeline.figures import REFERENCE, Figure, Figures


class Doubt(NamedTuple):
    """What was `seen`, and the `method` of the likelier reading."""

    seen: str
    method: str


def doubt_on_draw(
    items: pl.DataFrame, judges: Iterable[str], intervals: IntervalOptions, *, apart: bool
) -> Doubt | None:
    """A set that stands `apart` from the judged one may be of another system, however it looks."""
    each = {judge: two_sets(items, f"said:{judge}", intervals)[0] for judge in judges}
    p = {judge: sets.shift().p_value() for judge, sets in each.items() if sets.judged.any()}
    if not (p := {judge: chance for judge, chance in p.items() if chance >= 0}):
        return None
    judge = min(p, key=p.__getitem__)
    sets = each[judge]
    even = sets.humans_rate().value == 0.5 and p[judge] * len(p) < EVEN_SPLIT
    if not (even or apart or p[judge] * len(p) < FALSE_ALARM):
        return None
    labelled, judged = (sets.judges_rate(rows).value for rows in (sets.calibration, sets.judged))
    seen = (
        f"{judge} passes {labelled:.0%} of the calibration set, and {judged:.0%} of the judged set"
    )
    if even or apart:
        seen += (
            ", and the humans' labels split exactly evenly"
            if even
            else ", which shares no item with it"
        )
    by_label = (even or apart) and sets.youden().low > 0 and not sets.rogan_gladen().undefined
    return Doubt(seen, ROGAN_GLADEN if by_label else STRATIFIED)


def readings(figures: Figures, judge: str) -> list[Figure]:
    """The rate if the set was drawn by verdict, and if by label or from another population."""
    methods = STRATIFIED, ROGAN_GLADEN
    found = (
        figures.find("corrected_pass_rate", "item", judge, REFERENCE, None, m) for m in methods
    )
    return [figure for figure in found if figure is not None]


def spanning(figures: Figures, judge: str) -> tuple[float | None, float | None]:
    """The interval that holds both readings'."""
    limits = [x for f in readings(figures, judge) for x in (f.low, f.high) if x is not None]
    return min(limits, default=None), max(limits, default=None)


def two_causes(figures: Figures, doubt: Doubt, judge: str) -> Note:
    """Name both readings, each with its flag and its figure."""

    def outcome(drawn_by: str, rate: Figure) -> str:
        flag = option_name("drawn_by", drawn_by)
        if rate.estimate is None:
            return f"{flag} would apply, but its figure is undefined: {rate.undefined}"
        if rate.low is None or rate.high is None:
            return f"{flag} gives {rate.estimate:.1%}"
        return f"{flag} gives {rate.estimate:.1%} [{100 * rate.low:.0f}, {100 * rate.high:.0f}]"

    by_verdict, by_label = readings(figures, judge)
    return Note(
        SETS_DIFFER,
        f"The calibration set may be no random sample: {doubt.seen}. If it was drawn by the "
        f"judge's verdict, {outcome('verdict', by_verdict)}. If by the human's label, or if the "
        f"judged set is a new population with the same error rates, {outcome('label', by_label)}. "
        "The interval spans both. If it was drawn at random, add "
        f"{option_name('drawn_by', 'random')}.",
    )
