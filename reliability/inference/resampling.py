"""Totals with one cluster left out, or with clusters drawn again."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from reliability.core.arrays import Array, Matrix, cached_slices
from reliability.counts.groups import PerGroup, by_group, of_group
from reliability.counts.matrices import batches, dense, scaled
from reliability.counts.patterns import Rows
from reliability.inference.options import IntervalOptions

_KEPT_DRAWS, _NARROW = 20_000_000, 64


class Resampler:
    """Makes the jackknife or bootstrap replicates of a sample's totals.

    It resamples clusters if there are any, and otherwise items. `frequency_weights`, of shape
    (units,), is 1 for each cluster. Without clusters it counts the items in each row, since
    identical items need only one jackknife replicate. `group` has each unit's stacked group.
    """

    def __init__(self, rows: Rows, method: IntervalOptions) -> None:
        self.rows, self.method = rows, method
        self.frequency_weights = (
            rows.items if rows.clusters is None else np.ones(rows.clusters.shape[0])
        )
        self.group, self._clusters = rows.group, rows.clusters
        if rows.group is not None and rows.clusters is not None:
            from scipy.sparse import csr_array

            # A dense product would carry one group's NaN into all the others.
            self._clusters = csr_array(rows.clusters)
            self.group = rows.group[self._clusters.indices[self._clusters.indptr[:-1]]]

    def per_unit(self, per_row: Matrix) -> Matrix:
        """Weight values of shape (rows, ...), and sum them within each cluster if there are any."""
        rows = self.rows
        if rows.clusters is not None:
            return self._clusters @ per_row
        if rows.sampling is None:
            return per_row
        return rows.sampling * per_row if per_row.ndim == 1 else scaled(per_row, rows.sampling)

    def replicates(self, per_row: Matrix, totals: Array) -> Iterator[Array]:
        """Yield batches of shape (totals, replicates), from contributions of shape (rows, totals).

        The jackknife takes each unit's part from `totals` in turn. The bootstrap ignores `totals`
        and sums the units drawn. Every call replays the same draws, so statistics are paired.
        """
        units = self.per_unit(per_row)
        if self.method.bootstrap:
            for draws in self._kept_draws or self._draws():
                yield units.T @ draws
        elif self.group is not None:
            yield np.subtract(totals[self.group].T, dense(units).T, order="C")
        else:
            small = isinstance(units, np.ndarray) and units.shape[1] <= _NARROW
            for part in (cached_slices if small else batches)(*units.shape):
                yield np.subtract(totals[:, None], dense(units[part]).T, order="C")

    @cached_property
    def _kept_draws(self) -> list[Array]:
        """All the bootstrap draws, or none if they are too many to hold in memory."""
        return (
            list(self._draws())
            if len(self.frequency_weights) * self.method.draws <= _KEPT_DRAWS
            else []
        )

    def _draws(self) -> Iterator[Array]:
        """Yield how often each unit is drawn, in batches of shape (units, draws)."""
        rng = np.random.default_rng(self.method.seed)
        ranks = self.rows.ranks if self.rows.clusters is None else None
        order = slice(None) if ranks is None else np.argsort(ranks(), kind="stable")
        total = self.frequency_weights.sum()
        for part in batches(self.method.draws, len(self.frequency_weights)):
            drawn = np.empty((len(self.frequency_weights), part.stop - part.start))
            drawn[order] = rng.multinomial(
                round(total), self.frequency_weights[order] / total, drawn.shape[1]
            ).T
            yield drawn


def jackknife_variance(
    left_out: Array, frequency_weights: Array, group: Array | None = None
) -> PerGroup:
    """Compute (G - 1) / G * sum((x - mean x)^2), where x is the figure without one of G units.

    Both arrays have shape (units,). Replicates in which the figure is undefined are skipped. The
    variance is 0 if fewer than two remain.
    """
    if not (known := np.isfinite(left_out)).all():
        frequency_weights, left_out = frequency_weights * known, np.where(known, left_out, 0)
    weight = by_group(frequency_weights, group)
    units = np.maximum(weight.sum(), 1)
    centred = left_out - of_group(weight @ left_out / units, group)
    return (units >= 2) * (units - 1) / units * (weight @ np.square(centred, out=centred))
