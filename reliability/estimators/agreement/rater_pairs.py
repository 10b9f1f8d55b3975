"""The tables of every two raters, from one product."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import TypeAlias

import numpy as np

from reliability.core.arrays import Array, cached_slices
from reliability.core.estimate import Estimate, unstacked
from reliability.counts.groups import GroupsDiffer
from reliability.counts.pairs import Pairs
from reliability.counts.patterns import Rows
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic, mean_of

Pair: TypeAlias = tuple[int, int]
Statistic: TypeAlias = Callable[[Sample, Pairs], ResampledStatistic]

# With fewer pairs, or more codes, it is quicker to take the tables one by one.
_FEWEST_PAIRS, _MOST_CODES = 6, 12


class RaterPairs:
    """Figures for pairs of the raters whose codes are in `columns`. A pair must share an item.

    Let X have a row for each rater and code, which marks the items with that answer. Then X X'
    holds every table. Where items are independent and weigh the same, a table is all that its
    figures need, so the tables are stacked as groups.
    """

    def __init__(self, sample: Sample, columns: Mapping[int, Array]) -> None:
        self.sample, self.columns = sample, columns
        self._codes = 1 + max(int(codes.max(initial=0)) for codes in columns.values())

    def overlap(self, pair: Pair) -> bool:
        return self.sample.rows.any((self.columns[pair[0]] >= 0) & (self.columns[pair[1]] >= 0))

    def estimates(
        self, estimate: Callable[[Sample, Pairs], Estimate], pairs: Sequence[Pair]
    ) -> Sequence[Estimate]:
        if not self._at_once(pairs):
            return [estimate(self.sample, self._table(pair)) for pair in pairs]
        try:
            return unstacked(estimate(*self._stacked(pairs)[:2]))
        except GroupsDiffer as differing:
            marked = differing.marked
        parts = [iter(self.estimates(estimate, [*compress(pairs, m)])) for m in (~marked, marked)]
        return [next(parts[mark]) for mark in marked.tolist()]

    def mean(self, statistic: Statistic, pairs: Sequence[Pair]) -> ResampledStatistic:
        if not self._at_once(pairs):
            return mean_of([statistic(self.sample, self._table(pair)) for pair in pairs])
        sample, table, first, second = self._stacked(pairs)
        each = statistic(sample, table)
        mean = mean_of(each.unstacked())
        shift = each.replicates - each.smooth[sample.rows.group]
        # What an item in each cell adds to the sums over pairs. NaN would spoil the product.
        parts = np.array(
            [each.used, ~np.isfinite(shift), shift, each.influence, each.smooth_influence]
        )
        sides, side = np.unique(second, return_inverse=True)
        effects = np.zeros((len(parts), len(sides), len(self._marks)))
        effects[:, side, first] = np.where(np.isfinite(parts), parts / len(pairs), 0)
        flat, shape = effects.reshape(-1, len(self._marks)), (*effects.shape[:2], -1)
        used, undefined, shift, influence, smooth_influence = np.hstack(
            [np.einsum("pir,ir->pr", (flat @ x).reshape(shape), x[sides]) for x, _ in self._parts()]
        )
        return replace(
            mean,
            resampler=self.sample.resampler,
            used=used > 0,
            influence=influence,
            smooth_influence=smooth_influence,
            replicates=np.where(undefined > 0, np.nan, mean.smooth + shift),
        )

    def _at_once(self, pairs: Sequence[Pair]) -> bool:
        rows = self.sample.rows
        plain = rows.clusters is None and rows.sampling is None and rows.group is None
        worth = len(pairs) >= _FEWEST_PAIRS and self._codes <= _MOST_CODES
        return plain and worth and not self.sample.method.bootstrap

    def _table(self, pair: Pair) -> Pairs:
        return Pairs.of_codes(self.columns[pair[0]], self.columns[pair[1]])

    @cached_property
    def _marks(self) -> Array:
        return np.vstack([np.arange(self._codes)[:, None] == c for c in self.columns.values()])

    def _parts(self) -> Iterator[tuple[Array, Array]]:
        """X, and the weights of its columns, a few columns at a time."""
        for part in cached_slices(len(self.sample.weight), len(self._marks)):
            yield self._marks[:, part].astype(float), self.sample.weight[part]

    @cached_property
    def _counts(self) -> Array:
        return np.asarray(sum(marks * weight @ marks.T for marks, weight in self._parts()))

    def _stacked(self, pairs: Sequence[Pair]) -> tuple[Sample, Pairs, Array, Array]:
        """A sample with a row for each cell of each table, and the cells' two rows in X."""
        position = {rater: i for i, rater in enumerate(self.columns)}
        a, b = np.array([(position[first], position[second]) for first, second in pairs]).T
        tables = self._counts.reshape(2 * (len(position), self._codes))[a, :, b]
        pair, first, second = np.nonzero(tables)
        sample = Sample(Rows(tables[pair, first, second], group=pair), self.sample.method)
        cells = a[pair] * self._codes + first, b[pair] * self._codes + second
        return sample, Pairs.of_codes(first, second), *cells
