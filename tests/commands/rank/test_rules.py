"""Each rule behind a rank, a winner or a charge of favouritism. All simulated."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import reliability as rel


def table(prompts=200, **systems):
    """Each system is its columns of labels, by rater. NaN is no label."""
    parts = [
        pl.DataFrame({"prompt": np.arange(prompts), "system": [name] * prompts}).with_columns(
            pl.Series(rater, labels, pl.Float64).fill_nan(None) for rater, labels in raters.items()
        )
        for name, raters in systems.items()
    ]
    return pl.concat(parts, how="diagonal").with_row_index("item")


def ranked(labels, **options):
    return rel.rank(labels, **{"humans": "human", "judges": "j*", "cluster": "prompt"} | options)


def test_favouritism_is_corrected_over_pairs_and_judges():
    """The gap passes a paired t test alone, but not as one of six."""
    truth = np.arange(200) % 2
    errors = {name: np.zeros(200) for name in "abc"}
    errors["b"][0:56:2], errors["b"][1:27:2] = 1, -1
    errors["c"][100:128:2], errors["c"][101:115:2] = 1, -1
    labels = table(**{n: {"human": truth, "j1": truth + e, "j2": truth} for n, e in errors.items()})
    raw = [stats.ttest_rel(errors[a], errors[b]).pvalue for a, b in ("ab", "ac", "bc")]
    expected = multipletests([*raw, 1, 1, 1], method="holm")[1][0]
    assert raw[0] < 0.05 < expected
    test = ranked(labels).favouritism[0]
    assert (test["judge"], test["favoured"], test["disfavoured"]) == ("j1", "b", "a")
    assert test["p_adjusted"] == pytest.approx(expected, rel=0.2)
    assert not test["differs"]
