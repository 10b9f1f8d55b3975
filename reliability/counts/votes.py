"""Counts for a panel of raters, from each row's votes per label."""

from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array, Matrix
from reliability.core.scale import Scale
from reliability.core.weights import Weights
from reliability.counts.contributions import Pseudo, RowContributions, label_pairs, pseudo_shares
from reliability.counts.groups import PerGroup
from reliability.counts.matrices import batches, dense, gather, hstack, reciprocal, scaled


class PanelTotals(NamedTuple):
    """The totals that formulas need of a panel. Each may have a last axis of replicates.

    Attributes
    ----------
    n, paired : scalars
        The number of items with at least one label, and with at least two.
    disagreement : scalar
        The mean distance between an item's raters, summed over items.
    shares : array of shape (labels,)
        Each label's share of an item's votes, summed over items.
    """

    n: Array
    paired: Array
    disagreement: Array
    shares: Array

    @classmethod
    def of(cls, totals: Array) -> "PanelTotals":
        """Name the parts of an array whose first axis has labels + 3 totals."""
        return cls(n=totals[0], paired=totals[1], disagreement=totals[2], shares=totals[3:])


def as_held(votes: Matrix, scale: Scale) -> Matrix:
    """A matrix of shape (rows, labels) as a study holds it: sparse only if no label passes."""
    return votes if scale.positive is None else dense(votes)


def less_one(votes: Matrix, codes: Array) -> Matrix:
    """The votes without each row's one in `codes`. A negative code takes none away."""
    if isinstance(votes, np.ndarray):
        return votes - (codes[:, None] == np.arange(votes.shape[1]))
    row = np.flatnonzero(codes >= 0)
    return votes - type(votes)((np.ones(len(row)), (row, codes[row])), shape=votes.shape)


def mean_distance(votes: Matrix, distance: Array) -> Array:
    """Compute the mean distance between two different raters of each row.

    `votes` has shape (rows, labels) and `distance` (labels, labels). A row v with m votes gives v'
    distance v / (m (m - 1)). It gives 0 if it has no pair.
    """
    parts = [(votes[part] * (votes[part] @ distance)).sum(axis=1) for part in batches(*votes.shape)]
    raters = votes.sum(axis=1)
    return np.concatenate(parts) * reciprocal(raters * (raters - 1))


def pair_votes(size: int) -> Matrix:
    """The votes of a two-rater item, for every ordered pair of labels."""
    row = np.tile(np.arange(size * size), 2)
    return gather(row, np.concatenate(label_pairs(size)), None, (size * size, size))


def typical_raters(raters: Array, weight: Matrix) -> PerGroup:
    """The mean number of labels on items that have at least two."""
    paired = weight @ (raters >= 2)
    return np.maximum(weight @ (raters * (raters >= 2)) / (paired + (paired == 0)), 2.0)


def panel_contributions(votes: Matrix, weight: Matrix, weights: Weights) -> RowContributions:
    """What each row adds to `PanelTotals`. An item rated once adds only to the shares."""
    raters = votes.sum(axis=1)
    rows = _rows(votes, raters, mean_distance(votes, weights.distance))
    size = len(weights.distance)
    apart = (weights.distance + weights.distance.T).ravel() / 2
    cells = _rows(pair_votes(size), np.full(size * size, 2.0), apart)
    shares = pseudo_shares(weight @ votes, weights)
    return RowContributions(
        rows, raters >= 1, Pseudo(cells, shares, typical_raters(raters, weight))
    )


def _rows(votes: Matrix, raters: Array, apart: Array) -> Matrix:
    """The contributions, of shape (rows, totals), in the order of `PanelTotals`."""
    return hstack([raters >= 1, raters >= 2, apart, scaled(votes, reciprocal(raters))])
