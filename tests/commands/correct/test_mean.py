"""The corrected mean of scores."""

import numpy as np
import polars as pl
import pytest

import reliability as rel

ROLES = {"humans": "human", "judges": "judge"}
item, human = pl.col("item"), pl.col("human")


@pytest.fixture
def scores():
    """The judge is 2 points harsh, and every one of its scores differs."""
    rng = np.random.default_rng(0)
    truth = rng.normal(6, 1, 3_000)
    return pl.DataFrame(
        {
            "item": np.arange(3_000),
            "topic": np.where(np.arange(3_000) > 2_900, "rare", "usual"),
            "human": truth,
            "judge": truth - 2 + rng.normal(0, 0.4, 3_000),
        }
    ).with_columns(pl.when(item < 200).then(human))


def test_a_continuous_mean_is_the_regression_estimate(scores):
    result = rel.correct(scores, **ROLES, level="interval")
    line = np.polyfit(scores["judge"][:200], scores["human"][:200], 1)
    assert result.estimate == pytest.approx(np.polyval(line, scores["judge"].mean()), abs=0.005)
    assert result.low < 6 < result.high < result.low + 0.16
    assert (result.score, result.sets) == ("mean", {"calibration": 200, "judged": 2_800})
    assert str(result).startswith("The humans' mean score would be")


@pytest.mark.parametrize("start", [100, 200])
def test_the_judged_set_may_come_apart(scores, start):
    together = rel.correct(scores, **ROLES, level="interval")
    larger = scores[start:].drop("human")
    apart = rel.correct(scores[:200], judged=larger, **ROLES, level="interval")
    assert (apart.estimate, apart.low) == pytest.approx((together.estimate, together.low))


def test_a_group_without_labels_has_no_figure(scores):
    result = rel.correct(scores, **ROLES, level="interval", by="topic")
    assert result.find("corrected_score", None, "reference", group="topic=rare").estimate is None
    assert "topic=rare" in result.warnings[0]


def test_a_sample_of_high_scores_is_doubted_in_the_first_line(scores):
    biased = scores.with_columns(pl.when(pl.col("judge") > 4).then(human))
    result = rel.correct(biased, **ROLES, level="interval")
    assert result.sets_differ
    assert "in doubt" in repr(result)


def test_what_suits_only_rates_is_refused(scores):
    with pytest.raises(rel.ReliabilityError, match="is for pass rates"):
        rel.correct(scores, **ROLES, level="interval", method="rogan-gladen")
    with pytest.raises(rel.ReliabilityError, match="fewer than 5"):
        rel.correct(scores[197:], **ROLES, level="interval")
