"""A ranking and a corrected mean weight a stratified sample, and show its held-out part alone."""

import json

import numpy as np
import polars as pl
import pytest

import reliability as rel

ITEMS = 4000
ROLES = {"humans": "human", "judges": "judge"}
rng = np.random.default_rng(0)
SYSTEM = np.array(["a", "b"])[np.arange(ITEMS) % 2]
TRUTH = rng.random(ITEMS) < np.where(SYSTEM == "a", 0.95, 0.75)
LABELS = pl.DataFrame(
    {
        "item": [f"i{i}" for i in range(ITEMS)],
        "system": SYSTEM,
        "human": TRUTH.astype(int),
        "judge": (TRUTH ^ (rng.random(ITEMS) < 0.03)).astype(int),
    }
)


def drawn(labels=LABELS, **options):
    return rel.sample(labels.drop("human"), judges="judge", size=600, balance=True, **options)


def returned(items, labels=LABELS):
    return labels.with_columns(pl.when(pl.col("item").is_in(list(items))).then("human"))


def weighted_mean(labels, items, system=None):
    """By definition: an item stands for its stratum's size over the number drawn from it."""
    sample = labels.filter(pl.col("item").is_in(list(items)))
    weight = np.bincount(labels["judge"]) / np.bincount(sample["judge"]).clip(1)
    sample = sample if system is None else sample.filter(system=system)
    return np.average(sample["human"], weights=weight[sample["judge"]])


def first_line(result):
    return " ".join(str(result).split("\n\n")[0].split())


def test_the_design_puts_a_balanced_sample_right():
    design = drawn()
    assert "does not look random" in first_line(rel.rank(returned(design.items), **ROLES))
    result = rel.rank(returned(design.items), design=design, **ROLES)
    assert "does not look random" not in first_line(result)
    for row in result.systems:
        assert row["human_score"] == pytest.approx(
            weighted_mean(LABELS, design.items, row["system"])
        )
        assert row["low"] < TRUTH[row["system"] == SYSTEM].mean() < row["high"]
    saved = json.loads(json.dumps(result.to_dict()))
    assert (saved["winner"], saved["design"]["returned"], saved["held_out"]) == ("a", 600, None)


def test_another_leader_on_the_held_out_part_reaches_the_first_line():
    design = drawn(holdout=0.15)
    held = design.population["holdout"]
    fair = rel.rank(returned(design.items), design=design, **ROLES)
    assert fair.held_out["leader"] == "a"
    assert "other_leader_on_holdout" not in {note["code"] for note in fair.notes}
    swapped = pl.when(pl.col("item").is_in(held[::2])).then(pl.col("system") == "b")
    labels = LABELS.with_columns(human=swapped.otherwise("human").cast(int))
    result = rel.rank(returned(design.items, labels), design=design, **ROLES)
    assert (result.winner, result.held_out["leader"]) == ("a", "b")
    assert "another system leads on the held-out part" in first_line(result)
    assert result.held_out["systems"][0]["human_score"] == pytest.approx(
        weighted_mean(labels, held, "b")
    )


def test_unreturned_rows_reach_the_first_line():
    design = drawn()
    result = rel.rank(returned(design.items[200:]), design=design, **ROLES)
    assert "much of the sheet did not come back" in first_line(result)


def test_a_corrected_mean_is_weighted():
    noise = rng.choice([0, 1], ITEMS)
    labels = LABELS.drop("system").with_columns(
        human=3 * pl.col("human") + noise + 1, judge=3 * pl.col("judge") + 1
    )
    design = drawn(labels, holdout=0.3)
    result = rel.correct(returned(design.items, labels), design=design, score="mean", **ROLES)
    for group, items in ((None, design.items), ("part=holdout", design.population["holdout"])):
        humans = result.find("human_score", None, "reference", group=group)
        assert humans.estimate == pytest.approx(weighted_mean(labels, items))
    assert result.low < labels["human"].mean() < result.high
    assert not result.sets_differ
    assert "Held out" in str(result)
