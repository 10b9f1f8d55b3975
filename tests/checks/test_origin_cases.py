"""Simulated studies whose labels came about in ways that once misled a command."""

import shlex

import polars as pl
import pytest
from checks.tables import alarms, check, status
from helpers import DATA, figure, value
from pytest import approx
from scipy.stats import sem, t
from sklearn.metrics import cohen_kappa_score

import reliability as rel

HJ, PANEL = "--humans human --judges judge", "--humans h* --judges judge"


@pytest.fixture
def run(cli, monkeypatch):
    monkeypatch.chdir(DATA / "cases/origins")
    return lambda line: cli(*shlex.split(line), "--format", "json").json


def holds(interval, truth):
    return interval["low"] <= truth <= interval["high"]


@pytest.mark.parametrize(
    ("line", "code", "effect"),
    [
        (f"review_queue.csv {PANEL}", "sampling", "blocks"),
        (f"review_queue.csv {PANEL} --drawn-by verdict", "sampling", "corrected"),
        (f"balanced_design.csv {PANEL} --design balanced_design.json", "sampling", "ok"),
        (f"study_unnamed_cluster.csv {PANEL}", "clusters", "corrected"),
        (f"careless_of_two.csv {PANEL}", "careless", "blocks"),
        ("careless_crowd.csv --humans w* --judges judge", "careless", "doubt"),
        ("prelabels.json", "pre_labels", "blocks"),
        (f"second_opinion.csv {PANEL}", "selective_rater", "blocks"),
        (f"ordinal_words.csv {PANEL}", "order", "doubt"),
        (f"ordinal_numbers.csv {PANEL}", "order", "doubt"),
        (f"tuned.csv {HJ}", "tuning", "corrected"),
    ],
)
def test_a_check_leaves_the_study_undecided(run, line, code, effect):
    result = run(f"study {line}")
    assert (result["outcome"], status(result, code)) == ("undecided", effect)


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        (f"review_queue.csv {PANEL}", "--drawn-by random"),
        (f"review_queue.csv {PANEL}", "--skip-check sampling"),
        (f"study_unnamed_cluster.csv {PANEL}", "--cluster none"),
        (f"careless_of_two.csv {PANEL}", "--skip-check careless"),
        ("careless_crowd.csv --humans w* --judges judge", "--skip-check careless"),
        ("prelabels.json", "--skip-check pre_labels"),
        (f"ordinal_words.csv {PANEL}", "--level nominal"),
        (f"tuned.csv {HJ}", "--skip-check tuning"),
    ],
)
def test_a_flag_overrules_the_check(run, line, flag):
    result = run(f"study {line} {flag}")
    assert result["outcome"] == "pass" and not alarms(result)


def test_a_review_queue_shows_the_failures_that_the_judge_misses(run):
    assert holds(figure(run(f"study review_queue.csv {PANEL}"), "false_pass_rate", "judge"), 0.5)


def test_a_set_drawn_by_verdict(run):
    unsure = run(f"correct correct_by_verdict.csv {HJ}")
    assert unsure["outcome"] == "undecided" and holds(unsure, 0.85)
    assert all(
        f"--drawn-by {by}" in check(unsure, "sampling")["text"] for by in ("verdict", "label")
    )
    told = run(f"correct correct_by_verdict.csv {HJ} --drawn-by verdict")
    assert told["outcome"] == "pass" and holds(told, 0.85)


def test_a_set_balanced_by_label(run):
    unsure = run(f"correct balanced_by_label.csv {HJ}")
    assert unsure["outcome"] == "undecided" and holds(unsure, 0.8)
    told = run(f"correct balanced_by_label.csv {HJ} --drawn-by label")
    assert told["outcome"] == "pass" and told["estimate"] == approx(0.8, abs=5e-4)


def test_a_new_system(run):
    files = "correct_new_system_calibration.csv --judged correct_new_system_judged.csv"
    assert holds(run(f"correct {files} {HJ}"), 0.72)


@pytest.mark.parametrize(
    "line",
    [
        f"rank_missing_prompts.csv {HJ}",
        "rank_annotator_per_system.csv --humans ann,bo --judges judge --cluster prompt",
    ],
)
def test_equal_systems_have_no_winner(run, line):
    assert run(f"rank {line}")["winner"] is None


def test_a_strict_annotator_is_not_blamed_on_the_judge(run):
    result = run("rank rank_annotator_per_system.csv --humans ann,bo --judges judge")
    assert status(result, "who_labelled") == "blocks" and not result["favouritism"]


def test_a_ranking_is_as_sure_as_its_prompts_allow(run):
    """The systems are equal, but in this draw the textbook difference estimator parts them too."""
    (pair,) = run(f"rank rank_unnamed_cluster.csv {HJ}")["pairs"]
    table = pl.read_csv("rank_unnamed_cluster.csv", infer_schema=False)
    sign = pl.when(system="a").then(2).otherwise(-2)
    leads = table.group_by("prompt").agg(((pl.col("human", "judge") == "pass") * sign).mean())
    said, error = leads["judge"], (leads["human"] - leads["judge"]).drop_nulls()
    margin = t.ppf(0.975, len(error) - 1) * (sem(said) ** 2 + sem(error) ** 2) ** 0.5
    assert pair["difference"] == approx(said.mean() + error.mean(), abs=0.005)
    assert margin <= (pair["high"] - pair["low"]) / 2 < 1.1 * margin


def test_a_tie_breaker_leaves_the_first_two_as_the_floor(run):
    result = run("study tiebreak.csv --humans ann,bo,cy --judges judge")
    assert check(result, "selective_rater")["text"].startswith("cy ")
    assert not result["suspect_humans"] and status(result, "careless") == "ok"
    assert value(result, "floor_kappa", variant="pairwise") == approx(0.729, abs=5e-4)
    assert value(result, "human_gap", "judge") == approx(-0.119, abs=5e-4)


def test_a_third_score_on_disputes_does_not_lower_the_icc(run):
    result = run("compare third_rater.csv --level interval")
    iccs = [row for row in result["figures"] if row["statistic"].startswith("icc")]
    assert status(result, "selective_rater") == "corrected" and holds(iccs[0], 0.565)
    alone = rel.icc(pl.read_csv("third_rater.csv").drop("item").to_numpy())
    assert alone.low < 0.565 < alone.high
    assert "tie_breaker" in {note.code for note in alone.notes}


def test_a_copy_counts_once(run):
    result = run(f"study copied_human.csv {PANEL}")
    assert "h1, h3" in check(result, "copies")["text"]
    assert result["outcome"] != "fail" and not result["suspect_humans"]


def test_grades_are_also_read_with_quadratic_weights(run):
    result = run(f"study ordinal_numbers.csv {PANEL}")
    table, humans = pl.read_csv("ordinal_numbers.csv"), ["h0", "h1", "h2"]

    def mean_kappa(others):
        pairs = zip(humans, others, strict=True)
        return sum(cohen_kappa_score(table[a], table[b], weights="quadratic") for a, b in pairs) / 3

    gap = mean_kappa(["judge"] * 3) - mean_kappa(["h1", "h2", "h0"])
    assert value(result, "human_gap", "judge", variant="as_grades") == approx(gap)


def test_a_tuned_judge_gets_the_kappa_of_the_test_part(run):
    assert value(run(f"study tuned.csv {HJ}"), "cohen_kappa", "judge") == approx(0.699, abs=5e-4)


@pytest.mark.parametrize("command", [rel.study, rel.audit])
def test_the_tie_breaker_of_nq301(public_data, command):
    path = public_data / "nq301-answers/labels.csv"
    result = command(path, humans="annotator*", judges=["gpt4", "davinci"])
    row = check(result, "selective_rater")
    assert row["status"] == "corrected" and row["text"].startswith("annotator3 ")
    assert not (result.flags if command is rel.audit else result.suspect_humans)
    assert not alarms(result) & {"careless", "copies"}
