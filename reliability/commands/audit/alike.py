"""Annotators whose answers are nearly identical: one account, copying, or all of them right."""

import numpy as np

from reliability.commands.audit.result import AlikeRow
from reliability.commands.audit.screening import Pool
from reliability.commands.audit.signals import at_most
from reliability.core.arrays import Array
from reliability.counts.votes import mean_distance

FEWEST_ITEMS, LEAST_KAPPA, LEVEL = 30, 0.95, 0.01
# The best honest pairs may differ this much less often than others do on the same items.
_HONEST = 1 / 3
# Items that nearly everyone saw would pair everyone up.
_LARGEST_PANEL = 100


def alike_annotators(pool: Pool) -> list[AlikeRow]:
    """Find the sets of annotators that near-identical pairs join.

    A pair needs a kappa of `LEAST_KAPPA` on `FEWEST_ITEMS` shared items. They must also differ
    significantly less than a third as often as two annotators of those items usually do. That test
    is binomial, with Bonferroni's correction for the pairs that share enough items.
    """
    from scipy.sparse import coo_array, csc_array
    from scipy.sparse.csgraph import connected_components

    (items, raters), size = pool.labels.shape, len(pool.ratings.scale)
    labels = pool.labels.where((pool.votes.sum(axis=1) <= _LARGEST_PANEL)[pool.labels.item])
    saw = csc_array(
        (labels.code.astype(np.int16) + 1, (labels.item, labels.rater)), (items, raters)
    )
    marks = (saw > 0).astype(np.float32)
    shared = (marks.T @ marks).tocoo()
    enough = (shared.data >= FEWEST_ITEMS) & (shared.row < shared.col)
    if not enough.any():
        return []
    first, second = shared.row[enough], shared.col[enough]
    answer = labels.item.astype(np.int64) * size + labels.code
    gave = csc_array(
        (np.ones(len(answer), np.float32), (answer, labels.rater)), (items * size, raters)
    )
    close = (gave.T @ gave).tocsr()[first, second] >= LEAST_KAPPA * shared.data[enough]
    usual, pairs = mean_distance(pool.votes, 1 - np.eye(size)), []
    for a, b in zip(first[close].tolist(), second[close].tolist(), strict=True):
        codes = saw[:, [a, b]].toarray() - 1
        both = (codes >= 0).all(axis=1)
        n, differing = int(both.sum()), int(np.count_nonzero(np.diff(codes[both])))
        p = at_most(differing, n, _HONEST * usual[both].mean()) * len(first)
        if p <= LEVEL and differing / n <= (1 - LEAST_KAPPA) * _by_chance(codes[both], size):
            pairs.append((a, b, n, n - differing))
    if not pairs:
        return []
    one, other, counts, same = np.array(pairs).T
    _, part = connected_components(coo_array((counts, (one, other)), (raters, raters)), False)
    return [
        AlikeRow(
            raters=[pool.ratings.raters[i] for i in np.flatnonzero(part == number)],
            agreement=float(same[part[one] == number].sum() / counts[part[one] == number].sum()),
            items=int(counts[part[one] == number].min()),
        )
        for number in np.unique(part[one])
    ]


def _by_chance(codes: Array, size: int) -> float:
    """How often two columns of codes would differ if they were unrelated."""
    first, second = (np.bincount(column, minlength=size) / len(codes) for column in codes.T)
    return 1 - float(first @ second)
