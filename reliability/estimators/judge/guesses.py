"""Scores the items that a judge left unanswered as if it had guessed."""

from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array
from reliability.core.weights import PairWeights, ScoreWeights
from reliability.counts.groups import of_group
from reliability.counts.matrices import reciprocal
from reliability.counts.pairs import Pairs


class RandomAnswer(NamedTuple):
    """An answer with this `code` is no label, but each label with the chance in `shares`.

    For stacked groups, `shares` has a first axis of rows.
    """

    code: int
    shares: Array

    @classmethod
    def like(
        cls, counts: Array, weights: PairWeights, group: Array | None = None
    ) -> "RandomAnswer":
        """Guesses in the shares of some counts of each label. The code follows a wrong answer's."""
        shares = counts * reciprocal(counts.sum(axis=-1, keepdims=True))
        if isinstance(weights, ScoreWeights) and shares.any():
            shares = _on_four_points(shares, weights.points)
        return cls(counts.shape[-1] + 1, of_group(shares, group))

    def spread(self, pairs: Pairs) -> Pairs:
        """The table that such answers give on average, so that nothing is drawn at random."""
        shares = np.atleast_2d(self.shares)
        guessed, labels = (
            np.flatnonzero(pairs.second == self.code),
            np.flatnonzero(shares.any(axis=0)),
        )
        entry = np.concatenate(
            [np.flatnonzero(pairs.second != self.code), guessed.repeat(len(labels))]
        )
        second, share = pairs.second[entry], pairs.share[entry]
        added = slice(len(pairs.row) - len(guessed), None)
        second[added] = np.tile(labels, len(guessed))
        share[added] *= shares[pairs.row[entry[added]] if len(shares) > 1 else 0, second[added]]
        return Pairs(row=pairs.row[entry], first=pairs.first[entry], second=second, share=share)


def _on_four_points(shares: Array, points: Array) -> Array:
    """Shares with the same mean and variance, which are all that quadratic kappa sees of a guess.

    Of all shares with that mean, those on the two points around it have the least variance, and
    those on the two ends the most. So a blend of them has any variance between.
    """
    used = np.flatnonzero(shares)
    used = used[np.argsort(points[used])]
    if len(used) <= 4:
        return shares
    offsets = points - shares @ points
    above = int(np.searchsorted(offsets[used], 0).clip(1, len(used) - 1))
    near, far = np.zeros((2, len(shares)))
    for blend, (low, high) in ((near, used[[above - 1, above]]), (far, used[[0, -1]])):
        blend[[low, high]] = np.array([offsets[high], -offsets[low]]) / (points[high] - points[low])
    least, wanted, most = (blend @ offsets**2 for blend in (near, shares, far))
    return near + (far - near) * (wanted - least) / (most - least)
