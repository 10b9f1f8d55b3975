"""An order of items and annotators that does not depend on the order of the input's rows.

Seeded starts, folds, ties and rounding all follow it, so shuffling a file changes no consensus.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.cells import Sparse
from reliability.core.progress import Progress
from reliability.core.ratings import Ratings
from reliability.estimators.models.dawid_skene import DawidSkene, dawid_skene


class Order(NamedTuple):
    """Each item's and each annotator's place in the fixed order."""

    item_rank: Array
    rater_rank: Array

    @classmethod
    def of(cls, ratings: Ratings, item: Array, rater: Array, code: Array) -> "Order":
        """Order by name. Items without ids are ordered by a hash of who gave them which label."""
        rater_rank = _name_ranks(pl.Series(ratings.raters))
        if ratings.items is not None:
            return cls(_name_ranks(pl.Series(ratings.items)), rater_rank)
        answer = rater_rank[rater].astype(np.uint64) << np.uint64(32) | code.astype(np.uint64)
        hashes = np.zeros(ratings.n_items, dtype=np.uint64)
        np.add.at(hashes, item, _scrambled(answer))
        return cls(_inverse(np.argsort(hashes, kind="stable")), rater_rank)

    def labels(self, labels: Sparse) -> Sparse:
        """The labels with their items and annotators renumbered."""
        item, rater = self.item_rank[labels.item], self.rater_rank[labels.rater]
        return Sparse(item=item, rater=rater, code=labels.code, shape=labels.shape)

    def arranged(self, per_item: Array) -> Array:
        """Put an array in the fixed order. Indexing with `item_rank` puts it back."""
        return per_item[_inverse(self.item_rank)]


def ordered_dawid_skene(
    ratings: Ratings, labels: Sparse, *, seed: int, island: Array | None, progress: Progress
) -> DawidSkene:
    """Fit Dawid-Skene in the fixed order, and give the fit in the order of `ratings`."""
    order = Order.of(ratings, labels.item, labels.rater, labels.code)
    fit = dawid_skene(
        order.labels(labels),
        len(ratings.scale),
        seed=seed,
        progress=progress,
        island=None if island is None else order.arranged(island),
    )
    return replace(
        fit,
        confusion=fit.confusion[order.rater_rank],
        evidence=fit.evidence.take(order.item_rank, axis=1),
    )


def _name_ranks(names: pl.Series) -> Array:
    """Shorter names come first, so that 9 precedes 10."""
    name = pl.col("name").cast(pl.String)
    order = names.to_frame("name").select(pl.arg_sort_by(name.str.len_bytes(), name))
    return _inverse(order.to_series().to_numpy())


def _inverse(permutation: Array) -> Array:
    inverse = np.empty(len(permutation), dtype=np.int32)
    inverse[permutation] = np.arange(len(permutation))
    return inverse


def _scrambled(numbers: Array) -> Array:
    """Spread 64-bit numbers out, so that sums of different sets of them differ."""
    odd = np.uint64(0x9E3779B97F4A7C15)
    for _ in range(3):
        numbers = (numbers + odd) * odd
        numbers ^= numbers >> np.uint64(31)
    return numbers
