"""How the verdicts on a sheet's variables are joined under the published gate. All simulated."""

import numpy as np
import polars as pl
import pytest

import reliability as rel

N = 100
TRUTH = np.arange(N) % 2
WORDS = {"tone": ["calm", "angry"], "topic": ["work", "home"], "voice": ["prose", "verse"]}


def labels(errors, words, start):
    """So many errors in a row, or None for no labels."""
    if errors is None:
        return [None] * N
    return np.array(words)[TRUTH ^ ((np.arange(N) - start) % N < errors)].tolist()


def study(judges, humans=((6, 6, 6),) * 3, criteria=False, **options):
    """Each rater is their number of errors on each variable. `criteria` share one scale."""
    names = list(WORDS)[: len(next(iter(judges.values())))]
    raters = {f"h{i}": errors for i, errors in enumerate(humans)} | judges
    parts = []
    for place, (rater, errors) in enumerate(raters.items()):
        part = {"item": np.arange(N), "rater": [rater] * N}
        for name, count in zip(names, errors, strict=False):
            words = ["fail", "pass"] if criteria else WORDS[name]
            part[name] = pl.Series(labels(count, words, min(10 * place, 40)), dtype=pl.String)
        parts.append(pl.DataFrame(part))
    table = pl.concat(parts)
    if criteria:
        table = table.unpivot(names, index=["item", "rater"], variable_name="criterion")
    label = "value" if criteria else names
    return rel.study(table, label=label, humans="h*", judges="j*", gate="floor", **options)


def summary(result):
    return result.pick, result.exit_status, [row["pick_holds"] for row in result.variables]


@pytest.mark.parametrize(
    ("errors", "worst"),
    [((0, 30), "fail"), ((10, 0), "inconclusive"), ((10, 30), "fail"), ((0, 0), "pass")],
)
def test_the_human_level_of_a_sheet_is_that_of_its_worst_variable(errors, worst):
    assert study({"j": errors}).verdicts[0]["human_level"] == worst


@pytest.mark.parametrize(
    ("errors", "expected", "status"),
    [
        ((0, 0), (True, True, "confirmed", "confirmed", 1), 0),
        ((0, 7), (True, True, "provisional", "unconfirmed_on_variable", 1), 0),
        ((0, 30), (False, False, None, None, 1), 1),
        ((0, None), (True, False, None, None, 1), 3),
        ((30, None), (False, False, None, None, 1), 1),
    ],
)
def test_a_judge_must_be_admitted_and_confirmed_on_every_variable(errors, expected, status):
    result = study({"j": errors})
    (row,) = result.verdicts
    fields = "clears_floor", "admitted", "standing", "standing_code", "answered"
    assert tuple(row[name] for name in fields) == expected
    assert (row["reason_code"] == "every_variable") == row["admitted"]
    assert (result.exit_status, result.standing) == (status, row["standing"])
    assert summary(result)[2] == [row["admitted"] or None] * 2


def test_one_judge_that_no_variable_rules_out_leaves_the_sheet_undecided():
    result = study({"j1": (30, 0), "j2": (0, None)})
    assert summary(result) == (None, 3, [None, None])
    assert [row["answered"] for row in result.verdicts] == [1, 0]


@pytest.mark.parametrize(
    ("humans", "clears"), [([(6, 6)], None), ([(6, 6), (None, 6), (None, 6)], True)]
)
def test_the_floor_is_cleared_on_the_variables_that_have_one(humans, clears):
    result = study({"j": (0, 0)}, humans)
    assert result.verdicts[0]["clears_floor"] is clears
    assert result.variables[0]["floor"] is None


@pytest.mark.parametrize(
    ("first", "second", "pick"),
    [((2, 2, 0), (0, 0, 6), "j2"), ((0, 6), (4, 2), "j2"), ((4, 2), (0, 6), "j1")],
)
def test_the_pick_is_the_most_often_picked_and_then_has_the_best_worst_kappa(first, second, pick):
    result = study({"j1": first, "j2": second}, pick="kappa")
    assert summary(result) == (pick, 0, [True] * len(first))
    assert result.decision["runner_up"] == {"j1": "j2", "j2": "j1"}[pick]
    assert result.decision["scores"][pick] == len(first) - 1


@pytest.mark.parametrize(
    ("errors", "options", "holds"),
    [
        (0, {}, True),
        (13, {}, None),  # below the floor, perhaps by luck
        (26, {}, False),  # it fails the human-level test
        (None, {"min_answered": 0}, None),
        (20, {"humans": [(0, 0, 0)], "min_kappa": 0.8}, False),  # shown to be below the bar
        (12, {"humans": [(0, 0, 0)], "min_kappa": 0.8}, None),
    ],
)
def test_a_pooled_pick_yields_only_to_evidence_on_a_criterion(errors, options, holds):
    result = study({"j": (0, 0, errors)}, criteria=True, **options)
    assert summary(result) == ("j", 3 if holds is False else 0, [True, True, holds])
    assert result.standing == ("provisional" if holds is False else "confirmed")
    assert ("not_admitted_on_variable" in {n.code for n in result.caveats}) == (holds is False)


def test_criteria_keep_the_pooled_verdict_on_each_judge():
    result = study({"j1": (30, 30), "j2": (0, 0)}, criteria=True)
    assert [row["admitted"] for row in result.verdicts] == [False, True]
    assert summary(study({"j": (30, 30)}, criteria=True)) == (None, 1, [None, None])


def test_each_variable_has_its_own_figures_and_verdicts():
    """With even shares, kappa is 1 less twice the share of errors."""
    scored, unscored = study({"j": (2, None)}).variables
    (judge,), (absent,) = scored["judges"], unscored["judges"]
    assert (scored["n"], scored["pick"], scored["floor"]) == (N, "j", pytest.approx(0.76))
    assert (judge["kappa"], judge["standing"]) == (pytest.approx(0.96), "confirmed")
    assert judge["admitted"] and judge["reason_code"] == "clears_floor"
    assert scored["counts"] == {"angry": 50, "calm": 50}
    assert (unscored["n"], absent["admitted"], absent["reason_code"]) == (0, False, "not_scored")
    assert [human["kappa"] for human in scored["humans"]] == pytest.approx([0.76] * 3)


def test_a_variable_names_its_own_careless_human():
    result = study({"j": (0, 0)}, [(3, 3), (3, 3), (3, 40)])
    assert [row["suspect_humans"] for row in result.variables] == [[], ["h2"]]
    assert result.suspect_humans == ["h2"]
