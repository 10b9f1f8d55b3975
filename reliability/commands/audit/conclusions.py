"""Everything that an audit concludes about people: camps, flags, and who was spared one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reliability.commands.audit.annotator_labels import AnnotatorLabels
from reliability.commands.audit.camps import Camps, find_camps
from reliability.commands.audit.result import ExampleItem, FlagRow
from reliability.commands.audit.screening import Pool, Screening, rescreen
from reliability.commands.audit.shared_mistakes import shared_mistakes
from reliability.commands.audit.signals import Signals, points_of
from reliability.commands.audit.verdicts import Spared, decide
from reliability.core.arrays import Array
from reliability.core.scale import Scale
from reliability.core.threads import submit
from reliability.counts.patterns import Rows
from reliability.estimators.agreement.krippendorff import krippendorff
from reliability.evaluation.alike import AlikeRow, alike_annotators
from reliability.evaluation.teams import named_votes, votes_of
from reliability.inference.sample import Sample

# A pool is at chance if its alpha's interval reaches down to the first of these, and that of the
# unflagged annotators to the second. They were chosen for agreeing, so theirs runs high.
AT_CHANCE, UNFLAGGED_AT_CHANCE = 0.02, 0.1
EXAMPLES = 5


@dataclass(frozen=True)
class Conclusions:
    """`screening` has each annotator's signals against their own camp, if there are camps."""

    screening: Screening
    flags: list[FlagRow]
    disputes: list[tuple[str, str]]
    spared: dict[int, Spared]
    camps: list[Array]
    alike: list[AlikeRow]
    at_chance: bool


def conclude(
    pool: Pool, screen: Callable[[], Screening], *, fdr: float, text: str | None
) -> Conclusions:
    """Divide the pool into camps, and test each annotator against their own.

    `screen` tests each against everyone. It needs no camps, so it runs while they are sought.
    """
    grouping = submit(partial(_groups, pool))
    screening = screen()
    alike, (camps, bloc) = grouping.result()
    judged = pool.discounting(bloc)
    sides = [pool.among(camp).discounting(bloc) for camp in camps[:-1]]
    sides.append(pool.among(camps[-1] | bloc).discounting(bloc) if camps else judged)
    consensus = judged.fit.evidence.argmax(axis=0)
    pairs = list(shared_mistakes(pool.labels, consensus, len(pool.ratings.scale), pool.gold))
    flags, disputes = [], []
    spared: dict[int, Spared] = {}
    compared: dict[int, Signals] = {}
    for side in sides:
        signals = screening if side is pool else rescreen(side, screening)
        verdicts = decide(side, signals, pairs, fdr)
        flags += with_examples(side, verdicts.flags, text)
        disputes += verdicts.disputes
        spared |= verdicts.spared
        compared |= signals.compared
    unflagged = ~np.isin(pool.ratings.raters, [flag["rater"] for flag in flags])
    at_chance = (
        not camps
        and _alpha_reaches(pool, np.ones_like(unflagged), AT_CHANCE)
        and _alpha_reaches(pool, unflagged, UNFLAGGED_AT_CHANCE)
    )
    return Conclusions(
        screening=replace(screening, compared=compared),
        flags=[flag for flag in flags if not at_chance or flag["reason_code"] == "fails_gold"],
        disputes=disputes,
        spared=spared,
        camps=camps,
        alike=alike,
        at_chance=at_chance,
    )


def _groups(pool: Pool) -> tuple[list[AlikeRow], Camps]:
    alike = alike_annotators(pool.labels, len(pool.ratings.scale), pool.ratings.raters)
    return alike, find_camps(pool, [np.isin(pool.ratings.raters, row["raters"]) for row in alike])


def _alpha_reaches(pool: Pool, raters: Array, low: float) -> bool:
    """Whether the interval of some annotators' alpha goes as low as that."""
    panel = pool.panel
    sample, votes = panel.sample, panel.votes
    if not raters.all():
        votes = votes_of(pool.labels, raters, len(panel.scale))
        sample = Sample(
            Rows.singly(len(votes), pool.ratings.item_ranks, pool.cluster), sample.method
        )
    return krippendorff(sample, votes, panel.scale).estimate().low <= low


def with_examples(pool: Pool, flags: Sequence[FlagRow], text: str | None) -> list[FlagRow]:
    """The flags, each with the items on which its annotator is furthest from the others."""
    ratings, flagged = pool.ratings, {flag["rater"] for flag in flags}
    annotators = {
        name: annotator
        for annotator in (pool.each_annotator() if flags else ())
        if (name := ratings.raters[annotator.rater]) in flagged
    }

    def example(annotator: AnnotatorLabels, row: int) -> ExampleItem:
        assert annotator.item is not None
        item, gold = annotator.item[row], -1 if annotator.gold is None else annotator.gold[row]
        return ExampleItem(
            item=ratings.item_name(item),
            label=ratings.scale.labels[annotator.code[row]],
            other_votes=named_votes(ratings, annotator.others[row]),
            gold=ratings.scale.labels[gold] if gold >= 0 else None,
            text=None if text is None else ratings.columns[text].text(item),
        )

    rows = []
    for flag in flags:
        annotator = annotators[flag["rater"]]
        distance = pool.panel.weights.distance[annotator.code]
        apart = (distance * annotator.others).sum(axis=1) / (annotator.peers + 1)
        fitting = np.flatnonzero(_shows(annotator, flag["reason_code"], ratings.scale, apart))
        best = fitting[np.argsort(-apart[fitting].round(9), kind="stable")[:EXAMPLES]]
        rows.append(flag | {"examples": [example(annotator, row) for row in best]})
    return rows


def _shows(annotator: AnnotatorLabels, reason: str, scale: Scale, apart: Array) -> Array:
    """A mask of the annotator's labels that can illustrate a reason."""
    gold = np.full(len(apart), -1) if annotator.gold is None else annotator.gold
    if reason == "fails_gold":
        return (gold >= 0) & (gold != annotator.code)
    differs = (apart > 0) & (gold != annotator.code)
    if reason in ("harsh", "lenient") and (points := points_of(scale)) is not None:
        above = points[annotator.code] > annotator.shares @ points
        return differs & (above == (reason == "lenient"))
    if reason == "drift" and annotator.time is not None:
        return differs & (annotator.time >= np.nanmedian(annotator.time))
    return differs
