"""The rules of the default gate, each on labels either side of it."""

import numpy as np
import polars as pl
import pytest
from helpers import figure, noisy, two_way, value
from patterns import mirrored, one_human, studied, three_humans, two_humans, verdict
from pytest import approx
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import reliability as rel

ROLES = {"humans": "H*", "judges": "J*"}


def expert(cells, **options):
    """One human, from counts of (human, judge) = 00, 01, 10, 11."""
    return rel.study(two_way(cells), **ROLES, **options)


def bars(result):
    return {row["label"]: (row["bar"], row["outcome"]) for row in result.bars}


# Confirmed, ruled out or open


@pytest.mark.parametrize(("beyond", "outcome"), [(0.003, "undecided"), (-0.003, "fail")])
def test_a_judge_fails_only_if_its_gap_lies_wholly_below_the_margin(beyond, outcome):
    labels = three_humans(5, 30)
    margin = beyond - figure(studied(labels), "human_gap", "J1")["high"]
    assert studied(labels, margin=margin).outcome == outcome


def test_the_study_fails_only_if_every_judge_does():
    labels = {"000 11": 8, "000 01": 32, "100 00": 3, "010 00": 3, "001 00": 3, "000 00": 51}
    result = studied(labels)
    assert [row["outcome"] for row in result.verdicts] == ["undecided", "fail"]
    assert result.outcome == "undecided" and str(result).startswith("Undecided: J1")


def test_an_open_judge_is_a_provisional_pick_only_above_the_floor():
    above, below = studied(two_humans(6, 2, 30)), studied(two_humans(6, 4, 30))
    assert (above.pick, above.standing, above.outcome) == ("J1", "provisional", "undecided")
    assert (below.pick, below.outcome) == (None, "undecided")


def test_a_judge_that_passes_alone_but_not_among_many_needs_the_floor():
    labels = two_humans(40, 22, 200)
    margin = 0.003 - figure(studied(labels), "human_gap", "J1")["low"]
    many = {pattern + pattern[-1] * 4: n for pattern, n in labels.items()}
    assert studied(labels, margin=margin).outcome == "pass"
    found = verdict(many, margin=margin)
    assert (found["admitted"], found["reason_code"]) == (False, "many_tried")


# H3 guesses. The judge's gap is about 0 with them, and -0.26 without.
WITH_A_GUESSER = {"000 0": 200, "001 0": 200, "000 1": 40, "001 1": 40}
WITH_A_GUESSER |= dict.fromkeys(("100 0", "101 0", "010 0", "011 0"), 5)


def test_a_judge_ruled_out_under_one_reading_is_neither_picked_nor_failed():
    result = studied(WITH_A_GUESSER)
    assert "Next: find out why H3 differs" in str(result)
    assert result.suspect_humans == ["H3"]
    assert (result.pick, result.outcome) == (None, "undecided")
    assert studied(WITH_A_GUESSER, gate="floor").outcome == "fail"


def test_humans_who_barely_agree_fail_no_judge():
    result = studied(two_humans(45, 0))
    assert (result.verdicts[0]["reason_code"], result.outcome) == ("weak_floor", "undecided")


def test_a_judge_shown_to_be_below_chance_fails_even_beside_weak_humans():
    result = studied(two_humans(45, 50))
    assert (result.verdicts[0]["reason_code"], result.outcome) == ("no_better_than_chance", "fail")


@pytest.mark.parametrize(("errors", "step"), [(10, "improve J1"), (6, "have the humans label")])
def test_the_advice_follows_the_estimate(errors, step):
    result = studied(two_humans(10, errors, 50))  # the gap is (10 - 2 * errors) / 50
    assert result.outcome == "undecided" and f"Next: {step}" in str(result)


# Bars


@pytest.mark.parametrize("labels", [one_human(10), three_humans(10, 8)])
def test_a_bar_on_kappa_goes_by_the_interval(labels):
    kappa = figure(studied(labels), "cohen_kappa", "J1")
    limits = (
        kappa["low"] - 0.003,
        kappa["low"] + 0.003,
        kappa["high"] - 0.003,
        kappa["high"] + 0.003,
    )
    outcomes = [studied(labels, min_kappa=limit).outcome for limit in limits]
    assert outcomes == ["pass", "undecided", "undecided", "fail"]


def test_a_bar_on_recall_goes_by_wilsons_interval():
    t = stats.t.ppf(0.975, 99)
    low, high = stats.binomtest(85, 100).proportion_ci(2 * stats.norm.cdf(t) - 1, "wilson")
    limits = low - 0.002, low + 0.002, high - 0.002, high + 0.002
    outcomes = [expert((85, 15, 0, 400), min_recall=limit).outcome for limit in limits]
    assert outcomes == ["pass", "undecided", "undecided", "fail"]


@pytest.mark.parametrize(
    ("options", "kappa", "of_fails", "of_passes"),
    [
        ({}, 0.6, 0.7, 0.7),
        ({"min_kappa": 0.8}, 0.8, 0.7, 0.7),
        ({"min_kappa": 0.4}, 0.4, 0.5, 0.5),
        ({"min_recall": 0.9}, 0.6, 0.9, 0.9),
        ({"min_recall": "1=0.9"}, 0.6, 0.7, 0.9),
        ({"min_recall": "pass=0.9,fail=0.8"}, 0.6, 0.8, 0.9),
        ({"min_recall": {0: 0.8}, "min_kappa": 0.5}, 0.5, 0.8, 0.6),
    ],
)
def test_each_flag_replaces_only_its_own_bar(options, kappa, of_fails, of_passes):
    found = {row["label"]: row["bar"] for row in expert((50, 2, 2, 50), **options).bars}
    assert found == approx({None: kappa, "0": of_fails, "1": of_passes})


def test_the_released_gates_have_no_default_bar_on_recall():
    cells = 130, 100, 0, 770
    assert expert(cells).outcome == "fail"
    assert [expert(cells, gate=gate).outcome for gate in ("floor", "confirmed")] == ["pass"] * 2
    assert expert(cells, gate="floor", min_recall=0.7).outcome == "fail"


def test_beside_a_floor_only_a_bar_that_was_asked_for_counts():
    labels = three_humans(25, 32, 100)
    assert not studied(labels, margin=0.5).bars
    assert studied(three_humans(10, 12, 200), min_recall=0.98).outcome == "fail"


def test_next_names_the_class_that_needs_more_labels():
    result = expert((12, 1, 0, 150))
    assert bars(result)["0"] == (0.7, "undecided") and bars(result)["1"] == (0.7, "pass")
    step = " ".join(str(result).split()).partition("Next: ")[2]
    assert step.startswith("label about") and 'true label is "0", before' in step


def test_a_reference_of_one_label_asks_for_the_other():
    text = " ".join(str(expert((0, 0, 3, 57))).split())
    assert "Next: label more items whose true label is" in text and "than chance" not in text


def test_a_reference_of_one_label_rules_nobody_out():
    assert expert((0, 0, 10, 490), labels="0,1").outcome == "undecided"


@pytest.mark.parametrize(("found", "outcome"), [(3, "fail"), (12, "pass"), (20, "pass")])
def test_among_three_labels_only_a_recall_shown_to_be_low_vetoes(found, outcome):
    human = ["a"] * 200 + ["b"] * 200 + ["c"] * 20
    result = rel.study({"H": human, "J": human[: 400 + found] + ["a"] * (20 - found)}, **ROLES)
    assert result.outcome == outcome
    assert ("may fall short on c" in str(result).splitlines()[0]) == (found == 12)


@pytest.mark.parametrize(
    ("given", "said"), [(90, "no bar on a recall"), ("x", "no bar on"), ("maybe=0.5", "not one of")]
)
def test_a_bad_bar_on_recall_is_refused(given, said):
    with pytest.raises(rel.ReliabilityError, match=said):
        expert((50, 2, 2, 50), min_recall=given)


def test_scores_have_no_recall_to_hold_to_a_bar():
    with pytest.raises(rel.ReliabilityError, match="needs classes"):
        rel.study({"H": [1, 2, 3], "J": [1, 2, 3]}, level="interval", min_recall=0.8, **ROLES)


# Sheets


def sheet(*variables):
    """Each variable's patterns, in an order of its own."""
    parts = [
        mirrored(patterns)
        .drop("item")
        .sample(fraction=1, shuffle=True, seed=seed)
        .with_row_index("item")
        .unpivot(index="item", variable_name="rater", value_name=f"v{seed}")
        for seed, patterns in enumerate(variables)
    ]
    return pl.concat(parts, how="align")


EQUAL = two_humans(16, 8)


def on_sheet(*variables, **options):
    return rel.study(sheet(*variables), label="v*", **ROLES, **options)


def mean_gap(result):
    return figure(result, "human_gap", "J1", variant="mean_of_variables")


def test_a_sheet_passes_on_average_where_no_variable_would_alone():
    result = on_sheet(*[two_humans(16, 9)] * 6)
    assert {row["judges"][0]["outcome"] for row in result.variables} == {"undecided"}
    assert result.outcome == "pass" and mean_gap(result)["estimate"] == approx(-0.02)


@pytest.mark.parametrize("cluster", [None, "question"])
def test_the_mean_gap_is_paired_on_the_items(cluster):
    table = sheet(EQUAL).with_columns(v1="v0", v2="v0", question=pl.col("item") // 4)
    result = rel.study(table, label="v*", cluster=cluster, **ROLES)
    alone = figure(result, "human_gap", "J1", group="criterion=v0")
    assert mean_gap(result)["se"] == approx(alone["se"])
    assert mean_gap(result)["low"] == approx(alone["low"], abs=0.005)


@pytest.mark.parametrize(
    ("errors", "outcome", "vetoed", "weak"),
    [
        (12, "pass", [], []),
        (14, "pass", [], ["v0"]),
        (17, "undecided", ["v0"], []),
        (25, "fail", ["v0"], []),
    ],
)
def test_what_one_variable_does_to_a_sheet(errors, outcome, vetoed, weak):
    result = on_sheet(two_humans(16, errors), *[EQUAL] * 11)  # its gap is 0.16 - errors / 50
    (row,) = result.verdicts
    assert (result.outcome, row["vetoed_on"], row["weak_on"]) == (outcome, vetoed, weak)
    assert ("v0" in str(result).splitlines()[0]) == bool(vetoed or weak)


def test_a_sheet_fails_on_average_where_no_variable_would_alone():
    result = on_sheet(*[two_humans(16, 16)] * 8)
    assert {row["judges"][0]["outcome"] for row in result.variables} == {"undecided"}
    assert (result.outcome, result.verdicts[0]["reason_code"]) == ("fail", "fails_human_level")


def test_a_variable_on_which_the_humans_barely_agree_is_not_averaged_away():
    result = on_sheet(two_humans(46, 0), *[EQUAL] * 5)
    assert (result.outcome, result.verdicts[0]["vetoed_on"]) == ("undecided", ["v0"])


@pytest.mark.parametrize(("errors", "outcome"), [(5, "pass"), (18, "undecided"), (40, "fail")])
def test_a_fixed_bar_holds_on_each_variable(errors, outcome):
    assert on_sheet(one_human(errors), one_human(0), one_human(0)).outcome == outcome


def as_criteria(table):
    return table.unpivot(index=["item", "rater"], variable_name="criterion", value_name="label")


def unanswered(table, after):
    skipped = (pl.col("rater") == "J1") & (pl.col("item") >= after)
    return table.with_columns(v0=pl.when(~skipped).then("v0"))


GOOD = two_humans(16, 4)


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize(
    ("table", "outcome", "step"),
    [
        (sheet(one_human(40), *[one_human(0)] * 5), "fail", "keep humans"),
        (sheet(one_human(40), *[GOOD] * 5), "fail", "keep humans"),
        (sheet(two_humans(50, 0), *[GOOD] * 5), "undecided", "make the rubric clearer on v0"),
        (unanswered(sheet(*[GOOD] * 12), 0), "undecided", "run J1 again"),
        (unanswered(sheet(*[GOOD] * 12), 20), "undecided", "run J1 again"),
    ],
)
def test_a_variable_vetoes_alike_as_a_column_and_as_a_criterion(table, outcome, step, long):
    given = {"label": "label"} if long else {"label": "v*"}
    result = rel.study(as_criteria(table) if long else table, **given, **ROLES)
    assert (result.outcome, result.verdicts[0]["vetoed_on"]) == (outcome, ["v0"])
    assert f"Next: {step}" in " ".join(str(result).split())


def test_a_criterion_whose_floor_is_only_estimated_as_weak_stops_nothing():
    table = as_criteria(sheet(two_humans(42, 0), *[GOOD] * 5))
    assert rel.study(table, **ROLES).outcome == "pass"


def test_a_criterion_vetoes_by_its_recall():
    cells = {"lenient": (116, 84, 0, 1800), "sound": (2000, 0, 0, 2000)}
    parts = (two_way(own).with_columns(criterion=pl.lit(name)) for name, own in cells.items())
    lenient = two_way(cells["lenient"])
    assert cohen_kappa_score(lenient["H"], lenient["J"]) > 0.7
    result = rel.study(pl.concat(parts), **ROLES)
    assert (result.outcome, result.verdicts[0]["vetoed_on"]) == ("fail", ["lenient"])


def test_a_variable_that_one_reading_rules_out_is_not_averaged_away():
    result = on_sheet(WITH_A_GUESSER, *[three_humans(5, 0)] * 5)
    assert (result.outcome, result.verdicts[0]["vetoed_on"]) == ("undecided", ["v0"])


def test_next_names_the_variable_and_the_class_that_need_more_labels():
    text = " ".join(str(on_sheet(one_human(24), one_human(0))).split())
    assert "more items whose true v0 is" in text and "whose true v1" not in text


# Tags


def tagged(humans, drops, adds=0):
    """The judge is as good as a human, but `drops` that share of the rare tag c."""
    rng = np.random.default_rng(0)
    has = [rng.random(600) < share for share in (0.5, 0.4, 0.07)]
    ticks = np.array([noisy(rng, tag.astype(int), 0.99, humans + 1) for tag in has]).T > 0
    ticks[-1, :, 2] &= rng.random(600) >= drops
    ticks[-1, :, 2] |= rng.random(600) < adds
    names = [*(f"H{i}" for i in range(humans)), "J"]
    sets = [
        [";".join(np.array(list("abc"))[row]) or "[]" for row in of_rater] for of_rater in ticks
    ]
    return rel.study(dict(zip(names, sets, strict=True)), multi_label=True, **ROLES), ticks


@pytest.mark.parametrize("humans", [1, 2])
def test_a_tag_that_the_judge_misses_vetoes(humans):
    sound, missing = tagged(humans, 0)[0], tagged(humans, 1)[0]
    assert (sound.outcome, missing.outcome) == ("pass", "fail")
    assert missing.verdicts[0]["vetoed_on"] == ["c"]


def test_beside_one_human_a_tag_that_is_given_too_often_leaves_the_judge_open():
    result, ticks = tagged(1, 0, adds=0.15)
    assert cohen_kappa_score(*ticks[:, :, 2]) < 0.5
    assert (result.outcome, result.verdicts[0]["vetoed_on"]) == ("undecided", ["c"])


def test_a_tags_gap_is_that_of_its_ticks():
    result, ticks = tagged(2, 0.5)
    first, second, judge = ticks[:, :, 2]
    gap = np.mean([cohen_kappa_score(human, judge) for human in (first, second)])
    assert value(result, "human_gap", "J", group="tag=c") == approx(
        gap - cohen_kappa_score(first, second)
    )
