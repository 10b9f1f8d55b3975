"""Bias by a column: the effect, and the rules that take a finding to the verdict. All simulated."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from helpers import DATA, figure, noisy
from pytest import approx
from statsmodels.stats.multitest import multipletests

import reliability as rel


def study(columns, by="kind", **options):
    roles = {"gold": "gold"} if "gold" in columns else {"humans": "h*"}
    table = pl.DataFrame(columns).with_row_index("item")
    return rel.study(table, **roles, judges="judge", bias_by=by, **{"min_kappa": 0.3} | options)


def lenient_to_b(size, passed):
    """Two kinds of `size` items, half of them good. The judge passes `passed` bad ones of b."""
    gold = np.arange(2 * size) % 2
    judge = gold.copy()
    judge[size + size % 2 :: 2][:passed] = 1
    return {"kind": np.repeat(["a", "b"], size), "gold": gold, "judge": judge}


def long_is_good(seed, humans, count=4000):
    """A fair judge with errors of its own, where good answers are much longer."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 2, count)
    people = {f"h{i}": labels for i, labels in enumerate(noisy(rng, truth, 0.88, humans).T)}
    length = 2 * truth + rng.normal(size=count)
    return {"length": length, "judge": noisy(rng, truth, 0.9, 1)[:, 0], **people}


def test_self_preference_reaches_the_first_line_and_the_status(cli):
    path = DATA / "cases/judges/self_preference.csv"
    flags = path, "--humans", "human", "--judges", "judge", "--bias-by", "system"
    run = cli("study", *flags, "--check")
    assert run.status == 3 and "biased by system" in run.out.splitlines()[0]
    table = pl.read_csv(path).with_columns(pl.col("system") == "y")
    design = sm.add_constant(table["system", "human"].to_numpy().astype(float))
    fit = sm.OLS(table["judge"].to_numpy(), design).fit(cov_type="HC3")
    found = figure(
        cli("study", *flags, "--format", "json").json, "bias_effect", "judge", variant="system=y"
    )
    assert found["estimate"] == approx(fit.params[1])
    assert found["se"] == approx(fit.bse[1], rel=0.05)


@pytest.mark.parametrize(
    ("size", "passed", "outcome", "status"),
    [
        (100, 20, "found", 3),
        (1000, 51, "found", 3),
        (1000, 49, "slight", 0),
        (20, 2, "not_found", 0),
        (10, 0, "not_found", 0),
        (9, 0, "untested", 3),
    ],
)
def test_an_effect_counts_if_it_is_significant_and_five_points(size, passed, outcome, status):
    result = study(lenient_to_b(size, passed))
    (row,) = result.bias
    assert (result.pick, row["outcome"], result.exit_status) == ("judge", outcome, status)
    assert ("bias" in result.render().splitlines()[0]) == bool(status)
    if outcome != "untested":
        assert row["effect"] == approx(passed / size, abs=1e-9)


def test_a_category_in_two_clusters_is_not_tested():
    columns = lenient_to_b(100, 20) | {"prompt": np.arange(200) // 50}
    assert study(columns, cluster="prompt").bias[0]["outcome"] == "untested"


def test_a_preference_that_the_humans_share_is_no_bias():
    columns = long_is_good(0, humans=3)
    long = columns["length"] > np.median(columns["length"])
    assert columns["judge"][long].mean() - columns["judge"][~long].mean() > 0.5
    (row,) = study(columns, "length").bias
    assert row["outcome"] == "not_found" and row["low"] < 0 < row["high"]


def test_one_humans_noise_is_not_taken_for_the_judges_bias():
    result = study(long_is_good(0, humans=1), "length")
    assert (result.bias[0]["outcome"], result.exit_status) == ("unclear", 3)
    assert "may be biased by length" in result.render().splitlines()[0]


def test_a_planted_length_bias_is_measured_in_the_scales_points():
    rng = np.random.default_rng(0)
    gold, length = rng.integers(1, 5, 2000), rng.permutation(2000) / 2000
    columns = {"gold": gold, "judge": gold + (rng.random(2000) < length), "length": length}
    options = {"level": "interval", "labels": range(1, 6)}
    (row,) = study(columns, "length", **options).bias
    assert (row["outcome"], row["label"]) == ("found", None)
    assert row["effect"] == approx(0.75 - 0.25, abs=0.05)
    (skewed,) = study(columns | {"length": np.exp(9 * length)}, "length", **options).bias
    assert skewed["effect"] == approx(row["effect"])


def test_the_tests_of_one_judge_are_corrected_together():
    columns = lenient_to_b(100, 6) | {"copy": np.repeat(["a", "b"], 100)}
    (alone,), both = study(lenient_to_b(100, 6)).bias, study(columns, "kind,copy").bias
    expected = multipletests([alone["p_adjusted"]] * 2, method="holm")[1]
    assert [row["p_adjusted"] for row in both] == approx(expected)
    assert both[0]["detectable"] > alone["detectable"]


def test_finding_nothing_states_what_could_have_been_found():
    result = study(long_is_good(1, humans=3, count=300), "length")
    (row,) = result.bias
    error = figure(result, "bias_effect", "judge", variant="length")["se"]
    assert row["detectable"] == approx((1.96 + 0.84) * error, rel=0.05)
    said = " ".join(result.render().split())
    assert f"A difference of {100 * row['detectable']:.0f} percentage points" in said


def test_a_blank_is_left_out_and_counted():
    columns = lenient_to_b(100, 20)
    result = study(columns | {"kind": [None] * 20 + list(columns["kind"][20:])})
    assert result.bias[0]["items"] == 180
    assert "leaves out 20 items" in " ".join(result.render().split())


@pytest.mark.parametrize(
    ("change", "by", "said"),
    [
        ({}, "knid", 'no column "knid"'),
        ({"kind": ["a"] * 200}, "kind", "1 different value"),
        ({"kind": [f"text {i}" for i in range(200)]}, "kind", "column of its length"),
        ({"kind": [*map(str, range(199)), "long"]}, "kind", 'item "199" has "long"'),
        ({name: ["p", "q", "r", "s"] * 50 for name in ("gold", "judge")}, "kind", "a direction"),
    ],
)
def test_bad_input_gets_a_remedy(change, by, said):
    with pytest.raises(rel.ReliabilityError, match=said):
        study(lenient_to_b(100, 0) | change, by)


def test_continuous_scores_are_tested_too():
    rng = np.random.default_rng(0)
    gold, kind = rng.normal(5, 1, 400), np.repeat(["a", "b"], 200)
    columns = {"gold": gold, "judge": gold + (kind == "b") + rng.normal(0, 0.3, 400), "kind": kind}
    (row,) = study(columns, level="interval").bias
    assert (row["outcome"], row["effect"]) == ("found", approx(1, abs=0.1))
