"""The rules for suspects, bias, repeated runs and a judge's troubles. All simulated."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from helpers import value
from pytest import approx
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.multitest import multipletests

import reliability as rel
from reliability.commands.study import alternative, bias, checks, suspects
from reliability.commands.study.base_rates import WithinTest
from reliability.core.estimate import Estimate

ITEMS = np.arange(100)
TRUTH = ITEMS % 2


def table(**columns):
    return pl.DataFrame(columns).fill_nan(None).with_row_index("item")


def study(columns, **options):
    return rel.study(
        table(**columns), **{"humans": "h*", "judges": "j*", "min_kappa": 0.1} | options
    )


def codes(result):
    return {note["code"] for note in result.notes}


def gap(mean, se=0.01):
    normal = stats.norm(mean, se)
    return SimpleNamespace(
        estimate=lambda: SimpleNamespace(low=normal.ppf(0.025)), below=normal.cdf
    )


@pytest.mark.parametrize(("mean", "suspected"), [(-0.125, [0]), (-0.122, [])])
def test_a_suspect_is_shown_to_be_a_tenth_below_as_one_of_three(mean, suspected):
    """The one-sided p is 0.006 or 0.014, and Holm's method asks for 0.025 / 3."""
    assert suspects.suspects({0: gap(mean), 1: gap(0), 2: gap(0)}, 0.95) == suspected


def test_a_gap_without_an_interval_makes_no_suspect():
    certain = SimpleNamespace(estimate=lambda: SimpleNamespace(low=np.nan), below=np.ones_like)
    assert suspects.suspects({0: certain}, 0.95) == []


def test_of_two_humans_without_gold_neither_is_a_suspect():
    result = study({"h0": TRUTH, "h1": ITEMS // 2 % 2, "j": TRUTH})
    assert result.suspect_humans == []


@pytest.mark.parametrize(
    ("noisy", "p", "outcome"),
    [(0.3, 0.04, "found"), (0.3, 0.06, "unclear"), (-0.3, 0.04, "unclear")],
)
def test_a_bias_is_found_only_if_it_holds_when_the_humans_are_noisy(noisy, p, outcome):
    effect = SimpleNamespace(
        estimate=SimpleNamespace(value=0.5),
        if_noisy=SimpleNamespace(value=noisy, p_value=lambda: p),
    )
    assert bias._outcome(effect, 0.001, 0.05) == outcome
    assert bias._outcome(effect, np.nan, 0.05) == "untested"


@pytest.mark.parametrize(("low", "fails"), [(0.1, False), (-0.1, True)])
def test_without_a_human_gap_a_judge_must_beat_chance_within_criteria(low, fails):
    undefined = Estimate(float("nan"), undefined="no pairs")
    assert WithinTest(SimpleNamespace(low=low), undefined).fails(0.1) == fails


@pytest.mark.parametrize(("items", "tested"), [(5, True), (4, False)])
def test_a_criterion_counts_from_five_items(items, tested):
    result = study({"criterion": [f"c{i // items}" for i in ITEMS], "h": TRUTH, "j": TRUTH})
    assert ("criteria_untested" not in codes(result)) == tested


@pytest.mark.parametrize(
    ("doubt", "blocks", "code", "misread"),
    [
        ("odd", True, "other", True),
        ("odd", False, "other", False),
        (None, True, "other", False),
        (None, False, "numbers_unordered", True),
    ],
)
def test_what_suggests_that_the_labels_were_misread(doubt, blocks, code, misread):
    def note(doubt, blocks, code):
        return SimpleNamespace(kind=SimpleNamespace(doubt=doubt, blocks=blocks), code=code)

    assert checks.may_be_misread([note(None, False, "plain"), note(doubt, blocks, code)]) == misread


@pytest.mark.parametrize("humans", [1, 2])
def test_one_human_gives_no_floor(humans):
    result = study({f"h{i}": TRUTH for i in range(humans)} | {"j": TRUTH})
    assert ("no_floor" in codes(result)) == (humans == 1)


def test_the_alt_test_uses_benjamini_yekutieli(monkeypatch):
    p = [0.001, 0.03, 0.04]
    given, compare = iter(p), alternative.compare_with_human

    def with_p(*arguments):
        found = compare(*arguments)
        names = "n", "judge_better", "human_better", "advantage"
        return SimpleNamespace(p=next(given), **{name: getattr(found, name) for name in names})

    monkeypatch.setattr(alternative, "compare_with_human", with_p)
    (row,) = study(
        dict.fromkeys(("h0", "h1", "h2", "j"), TRUTH), alt_test=True, epsilon=0.1
    ).alt_test
    expected = multipletests(p, method="fdr_by")[0].tolist()
    assert [human["beaten"] for human in row["humans"]] == expected == [True, False, False]


@pytest.mark.parametrize(("policy", "counted"), [("drop", TRUTH), ("as:0", TRUTH * (ITEMS >= 20))])
def test_the_majority_of_runs_is_scored_under_the_policy_for_invalid_answers(policy, counted):
    runs = [table(j=np.where(ITEMS < 20, "?", TRUTH.astype(str)))] * 3
    ratings = rel.read(table(h=TRUTH), *runs, humans="h", judges="j", repeats="first", labels="0,1")
    result = rel.study(ratings, invalid=policy)
    assert value(result, "majority_kappa", "j") == approx(cohen_kappa_score(TRUTH, counted))


def test_a_pick_that_is_admitted_in_every_group_falls_short_in_none():
    assert "short_in_groups" not in codes(study({"g": ITEMS // 50, "h": TRUTH, "j": TRUTH}, by="g"))


def test_a_plain_study_has_no_note_on_adjudication_or_on_a_cut_list():
    result = study({"h0": TRUTH, "h1": TRUTH, "j": TRUTH})
    assert codes(result).isdisjoint({"selective_adjudication", "largest_disagreements"})


def test_a_third_label_on_disputes_alone_is_noticed():
    """The three take turns, so that none of them only breaks ties."""
    turn, disputed = ITEMS % 3, ITEMS < 10
    humans = {
        f"h{i}": np.where(turn == i, np.where(disputed, 1 - TRUTH, np.nan), TRUTH) for i in range(3)
    }
    assert "third_label_on_disputes" in codes(study(humans | {"j": TRUTH}))
