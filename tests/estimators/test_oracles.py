"""Random labels must give what scikit-learn, statsmodels and krippendorff give."""

import krippendorff
import numpy as np
import pytest
from helpers import noisy, study_of
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics
from statsmodels.stats import inter_rater

import reliability as rel

seeds = st.integers(0, 2**32)


def labels(seed, raters, gaps=0.0):
    rng = np.random.default_rng(seed)
    classes = int(rng.integers(2, 6))
    matrix = noisy(
        rng, rng.integers(0, classes, rng.integers(12, 60)), rng.uniform(0.3, 0.95), raters, classes
    )
    matrix[rng.random(matrix.shape) < gaps] = np.nan
    matrix[:classes] = np.arange(classes)[:, None]
    return matrix


@given(seeds, st.sampled_from([None, "linear", "quadratic"]))
def test_cohen(seed, weights):
    a, b = labels(seed, 2).T
    ours = rel.cohen_kappa(a, b, weights=weights)
    assert ours.value == approx(metrics.cohen_kappa_score(a, b, weights=weights), abs=1e-10)
    variance = inter_rater.cohens_kappa(metrics.confusion_matrix(a, b), wt=weights).var_kappa
    assert ours.se**2 == approx(variance, abs=1e-10)


@given(seeds, st.integers(2, 30))
def test_fleiss(seed, raters):
    matrix = labels(seed, raters)
    table, _ = inter_rater.aggregate_raters(matrix)
    assert rel.fleiss_kappa(matrix).value == approx(inter_rater.fleiss_kappa(table), abs=1e-10)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
@given(seeds, st.integers(2, 30), st.booleans())
def test_alpha(level, seed, raters, continuous):
    matrix = labels(seed, 3 if continuous else raters, gaps=0.3) ** 2
    if continuous:
        matrix += np.random.default_rng(seed).random(matrix.shape).round(2)
    expected = krippendorff.alpha(matrix.T, level_of_measurement=level)
    assert rel.krippendorff_alpha(matrix, level=level).value == approx(expected, abs=1e-10)


@given(seeds)
def test_classifier_metrics(seed):
    truth, said = labels(seed, 2).astype(int).T
    ours = rel.classifier_metrics(truth, said)
    assert ours.confusion == tuple(map(tuple, metrics.confusion_matrix(truth, said)))
    for name, theirs in (
        ("accuracy", metrics.accuracy_score),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("mcc", metrics.matthews_corrcoef),
    ):
        assert ours[name].value == approx(theirs(truth, said), abs=1e-10)
    for average in (None, "macro", "weighted"):
        scores = metrics.precision_recall_fscore_support(truth, said, average=average)
        for name, score in zip(("precision", "recall", "f1"), scores, strict=False):
            variants = [average] if average else ours.labels
            assert [ours[name, v].value for v in variants] == approx(np.ravel(score), abs=1e-10)
    for label in ours.labels:
        expected = metrics.recall_score(truth != int(label), said != int(label))
        assert ours["specificity", label].value == approx(expected, abs=1e-10)


@pytest.mark.parametrize("seed", range(6))
def test_cross_check_of_a_ragged_study(seed):
    matrix = labels(seed, 6, gaps=0.15 * (seed % 2))
    judges = matrix[:, 4:].astype(object)
    judges[5:8] = "refused"
    scale = {"level": ("nominal", "ordinal", "interval")[seed % 3]}
    checks = study_of(matrix[:, :4], judges, scale=scale, cross_check=True).cross_check
    assert {
        "cohen_kappa",
        "floor_kappa",
        "pearson" if seed % 3 else "f1",
        "krippendorff_alpha",
    } <= {c["statistic"] for c in checks}
    assert max(abs(check["difference"]) for check in checks) < 1e-10


def test_cross_check_catches_a_wrong_formula(monkeypatch):
    monkeypatch.setattr(
        "reliability.estimators.agreement.chance.kappa_from_disagreement",
        lambda seen, chance: 1.01 - seen / chance,
    )
    matrix = labels(0, 4)
    result = study_of(matrix[:, :3], matrix[:, 3], cross_check=True, level="nominal")
    assert "cross-check disagrees" in result.warnings[0]


@pytest.mark.parametrize("clusters", [None, np.arange(600) % 20])
def test_measurements_give_one_alpha_by_either_route(clusters):
    rng = np.random.default_rng(0)
    scores = 1e6 + rng.normal(size=(600, 1)) + rng.normal(size=(600, 3))
    scores[rng.random(scores.shape) < 0.2] = np.nan
    direct, labelled = (
        rel.krippendorff_alpha(own, "interval", clusters=clusters)
        for own in (scores, scores.tolist())
    )
    rows = [row[~np.isnan(row)] for row in scores if (~np.isnan(row)).sum() > 1]
    within = sum(len(row) * row.var(ddof=1) for row in rows) / sum(map(len, rows))
    assert direct.value == approx(1 - within / np.concatenate(rows).var(ddof=1))
    assert (direct.se, direct.low, direct.n) == approx((labelled.se, labelled.low, labelled.n))
    assert direct.notes == labelled.notes
