"""Which judge leads a correction, which is refused, and when the sets are said to differ."""

import numpy as np
import polars as pl
import pytest
from helpers import two_way, two_way_ratings, value
from statsmodels.stats.proportion import test_proportions_2indep as two_proportions

import reliability as rel

GOOD = (40, 10, 10, 40)


def codes(result):
    return {note["code"] for note in result.notes}


def with_second(cells, second, more=(50, 50), **options):
    table = two_way(cells, more).with_columns(K=second)
    return rel.correct(table, humans="H", judges="J,K", **options)


@pytest.mark.parametrize(("passes", "differ"), [(635, False), (650, True)])
def test_the_sets_differ_at_the_one_percent_level(passes, differ):
    p = two_proportions(passes, 1000, 51, 100, method="wald").pvalue
    assert 0.005 < p < 0.02 and (p < 0.01) == differ
    result = rel.correct(two_way_ratings((39, 10, 10, 41), (1000 - passes, passes)))
    assert result.sets_differ == ("sets_differ" in codes(result)) == differ


def test_a_mean_from_a_sample_of_high_scores_gets_the_note():
    scores = np.arange(300) % 5
    table = pl.DataFrame({"H": np.where(scores > 2, scores, np.nan), "J": scores}).fill_nan(None)
    result = rel.correct(table.with_row_index("item"), humans="H", judges="J", level="interval")
    assert "sets_differ" in codes(result)


@pytest.mark.parametrize(("cells", "little"), [(GOOD, False), ((26, 24, 24, 26), True)])
def test_a_judge_not_shown_to_beat_chance_adds_little(cells, little):
    assert ("judge_adds_little" in codes(rel.correct(two_way_ratings(cells, (50, 50))))) == little


def test_the_judge_that_best_tells_passes_from_fails_leads():
    assert with_second(GOOD, pl.coalesce("H", "J")).judge == "K"


def test_a_judge_whose_skill_is_unknown_does_not_lead():
    """J answered only the items that the humans passed, and K is at chance."""
    table = two_way((26, 24, 24, 26), (50, 50)).with_columns(
        K="J", J=pl.when(pl.col("H").ne_missing(0)).then("J")
    )
    assert rel.correct(table, humans="H", judges="J,K").judge == "K"


@pytest.mark.parametrize(
    ("answered", "method", "code"),
    [
        (pl.col("H").is_not_null(), "ppi", "no_judged_items"),
        (pl.col("H").ne_missing(0), "rogan-gladen", "one_sided_calibration"),
    ],
)
def test_why_a_judge_is_refused(answered, method, code):
    result = with_second(GOOD, pl.when(answered).then("J"), method=method)
    assert [(row["judge"], row["reason_code"]) for row in result.refused] == [("K", code)]


@pytest.mark.parametrize(("labelled", "corrected"), [(9, False), (10, True)])
def test_a_group_needs_ten_calibration_items(labelled, corrected):
    small = (pl.col("item") % 10 == 0) & (pl.col("item") >= 100 - 10 * labelled)
    table = two_way(GOOD, (50, 50)).with_columns(g=small.cast(pl.Int8))
    result = rel.correct(table, humans="H", judges="J", by="g")
    assert (value(result, "corrected_pass_rate", "J", group="g=1") is not None) == corrected


def test_a_design_weights_the_calibration_set():
    """Every fail is drawn, and a tenth of the passes. The humans agree with the judge."""
    table = two_way((20, 0, 0, 180))
    design = rel.sample(table.drop("H"), judges="J", size=38, balance=True)
    drawn = pl.col("item").cast(pl.String).is_in(design.items)
    table = table.with_columns(pl.when(drawn).then("H"))
    result = rel.correct(table, humans="H", judges="J", design=design)
    assert (result.estimate, result.sets_differ) == (pytest.approx(0.9), False)


@pytest.mark.parametrize("unnamed", [(), (0,), (1,)])
def test_items_are_shared_between_the_sets_only_if_both_have_ids(unnamed):
    tables = two_way(GOOD), two_way(GOOD).drop("H")
    sets = [table.drop("item") if i in unnamed else table for i, table in enumerate(tables)]
    sets[1] = pl.concat([sets[1], two_way((0,) * 4, (5, 5), 100).select(sets[1].columns)])
    calibration, judged = rel.read(sets[0], humans="H", judges="J"), rel.read(sets[1], raters="J")
    assert rel.correct(calibration, judged=judged).sets["judged"] == (110 if unnamed else 10)


def test_a_tie_drops_no_item_of_the_judged_set_that_has_the_same_position():
    table = two_way(GOOD).drop("item").with_columns(H2=pl.col("H").shift(5, fill_value=1))
    calibration = rel.read(table, humans="H*", judges="J")
    judged = rel.read(table["J"].to_frame(), judges="J")
    assert rel.correct(calibration, judged=judged, ties="drop").sets == {
        "calibration": 90,
        "judged": 100,
    }


def test_under_a_design_the_sets_are_never_said_to_differ():
    """Since the draw, the judge has come to fail every item that was not drawn."""
    table = two_way((100, 0, 0, 100))
    design = rel.sample(table.drop("H"), judges="J", size=60)
    drawn = pl.col("item").cast(pl.String).is_in(design.items)
    table = table.with_columns(pl.when(drawn).then("H"), pl.when(drawn).then("J").otherwise(0))
    assert not rel.correct(table, humans="H", judges="J", design=design).sets_differ


def test_each_part_of_a_design_corrects_the_judges_that_answered_in_it():
    table = two_way((100, 0, 0, 100))
    design = rel.sample(table.drop("H"), judges="J", size=80, holdout=0.5)
    item = pl.col("item").cast(pl.String)
    held_out = item.is_in(list(design.population["holdout"]))
    table = table.with_columns(
        pl.when(item.is_in(design.items)).then("H"), K=pl.when(~held_out).then("J")
    )
    result = rel.correct(table, humans="H", judges="J,K", design=design)
    rates = {
        (f["rater"], f["group"]): f["estimate"]
        for f in result.figures
        if f["statistic"] == "corrected_pass_rate" and f["group"]
    }
    assert rates["J", "part=tuning"] == rates["J", "part=holdout"] == pytest.approx(0.5)
    assert rates.get(("K", "part=holdout")) is None
