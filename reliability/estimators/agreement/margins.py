"""What the raters' label shares do to kappa: prevalence, bias, and the ceiling they set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from reliability.core.arrays import Array
from reliability.core.estimate import Estimate
from reliability.core.scale import Scale
from reliability.core.weights import weights_for
from reliability.counts.matrices import dense, gather, reciprocal, scaled
from reliability.counts.pairs import Pairs, pair_contributions
from reliability.counts.votes import PanelTotals, panel_contributions
from reliability.estimators.agreement.chance import CONSTANT, ONE_LABEL
from reliability.estimators.agreement.cohen import cohen_disagreements
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.judge.balance import distance_estimate, overused_labels, surplus_on
from reliability.inference.derivative import ratio
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic, mean_of

_LARGEST_TEST = 2_000


def prevalence_index(panel: Panel) -> ResampledStatistic:
    """Estimate how uneven the pooled label shares are: 0 if even, 1 if one label takes all.

    For shares p of q labels, the index is sqrt((q sum(p^2) - 1) / (q - 1)). On two labels that is
    |p(1) - p(0)| (Byrt, Bishop and Carlin 1993). It is undefined on a scale with one label.
    """
    size = len(panel.scale)

    def formula(totals: Array) -> Array:
        counts = PanelTotals.of(totals)
        excess = ratio(counts.shares, counts.n) - 1 / size
        return np.sqrt((excess**2).sum(axis=0) * (size / (size - 1) if size > 1 else np.nan))

    contributions = panel_contributions(panel.votes, panel.sample.weight, weights_for(panel.scale))
    return panel.sample.statistics(contributions, formula, [ONE_LABEL])[0]


def kappa_ceiling(sample: Sample, tables: Sequence[Pairs], scale: Scale, freedom: int) -> Estimate:
    """Estimate the highest unweighted kappa that two raters' label shares allow (Cohen 1960).

    A table's ceiling is 1 - d / (1 - pe), where d is the total variation distance between its
    margins. The result is the mean over `tables`. It is undefined if any table's kappa is.

    The ceiling is often 1 or near it. So the interval is made for its shortfall from 1, which is a
    distance in `freedom` dimensions.
    """
    plain = weights_for(scale)

    def shortfall(pairs: Pairs) -> ResampledStatistic:
        contributions = pair_contributions(pairs, sample.weight, plain)
        overused = overused_labels(sample, contributions)
        return sample.statistics(
            contributions,
            lambda t: ratio(surplus_on(t, overused), cohen_disagreements(t, plain)[1]),
            [CONSTANT],
        )[0]

    lost = distance_estimate(mean_of([shortfall(pairs) for pairs in tables]), freedom)
    return replace(lost, value=1 - lost.value, low=1 - lost.high, high=1 - lost.low)


def marginal_homogeneity(panel: Panel) -> tuple[float, int, float] | None:
    """Test whether the raters use the labels equally often on the same items.

    Parameters
    ----------
    panel : Panel
        The raters and their labels.

    Returns
    -------
    (float, int, float) or None
        The chi-square statistic, its degrees of freedom, and the p-value. It is None if the raters
        are anonymous, or if there are too many raters or labels. It is also None with fewer than
        two clusters per degree of freedom.

    Notes
    -----
    This is the Cochran-Mantel-Haenszel test with items as strata. It is McNemar's test for two
    raters and two labels, Stuart-Maxwell's for more labels, and Cochran's Q for more raters. With
    clusters, the variance comes from the clusters' totals.

    References
    ----------
    Durkalski, Palesch, Lipsitz and Rust 2003, for clusters.
    """
    size, raters, sample = len(panel.scale), len(panel.raters), panel.sample
    if panel.anonymous or raters * size > _LARGEST_TEST or size > 30:
        return None
    cells, labels = panel.cells, panel.labels_per_row
    shares = dense(panel.votes) * reciprocal(labels)[:, None]
    column = (cells.rater.astype(int) * size)[:, None] + np.arange(size)
    surplus = (cells.code[:, None] == np.arange(size)) - shares[cells.item]
    per_row = gather(
        np.repeat(cells.item, size), column.ravel(), surplus.ravel(), (len(labels), raters * size)
    )
    total = sample.weight @ per_row
    if sample.rows.clusters is None:
        variance = _shuffle_variance(panel, shares)
    else:
        per_cluster = sample.resampler.per_unit(per_row)
        variance = dense(per_cluster.T @ per_cluster)
    values, vectors = np.linalg.eigh(variance)
    kept = values > 1e-9 * max(values.max(), 1e-3)
    freedom = int(kept.sum())
    if sample.rows.clusters is not None and 2 * freedom > sample.rows.clusters.shape[0]:
        return None
    statistic = float(((total @ vectors[:, kept]) ** 2 / values[kept]).sum())
    return statistic, freedom, float(chdtrc(freedom, statistic)) if freedom else 1.0


def _shuffle_variance(panel: Panel, shares: Array) -> Array:
    """The covariance of the raters' label counts if each item's labels were shuffled among them."""
    size, raters, labels = len(panel.scale), len(panel.raters), panel.labels_per_row
    who = gather(panel.cells.item, panel.cells.rater, None, (len(labels), raters))
    variance = np.zeros((raters, size, raters, size))
    per_item = panel.sample.weight * reciprocal(labels - 1)
    for first, second in np.ndindex(size, size):
        amount = per_item * shares[:, first] * ((first == second) - shares[:, second])
        variance[:, first, :, second] = np.diag((amount * labels) @ who) - dense(
            who.T @ scaled(who, amount)
        )
    return variance.reshape(raters * size, -1)
