"""What each row adds to the totals that a formula takes."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from reliability.core.arrays import Array, Matrix
from reliability.core.weights import Weights
from reliability.counts.groups import PerGroup

PSEUDO_ITEMS = 2


class PseudoItem(Protocol):
    """What an interval needs of a pseudo-item. `Pseudo` defines the terms."""

    @property
    def shares(self) -> Array: ...

    def mean(self) -> Array: ...

    def variance(self, gradients: Array) -> Array: ...


def is_even(shares: Array) -> PerGroup:
    """Whether all the labels in use are equally likely."""
    return ((shares == 0) | (shares > shares.max(axis=-1, keepdims=True) - 1e-12)).all(axis=-1)


@dataclass(frozen=True, eq=False)
class Pseudo:
    """An imaginary item whose raters answer independently and at random.

    Intervals add two of these, so that perfect agreement in a small sample is not taken for
    certainty. They never enter the estimate.

    Attributes
    ----------
    cells : matrix of shape (labels^2, totals)
        For each ordered pair of labels, what the item would add if every pair of its raters gave
        that pair.
    shares : array of shape (labels,)
        The chance of each label.
    raters : float
        The item's number of raters.
    scale : float
        A factor on the `cells`.
    """

    cells: Matrix
    shares: Array
    raters: PerGroup = 2
    scale: PerGroup = 1

    def mean(self) -> Array:
        """What the item adds to the totals on average, of shape (totals,)."""
        chances = self.shares[..., None] * self.shares[..., None, :]
        return ((chances.reshape(*chances.shape[:-2], -1) @ self.cells).T * self.scale).T

    def variance(self, gradients: Array) -> Array:
        """Compute the variance of the item's influence on each statistic.

        `gradients` has shape (statistics, totals). The influence is a mean over pairs of m raters,
        so it is a U-statistic. Hoeffding's decomposition gives its variance exactly::

            2 / m * (singles + pairs / (m - 1))

        Here `singles` is the variance of a pair's two main effects, and `pairs` that of their
        interaction.
        """
        size, left = self.shares.shape[-1], self.shares[..., None, None, :]
        right = left.swapaxes(-1, -2)
        effect = (self.cells @ gradients.reshape(-1, gradients.shape[-1]).T).T
        effect = effect.reshape(*gradients.shape[:-1], size, size)
        effect = effect - left @ effect @ right
        singles = (left @ (effect @ right) ** 2 + (left @ effect) ** 2 @ right).T[0, 0]
        pairs = (left @ effect**2 @ right).T[0, 0] - singles
        return ((singles + pairs / (self.raters - 1)) * (2 * self.scale**2 / self.raters)).T


@dataclass(frozen=True, eq=False)
class RowContributions:
    """What one item of each row adds to the totals that a formula takes.

    Totals add over items. Leaving out a cluster is thus a subtraction, and a bootstrap draw is a
    weighted sum. Neither needs the labels again.

    Attributes
    ----------
    rows : matrix of shape (rows, totals)
        One item's contribution. The sample's totals are `weight @ rows`.
    used : bool array of shape (rows,)
        The rows whose items count towards the statistic's n.
    pseudo : PseudoItem or None
        The pseudo-item that smooths the interval, if the statistic has one.
    unseen_among : bool array of shape (rows,), optional
        The rows whose typical sampling weight a pseudo-item has. By default, those `used`.
    """

    rows: Matrix
    used: Array
    pseudo: PseudoItem | None = None
    unseen_among: Array | None = None


def pseudo_shares(margins: Array, weights: Weights | None) -> Array:
    """Choose a pseudo-item's chance of each label, from label counts of shape (labels,).

    The chances are even over the labels in use, unless distances matter. On a skewed ordered scale,
    even answers would be far more spread out than real ones. They would swamp a weighted figure, so
    there the chances follow `margins`. A `weights` of None stands for the distances of an ordered
    level.
    """
    used = margins > 0
    number = used.sum(axis=-1, keepdims=True)
    if weights is None or weights.name != "identity":
        used = np.where(number == 2, used, margins)
    chances = np.where(number < 2, 1.0, used)
    return chances / chances.sum(axis=-1, keepdims=True)


def label_pairs(size: int) -> tuple[Array, Array]:
    """Every ordered pair of labels, in the order of `Pseudo.cells`."""
    return np.divmod(np.arange(size * size), size)
