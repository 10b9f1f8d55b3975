"""Several judges as one."""

import numpy as np

from reliability.core.arrays import Array
from reliability.estimators.scores.sums import JudgeSums, ScoreSums, Sums

# Within a system, a judge takes part only if it scored this share of what the fullest judge did.
_LEAST_COVERAGE = 0.9
# Ridge penalties to choose from, as shares of a judge's sum of squares.
_PENALTIES = np.geomspace(0.003, 3, 7)


def average_judges(sums: ScoreSums) -> Sums:
    """The judges' scores pooled with equal weights, for when no human label can weigh them."""
    totals, sizes = zip(*(judge.everything for judge in sums.judges), strict=True)
    return Sums(np.mean(totals, axis=0), np.mean(sizes, axis=0))


def combine_judges(sums: ScoreSums) -> JudgeSums:
    """Predict the humans' scores from all the judges', by cross-fitted ridge regression.

    Parameters
    ----------
    sums : ScoreSums
        With one judge, its sums are returned as they are.

    Returns
    -------
    JudgeSums
        The prediction, less its mean in each system. It has no `error` of its own.

    Notes
    -----
    The regression is of a cell's mean human score on its mean judges' scores, all centred within
    the system. Generalized cross-validation chooses the penalty. A labelled cluster is predicted
    from a fit to the other clusters, so its residual is not flattered. A judge's gap counts as that
    judge's mean.
    """
    if len(sums.judges) == 1:
        return sums.judges[0]
    answered = np.array([sums.per_system(judge.everything.size) for judge in sums.judges])
    takes_part = (answered >= _LEAST_COVERAGE * answered.max(axis=0))[:, sums.system].T
    centres = np.nan_to_num([sums.means(judge.everything) for judge in sums.judges])

    def centred(parts: list[Sums]) -> tuple[Array, Array]:
        totals, sizes = (np.column_stack(columns) for columns in zip(*parts, strict=True))
        return (totals - centres.T[sums.system] * sizes) * takes_part, sizes.max(axis=1)

    everything, size = centred([judge.everything for judge in sums.judges])
    labelled, labelled_size = centred([judge.labelled for judge in sums.judges])
    slopes = _slopes(sums, labelled, labelled_size)[sums.cluster]
    return JudgeSums(
        everything=Sums((everything * slopes).sum(axis=1), size),
        labelled=Sums((labelled * slopes).sum(axis=1), labelled_size),
        error=Sums(np.zeros(len(size)), np.zeros(len(size))),
    )


def _slopes(sums: ScoreSums, totals: Array, size: Array) -> Array:
    """The judges' weights for each cluster, of shape (clusters, judges)."""
    cells, judges = np.flatnonzero(size), totals.shape[1]
    slopes = np.zeros((len(sums.weight), judges))
    if len(cells) <= sums.n_systems + 1:
        return slopes
    system, cluster = sums.system[cells], sums.cluster[cells]
    weight = size[cells] * sums.weight[cluster]
    means = np.column_stack(
        [totals[cells] / size[cells, None], sums.humans.total[cells] / sums.humans.size[cells]]
    )
    for column in means.T:
        column -= np.bincount(system, weight * column)[system] / np.bincount(system, weight)[system]
    means *= np.sqrt(weight)[:, None]
    spread = np.linalg.norm(means[:, :-1], axis=0)
    spread[spread < 1e-9 * sums.step] = np.inf
    x, y = means[:, :-1] / spread, means[:, -1]
    gram, moment = x.T @ x, x.T @ y
    gram += _penalty(gram, moment, y) * np.eye(judges)
    fitted, position = np.unique(cluster, return_inverse=True)
    its_gram, its_moment = np.zeros((len(fitted), judges, judges)), np.zeros((len(fitted), judges))
    np.add.at(its_gram, position, x[:, :, None] * x[:, None, :])
    np.add.at(its_moment, position, x * y[:, None])
    slopes[:] = np.linalg.solve(gram, moment)
    slopes[fitted] = np.linalg.solve(gram - its_gram, (moment - its_moment)[..., None])[..., 0]
    return slopes / spread


def _penalty(gram: Array, moment: Array, y: Array) -> float:
    """The penalty with the lowest generalized cross-validation error."""
    values, vectors = np.linalg.eigh(gram)
    shrunk = values + _PENALTIES[:, None]
    explained = (vectors.T @ moment) ** 2 * (2 * shrunk - values) / shrunk**2
    left = np.maximum(len(y) - (values / shrunk).sum(axis=1), 1e-9)
    return float(_PENALTIES[np.argmin((y @ y - explained.sum(axis=1)) / left**2)])
