"""Intervals, against their definitions worked out item by item."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from helpers import figure, noisy, study_of
from pytest import approx
from scipy import stats
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

import reliability as rel
from reliability.counts.contributions import Pseudo
from reliability.estimators.agreement.registry import REGISTRY
from reliability.evaluation.agreement import build_panel
from reliability.inference.options import IntervalOptions


@pytest.fixture
def clustered():
    rng = np.random.default_rng(3)
    cluster = rng.integers(0, 12, 200)
    accuracy = rng.uniform(0.6, 1, 12)[cluster, None]
    return noisy(rng, rng.integers(0, 2, 200), accuracy, 3).astype(int), cluster


def jackknife_variance(statistic, cluster):
    left_out = [statistic(cluster != g) for g in np.unique(cluster)]
    return (len(left_out) - 1) * np.var(left_out)


def test_perfect_agreement_is_not_certain():
    labels = [1] * 20 + [0] * 10
    kappa = rel.cohen_kappa(labels, labels)
    most_disagreement = proportion_confint(0, 30, method="beta")[1]
    assert (kappa.value, kappa.high) == (1, 1)
    assert kappa.low == approx(1 - most_disagreement / (2 * 2 / 3 * 1 / 3), abs=0.02)


def test_clustered_kappa(clustered):
    (a, b, _), cluster = clustered[0].T, clustered[1]

    def smoothed(keep):
        return cohens_kappa(confusion_matrix(a[keep], b[keep]) + 0.5)

    whole = smoothed(cluster >= 0)
    se = max(jackknife_variance(lambda keep: smoothed(keep).kappa, cluster), whole.var_kappa) ** 0.5
    half = stats.t.ppf(0.975, 11) * se / (1 - whole.kappa**2)
    ours = rel.cohen_kappa(a, b, clusters=cluster)
    assert [ours.low, ours.high] == approx(
        np.tanh(np.arctanh(whole.kappa) + np.array([-half, half]))
    )
    assert ours.value == approx(cohen_kappa_score(a, b))


def test_clustered_rate(clustered):
    (a, b, _), cluster = clustered[0].T, clustered[1]

    def rate(keep):
        return np.mean(b[keep & (a == 1)] == 0)

    share = rate(cluster >= 0)
    n = min(a.sum(), share * (1 - share) / jackknife_variance(rate, cluster))
    alpha = 2 * stats.norm.sf(stats.t.ppf(0.975, 11))
    ours = rel.classifier_metrics(a, b, clusters=cluster)["false_fail_rate"]
    assert (ours.low, ours.high) == approx(proportion_confint(share * n, n, alpha, "wilson"))


def test_bootstrap_resamples_whole_clusters(clustered):
    (a, b, _), cluster = clustered[0].T, clustered[1]
    drawn = np.random.default_rng(5).multinomial(12, [1 / 12] * 12, 200)
    kappas = [cohen_kappa_score(a, b, sample_weight=times[cluster]) for times in drawn]
    ours = rel.cohen_kappa(a, b, clusters=cluster, interval="bootstrap", draws=200, seed=5)
    assert [ours.low, ours.high] == approx(np.quantile(kappas, [0.025, 0.975]))


def test_differences_are_paired(clustered):
    matrix, cluster = clustered
    twins = matrix[:, [2, 2]]
    result = study_of(matrix[:, :2], twins, scale={"clusters": cluster}, interval="bootstrap")
    row = figure(result, "kappa_difference", "judge1", versus="judge2")
    assert (row["estimate"], row["se"], row["low"], row["high"]) == (0, 0, 0, 0)


def test_one_cluster_gives_no_interval():
    kappa = rel.cohen_kappa([0, 1, 1, 0], [0, 1, 0, 0], clusters=["q"] * 4)
    assert kappa.value == approx(0.5)
    assert np.isnan(kappa.low) and "single cluster" in kappa.notes[0]


@pytest.mark.parametrize("raters", [2, 3, 5])
def test_pseudo_item_variance_equals_enumeration(raters):
    rng = np.random.default_rng(raters)
    effect, shares = rng.normal(size=(3, 3)), rng.dirichlet([1, 1, 1])
    effect += effect.T
    items = list(product(range(3), repeat=raters))
    means = [np.mean([effect[a, b] for i, a in enumerate(own) for b in own[:i]]) for own in items]
    expected = np.cov(means, aweights=[shares[list(own)].prod() for own in items], ddof=0)
    pseudo = Pseudo(effect.reshape(9, 1), shares, raters)
    assert pseudo.variance(np.ones((1, 1)))[0] == approx(expected)


@pytest.mark.parametrize("level", ["ordinal", "interval", "ratio"])
@pytest.mark.parametrize("digits", [0, 1])
def test_alpha_standard_error_matches_the_effect_of_adding_and_removing_each_item(level, digits):
    rng = np.random.default_rng(1)
    scores = (rng.gamma(2, 1, (120, 1)) + rng.gamma(1, 0.7, (120, 3))).round(digits)

    def alpha(item, frequency_weights):
        repeats = np.where(np.arange(120) == item, frequency_weights, 1)
        return rel.krippendorff_alpha(np.repeat(scores, repeats, axis=0), level).value

    influence = np.array([(alpha(item, 2) - alpha(item, 0)) / 2 for item in range(120)])
    assert rel.krippendorff_alpha(scores, level).se == approx(np.linalg.norm(influence), rel=0.02)


@pytest.fixture
def unequal():
    """Three clusters of 80 items and 17 of 4, which differ in how well their raters agree."""
    rng = np.random.default_rng(2)
    cluster = np.repeat(np.arange(20), [80] * 3 + [4] * 17)
    accuracy = np.r_[0.7, 0.85, 1, rng.uniform(0.6, 1, 17)][cluster, None]
    return noisy(rng, rng.integers(0, 2, len(cluster)), accuracy, 3).astype(int), cluster


def t_on_kish(sizes):
    return stats.t.ppf(0.975, np.sum(sizes) ** 2 / np.sum(np.square(sizes)) - 1)


def kappas(matrix, cluster=None):
    """The first rater's kappa with each of the other two."""
    ratings = rel.combine(rel.HumanAdapter(matrix), clusters=cluster, labels=[0, 1])
    panel = build_panel(ratings, IntervalOptions())
    return [REGISTRY["cohen_kappa"].compute(replace(panel, raters=[0, other])) for other in (1, 2)]


def test_very_unequal_clusters_count_as_their_effective_number(unequal):
    (a, b, c), cluster = unequal[0].T, unequal[1]

    def smoothed(keep, other=b):
        return cohens_kappa(confusion_matrix(a[keep], other[keep]) + 0.5).kappa

    def limits(statistic):
        centre, se = statistic(cluster >= 0), jackknife_variance(statistic, cluster) ** 0.5
        half = t_on_kish(np.bincount(cluster)) * se / (1 - centre**2)
        return np.tanh(np.arctanh(centre) + np.array([-half, half]))

    ours = rel.cohen_kappa(a, b, clusters=cluster)
    assert [ours.low, ours.high] == approx(limits(smoothed))
    c = np.where(cluster == 2, 1 - c, c)
    first, second = kappas(np.column_stack([a, b, c]), cluster)
    ours = (first - second).estimate()
    halved = limits(lambda keep: (smoothed(keep) - smoothed(keep, c)) / 2)
    assert [ours.low, ours.high] == approx(2 * halved)


def test_a_rate_on_very_unequal_clusters(unequal):
    (a, b, _), cluster = unequal[0].T, unequal[1]

    def rate(keep):
        return np.mean(b[keep & (a == 1)] == 0)

    share, present = rate(cluster >= 0), np.unique(cluster[a == 1])
    n = share * (1 - share) / ((len(present) - 1) * np.var([rate(cluster != g) for g in present]))
    alpha = 2 * stats.norm.sf(t_on_kish(np.bincount(cluster, a)))
    ours = rel.classifier_metrics(a, b, clusters=cluster)["false_fail_rate"]
    assert (ours.low, ours.high) == approx(proportion_confint(share * n, n, alpha, "wilson"))


def test_unequal_clusters_that_are_all_alike_cost_no_degrees_of_freedom():
    block = [(1, 1)] * 4 + [(0, 0)] * 4 + [(0, 1), (1, 0)]
    a, b = np.array(block * 30).T
    even, uneven = (
        rel.cohen_kappa(a, b, clusters=np.repeat(np.arange(10), sizes))
        for sizes in ([30] * 10, [210] + [10] * 9)
    )
    assert (uneven.low, uneven.high) == approx((even.low, even.high))


@pytest.mark.parametrize("table", [[[14, 1], [2, 33]], [[14, 1], [0, 35]], [[4, 2], [1, 193]]])
def test_high_agreement_has_nearly_jeffreys_limits(table):
    cells = np.random.default_rng(0).dirichlet(np.ravel(table) + 0.5, 100_000).T
    first, second = cells[2] + cells[3], cells[1] + cells[3]
    draws = 1 - (cells[1] + cells[2]) / (first * (1 - second) + second * (1 - first))
    low, high = np.quantile(draws, [0.025, 0.975])
    ours = rel.cohen_kappa(rel.from_table(table))
    assert ours.low == approx(low, abs=0.05) and high <= ours.high < high + 0.08


def test_a_kappa_of_094_on_50_items_is_covered():
    off = 0.06 * 0.7 * 0.3
    tables = np.random.default_rng(0).multinomial(50, [0.3 - off, off, off, 0.7 - off], 300)
    estimates = [rel.cohen_kappa(rel.from_table(table.reshape(2, 2))) for table in tables]
    assert np.mean([e.low <= 0.94 <= e.high for e in estimates]) >= 0.92


@pytest.mark.parametrize("clusters", [None, np.arange(50) // 5])
def test_high_agreement_in_a_panel_is_covered(clusters):
    rng = np.random.default_rng(0)

    def panel():
        truth = rng.integers(0, 3, (50, 1))
        return np.where(rng.random((50, 5)) < 0.94**0.5, truth, rng.integers(0, 3, (50, 5)))

    estimates = [rel.fleiss_kappa(panel(), clusters=clusters) for _ in range(200)]
    assert np.mean([e.low <= 0.94 <= e.high for e in estimates]) >= 0.92


def test_many_independent_disagreements_are_on_the_arcsine_scale():
    table = np.array([[130, 10], [12, 248]])

    def without(cell):
        return cohens_kappa(table + 0.5 - (np.arange(4) == cell).reshape(2, 2)).kappa

    whole = cohens_kappa(table + 0.5)
    jackknife = 399 * np.var(np.repeat([without(cell) for cell in range(4)], table.ravel()))
    half = stats.t.ppf(0.975, 399) * (max(jackknife, whole.var_kappa) / (1 - whole.kappa**2)) ** 0.5
    ours = rel.cohen_kappa(rel.from_table(table))
    assert [ours.low, ours.high] == approx(np.sin(np.arcsin(whole.kappa) + np.array([-half, half])))


@pytest.mark.parametrize("design", ["unequal", "high agreement", "low agreement"])
def test_tests_agree_with_the_interval(unequal, design):
    matrix, cluster = unequal
    if design != "unequal":
        accuracy = 0.93 if design == "high agreement" else 0.7
        matrix, cluster = noisy(np.random.default_rng(1), np.arange(80) % 2, accuracy, 3), None
    first, second = kappas(matrix, cluster)
    for statistic in (first, first - second):
        estimate = statistic.estimate()
        assert statistic.below(np.array([estimate.low, estimate.high])) == approx([0.025, 0.975])
        assert (statistic.p_value() < 0.05) == (not estimate.low <= 0 <= estimate.high)


def test_no_test_rules_out_the_estimate_itself():
    perfect, _ = kappas(np.tile(np.arange(30)[:, None] % 2, 3))
    assert perfect.below(np.array([0.9999, 1])) == approx([0.5, 1])


def absolute_agreement(scores):
    """ICC(1,1), from the mean squares of a one-way analysis of variance."""
    f = stats.f_oneway(*scores).statistic
    return (f - 1) / (f + scores.shape[1] - 1)


def test_the_icc_has_a_jackknife_interval_unless_f_is_chosen():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(40, 1)) + rng.normal(size=(40, 3))
    se = jackknife_variance(lambda keep: absolute_agreement(scores[keep]), np.arange(40)) ** 0.5
    u = (absolute_agreement(scores) - 0.25) / 0.75  # the range is -1/2 to 1
    half = stats.t.ppf(0.975, 39) * se / 0.75 / (1 - u**2)
    ours = rel.icc(scores, "ICC(1,1)")
    limits = np.tanh(np.arctanh(u) + np.array([-half, half]))
    assert [ours.low, ours.high] == approx(0.25 + 0.75 * limits)
    f = stats.f_oneway(*scores).statistic / stats.f.ppf([0.975, 0.025], 39, 80)
    ours = rel.icc(scores, "ICC(1,1)", interval="f")
    assert [ours.low, ours.high] == approx((f - 1) / (f + 2))


def test_f_leaves_other_intervals_to_the_jackknife(clustered):
    matrix, cluster = clustered
    for function, clusters in ((rel.fleiss_kappa, None), (rel.icc, cluster)):
        usual, chosen = (
            function(matrix, clusters=clusters, interval=i) for i in ("jackknife", "f")
        )
        assert (chosen.low, chosen.high) == (usual.low, usual.high)


@pytest.mark.parametrize("form", ["ICC(2,1)", "ICC(2,k)"])
def test_the_icc_of_scores_that_are_mostly_fives_is_covered(form):
    rng = np.random.default_rng(0)

    def scores(items):
        latent = (rng.normal(size=(items, 1)) + rng.normal(size=(items, 3))) / 2**0.5
        return 1 + np.searchsorted(stats.norm.ppf([0.01, 0.03, 0.07, 0.15]), latent)

    single = np.corrcoef(scores(200_000).T)[0, 1]
    truth = single if form == "ICC(2,1)" else 3 * single / (1 + 2 * single)
    estimates = [rel.icc(scores(50), form) for _ in range(300)]
    assert np.mean([e.low <= truth <= e.high for e in estimates]) >= 0.92


def test_bootstrap_limits_stay_within_the_range():
    scores = [[1, 1, 1], [2, 2, 2], [2, 2, 2], [2, 2, 2], [2, 2, 1], [3, 3, 3], [2, 2, 2]]
    assert rel.kendall_w(scores, interval="bootstrap", draws=200).high == 1
