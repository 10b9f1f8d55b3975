"""Kappa with chance agreement taken within strata, such as the criteria of a rubric."""

from dataclasses import dataclass

import numpy as np

from reliability.core.arrays import Array
from reliability.core.weights import PairWeights, ScoreWeights
from reliability.counts.contributions import RowContributions
from reliability.counts.matrices import dense, gather, reciprocal
from reliability.counts.pairs import Pairs
from reliability.estimators.agreement.chance import kappa_from_disagreement
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic

_NO_VARIATION = "within each stratum, both sides give one and the same label"


@dataclass(frozen=True, eq=False)
class Strata:
    """A sample whose rows are those of another, split by stratum.

    `parent` and `stratum`, both of shape (rows,), give each row's former row and its stratum. A
    row whose stratum is -1 is left out.
    """

    sample: Sample
    parent: Array
    stratum: Array

    def kappa(self, pairs: Pairs, weights: PairWeights) -> ResampledStatistic:
        """Cohen's kappa for a table on the former rows, crediting nothing for knowing the stratum.

        It is 1 - observed / expected disagreement. The expected one is the mean over items of
        a' D b, where a and b are the two sides' label shares in the item's stratum and D holds the
        distances. So a rater who gives each stratum's usual label scores 0.

        An item with the labels x and y adds (D b)[x] + (a' D)[y] - a' D b to the expected total.
        These terms sum to that total exactly, and follow it under resampling to first order.
        """
        pairs = self._split(pairs)
        rows, stratum = len(self.parent), self.stratum[pairs.row]
        amount = pairs.share * self.sample.weight[pairs.row]
        part = amount * reciprocal(np.bincount(stratum, amount))[stratum]
        if isinstance(weights, ScoreWeights):
            from_second = _from_scores(pairs.first, pairs.second, stratum, part, weights)
            from_first = _from_scores(pairs.second, pairs.first, stratum, part, weights)
        else:
            distance = weights.with_wrong
            from_second = _from_labels(pairs.first, pairs.second, stratum, part, distance.T)
            from_first = _from_labels(pairs.second, pairs.first, stratum, part, distance)
        chance = np.bincount(stratum, part * from_second)[stratum]
        columns = [
            pairs.per_row(rows, weights.between(pairs.first, pairs.second)),
            pairs.per_row(rows, from_second + from_first - chance),
        ]
        contributions = RowContributions(np.column_stack(columns), pairs.per_row(rows) > 0)
        return self.sample.statistics(
            contributions, lambda t: kappa_from_disagreement(*t), [_NO_VARIATION]
        )[0]

    def _split(self, pairs: Pairs) -> Pairs:
        """Each entry of a former row, once for each row made from it."""
        order, kept = np.argsort(pairs.row, kind="stable"), np.flatnonzero(self.stratum >= 0)
        start = np.searchsorted(pairs.row[order], self.parent[kept])
        length = np.searchsorted(pairs.row[order], self.parent[kept], side="right") - start
        place = np.arange(length.sum()) - np.repeat(np.cumsum(length) - length, length)
        entry = order[np.repeat(start, length) + place]
        return Pairs(
            row=np.repeat(kept, length),
            first=pairs.first[entry],
            second=pairs.second[entry],
            share=pairs.share[entry],
        )


def _from_labels(
    codes: Array, others: Array, stratum: Array, part: Array, distance: Array
) -> Array:
    """Each code's mean distance from the `others` of its stratum, of which each is this `part`."""
    shape = int(stratum.max(initial=0)) + 1, len(distance)
    return (dense(gather(stratum, others, part, shape)) @ distance)[stratum, codes]


def _from_scores(
    codes: Array, others: Array, stratum: Array, part: Array, weights: ScoreWeights
) -> Array:
    """The same for scores, from each stratum's sums."""
    (valid, x), (others_valid, y) = weights.place(codes), weights.place(others)
    share, mean, square = (np.bincount(stratum, part * v)[stratum] for v in (others_valid, y, y**2))
    return np.where(valid, share * x**2 - 2 * x * mean + square + (1 - share), 1.0)
