"""A point of view is a finding about the guidelines, and no fault of those who hold it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from camps import COLLUDING, SPARSE, Design
from helpers import DATA, figure, noisy
from pytest import approx
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import reliability as rel
from reliability.commands.audit.camps import Division, minority_side

CASES = DATA / "cases/pools"
A, B = ["A1", "A2", "A3"], ["B1", "B2", "B3"]


def flagged(result):
    return {flag["rater"] for flag in result.flags}


def camps(result):
    return [camp["raters"] for camp in result.camps]


def test_two_groups_are_two_camps_and_nobody_is_flagged(cli):
    run = cli("audit", CASES / "two_groups.csv")
    assert run.out.startswith("No annotator is flagged, of 6 tested; the pool divides into 2 camps")
    assert not any(word in run.words for word in ("mistake", "wrong", "without"))
    result = rel.audit(CASES / "two_groups.csv")
    assert camps(result) == [A, B]
    most = result.camps[0]["dividing_items"][0]
    assert (most["votes"], most["other_votes"]) == ({"0": 3}, {"1": 3})


@pytest.mark.parametrize("command", ["audit", "compare"])
def test_agreement_within_and_between_known_teams(cli, command):
    arguments = command, CASES / "two_groups.csv", "--rater-group", "team"
    result = cli(*arguments, "--format", "json").json
    wide = pl.read_csv(CASES / "two_groups.csv").pivot("rater", index="item", values="label")
    for team, names in zip(result["teams"], (A, B), strict=True):
        assert team["raters"] == names
        assert team["within"] == approx(fleiss_kappa(aggregate_raters(wide[names].to_numpy())[0]))
    pairs = np.vstack([wide[a, b].to_numpy() for a in A for b in B])
    between = figure(result, "team_kappa", "A", versus="other teams")
    assert (between["estimate"], between["n"]) == (approx(cohen_kappa_score(*pairs.T)), 800)
    assert "0.58 within A, 0.55 within B, and 0.20 between teams" in cli(*arguments).words


def test_a_rater_in_two_teams_is_refused(cli, write):
    path = write("x.csv", "item,rater,label,team\n1,a,x,red\n1,b,x,red\n2,a,y,blue\n")
    run = cli("compare", path, "--rater-group", "team")
    assert run.status == 2 and 'row 4, column "team": "a" has the group "blue"' in run.words


def test_a_rater_in_no_team_is_named(write):
    path = write("x.csv", "item,rater,label,team\n1,a,x,red\n1,b,x,\n2,a,y,Red\n2,b,x,\n")
    codes = {note["code"] for note in rel.compare(path, rater_group="team").notes}
    assert {"no_team", "one_team"} <= codes


def test_two_experts_are_not_accused():
    result = rel.audit(CASES / "experts.csv")
    assert result.flags == [] and result.alike[0]["raters"] == ["expert1", "expert2"]
    assert "one account, copying, or all of them right" in result.annotators[0]["why"]
    assert "2 give near-identical answers" in str(result).splitlines()[0]


@pytest.mark.parametrize("design", [Design(minority=3), Design(**SPARSE, minority=6)])
def test_a_careful_minority_is_a_camp_whatever_the_order_of_the_rows(design):
    table = design.draw(np.random.default_rng(0))
    result = rel.audit(table)
    assert result.flags == [] and camps(result)[0] == [f"a{i}" for i in range(design.minority)]
    assert camps(rel.audit(table.sample(fraction=1, shuffle=True, seed=0))) == camps(result)


def test_a_guesser_beside_two_camps_is_flagged_and_in_neither():
    rng = np.random.default_rng(0)
    table = Design(minority=3).draw(rng)
    guesses = pl.Series(rng.choice(["pass", "fail"], len(table)))
    table = table.with_columns(label=pl.when(rater="a9").then(guesses).otherwise("label"))
    result = rel.audit(table)
    assert flagged(result) == {"a9"} and list(map(len, camps(result))) == [3, 6]
    assert "Without them" not in str(result)


def test_three_readings_are_three_camps():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 800)
    readings = [np.where(rng.random(800) < 0.15, 1 - truth, truth) for _ in range(3)]
    matrix = np.hstack(
        [noisy(rng, own, 0.93, n) for own, n in zip(readings, (3, 4, 5), strict=True)]
    )
    assert list(map(len, camps(rel.audit(matrix)))) == [3, 4, 5]


def test_gold_can_flag_a_camp():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 400)
    strict = truth * (rng.random(400) < 0.35)
    matrix = np.hstack([noisy(rng, strict, 0.95, 2), noisy(rng, truth, 0.95, 7)])
    result = rel.audit([rel.HumanAdapter(matrix), rel.GoldAdapter(truth)])
    assert camps(result)[0] == ["human1", "human2"]
    assert {f["rater"] for f in result.flags if f["reason"] == "fails gold"} == {"human1", "human2"}


def test_skilled_annotators_are_no_camp():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 2000)
    assert rel.audit(np.hstack([noisy(rng, truth, 0.96, 3), noisy(rng, truth, 0.8, 6)])).camps == []


def test_teams_that_share_only_hard_items_are_no_camps():
    rng = np.random.default_rng(0)
    matrix = noisy(rng, rng.integers(0, 2, 1500), 0.95, 8)
    matrix[:600, :4] = matrix[600:1200, 4:] = np.nan
    matrix[1200:] = noisy(rng, rng.integers(0, 2, 300), 0.75, 8)
    assert rel.audit(matrix).camps == []


@pytest.mark.parametrize("annotators", [6, 12])
def test_colluders_stay_flagged_and_nobody_else_is(annotators):
    design = Design(annotators=annotators, per_item=annotators, colluders=3)
    result = rel.audit(design.draw(np.random.default_rng(0)))
    colluders = [f"a{annotators - back}" for back in (3, 2, 1)]
    assert (flagged(result), result.camps) == (set(colluders), [])
    assert result.alike[0]["raters"] == colluders


CAMPS = Division(first=0.64, second=0.64, between=0.4, p_divided=0.01, p_related=0.01)


@pytest.mark.parametrize(
    ("change", "clear", "related"),
    [
        ({}, True, True),
        ({"between": 0.51}, True, True),
        ({"between": 0.52}, False, True),
        ({"p_divided": 0.011}, False, True),
        ({"p_related": 0.011}, True, False),
        ({"between": 0.1}, True, True),
        ({"between": 0.09}, True, False),
        ({"first": 0.26, "between": 0.2}, True, True),
        ({"first": 0.25, "between": 0.2}, False, True),
        ({"first": 0.25, "second": 0.95, "between": 0.2}, True, True),
    ],
)
def test_what_makes_a_division(change, clear, related):
    division = CAMPS._replace(**change)
    assert (division.clear, division.related) == (clear, related)


@pytest.mark.parametrize(
    ("sizes", "within", "expected"),
    [
        ((2, 3), (0.6, 0.6), 2),
        ((4, 3), (0.6, 0.6), 3),
        ((4, 3), (0.95, 0.6), 4),
        ((4, 3), (1, 1), 3),
        ((3, 3), (0.6, 0.6), 0),
    ],
)
def test_of_two_unrelated_sides_that_with_fewer_voices_is_outvoted(sizes, within, expected):
    first = np.arange(sum(sizes)) < sizes[0]
    division = CAMPS._replace(first=within[0], second=within[1])
    assert minority_side(first, ~first, division).sum() == expected


def test_a_small_difference_on_many_items_is_no_camp():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 5000)
    other = np.where(rng.random(5000) < 0.04, 1 - truth, truth)
    assert rel.audit(np.hstack([noisy(rng, other, 0.9, 3), noisy(rng, truth, 0.9, 4)])).camps == []


def test_camps_are_found_with_two_labels_per_item():
    design = replace(Design(minority=3), items=6000, per_item=2)
    assert camps(rel.audit(design.draw(np.random.default_rng(0))))[0] == ["a0", "a1", "a2"]


@pytest.mark.parametrize(("design", "seed"), [("3 of 7", 53), ("3 of 12, with three labels", 1)])
def test_colluders_neither_take_over_a_pool_nor_divide_it(design, seed):
    pool = COLLUDING[design]
    result = rel.audit(pool.draw(np.random.default_rng(seed)))
    assert {flag["rater"] for flag in result.flags} == {
        f"a{pool.annotators - k}" for k in (1, 2, 3)
    }
    assert not result.camps
