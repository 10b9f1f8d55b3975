"""Counts for a panel of raters, from each row's votes per label."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reliability.core.arrays import Array, Matrix
from reliability.core.errors import ReliabilityError, listing, option_name
from reliability.core.scale import Scale
from reliability.core.weights import Weights
from reliability.counts.contributions import Pseudo, RowContributions, label_pairs, pseudo_shares
from reliability.counts.groups import PerGroup
from reliability.counts.matrices import (
    batches,
    dense,
    entries,
    gather,
    hstack,
    reciprocal,
    row_maxima,
    scaled,
)

TieRule: TypeAlias = Literal["split", "drop", "fail", "pass"]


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


def leaders(votes: Matrix, ordered: bool) -> Matrix:
    """Mark each row's winning labels, in a mask with the shape of `votes`: (rows, labels).

    The winner is the plurality, or the median if `ordered`. A tie has several winners. A row
    without votes has none.
    """
    if not isinstance(votes, np.ndarray):
        row, label, given = entries(votes)
        if ordered:
            per_row = votes.sum(axis=1)
            up_to, half = given.cumsum() - (per_row.cumsum() - per_row)[row], per_row[row] / 2
            lead = (up_to >= half) & (up_to - given <= half)
        else:
            lead = given == row_maxima(votes)[row]
        return type(votes)((lead[lead], (row[lead], label[lead])), shape=votes.shape)
    if not ordered:
        return (votes == votes.max(axis=1, keepdims=True)) & (votes > 0)
    up_to = votes.cumsum(axis=1)
    half = up_to[:, -1:] / 2
    return (votes > 0) & (up_to >= half) & (up_to - votes <= half)


def consensus(votes: Matrix, scale: Scale, ties: str = "split") -> Matrix:
    """Turn votes of shape (rows, labels) into each label's share of the row's consensus.

    A sole winner gets 1. A tie is "split" evenly among the winners, or counted as a "fail" or a
    "pass". A row is all zeros if it has no votes, or if it is tied and `ties` is "drop".
    """
    lead = leaders(votes, scale.ordered)
    number = lead.sum(axis=1)
    shares = scaled(lead, reciprocal(number) if ties == "split" else 1.0 * (number == 1))
    if ties in ("fail", "pass"):
        if not scale.pass_fail:
            raise ReliabilityError(
                f"Counting a tie as a {ties} needs two labels, one of them passing, but the labels "
                f"are {listing(scale.labels)}. Name the passing one with "
                f"{option_name('positive')}, or split or drop the ties."
            )
        passing = np.arange(2) == scale.positive
        shares[number > 1] = passing if ties == "pass" else ~passing
    return shares
