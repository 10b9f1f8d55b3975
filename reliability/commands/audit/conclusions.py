"""Everything that an audit concludes about people: camps, flags, and who was spared one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reliability.commands.audit.annotator_labels import AnnotatorLabels
from reliability.commands.audit.camps import Camps, find_camps
from reliability.commands.audit.result import AlikeRow, ExampleItem, FlagRow
from reliability.commands.audit.screening import Pool, Screening, rescreen
from reliability.commands.audit.shared_mistakes import shared_mistakes
from reliability.commands.audit.signals import Signals, at_most, points_of
from reliability.commands.audit.verdicts import Spared, decide
from reliability.core.arrays import Array
from reliability.core.scale import Scale
from reliability.core.threads import submit
from reliability.counts.votes import mean_distance
from reliability.estimators.agreement.krippendorff import krippendorff
from reliability.evaluation.teams import item_sample, named_votes, votes_of

# A pool is at chance if its alpha's interval reaches down to the first of these, and that of the
# unflagged annotators to the second. They were chosen for agreeing, so theirs runs high.
AT_CHANCE, UNFLAGGED_AT_CHANCE = 0.02, 0.1
EXAMPLES = 5
FEWEST_ITEMS, LEAST_KAPPA, LEVEL = 30, 0.95, 0.01
# The best honest pairs may differ this much less often than others do on the same items.
_HONEST = 1 / 3
# Items that nearly everyone saw would pair everyone up.
_LARGEST_PANEL = 100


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
    alike = alike_annotators(pool)
    return alike, find_camps(pool, [np.isin(pool.ratings.raters, row["raters"]) for row in alike])


def _alpha_reaches(pool: Pool, raters: Array, low: float) -> bool:
    """Whether the interval of some annotators' alpha goes as low as that."""
    panel = pool.panel
    sample, votes = panel.sample, panel.votes
    if not raters.all():
        votes = votes_of(pool.labels, raters, len(panel.scale))
        sample = item_sample(len(votes), pool.cluster, sample.method)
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


def alike_annotators(pool: Pool) -> list[AlikeRow]:
    """Find the sets of annotators that near-identical pairs join.

    A pair needs a kappa of `LEAST_KAPPA` on `FEWEST_ITEMS` shared items. They must also differ
    significantly less than a third as often as two annotators of those items usually do. That test
    is binomial, with Bonferroni's correction for the pairs that share enough items.
    """
    from scipy.sparse import coo_array, csc_array
    from scipy.sparse.csgraph import connected_components

    (items, raters), size = pool.labels.shape, len(pool.ratings.scale)
    labels = pool.labels.where((pool.votes.sum(axis=1) <= _LARGEST_PANEL)[pool.labels.item])
    saw = csc_array(
        (labels.code.astype(np.int16) + 1, (labels.item, labels.rater)), (items, raters)
    )
    marks = (saw > 0).astype(np.float32)
    shared = (marks.T @ marks).tocoo()
    enough = (shared.data >= FEWEST_ITEMS) & (shared.row < shared.col)
    if not enough.any():
        return []
    first, second = shared.row[enough], shared.col[enough]
    answer = labels.item.astype(np.int64) * size + labels.code
    gave = csc_array(
        (np.ones(len(answer), np.float32), (answer, labels.rater)), (items * size, raters)
    )
    close = (gave.T @ gave).tocsr()[first, second] >= LEAST_KAPPA * shared.data[enough]
    usual, pairs = mean_distance(pool.votes, 1 - np.eye(size)), []
    for a, b in zip(first[close].tolist(), second[close].tolist(), strict=True):
        codes = saw[:, [a, b]].toarray() - 1
        both = (codes >= 0).all(axis=1)
        n, differing = int(both.sum()), int(np.count_nonzero(np.diff(codes[both])))
        p = at_most(differing, n, _HONEST * usual[both].mean()) * len(first)
        if p <= LEVEL and differing / n <= (1 - LEAST_KAPPA) * _by_chance(codes[both], size):
            pairs.append((a, b, n, n - differing))
    if not pairs:
        return []
    one, other, counts, same = np.array(pairs).T
    _, part = connected_components(coo_array((counts, (one, other)), (raters, raters)), False)
    return [
        AlikeRow(
            raters=[pool.ratings.raters[i] for i in np.flatnonzero(part == number)],
            agreement=float(same[part[one] == number].sum() / counts[part[one] == number].sum()),
            items=int(counts[part[one] == number].min()),
        )
        for number in np.unique(part[one])
    ]


def _by_chance(codes: Array, size: int) -> float:
    """How often two columns of codes would differ if they were unrelated."""
    first, second = (np.bincount(column, minlength=size) / len(codes) for column in codes.T)
    return 1 - float(first @ second)
