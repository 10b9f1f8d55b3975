"""Labels with no level that behave like grades or scores."""

import polars as pl
import pytest
from checks.tables import check, counted, status, study
from helpers import value
from pytest import approx


def confused(near, far, order="bac"):
    """Three equally common labels. By chance, a third of the confusions are of the two ends."""
    low, middle, high = order
    pairs = {low + middle: near, middle + high: near, low + high: far}
    counts = {a + b + a: n for pair, n in pairs.items() for a, b in (pair, pair[::-1])}
    same = {low * 3: 300, middle * 3: 300 - near + far, high * 3: 300}
    return counted("h1 h2 j", counts | same)


@pytest.mark.parametrize(
    ("near", "far", "effect"),
    [
        (100, 38, "doubt"),
        (100, 42, "ok"),  # over half as many distant confusions as expected
        (4, 0, "doubt"),  # three orders, each with a chance of (2/3)^16: 0.005
        (3, 0, "ok"),  # 3 (2/3)^12 is 0.023
    ],
)
def test_distant_confusions_must_be_rare_by_half_and_clearly(near, far, effect):
    assert status(study(confused(near, far)), "order") == effect


def test_the_order_comes_from_the_confusions_and_is_never_taken_silently():
    table = confused(40, 0)
    result = study(table)
    assert "in the order b, a, c" in check(result, "order")["text"]
    for variant, given in (
        (None, {"level": "nominal"}),
        ("as_grades", {"level": "ordinal", "labels": list("bac")}),
    ):
        told = study(table, **given)
        assert status(told, "order") == "ok"
        assert value(result, "human_gap", "j", variant=variant) == approx(
            value(told, "human_gap", "j")
        )


def test_whole_numbers_are_ordered_by_their_confusions_too():
    assert "in the order 2, 1, 3" in check(study(confused(40, 0, "213")), "order")["text"]


def test_verdicts_on_pairs_have_no_order():
    names = {"b": "model_a", "a": "tie", "c": "model_b"}
    table = confused(40, 0).with_columns(pl.col("h1", "h2", "j").replace(names))
    assert status(study(table), "order") == "ok"


def test_one_human_shows_no_order():
    assert status(study(confused(40, 0).drop("h2")), "order") == "skipped"


def test_numbers_with_fractions_are_scores_unless_a_level_is_given():
    table = confused(40, 0, "123").with_columns(pl.col("h1", "h2", "j").cast(pl.Float64) * 1.5)
    result, told = study(table), study(table, level="interval")
    assert status(result, "fractions") == "corrected"
    assert value(result, "cohen_kappa", "j") == value(told, "cohen_kappa", "j")
    assert status(study(table, level="nominal"), "fractions") == "ok"
