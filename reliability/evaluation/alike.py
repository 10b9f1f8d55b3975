"""Annotators whose answers are nearly identical where others' differ."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy.special import bdtr

from reliability.core.arrays import Array
from reliability.core.cells import Sparse
from reliability.counts.matrices import gather
from reliability.counts.votes import mean_distance

FEWEST_ITEMS, LEAST_KAPPA, LEVEL = 30, 0.95, 0.01
# The best honest pairs may differ this much less often than others do on the same items.
_HONEST = 1 / 3
# Items that nearly everyone saw would pair everyone up.
_LARGEST_PANEL = 100


class AlikeRow(TypedDict):
    """Annotators with near-identical answers. `items` is the fewest that a joined pair shares."""

    raters: list[str]
    agreement: float
    items: int


def alike_annotators(
    labels: Sparse, size: int, names: Sequence[str], weight: Array | None = None
) -> list[AlikeRow]:
    """Find the sets of annotators that near-identical pairs join.

    A pair needs a kappa of `LEAST_KAPPA` on `FEWEST_ITEMS` shared items. They must also differ
    significantly less than a third as often as two annotators of those items usually do. That test
    is binomial, with Bonferroni's correction for the pairs that share enough items.
    Each row of the usable `labels` stands for `weight` items, or one.
    """
    from scipy.sparse import coo_array, csc_array
    from scipy.sparse.csgraph import connected_components

    items, raters = labels.shape
    weight = np.ones(items) if weight is None else weight
    labels = labels.where((np.bincount(labels.item) <= _LARGEST_PANEL)[labels.item])
    root = np.sqrt(weight)[labels.item]
    saw = csc_array(
        (labels.code.astype(np.int16) + 1, (labels.item, labels.rater)), (items, raters)
    )
    marks = csc_array((root, (labels.item, labels.rater)), (items, raters))
    shared = (marks.T @ marks).tocoo()
    enough = (shared.data.round() >= FEWEST_ITEMS) & (shared.row < shared.col)
    if not enough.any():
        return []
    first, second = shared.row[enough], shared.col[enough]
    answer = labels.item.astype(np.int64) * size + labels.code
    gave = csc_array((root, (answer, labels.rater)), (items * size, raters))
    close = (gave.T @ gave).tocsr()[first, second] >= LEAST_KAPPA * shared.data[enough]
    if not close.any():
        return []
    votes = gather(labels.item, labels.code, None, (items, size))
    usual, pairs = mean_distance(votes, 1 - np.eye(size)), []
    for a, b in zip(first[close].tolist(), second[close].tolist(), strict=True):
        codes = saw[:, [a, b]].toarray() - 1
        both = (codes >= 0).all(axis=1)
        codes, own = codes[both], weight[both]
        n, differing = round(own.sum()), round(own @ (codes[:, 0] != codes[:, 1]))
        p = bdtr(differing, n, _HONEST * own @ usual[both] / n) * len(first)
        shares = [np.bincount(column, own, size) / n for column in codes.T]
        if p <= LEVEL and differing / n <= (1 - LEAST_KAPPA) * (1 - shares[0] @ shares[1]):
            pairs.append((a, b, n, n - differing))
    if not pairs:
        return []
    one, other, counts, same = np.array(pairs).T
    _, part = connected_components(coo_array((counts, (one, other)), (raters, raters)), False)
    return [
        AlikeRow(
            raters=[names[i] for i in np.flatnonzero(part == number).tolist()],
            agreement=float(same[part[one] == number].sum() / counts[part[one] == number].sum()),
            items=int(counts[part[one] == number].min()),
        )
        for number in np.unique(part[one])
    ]
