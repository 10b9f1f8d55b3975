"""Small invented studies on which a verdict can look right and be wrong."""

from pathlib import Path

import polars as pl
import pytest
from helpers import figure, value
from pytest import approx
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

import reliability as rel

CASES = Path(__file__).parents[2] / "data/cases/judges"
ONE_HUMAN = "--humans", "human", "--judges", "judge"


def codes(result):
    return {note["code"] for note in result.notes}


@pytest.mark.parametrize(
    "roles",
    [
        {"humans": "A,B,lead"},
        {"humans": "A,B", "adjudicator": "lead"},
        {"humans": "A,B,lead", "adjudicator": "lead"},
        {"humans": "A,B", "adjudicator": "final"},
    ],
)
def test_a_tie_breaker_sets_the_reference_and_not_the_floor(roles):
    table = pl.read_csv(CASES / "tiebreak.csv")
    result = rel.study(CASES / "tiebreak.csv", judges="judge", **roles)
    assert value(result, "human_gap", "judge") == approx(0, abs=1e-12)
    assert value(result, "fleiss_kappa", versus="humans") == approx(
        cohen_kappa_score(table["A"], table["B"])
    )
    assert value(result, "cohen_kappa", "judge") == approx(
        cohen_kappa_score(table["final"], table["judge"])
    )
    assert result.standing == "confirmed"
    assert ("tie_breaker" in codes(result)) == ("adjudicator" not in roles)


def test_a_tie_breaker_is_no_member_of_the_panel_in_compare():
    result = rel.compare(CASES / "tiebreak.csv", humans="A,B,lead", judges="judge")
    assert value(result, "cohen_kappa") == approx(1 - 2 * 88 / 496)


def test_a_role_column_names_an_adjudicator_in_an_engine_too():
    roles = {"A": "human", "B": "human", "final": "adjudicator", "judge": "judge"}
    long = pl.read_csv(CASES / "tiebreak.csv").unpivot(
        list(roles), index="item", variable_name="rater", value_name="label"
    )
    long = long.with_columns(role=pl.col("rater").replace(roles))
    assert rel.study(long.lazy()).verdicts == rel.study(long).verdicts
    assert rel.study(long).protocol["reference"]["adjudicated"] == 496


def test_gold_made_from_the_humans_names_the_remedy(cli):
    run = cli(
        "study", CASES / "tiebreak.csv", "--humans", "A,B", "--gold", "final", "--judges", "judge"
    )
    assert "the humans' own labels" in run.out.splitlines()[0] and "--adjudicator" in run.out


def test_an_outage_gives_no_pick(cli):
    run = cli("study", CASES / "outage.csv", "--humans", "A,B,C", "--judges", "judge", "--check")
    assert run.status == 3 and "unanswered" in run.out.splitlines()[0] and "6 of 200" in run.words
    assert "settle it" not in run.words


def test_four_items_confirm_nothing(cli):
    default = cli("study", CASES / "tiny.csv", *ONE_HUMAN, "--check")
    assert default.status == 3 and default.out.startswith("Undecided: judge is only a provisional")
    assert (
        cli("study", CASES / "tiny.csv", *ONE_HUMAN, "--check", "--gate", "confirmed").status == 3
    )


def test_on_scores_the_judge_closer_to_the_humans_wins():
    options = {"humans": "A,B,C", "judges": "single,mean3", "level": "interval"}
    assert rel.study(CASES / "averaged.csv", **options).pick == "mean3"
    assert (
        rel.study(CASES / "averaged.csv", **options, pick="balanced").decision["rule"] == "balanced"
    )


def test_macro_figures_share_their_classes_and_a_rare_one_is_named():
    table = pl.read_csv(CASES / "rare_class.csv")
    result = rel.study(table, humans="human", labels="no,yes,unsure")
    expected = precision_recall_fscore_support(
        table["human"], table["judge"], average="macro", zero_division=0
    )
    macro = [
        figure(result, name, "judge", variant="macro")["estimate"]
        for name in ("precision", "recall", "f1")
    ]
    assert macro == approx(expected[:3])
    assert '"unsure" (3 items)' in " ".join(result.warnings)
    assert "a class is barely tested" in str(result).splitlines()[0]


def test_a_judge_that_reverses_two_systems_is_picked_with_a_caveat(cli):
    run = cli("study", CASES / "self_preference.csv", *ONE_HUMAN, "--by", "system")
    assert "reverses the order" in run.out.splitlines()[0]
    assert "system=x 50% and system=y 60%, but it gives 62% and 48%" in run.words
