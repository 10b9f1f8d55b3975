"""A judge beside the humans on one side. The mix of labels moves their agreement and its alike."""

from typing import NamedTuple

import numpy as np

from reliability.commands.drift.change import Change
from reliability.core.arrays import Array, Matrix
from reliability.counts.contributions import RowContributions
from reliability.counts.matrices import hstack, row_shares, scaled
from reliability.counts.pairs import Pairs, pair_contributions
from reliability.estimators.agreement.cohen import cohen, cohen_disagreements
from reliability.inference.derivative import ratio
from reliability.inference.statistic import ResampledStatistic

# A ratio has no range. One this wide leaves its interval a plain t interval.
_UNBOUNDED = (-100.0, 100.0)


class BesideHumans(NamedTuple):
    """Two figures on the items that have an answer and two human labels. The humans are pooled.

    Attributes
    ----------
    gap : ResampledStatistic
        kappa(judge, human) - kappa(human, other human). For a judge that errs as the humans do, it
        is 0 at any mix. For a harsh or lenient one it moves a little with the mix.
    signal : ResampledStatistic
        (pa - pe) of the judge with a human, over (pa - pe) of two humans. With two labels and
        independent errors, pa - pe is 2 p (1 - p) J1 J2, where p is the true pass rate and J is a
        rater's sensitivity + specificity - 1. So p cancels, even for a harsh or lenient judge.
    """

    gap: ResampledStatistic
    signal: ResampledStatistic


def beside_humans(change: Change) -> list[BesideHumans]:
    """The old side and the new."""
    return [_of_side(change, *side) for side in zip(change.votes, change.compared, strict=True)]


def _of_side(change: Change, votes: Matrix, answers: Array) -> BesideHumans:
    sample, weights = change.sample, change.weights
    used = (votes.sum(axis=1) >= 2) & (answers >= 0)
    votes = scaled(votes, used)
    tables = Pairs.of_shares(row_shares(votes), answers), Pairs.of_each_vote(votes)

    def signal(totals: Array) -> Array:
        judge, humans = (cohen_disagreements(half, weights) for half in np.split(totals, 2))
        return ratio(judge[1] - judge[0], humans[1] - humans[0])

    rows = hstack([pair_contributions(table, sample.weight, weights).rows for table in tables])
    why = "the humans agree no better than chance"
    return BesideHumans(
        gap=cohen(sample, tables[0], weights) - cohen(sample, tables[1], weights),
        signal=sample.statistics(RowContributions(rows, used), signal, [why], _UNBOUNDED)[0],
    )
