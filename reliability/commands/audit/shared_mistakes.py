"""Pairs of annotators who make the same mistakes far more often than independent ones would."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reliability.commands.audit.signals import at_most
from reliability.core.arrays import Array
from reliability.core.cells import Sparse

FEWEST, SHARE = 8, 0.7
# It takes two others to outvote a pair. Items that nearly everyone saw would pair everyone up.
_PANEL_SIZES = (4, 100)
_GOLD_MISTAKES = 4


class Pair(NamedTuple):
    """One annotator's side of a suspect pair.

    Attributes
    ----------
    rater, partner : int
        The two annotators' indices.
    p : float
        The pair's p-value, times the number of partners that the rater could have had. It can
        exceed 1.
    shared : int
        The items on which both gave the same wrong label.
    mistakes : int
        The rater's mistakes on the items that both labelled.
    expected : float
        The share of those mistakes that the partner would repeat by chance.
    wrong_on_gold : bool
        Whether gold shows that the rater, in leaving the consensus, was mostly wrong.
    """

    rater: int
    partner: int
    p: float
    shared: int
    mistakes: int
    expected: float
    wrong_on_gold: bool = False


def shared_mistakes(
    labels: Sparse, consensus: Array, size: int, gold: Array | None
) -> Iterator[Pair]:
    """Find the pairs of annotators whose mistakes coincide, as they would if one copied the other.

    Parameters
    ----------
    labels : Sparse of shape (items, raters)
        The usable labels. Only items with 4 to 100 of them count.
    consensus : int array of shape (items,)
        The label taken to be right. Any other is called a mistake here, though it may be right.
    size : int
        The number of labels on the scale.
    gold : int array of shape (items,) or None
        The known labels, negative where there is none.

    Yields
    ------
    Pair
        Each suspect pair, once from each side.

    Notes
    -----
    The test is this project's own. A pair is suspect if it shares at least `FEWEST` mistakes. These
    must also be at least `SHARE` of each one's mistakes on the items that both labelled.

    By chance, b repeats a mistake of a with the larger of two probabilities. One is b's error rate
    on their common items, which allows for those items being hard. The other is the pool's usual
    rate: how often another annotator of the item repeats a mistake. That allows for tempting wrong
    labels. Then::

        p(a) = P(Binomial(a's mistakes, that probability) >= shared)
        p = max(p(a), p(b)) * partners

    The last factor is a Bonferroni correction for the search over partners. It is the number of
    other annotators' labels on the rater's items, divided by `FEWEST`. It is kept between 1 and the
    number of other annotators.
    """
    from scipy.sparse import csc_array

    items, raters = labels.shape
    panel = np.bincount(labels.item, minlength=items)
    labels = labels.where(((panel >= _PANEL_SIZES[0]) & (panel <= _PANEL_SIZES[1]))[labels.item])
    wrong = labels.where(labels.code != consensus[labels.item])
    if not len(wrong.code):
        return
    _, mistake, makers = np.unique(
        wrong.item.astype(np.int64) * size + wrong.code, return_inverse=True, return_counts=True
    )

    def marks(row: Array, rater: Array, height: int) -> csc_array:
        """A matrix of shape (height, raters) with a 1 at each row and rater given."""
        return csc_array((np.ones(len(row), np.float32), (row, rater)), shape=(height, raters))

    # A distinct mistake is an item and a wrong label. `makers` counts those who made each.
    made = marks(mistake, wrong.rater, len(makers))
    same = (made.T @ made).tocoo()
    suspects = (same.data >= FEWEST) & (same.row < same.col)
    if not suspects.any():
        return
    usual = float(makers @ (makers - 1)) / float((panel[wrong.item] - 1).sum())
    partners = np.clip(
        np.bincount(labels.rater, panel[labels.item] - 1, raters) / FEWEST, 1, raters - 1
    )
    truth = np.full(len(wrong.code), -1) if gold is None else gold[wrong.item]
    upheld, refuted = (
        np.bincount(wrong.rater, (truth >= 0) & outcome, raters)
        for outcome in (truth == wrong.code, truth != wrong.code)
    )
    wrong_on_gold = refuted >= np.maximum(_GOLD_MISTAKES, 2 * upheld)
    who, position = np.unique([same.row[suspects], same.col[suspects]], return_inverse=True)
    saw, erred = (marks(cells.item, cells.rater, items)[:, who] for cells in (labels, wrong))
    # together[a, b] counts the items that both saw, and errors[a, b] a's mistakes on those.
    together, errors = (saw.T @ saw).tocsr(), (erred.T @ saw).tocsr()
    for (a, b), shared in zip(position.reshape(2, -1).T, same.data[suspects].tolist(), strict=True):
        counts = float(errors[a, b]), float(errors[b, a])
        if shared < SHARE * max(counts):
            continue
        chances = [min(max(usual, other / together[a, b]), 1) for other in counts[::-1]]
        p = max(
            at_most(n - shared, n, 1 - chance) for n, chance in zip(counts, chances, strict=True)
        )
        for member, other, n, chance in zip((a, b), (b, a), counts, chances, strict=True):
            yield Pair(
                rater=int(who[member]),
                partner=int(who[other]),
                p=p * partners[who[member]],
                shared=int(shared),
                mistakes=int(n),
                expected=chance,
                wrong_on_gold=bool(wrong_on_gold[who[member]]),
            )
