"""A study of a benchmark whose score is weighted, or a mean."""

from pathlib import Path

import polars as pl
import pytest

import reliability as rel

WEIGHTED = Path(__file__).parents[2] / "data/cases/judges/weighted.csv"
ROLES = {"humans": "human", "judges": "judge", "response": "response"}


def test_a_judge_that_misses_penalties_passes_no_check(cli):
    flags = ("--judges", "judge", "--response", "response", "--points", "weight", "--check")
    run = cli("study", WEIGHTED, *flags)
    assert run.status == 3
    assert "distorts the score" in run.out.splitlines()[0]
    assert "weighted score of 0.48 into 0.68" in run.words


def test_the_same_misses_are_too_small_to_distort_the_mean():
    result = rel.study(WEIGHTED, **ROLES, score="mean")
    error = result.find("judge_error", "judge", "reference", "mean", "response")
    assert error.estimate == pytest.approx(-22 / 600)
    assert (error.high < 0, result.exit_status, result.responses) == (True, 0, None)


def test_a_large_error_that_may_be_chance_is_no_caveat():
    few = pl.read_csv(WEIGHTED).filter(pl.col("response").is_in(["r0", "r1", "r5", "r6", "r7"]))
    result = rel.study(few, **ROLES, points="weight")
    assert result.find("judge_error", "judge", "reference", "weighted", "response").estimate > 0.1
    assert "score_distorted" not in {note["code"] for note in result.notes}


def test_responses_are_all_pass_by_default():
    result = rel.study(WEIGHTED, **ROLES)
    assert (result.protocol["settings"]["score"], result.responses["count"]) == ("all-pass", 60)
