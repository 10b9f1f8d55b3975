"""The corrections for multiple tests match statsmodels."""

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from reliability.inference.multiple import adjust_p_values

pytestmark = pytest.mark.parametrize("method", ["holm", "fdr_bh", "fdr_by"])

FAMILIES = {
    "one": [0.03],
    "unsorted": [0.04, 0.001, 0.03, 0.011, 0.01],
    "ties": [0.02, 0.5, 0.02, 0.001, 0.02, 0.5],
    "ends": [1.0, 0.0, 0.9, 0.0],
    "many": np.random.default_rng(0).random(500) ** 4,
}


@pytest.mark.parametrize("family", FAMILIES)
def test_it_matches_statsmodels(method, family):
    expected = multipletests(FAMILIES[family], method=method)[1]
    np.testing.assert_array_equal(adjust_p_values(FAMILIES[family], method), expected)


def test_nan_counts_as_a_test_with_p_of_one(method):
    expected = multipletests([0.01, 1, 0.02, 1], method=method)[1]
    np.testing.assert_array_equal(adjust_p_values([0.01, np.nan, 0.02, np.nan], method), expected)


def test_an_empty_family_stays_empty(method):
    assert adjust_p_values([], method).shape == (0,)


def test_the_input_is_left_alone(method):
    p_values = np.array([0.04, np.nan, 0.01])
    adjust_p_values(p_values, method)
    np.testing.assert_array_equal(p_values, [0.04, np.nan, 0.01])
