"""The kappa that a judge would have, were its scores shifted and stretched to the reference's."""

from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array
from reliability.counts.contributions import RowContributions
from reliability.counts.matrices import reciprocal
from reliability.counts.patterns import Rows
from reliability.estimators.agreement.chance import CONSTANT, kappa_from_disagreement
from reliability.estimators.judge.correlation import ScorePairs
from reliability.inference.derivative import ratio
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic

# With fewer clusters or items, a line fitted without one of them says nothing.
FEWEST_UNITS = 5


class Recalibration(NamedTuple):
    """Quadratic kappa on three versions of a judge's scores, from one sample so that they pair.

    Attributes
    ----------
    given, shifted, stretched : ResampledStatistic
        On the scores as they are; moved to the reference's mean; and also given its spread.
    offset : float
        The judge's mean less the reference's.
    intercept, slope : float
        The line that gives all the judge's scores the reference's mean and spread. The slope is 0
        for a constant judge.
    """

    given: ResampledStatistic
    shifted: ResampledStatistic
    stretched: ResampledStatistic
    offset: float
    intercept: float
    slope: float


def recalibration(sample: Sample, pairs: ScorePairs) -> Recalibration | None:
    """Recalibrate the second side to the first, each cluster by a line fitted to all the others.

    Quadratic kappa is 2 cov / (var x + var y + (mean x - mean y)^2). Of all rising lines, the one
    that equates the means and variances gives the highest, which is Pearson's r. A line changes a
    cluster's sums in closed form, so no score is visited twice.

    The intervals take the lines as fixed. Kappa is at its peak there, so their error counts only in
    the second order. Returns None if there are too few units, or if the first side is constant.
    """
    if not len(pairs.row) or not (span := float(np.ptp(pairs.first))):
        return None
    centre = float(np.average(pairs.first, weights=pairs.amounts(sample)))
    x, y = (pairs.first - centre) / span, (pairs.second - centre) / span
    units = sample.resampler.per_unit(pairs.contributions(sample, x, y, x**2, y**2, x * y).rows).T
    used = units[0] > 0
    if sample.resampler.frequency_weights @ used < FEWEST_UNITS:
        return None
    totals = (units @ sample.resampler.frequency_weights)[:, None]
    if sample.independent:
        size = np.ones(len(used)) if sample.rows.sampling is None else sample.rows.sampling
    else:
        from scipy.sparse import diags_array

        # Each cluster has its own line, so it becomes one row.
        size = units[0]
        sample = Sample(Rows(size, diags_array(size, format="csr")), sample.method)

    def kappa(intercept: Array | float, slope: Array | float) -> ResampledStatistic:
        n, x, y, xx, yy, xy = units * reciprocal(size)
        yy = intercept**2 * n + 2 * intercept * slope * y + slope**2 * yy
        rows = np.array([n, x, intercept * n + slope * y, xx, yy, intercept * x + slope * xy])
        return sample.statistics(RowContributions(rows.T, used), _quadratic_kappa, [CONSTANT])[0]

    mean_x, mean_y, slopes = _fit(totals - units)
    all_x, all_y, slope = (float(value[0]) for value in _fit(totals))
    return Recalibration(
        given=kappa(0, 1),
        shifted=kappa(mean_x - mean_y, 1),
        stretched=kappa(mean_x - slopes * mean_y, slopes),
        offset=span * (all_y - all_x),
        intercept=centre + span * all_x - slope * (centre + span * all_y),
        slope=slope,
    )


def _fit(totals: Array) -> tuple[Array, Array, Array]:
    """Both sides' means, and the ratio of their standard deviations, from totals x fits."""
    x, y, xx, yy, _ = totals[1:] / totals[0]
    variance = np.where(yy - y**2 > 1e-12 * (1 + yy), yy - y**2, 0)
    return x, y, np.sqrt(np.maximum(xx - x**2, 0) * reciprocal(variance))


def _quadratic_kappa(totals: Array) -> Array:
    x, y, xx, yy, xy = ratio(totals[1:], totals[:1])
    return kappa_from_disagreement(xx + yy - 2 * xy, xx + yy - 2 * x * y)
