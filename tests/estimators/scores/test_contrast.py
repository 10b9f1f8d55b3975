"""The estimators of scores, against definitions, other libraries and simulated populations."""

import numpy as np
import pytest
from scipy import stats

from reliability.estimators.scores.combination import combine_judges
from reliability.estimators.scores.sums import Draw
from reliability.estimators.scores.systems import differences, system_scores
from reliability.evaluation.scoring import UnitScores


def sums_of(humans, *judges, draw=None, step=1e-3, cluster=None):
    """Scores of shape (clusters, systems). The small step turns off the allowance for rarity."""
    row, system = np.indices(humans.shape).reshape(2, -1)
    units = np.arange(len(row))
    named = {str(i): judge.ravel() for i, judge in enumerate(judges)}
    scores = UnitScores("item", units, units, humans.ravel(), named, step, (-np.inf, np.inf), 0)
    draw = draw and Draw(draw.stratum[row], draw.probability[row])
    return scores.sums(row if cluster is None else cluster[row], system, draw)


def gaps(sums):
    judge = combine_judges(sums) if sums.judges else None
    return differences(sums, judge, system_scores(sums, judge))


def first(scores, n):
    return np.where(np.arange(len(scores))[:, None] < n, scores, np.nan)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_with_everything_labelled_a_difference_is_the_paired_t_test(rng):
    y = rng.normal(size=(25, 1)) + rng.normal(size=(25, 2))
    ours, theirs = gaps(sums_of(y, y + rng.normal(size=y.shape))).contrasts, stats.ttest_rel(*y.T)
    assert ours.p_values()[0] == pytest.approx(theirs.pvalue)
    assert np.ravel(ours.limits(0.95)) == pytest.approx(theirs.confidence_interval())


def test_systems_with_no_shared_cluster_get_welchs_test(rng):
    y = rng.normal(size=(30, 2)) * [1, 3]
    apart = np.full((60, 2), np.nan)
    apart[:30, 0], apart[30:, 1] = y.T
    found = gaps(sums_of(apart))
    assert found.contrasts.value[0] == pytest.approx(np.subtract(*y.mean(axis=0)))
    units = np.arange(60)
    scores = UnitScores("item", units, units, y.T.ravel(), {}, 1e-3, (-9, 9), 60)
    found = gaps(scores.sums(units, units // 30))
    assert not found.paired[0]
    welch = stats.ttest_ind(*y.T, equal_var=False)
    assert found.contrasts.p_values()[0] == pytest.approx(welch.pvalue)


def test_a_large_sample_agrees_with_the_regression_estimator(rng):
    f = rng.normal(size=(20_000, 1))
    y = 0.6 * f + rng.normal(0, 0.5, f.shape)
    sums = sums_of(first(y, 2_000), f)
    ours, line = system_scores(sums, sums.judges[0]), stats.linregress(f[:2_000, 0], y[:2_000, 0])
    assert ours.value[0] == pytest.approx(line.intercept + line.slope * f.mean(), abs=1e-3)
    assert ours.variance[0] == pytest.approx(0.25 / 2_000 + 0.36 / 20_000, rel=0.06)


def test_a_judge_that_is_backwards_is_ignored(rng):
    y = rng.normal(size=(200, 2))
    found = gaps(sums_of(first(y, 30), -y)).contrasts
    assert found.value[0] == pytest.approx(np.subtract(*y[:30].mean(axis=0)))
    assert found.variance == found.humans_variance


def test_where_no_cluster_differs_the_interval_is_near_the_rule_of_three():
    y = np.zeros((300, 2))
    low, high = gaps(sums_of(first(y, 30), y, step=1)).contrasts.limits(0.95)
    assert 3 / 30 < high[0] == -low[0] < 4 / 30


def test_judges_with_independent_errors_combine_into_a_narrower_interval(rng):
    y = rng.normal(size=(1_000, 3))
    judges = [y + rng.normal(size=y.shape) for _ in range(3)]
    single = min(gaps(sums_of(first(y, 100), judge)).contrasts.variance.sum() for judge in judges)
    assert gaps(sums_of(first(y, 100), *judges)).contrasts.variance.sum() < 0.8 * single


def test_many_useless_judges_do_not_flatter_the_interval(rng):
    y = rng.normal(size=(300, 2))
    found = gaps(sums_of(first(y, 20), *rng.normal(size=(25, *y.shape)))).contrasts
    assert found.variance[0] > 0.85 * found.humans_variance[0]


def test_a_judge_that_scored_only_the_labelled_items_adds_nothing(rng):
    y = rng.normal(size=(300, 2))
    found = gaps(sums_of(first(y, 40), first(y, 40), rng.normal(size=y.shape))).contrasts
    assert found.variance[0] > 0.85 * found.humans_variance[0]


@pytest.mark.parametrize("cluster", [None, np.arange(1_200) // 2], ids=["whole", "across strata"])
def test_a_stratified_draw_with_unequal_chances_is_unbiased_and_covers(rng, cluster):
    """The humans' difference is 0.3. Strata of the judge's are drawn at 4%, 20% and 60%."""
    found, naive = [], []
    for _ in range(300):
        f = rng.normal(size=(1_200, 2))
        y = 0.5 * f + 0.3 * (f**2 - 1) + rng.normal(0, 0.5, f.shape) + [0.3, 0]
        stratum = np.digitize(f[:, 0], [0.5, 1.5])
        sizes = np.bincount(stratum)
        wanted = np.ceil(sizes * [0.04, 0.2, 0.6])
        place = (stratum[:, None] == np.arange(3)).cumsum(axis=0)[np.arange(1_200), stratum]
        y[place > wanted[stratum]] = np.nan
        sums = sums_of(y, f, draw=Draw(stratum, (wanted / sizes)[stratum]), cluster=cluster)
        gap = gaps(sums).contrasts
        found.append(np.ravel([gap.value, *gap.limits(0.95)]))
        naive.append(gaps(sums_of(y, f)).contrasts.value[0])
    value, low, high = np.transpose(found)
    assert value.mean() == pytest.approx(0.3, abs=0.02)
    assert 0.92 <= np.mean((low <= 0.3) & (high >= 0.3)) <= 0.99
    assert np.mean(naive) > 0.4
