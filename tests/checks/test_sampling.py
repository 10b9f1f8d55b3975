"""Labelled items that may be no random sample."""

import numpy as np
import polars as pl
import pytest
from checks.tables import ROLES, check, counted, status, study
from helpers import value
from pytest import approx
from scipy.stats import chi2_contingency
from sklearn.metrics import cohen_kappa_score

import reliability as rel

# The judge passes 900 of 1,000 items, and the human labelled 50 of each verdict.
QUEUE = counted("h1 j", {"pp": 45, "fp": 5, "ff": 48, "pf": 2, "-p": 850, "-f": 50})
# The human labelled 50 of each label. The judge's recalls are 0.9 and 0.8.
BALANCED = counted("h1 j", {"pp": 45, "pf": 5, "ff": 40, "fp": 10, "-p": 684, "-f": 216})


def kappa(table, weights=None):
    labelled = table.drop_nulls()
    weight = weights and labelled[weights[0]].replace_strict(weights[1]).to_numpy()
    return approx(cohen_kappa_score(labelled["h1"], labelled["j"], sample_weight=weight))


def shifted(passes, humans_pass=55):
    """The judge passes 50 of 100 labelled items, and `passes` of 1,000 others."""
    counts = {"pp": 45, "fp": 5, "pf": humans_pass - 45, "ff": 95 - humans_pass}
    table = counted("h1 j", counts | {"-p": passes, "-f": 1_000 - passes})
    return table, chi2_contingency([[50, 50], [passes, 1_000 - passes]], correction=False).pvalue


@pytest.mark.parametrize("command", [rel.study, rel.correct])
@pytest.mark.parametrize(
    ("passes", "humans_pass", "level", "effect"),
    [
        (620, 55, 0.01, "ok"),
        (650, 55, 0.01, "doubt"),
        (550, 50, 0.2, "ok"),
        (580, 50, 0.2, "doubt"),
    ],
)
def test_an_even_split_needs_less_of_a_shift(command, passes, humans_pass, level, effect):
    table, p = shifted(passes, humans_pass)
    assert (p < level) == (effect == "doubt")
    assert status(command(table, **ROLES), "sampling") == effect


@pytest.mark.parametrize("command", [rel.study, rel.correct])
@pytest.mark.parametrize("table", [shifted(650)[0], shifted(580, 50)[0]])
def test_the_judges_share_one_chance_of_a_false_alarm(command, table):
    table = table.with_columns(**{f"j{number}": "j" for number in range(5)})
    assert status(command(table, **ROLES), "sampling") == "ok"


def test_a_shift_weights_by_verdict_and_keeps_the_other_reading():
    result = study(QUEUE)
    assert value(result, "cohen_kappa", "j") == kappa(QUEUE, ("j", {"pass": 18, "fail": 2}))
    assert value(result, "cohen_kappa", "j", variant="drawn_by_label") == kappa(QUEUE)
    assert result.outcome == "undecided" and "drawn_by" in check(result, "sampling")["remedy"]


def test_an_even_split_keeps_the_labelled_items_figures():
    assert value(study(BALANCED), "cohen_kappa", "j") == kappa(BALANCED)


def test_drawn_by_verdict_weights_even_without_a_shift():
    table = shifted(550)[0]
    result = study(table, drawn_by="verdict")
    assert status(result, "sampling") == "corrected"
    assert value(result, "cohen_kappa", "j") == kappa(table, ("j", {"pass": 12, "fail": 10}))


def test_drawn_by_random_takes_the_items_as_they_are():
    result = study(QUEUE, drawn_by="random")
    assert status(result, "sampling") == "ok" and value(result, "cohen_kappa", "j") == kappa(QUEUE)


def test_drawn_by_label_also_gives_kappa_at_the_corrected_rate():
    result, rate = study(BALANCED, drawn_by="label"), (0.739 - 0.2) / (0.9 - 0.2)
    assert value(result, "cohen_kappa", "j") == kappa(BALANCED)
    at_rate = kappa(BALANCED, ("h1", {"pass": rate, "fail": 1 - rate}))
    assert value(result, "cohen_kappa", "j", variant="corrected_rate") == at_rate


@pytest.mark.parametrize("drawn_by", [None, "label"])
def test_a_draw_by_label_blocks_with_several_humans(drawn_by):
    result = study(BALANCED.with_columns(h2="h1"), drawn_by=drawn_by)
    assert status(result, "sampling") == "blocks"


@pytest.mark.parametrize(("unsampled", "effect"), [(20, "corrected"), (21, "blocks")])
def test_verdicts_without_labels_may_be_a_fiftieth_of_all(unsampled, effect):
    counts = {"aa": 48, "ca": 2, "bb": 50, "-a": 850 - unsampled, "-b": 50, "-c": unsampled}
    assert status(study(counted("h1 j", counts), drawn_by="verdict"), "sampling") == effect


def test_a_review_of_the_flagged_items_alone_is_unfit():
    result = study(counted("h1 j", {"ff": 95, "pf": 5, "-p": 900}))
    assert "unfit_labels" in {note["code"] for note in result.notes}
    assert result.outcome != "pass"


def test_prompts_that_were_labelled_whole_are_the_units():
    """The judge passes 6 of 12 labelled prompts and 32 of 48 others, which chance can explain."""
    counts = {"pp": 120, "pf": 20, "ff": 100, "-p": 640, "-f": 320}
    table = counted("h1 j", counts, prompt=np.arange(1_200) // 20)
    assert status(study(table, cluster="none"), "sampling") == "ok"
    assert status(study(table.drop("prompt")), "sampling") == "doubt"


def test_drawn_by_verdict_needs_the_unlabelled_items():
    with pytest.raises(rel.ReliabilityError, match="no human labelled"):
        study(QUEUE.drop_nulls(), drawn_by="verdict")


def test_a_design_settles_the_draw():
    table = QUEUE.select("item", "j")
    design = rel.sample(table, judges="j", size=100, balance=True, seed=0)
    drawn = pl.col("item").cast(pl.String).is_in(list(design.items))
    table = table.with_columns(h1=pl.when(drawn).then("j"))
    result = study(table, design=design)
    assert (status(result, "sampling"), status(result, "tuning")) == ("ok", "skipped")
    with pytest.raises(rel.ReliabilityError, match="a design says"):
        study(table, design=design, drawn_by="verdict")


BY_VERDICT = 0.739 * 45 / 55 + 0.261 * 5 / 45
BY_LABEL = (0.76 - 0.2) / (0.9 - 0.2)


@pytest.mark.parametrize(
    ("given", "rate"),
    [
        ({"drawn_by": "verdict"}, BY_VERDICT),
        ({"method": "stratified"}, BY_VERDICT),
        ({"drawn_by": "label"}, BY_LABEL),
        ({"method": "rogan-gladen"}, BY_LABEL),
    ],
)
def test_the_draw_or_the_method_settles_a_correction(given, rate):
    result = rel.correct(BALANCED, **ROLES, **given)
    assert result.outcome == "pass" and result.estimate == approx(rate)


@pytest.mark.parametrize("given", [{"drawn_by": "random"}, {"skip_check": "sampling"}])
def test_a_correction_can_be_told_that_the_draw_was_random(given):
    result = rel.correct(BALANCED, **ROLES, **given)
    assert (result.outcome, result.method) == ("pass", "ppi")


def test_a_correction_in_doubt_spans_both_readings():
    unsure, low, high = (
        rel.correct(BALANCED, drawn_by=by, **ROLES) for by in (None, "verdict", "label")
    )
    assert (unsure.low, unsure.high) == (low.low, high.high)
    assert unsure.outcome == "undecided" and unsure.estimate == approx(BY_LABEL)


def test_a_calibration_set_outside_the_judged_set_is_in_doubt():
    table = shifted(500)[0]
    labelled, rest = table.drop_nulls(), table.filter(pl.col("h1").is_null()).drop("h1")
    assert status(rel.correct(labelled, judged=rest, **ROLES), "sampling") == "doubt"
    assert status(rel.correct(labelled, judged=table.drop("h1"), **ROLES), "sampling") == "ok"


def test_a_ranking_can_be_weighted_by_verdict_but_not_by_label():
    both = pl.concat([QUEUE.with_columns(system=pl.lit(name)) for name in "ab"])
    both = both.drop("item").with_row_index("item")
    assert rel.rank(both, **ROLES).outcome == "undecided"
    result = rel.rank(both, drawn_by="verdict", **ROLES)
    assert result.outcome == "pass"
    assert result.systems[0]["estimate"] == approx(0.9 * 45 / 50 + 0.1 * 2 / 50)
    with pytest.raises(rel.ReliabilityError, match="random sample"):
        rel.rank(both, drawn_by="label", **ROLES)
