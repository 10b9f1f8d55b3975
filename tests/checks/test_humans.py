"""Humans who break ties, give second opinions, copy, guess, or differ in strictness."""

import numpy as np
import polars as pl
import pytest
from checks.tables import ROLES, as_words, check, counted, independent, status, study
from helpers import noisy, value
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel


def tie_breaks(spot_checks):
    """h3 has all 60 disputes, and this many of the 150 passes and of the 150 fails."""
    rest = 150 - spot_checks
    agreed = {"pp-": rest, "ff-": rest, "ppp": spot_checks, "fff": spot_checks}
    return counted("h1 h2 h3", agreed | {"pfp": 15, "pff": 15, "fpp": 15, "fpf": 15})


def selective(table, **options):
    return check(rel.compare(table, humans="h*", **options), "selective_rater")


@pytest.mark.parametrize(
    ("spot_checks", "effect"), [(0, "corrected"), (70, "corrected"), (80, "ok")]
)
def test_a_tie_breaker_has_half_more_of_the_disputes_than_of_the_rest(spot_checks, effect):
    assert selective(tie_breaks(spot_checks))["status"] == effect


def test_the_agreement_rests_on_the_first_labels():
    table = tie_breaks(10)
    first = cohen_kappa_score(table["h1"], table["h2"])
    assert value(rel.compare(table, humans="h*"), "cohen_kappa") == approx(first)


@pytest.mark.parametrize("given", [{"raters": "h*"}, {"skip_check": "selective_rater"}])
def test_a_named_panel_keeps_its_tie_breaker(given):
    assert selective(tie_breaks(0), **given)["status"] == "skipped"


@pytest.mark.parametrize(("disputes", "effect"), [(2, "ok"), (4, "corrected")])
def test_a_few_disputes_may_be_chance(disputes, effect):
    """For one of three, the chances are 3 (2/22)^2 = 0.025 and 3 (4/24)^4 = 0.002."""
    table = counted("h1 h2 h3", {"pp-": 10, "ff-": 10, "pfp": disputes})
    assert selective(table)["status"] == effect


def test_a_hard_batch_is_no_tie_break():
    table = counted("h1 h2 h3 h4", {"ppp-": 150, "fff-": 150, "pf-p": 30, "fp-p": 30})
    assert selective(table)["status"] == "ok"


def test_several_can_share_the_disputes():
    counts = {"pp---": 150, "ff---": 150, "pfp--": 20, "pf-f-": 20, "fp--p": 20}
    assert selective(counted("h1 h2 h3 h4 h5", counts))["text"].startswith("h3, h4, h5 ")


@pytest.mark.parametrize(("agreed", "effect"), [(20, "doubt"), (40, "ok")])
def test_ties_that_are_broken_by_turns_are_a_doubt(agreed, effect):
    """Of the items with three labels, 75% are disputed, or 60%."""
    pairs = dict.fromkeys(["pp-", "p-p", "-pp", "ff-", "f-f", "-ff"], 60)
    counts = pairs | dict.fromkeys(["pfp", "fpp", "ppf"], 20) | {"fff": agreed}
    assert selective(counted("h1 h2 h3", counts))["status"] == effect


def test_a_second_opinion_on_the_judges_disputes_blocks():
    table = counted("h1 h2 j", {"p-p": 200, "f-f": 200, "ppf": 10, "pff": 10, "fpp": 10})
    result = study(table)
    assert (result.outcome, status(result, "selective_rater")) == ("undecided", "blocks")
    assert value(result, "cohen_kappa", "j") == approx(cohen_kappa_score(table["h1"], table["j"]))


def test_second_opinions_by_turns_block():
    first = dict.fromkeys(["p-p", "f-f", "-pp", "-ff"], 100)
    result = study(counted("h1 h2 j", first | dict.fromkeys(["ppf", "pff", "fpf", "ffp"], 10)))
    assert status(result, "selective_rater") == "blocks" and result.outcome != "pass"


def test_a_second_label_on_a_random_part_is_sound():
    table = counted("h1 h2 j", independent(1_000, 0.8, 0.8, 0.8))
    table = table.with_columns(pl.when(pl.col("item") % 5 == 0).then("h2"))
    assert status(study(table), "selective_rater") == "ok"


def with_copy(differences, skill=0.8):
    table = counted("h1 h2 j", independent(400, skill, skill, skill))
    other = pl.col("h1").replace({"pass": "fail", "fail": "pass"})
    return table.with_columns(h3=pl.when(pl.col("item") < differences).then(other).otherwise("h1"))


def test_copies_count_once():
    result, without = study(with_copy(0)), study(with_copy(0).drop("h3"))
    assert status(result, "copies") == "corrected"
    assert value(result, "human_gap", "j") == approx(0) == value(without, "human_gap", "j")


def test_the_copy_with_fewer_labels_is_left_out():
    table = with_copy(0).with_columns(pl.when(pl.col("item") % 4 > 0).then("h1"))
    assert "without h1." in check(study(table), "copies")["text"]


@pytest.mark.parametrize(("differences", "effect"), [(8, "corrected"), (12, "ok")])
def test_copies_have_a_kappa_of_at_least_095(differences, effect):
    assert status(study(with_copy(differences, 0.6)), "copies") == effect


def test_humans_who_all_agree_closely_are_no_copies():
    assert status(study(with_copy(4, 0.98)), "copies") == "ok"


@pytest.mark.parametrize(
    ("items", "second", "judge", "effect"),
    [
        (1_000, 0.5, 0.8, "blocks"),
        (40, 0.5, 0.8, "ok"),  # not significant
        (4_000, 0.5, 0.45, "ok"),  # its higher kappa, 0.405, is under the humans' 0.45
        (10_000, 0.80, 0.9, "ok"),  # its kappas are 0.09 apart
        (10_000, 0.77, 0.9, "blocks"),  # and here 0.117
    ],
)
def test_a_judge_that_is_far_closer_to_one_of_two_humans(items, second, judge, effect):
    table = counted("h1 h2 j", independent(items, 0.9, second, judge))
    assert status(study(table), "careless") == effect


def test_the_judges_share_one_chance_of_a_false_alarm():
    """It sides with h1 on 26 disputes and with h2 on 8, for which McNemar's p is 0.002."""
    table = counted("h1 h2 j", {"ppp": 80, "fff": 80, "pfp": 13, "fpf": 13, "pff": 4, "fpp": 4})
    assert status(study(table), "careless") == "blocks"
    many = table.with_columns(**{f"j{number}": "j" for number in range(9)})
    assert status(study(many), "careless") == "ok"


def test_only_that_judge_is_blocked_and_both_humans_are_named():
    result = study(counted("h1 h2 j1 j2", independent(4_000, 0.9, 0.7, 0.9, 0.69)))
    assert {v["judge"]: v["reason_code"] == "blocked" for v in result.verdicts} == {
        "j1": True,
        "j2": False,
    }
    assert all(name in check(result, "careless")["text"] for name in ("h1", "h2"))


def crowd(accuracies, each=3, items=1_500, one_offs=0):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, items)
    labels = noisy(rng, truth, np.array(accuracies), len(accuracies))
    labels[rng.random(labels.shape).argsort(axis=1) >= each] = np.nan
    extra = np.where(np.eye(items, one_offs), truth[:, None], np.nan)
    columns = {f"h{n}": as_words(own) for n, own in enumerate(np.hstack([labels, extra]).T)}
    judge = as_words(noisy(rng, truth, 0.82, 1)[:, 0])
    return pl.DataFrame(columns | {"j": judge}).with_row_index("item")


@pytest.mark.parametrize("design", [{}, {"each": 2}, {"one_offs": 40}])
def test_a_verdict_must_hold_without_a_crowds_guessers(design):
    table = crowd([0.5] * 8 + [0.92] * 24, **design)
    result = study(table)
    assert "8 of " in check(result, "careless")["text"] and result.outcome == "undecided"
    sound = study(table.drop(f"h{n}" for n in range(8)), skip_check="careless")
    assert value(result, "human_gap", "j", variant="without_least_agreeing") == approx(
        value(sound, "human_gap", "j")
    )


def test_a_small_team_that_works_in_pairs_is_tested_as_a_crowd():
    result = study(crowd([0.5] * 2 + [0.92] * 3, each=2))
    assert "2 of 5" in check(result, "careless")["text"] and result.outcome == "undecided"


def test_workers_with_over_half_the_usual_covariance_are_kept():
    """An accuracy of 0.8 has 0.67 of the covariance that 0.95 has."""
    assert status(study(crowd([0.8] * 8 + [0.95] * 24, items=3_000)), "careless") == "ok"


@pytest.mark.parametrize("each", [2, 3])
def test_equal_workers_with_few_labels_raise_no_doubt(each):
    assert status(study(crowd([0.8] * 40, each, items=150)), "careless") == "ok"


def two_systems(first, second):
    tables = (counted("h1 h2 j", counts) for counts in (first, second))
    both = pl.concat(t.with_columns(system=pl.lit(n)) for t, n in zip(tables, "ab", strict=True))
    return both.drop("item").with_row_index("item")


OWN = {"p-p": 280, "f-f": 120}, {"-pp": 200, "-fp": 80, "-ff": 120}
SHARED = {"ppp": 25, "pfp": 10, "fff": 15}


def test_systems_with_their_own_humans_have_no_winner():
    result = rel.rank(two_systems(*OWN), **ROLES)
    assert (result.winner, result.outcome) == (None, "undecided")
    assert rel.rank(two_systems(*OWN), skip_check="who_labelled", **ROLES).winner == "a"


def test_shared_items_take_out_a_humans_strictness():
    """h2 passes 20 points fewer of the same items, and that is all of the first system's lead."""
    result = rel.rank(two_systems(*(own | SHARED for own in OWN)), **ROLES)
    (pair,) = result.pairs
    assert status(result, "who_labelled") == "corrected" and pair["difference"] == approx(0)
    offset_variance, sampling_variance = (8 / 9) ** 2 * 0.2 * 0.8 / 100, 2 * 0.21 / 450
    assert pair["high"] >= 1.96 * (offset_variance + sampling_variance) ** 0.5


def test_a_real_lead_survives_the_offsets():
    ahead = {"-pp": 300, "-fp": 80, "-ff": 20}
    assert rel.rank(two_systems(OWN[0] | SHARED, ahead | SHARED), **ROLES).winner == "b"


@pytest.mark.parametrize(
    ("most", "fewest", "effect"), [(590, 410, "ok"), (610, 390, "blocks"), (14, 6, "ok")]
)
def test_the_humans_must_be_spread_unevenly_by_a_tenth_and_clearly(most, fewest, effect):
    first, second = (
        {"p-p": a // 2, "f-f": a // 2, "-pp": b // 2, "-ff": b // 2}
        for a, b in ((most, fewest), (fewest, most))
    )
    assert status(rel.rank(two_systems(first, second), **ROLES), "who_labelled") == effect
