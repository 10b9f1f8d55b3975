"""The pairwise kappas and confusion matrices are scikit-learn's."""

from itertools import combinations

import numpy as np
import pytest
from helpers import noisy
from pytest import approx
from sklearn.metrics import cohen_kappa_score, confusion_matrix

import reliability as rel


@pytest.mark.parametrize(("level", "weights"), [("nominal", None), ("ordinal", "quadratic")])
def test_each_pair_is_compared_on_the_items_that_it_shares(level, weights):
    rng = np.random.default_rng(0)
    labels = noisy(rng, rng.integers(0, 3, 150), 0.7, 3, classes=3)
    labels[rng.random(labels.shape) < 0.2] = np.nan
    columns = dict(zip("abc", labels.T, strict=True))
    result, pooled = rel.compare(columns, level=level), 0
    *matrices, panel = result.confusion
    for names, pair, matrix in zip(combinations("abc", 2), result.pairwise, matrices, strict=True):
        first, second = (columns[name] for name in names)
        shared = ~np.isnan(first + second)
        first, second = first[shared], second[shared]
        assert (pair["first"], pair["second"]) == (matrix["first"], matrix["second"]) == names
        assert pair["kappa"] == approx(cohen_kappa_score(first, second, weights=weights))
        assert (pair["n"], pair["agreement"]) == approx((len(first), np.mean(first == second)))
        assert matrix["counts"] == confusion_matrix(first, second).tolist()
        assert f"{pair['kappa']:.3f}" in str(result).partition("each pair of raters")[2]
        pooled += confusion_matrix(first, second) + confusion_matrix(second, first)
    assert (panel["first"], panel["counts"]) == (None, pooled.tolist())


def test_a_contingency_table_is_its_own_confusion_matrix():
    result = rel.compare(rel.from_table([[7, 3], [6, 84]]))
    assert [matrix["counts"] for matrix in result.confusion] == [[[7, 3], [6, 84]]]
    methods = result.render("markdown").partition("## Methods")[2]
    assert "label counts" in methods and "(23)" in methods and "(177)" in methods


def test_a_large_pool_has_one_matrix_and_says_why_it_has_no_pairs():
    rng = np.random.default_rng(0)
    result = rel.compare(noisy(rng, rng.integers(0, 2, 40), 0.8, 31))
    assert result.pairwise == [] and "Not computed for over 30 raters" in str(result)
    assert np.sum([matrix["counts"] for matrix in result.confusion]) == 40 * 31 * 30
