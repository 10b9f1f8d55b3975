"""The Bayesian weighted average (BWA): a vote in which precise raters weigh more."""

import numpy as np

from reliability.core.arrays import Array
from reliability.core.cells import Sparse
from reliability.core.threads import in_threads
from reliability.counts.matrices import reciprocal
from reliability.estimators.models.answers import answer_matrix, vote_counts

# The paper's a_v and lambda: the imaginary labels of each rater, and the prior's weight in a vote.
PRIOR_LABELS, PRIOR_WEIGHT = 15.0, 1.0
ROUNDS, TOLERANCE = 200, 1e-5


def bwa(labels: Sparse, size: int) -> Array:
    """Compute each class's weighted share of each item's vote.

    Parameters
    ----------
    labels : Sparse of shape (items, raters)
        The usable labels.
    size : int
        The number of labels on the scale.

    Returns
    -------
    array of shape (items, size)
        Each row sums to 1. An item without labels gets the classes' mean shares.

    Notes
    -----
    Each class is set against the rest, so that y_ij is 1 if rater j gave it to item i, and else 0.
    The model is y_ij ~ N(z_i, 1 / v_j), z_i ~ N(mu, 1 / lambda) and v_j ~ Gamma(a / 2, b / 2).
    From the vote shares, EM repeats

        v_j = (a + n_j) / (b + sum_i (z_i - y_ij)^2)
        z_i = (lambda mu + sum_j v_j y_ij) / (lambda + sum_j v_j),    mu = mean z_i.

    Here b = a e, where e is the labels' mean squared distance from their item's vote shares, times
    4 (1 - 1 / size). The paper takes the class with the highest z. We divide the z by their sum.

    References
    ----------
    Li, Rubinstein and Cohn 2019a.
    """
    from scipy.sparse import csr_array

    asked = csr_array((np.ones(len(labels.item)), (labels.item, labels.rater)), shape=labels.shape)
    per_item, per_rater = asked.sum(axis=1), asked.sum(axis=0)
    given, votes = answer_matrix(labels, size), vote_counts(labels, size)
    shares = votes * reciprocal(per_item)[:, None]
    scatter = (votes * (1 - shares)).sum() / (size * len(labels.item))
    # In a pool that never disagrees the scatter is 0, and every precision would be infinite.
    prior_error = PRIOR_LABELS * max(4 * (1 - 1 / size) * scatter, 1e-6)
    labelled = per_item > 0

    def fitted(code: int) -> Array:
        chose, share = given[:, code::size], shares[:, code].copy()
        times_chosen = chose.sum(axis=0)
        for _ in range(ROUNDS):
            error = asked.T @ share**2 - 2 * (chose.T @ share) + times_chosen
            precision = (PRIOR_LABELS + per_rater) / (prior_error + error)
            previous, mean = share, share[labelled].mean()
            share = (PRIOR_WEIGHT * mean + chose @ precision) / (PRIOR_WEIGHT + asked @ precision)
            if np.abs(share - previous).max() < TOLERANCE:
                break
        return share

    found = np.column_stack(list(in_threads(fitted, range(size))))
    return found / found.sum(axis=1, keepdims=True)
