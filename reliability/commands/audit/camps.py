"""Finds groups of annotators who agree among themselves and differ from the rest.

If annotators err independently, the kappa between two groups is about the geometric mean of the
kappas within them, however their skill varies. A division needs it to be clearly lower.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import sqrt
from typing import NamedTuple

import numpy as np

from reliability.commands.audit.consensus_order import Order
from reliability.commands.audit.screening import Pool
from reliability.core.arrays import Array
from reliability.core.cells import Sparse
from reliability.counts.matrices import unique_rows
from reliability.counts.patterns import Rows
from reliability.estimators.agreement.teams import between_teams, within_team
from reliability.estimators.models.two_readings import candidate_groups, refine_sides
from reliability.evaluation.teams import Teams, votes_of
from reliability.inference.options import IntervalOptions
from reliability.inference.sample import Sample
from reliability.inference.statistic import weighted_sum

# The kappa between the sides, over the geometric mean of those within: the most for a division,
# and the least for one between camps. Below that, one side has nothing in common with the other.
DIVIDED, RELATED = 0.8, 0.15
# The least kappa within one side, as a share of the other's.
COHERENT = 0.4
# The one-sided level of each test. A search makes up to four.
LEVEL = 0.01
# With this kappa within it, a group is like one annotator.
ALIKE = 0.95
_SEARCHED_LABELS, _SEARCHED_GRADES, _MOST_DIVISIONS = 8, 3, 6
# Labels per annotator, on average, among which a group is sought.
_SOUGHT = 100
# A pool of this many labels is searched whole all the same.
_QUICK = 100_000


class Division(NamedTuple):
    """The kappas within two sides and between them, with one-sided p-values.

    `p_divided` is against the geometric mean, and `p_related` against a kappa of 0 between them.
    """

    first: float
    second: float
    between: float
    p_divided: float
    p_related: float

    @property
    def ratio(self) -> float:
        return self.between / sqrt(self.first * self.second)

    @property
    def clear(self) -> bool:
        """Whether both sides hold together, and differ clearly and significantly."""
        weaker, stronger = sorted((self.first, self.second))
        coherent = weaker >= COHERENT * stronger or stronger >= ALIKE
        return coherent and self.ratio <= DIVIDED and self.p_divided <= LEVEL

    @property
    def related(self) -> bool:
        """Whether the sides agree better than chance."""
        return self.ratio >= RELATED and self.p_related <= LEVEL


class Camps(NamedTuple):
    """Masks over the annotators.

    `camps` is empty or has two or more, the smallest first. `bloc` marks those who agree among
    themselves, but with the rest no better than chance. They are in no camp.
    """

    camps: list[Array]
    bloc: Array


def find_camps(pool: Pool, alike: Sequence[Array]) -> Camps:
    """Divide the pool again and again, until no part divides.

    The groups that are `alike` are tried first, and then the known teams.
    """
    known = [*alike[:_MOST_DIVISIONS], *Teams.of(pool.ratings).members]
    everyone = np.bincount(pool.labels.rater, minlength=len(pool.ratings.raters)) > 0
    pending, bloc = [everyone], np.zeros_like(everyone)
    camps: list[Array] = []
    for _ in range(_MOST_DIVISIONS):
        if not pending:
            break
        members = pending.pop()
        group, division = next(_divisions(pool, members, known), (members, None))
        if division is not None and division.related:
            pending += [group, members & ~group]
        elif (
            division is not None
            and (apart := minority_side(group, members & ~group, division)).any()
        ):
            # Any division so far may have been their doing.
            bloc |= apart
            pending, camps = [everyone & ~bloc], []
        else:
            camps.append(members)
    camps = _regrouped(pool, [*camps, *pending])
    camps.sort(key=lambda camp: (camp.sum(), camp.argmax()))
    return Camps(camps=camps if len(camps) > 1 else [], bloc=bloc)


def _regrouped(pool: Pool, camps: list[Array]) -> list[Array]:
    """With three camps, the first cut may have gone through one. So each pair is sorted anew."""
    everything = np.ones(pool.labels.shape[0], bool)
    for first, second in combinations(range(len(camps)), 2) if len(camps) > 2 else ():
        members = camps[first] | camps[second]
        group = refine_sides(*_coarse(pool, members), camps[first])
        if _clear_division(pool, group, members & ~group, everything):
            camps[first], camps[second] = group, members & ~group
    return camps


def minority_side(first: Array, second: Array, division: Division) -> Array:
    """Of two unrelated sides, that with fewer independent voices. On a tie, nobody."""
    voices = [
        1 if within >= ALIKE else side.sum()
        for side, within in ((first, division.first), (second, division.second))
    ]
    if voices[0] == voices[1] == 1:
        voices = [first.sum(), second.sum()]
    if voices[0] == voices[1]:
        return np.zeros_like(first)
    return first if voices[0] < voices[1] else second


def _divisions(
    pool: Pool, members: Array, known: Sequence[Array]
) -> Iterator[tuple[Array, Division]]:
    """Groups that stand apart from the other members, with the figures from all the items.

    A group is sought on half of the clusters and tested on the other half. So the test is valid,
    however many groups the search looked at.
    """
    if members.sum() < 4:
        return
    everything = np.ones(pool.labels.shape[0], bool)
    for team in known:
        if division := _clear_division(pool, team & members, members & ~team, everything):
            yield team & members, division
    labels, size = _coarse(pool, members)
    place = _shuffled(pool)
    half = place % 2 == 0
    # More labels than these add time, and next to nothing to the search.
    most = max(2 * _SOUGHT * members.sum(), _QUICK)
    enough = place <= np.quantile(place, min(1, most / len(labels.code)))
    for sought in (half, ~half):
        if not (part := labels.of_items(np.flatnonzero(sought & enough))).code.size:
            continue
        for found in candidate_groups(part, size):
            group = found & members
            if not _clear_division(pool, group, members & ~group, ~sought):
                continue
            for final in (refine_sides(labels, size, group), group):
                if division := _clear_division(pool, final, members & ~final, everything):
                    yield final, division


def _clear_division(pool: Pool, first: Array, second: Array, items: Array) -> Division | None:
    """The division between two sides on some items, if it is clear.

    Only items that both sides labelled count, so that a side with a harder batch does not seem to
    differ. If no item has a third label there are no pairs within a side on those, so all count.
    """
    first, second = (_linked(pool, side) for side in (first, second))
    if min(first.sum(), second.sum()) < 2:
        return None
    votes = [votes_of(pool.labels, side, len(pool.ratings.scale)) for side in (first, second)]
    each = np.ones(len(pool.ratings.scale))  # a product sums short rows several times as quickly
    shared = (votes[0] @ each > 0) & (votes[1] @ each > 0)
    if (pool.votes @ each).max() > 2:
        items = items & shared
    if np.count_nonzero(items & shared) < pool.min_labels:
        return None
    ours, theirs, weights = *(side.compress(items, axis=0) for side in votes), pool.panel.weights
    kinds, row = unique_rows(np.hstack([ours, theirs]))
    cluster = None if pool.cluster is None else pool.cluster[items]
    sample = Sample(Rows.of(len(kinds), row, None, cluster), IntervalOptions())
    ours, theirs = ours[kinds], theirs[kinds]
    within = within_team(sample, ours, weights), within_team(sample, theirs, weights)
    between = between_teams(sample, ours, theirs, weights)
    if not (within[0].value > 0 and within[1].value > 0 and between.defined):
        return None
    # The geometric mean's tangent at the estimates.
    slope = sqrt(within[1].value / within[0].value)
    shortfall = weighted_sum([between, *within], [1, -slope / 2, -1 / slope / 2])
    division = Division(
        first=within[0].value,
        second=within[1].value,
        between=between.value,
        p_divided=shortfall.p_value() / 2,
        p_related=between.p_value() / 2,
    )
    return division if division.clear else None


def _linked(pool: Pool, side: Array) -> Array:
    """Those of a side who share an item with another of it.

    Anyone else would count against the agreement between the sides, and never against that within.
    """
    labels = pool.labels
    on_side = side[labels.rater]
    item, rater = labels.item[on_side], labels.rater[on_side]
    together = np.bincount(item, minlength=labels.shape[0]) > 1
    return np.bincount(rater, together[item], minlength=len(side)) > 0


def _coarse(pool: Pool, members: Array) -> tuple[Sparse, int]:
    """The members' labels for the search: thirds of a graded scale, or the commonest labels."""
    labels, counts = pool.labels.where(members[pool.labels.rater]), pool.votes.sum(axis=0)
    if pool.ratings.scale.graded and len(counts) > _SEARCHED_GRADES:
        middle = (counts.cumsum() - counts / 2) / counts.sum()
        codes = np.minimum(middle * _SEARCHED_GRADES, _SEARCHED_GRADES - 1).astype(int)
    else:
        codes = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _SEARCHED_LABELS - 1)
    return replace(labels, code=codes.take(labels.code)), int(codes.max()) + 1


def _shuffled(pool: Pool) -> Array:
    """The place of each item's cluster in a random order, drawn by ids and not by row order."""
    labels = pool.labels
    rank = Order.of(pool.ratings, labels.item, labels.rater, labels.code).item_rank
    if pool.cluster is not None:
        first = np.full(pool.cluster.max() + 1, len(rank))
        np.minimum.at(first, pool.cluster, rank)
        rank = np.unique(first[pool.cluster], return_inverse=True)[1]
    rng = np.random.default_rng(pool.seed)
    return rng.permutation(rank.max() + 1)[rank]
