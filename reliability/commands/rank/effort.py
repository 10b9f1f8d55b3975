"""What the result is worth in human labels, and how many more the top pair needs."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from scipy.special import ndtri

from reliability.commands.rank.board import Board
from reliability.commands.rank.result import ToSettle, Worth
from reliability.estimators.scores.contrast import Contrasts

_POWER = 0.8


def worth(board: Board, labelled_items: float, items: int) -> Worth:
    """The labelled items, times the humans' variance over ours: of the pairs, if there are any."""
    pairs = board.pairs.contrasts
    basis = board.scores if np.isnan(pairs.value).all() else pairs
    gain = np.nansum(basis.humans_variance) / np.nansum(basis.variance)
    return Worth(
        labelled_items=round(labelled_items),
        equivalent_items=round(min(labelled_items * gain, items)),
    )


def to_settle(board: Board, systems: Sequence[str], items_per_unit: float) -> ToSettle | None:
    """What the leader and its nearest rival need, among those whose order is open.

    With n of N clusters labelled, the variance is that of labelling all, plus a part that is
    proportional to 1/n - 1/N. The test is at Holm's level for the pairs that are still open.
    """
    (leader, *others), alpha = board.order, 1 - board.confidence
    rivals = [other for other in others if board.p_adjusted[board.pair(leader, other)] >= alpha]
    if not rivals:
        return None
    top, position = [leader, rivals[0]], board.pair(leader, rivals[0])
    pair = Contrasts._make(np.array(board.pairs.contrasts)[:, position])
    level = alpha / np.sum(board.p_adjusted >= alpha)
    wanted = float(pair.value / (ndtri(1 - level / 2) + ndtri(_POWER))) ** 2
    needs = ToSettle(first=systems[top[0]], second=systems[top[1]], more_labels=None, growth=None)
    if wanted < 1e-12 * pair.variance:
        return needs
    removable = pair.variance - pair.census_variance
    if pair.labelled == pair.clusters or wanted <= pair.census_variance or removable <= 0:
        return needs | {"growth": max(float(pair.variance / wanted), 1.1)}
    allowed = (wanted - pair.census_variance) / removable * (1 / pair.labelled - 1 / pair.clusters)
    more_clusters = max(ceil(1 / (allowed + 1 / pair.clusters) - pair.labelled), 1)
    units = board.sums.per_system(board.sums.humans.size)[top] / board.scores.labelled[top]
    per_cluster = units.sum() if board.pairs.paired[position] else units.mean()
    return needs | {"more_labels": ceil(more_clusters * per_cluster * items_per_unit)}
