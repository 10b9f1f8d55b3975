"""Two estimators that a verdict leans on, against their definitions."""

import numpy as np
import pytest
from scipy import stats

from reliability.core.cells import Sparse
from reliability.estimators.judge.bias import NoisyScores
from reliability.estimators.judge.correlation import of_systems


def test_each_correlation_of_systems_has_its_own_variance():
    """Fisher's z, with the variances that Bonett and Wright (2000) give for ranks."""
    first, second = np.arange(10.0), np.array([1.0, 0, 4, 2, 3, 8, 5, 9, 6, 17])
    found = of_systems(first, second, 0.9)
    rho, tau = stats.spearmanr(first, second).statistic, stats.kendalltau(first, second).statistic
    for name, r, variance in (
        ("spearman", rho, (1 + rho**2 / 2) / 7),
        ("kendall_tau", tau, 0.437 / 6),
    ):
        ends = np.tanh(stats.norm.interval(0.9, np.arctanh(r), np.sqrt(variance)))
        assert (found[name].low, found[name].high) == pytest.approx(ends)
    ends = stats.pearsonr(first, second).confidence_interval(0.9)
    assert (found["pearson"].low, found["pearson"].high) == pytest.approx(ends)


def test_a_harsh_rater_adds_no_noise():
    """One human is always a point below the other, so they agree on the order of the items."""
    kind = 1 + np.arange(40) % 4
    item, rater = np.indices((40, 2)).reshape(2, -1)
    labels = Sparse(item=item, rater=rater, code=kind[item] - rater, shape=(40, 2))
    scores = NoisyScores.of(labels, np.arange(5) / 4)
    assert scores.scatter == pytest.approx(np.zeros(40))
    assert scores.mean == pytest.approx((kind - 0.5) / 4)
