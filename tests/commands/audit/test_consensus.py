"""The audit's consensus, on invented cases, simulated pools and public ones."""

import pickle

import numpy as np
import polars as pl
import pytest
from consensus import measure
from helpers import DATA, noisy, value
from pytest import approx

import reliability as rel
from reliability.commands.audit import consensus as models
from reliability.estimators.models.dawid_skene import dawid_skene

CASES = DATA / "cases/consensus"
MODELS = ["calibrated", "dawid-skene"]


def case(name):
    return pl.read_csv(CASES / f"{name}.csv")


def long(matrix):
    item, rater = np.nonzero(~np.isnan(matrix))
    raters = [f"a{who}" for who in rater]
    return pl.DataFrame({"item": item, "rater": raters, "label": matrix[item, rater].astype(int)})


def with_gold(labels, gold):
    gold = gold.with_columns(rater=pl.lit("gold"), role=pl.lit("gold"))
    return pl.concat([labels.with_columns(role=pl.lit("human")), gold], how="diagonal_relaxed")


def audited(table, level=None, **options):
    return rel.audit(rel.read(table, level=level), **options)


def by_item(result):
    return result.to_frame("consensus").with_columns(pl.col("item").cast(int)).sort("item")


def codes(result):
    return {note["code"] for note in result.notes}


def prose(result):
    return " ".join(result.render().split())


def test_no_near_certainty_is_claimed_without_gold():
    result = audited(case("confidence"))
    assert by_item(result)["confidence"].max() <= 0.97
    assert (by_item(result)["label"] == case("confidence_truth")["label"]).mean() >= 0.85
    assert result.consensus_model["gold_items"] == 0 and "no confidence is above" in prose(result)


def test_gold_brings_the_confidence_to_the_accuracy():
    truth = case("confidence_truth")
    result = audited(with_gold(case("confidence"), truth.head(150)))
    table = by_item(result)
    assert table["confidence"].tail(150).mean() == approx(0.85, abs=0.04)
    right = (table["label"] == truth["label"]).head(150).mean()
    assert value(result, "consensus_accuracy", variant="calibrated") == approx(right)
    assert all(int(row["item"]) >= 150 for row in result.adjudicate)
    assert "calibrated on 150 gold items" in prose(result)


def test_an_items_own_gold_label_plays_no_part_in_its_row():
    gold = case("confidence_truth").head(30)
    changed = gold.with_columns(label=pl.when(item=0).then(pl.lit("a")).otherwise("label"))
    before, after = (by_item(audited(with_gold(case("confidence"), g))) for g in (gold, changed))
    assert before.row(0) == after.row(0) and before.row(1) != after.row(1)


def test_dawid_skene_alone_gives_its_posterior():
    ratings = rel.read(case("confidence").sort("item"))
    posterior = dawid_skene(ratings.cells.sparse(), 3).posterior()
    result = rel.audit(ratings, model="dawid-skene")
    table = by_item(result)
    assert table.columns == ["item", "label", "confidence", "majority", "labels"]
    assert table["confidence"].to_numpy() == approx(posterior.max(axis=1))
    assert (table["confidence"] >= 0.99).mean() == approx(0.997, abs=5e-4)
    assert "Dawid-Skene converged" in prose(result)


@pytest.mark.parametrize("model", MODELS)
def test_row_order_changes_nothing(model):
    one, other = (audited(case(n), model=model) for n in ("pool_order", "pool_order_shuffled"))
    assert one.to_frame("consensus").sort("item").equals(other.to_frame("consensus").sort("item"))
    assert one.adjudicate == other.adjudicate


@pytest.mark.parametrize("model", MODELS)
def test_items_that_are_equally_unsure_are_listed_by_id(model):
    table = long(np.array([[0, 0, 0], [1, 1, 1]] * 4 + [[0, 0, 1]] * 4, dtype=float)).reverse()
    listed = [row["item"] for row in audited(table, model=model).adjudicate]
    assert listed == ["8", "9", "10", "11"]


@pytest.mark.parametrize(("name", "level"), [("confidence", None), ("scores", "interval")])
def test_row_order_changes_nothing_with_gold_and_clusters(name, level):
    table = with_gold(case(name), case(f"{name}_truth").head(60))
    table = table.with_columns(batch=pl.format("b{}", pl.col("item") // 4))
    one, other = (
        rel.audit(rel.read(rows, level=level, cluster="batch"))
        for rows in (table, table.sample(fraction=1, shuffle=True, seed=0))
    )
    assert by_item(one).equals(by_item(other)) and one.adjudicate == other.adjudicate


@pytest.mark.parametrize("model", MODELS)
def test_the_order_of_a_table_without_ids_changes_nothing(model):
    wide = case("pool_order").pivot("rater", index="item", values="label").drop("item")
    one, other = (
        by_item(rel.audit(rel.read(table, humans="h*"), model=model)).drop("item")
        for table in (wide, wide.reverse().select(wide.columns[::-1]))
    )
    assert one.equals(other.reverse())


def test_an_ordinal_consensus_lies_within_the_labels_given():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 5, 400)
    matrix = noisy(rng, truth, 0.95, 6, classes=5)
    matrix[:, 4:] = np.maximum(matrix[:, 4:] - 1, 0)
    matrix[:40, :4] = np.nan  # only the two harsh annotators saw these
    low, high = np.nanmin(matrix, axis=1), np.nanmax(matrix, axis=1)
    for level, within in (("nominal", False), ("ordinal", True)):
        result = audited(long(matrix), level)
        label = by_item(result)["label"].cast(int).to_numpy()
        assert ((low <= label) & (label <= high)).all() == within
        assert ("unanimity_overruled" in codes(result)) != within


def test_the_consensus_of_scores_is_a_mean_with_honest_intervals():
    table, truth = by_item(audited(case("scores"), "interval")), case("scores_truth")["label"]
    error = (table["label"].cast(float) - truth).to_numpy()
    assert np.sqrt(np.mean(error**2)) < 6.35
    assert ((table["low"] <= truth) & (truth <= table["high"])).mean() == approx(0.95, abs=0.03)
    assert table["confidence"].mean() == approx(np.mean(np.abs(error) <= 10), abs=0.05)


@pytest.mark.parametrize("level", ["interval", "ratio"])
def test_scattered_scores_give_an_unsure_mean(level):
    votes = [0, 0, 0, 0, 10, 20, 40, 50, 60, 100]
    extra = pl.DataFrame({"item": 200, "rater": [f"r{i}" for i in range(10)], "label": votes})
    result = audited(pl.concat([case("scores"), extra], how="vertical_relaxed"), level)
    row = by_item(result).row(200, named=True)
    assert float(row["label"]) == approx(28, abs=6) and row["confidence"] < 0.8
    assert (row["majority"], row["labels"]) == (None, 10)  # the median lies between 10 and 20
    listed = {item["item"]: item["votes"] for item in result.adjudicate}
    assert listed["200"] == {"0": 4, "10": 1, "20": 1, "40": 1, "50": 1, "60": 1, "100": 1}


def test_gold_widens_the_intervals_of_scores_that_share_a_bias():
    truth = case("scores_truth").with_columns((pl.col("label") - 20).round().cast(int))
    result = audited(with_gold(case("scores"), truth.head(50)), "interval")
    table = by_item(result)
    assert ((table["low"] <= truth["label"]) & (truth["label"] <= table["high"])).mean() > 0.9
    plain = case("scores").group_by("item").agg(pl.mean("label")).sort("item")["label"]
    for variant, mean in (("plain_mean", plain), ("weighted_mean", table["score"])):
        error = (mean - truth["label"]).abs().head(50).mean()
        assert value(result, "consensus_error", variant=variant) == approx(error)
    assert "On 50 gold items" in prose(result)


def test_scores_that_all_agree_stay_as_they_are():
    table = by_item(audited(long(np.tile([[1.0], [2], [5]], 3)), "interval"))
    assert table["label"].to_list() == table["majority"].to_list() == ["1", "2", "5"]
    assert table["confidence"].max() <= 0.97


def test_a_mean_of_words_is_the_nearest_word():
    words = ["poor", "fair", "good"]
    table = pl.DataFrame({"a": words, "b": words, "c": ["poor", "fair", "fair"]})
    result = rel.audit(rel.read(table, humans="a,b,c", labels=words, level="interval"))
    assert by_item(result)["label"].to_list() == words


def test_a_large_pool_is_told_of_its_simpler_model(monkeypatch):
    assert "simpler_consensus" not in codes(audited(case("confidence")))
    monkeypatch.setattr(models, "MOST_PARAMETERS", 1000)
    monkeypatch.delattr(models, "ebcc")
    result = audited(case("confidence"))
    assert "simpler_consensus" in codes(result) and "averages Dawid-Skene and BWA." in prose(result)


def test_the_models_are_fitted_once_and_only_on_demand(monkeypatch):
    calls, fit = [], models.fit_ensemble

    def counted(*arguments, **keywords):
        calls.append(arguments)
        return fit(*arguments, **keywords)

    monkeypatch.setattr(models, "fit_ensemble", counted)
    result = audited(case("confidence"))
    assert not calls
    assert pickle.loads(pickle.dumps(result)).consensus == result.consensus and len(calls) == 1


@pytest.mark.parametrize("name", ["bluebird", "zencrowd_all"])
def test_on_public_pools_it_keeps_up_with_the_majority_and_is_calibrated(public_data, name):
    row = measure(public_data / "crowd-pools" / name, draws=1)
    assert row.calibrated >= row.majority - 2.5 and row.error <= 9
    assert row.calibrated_with_gold > row.majority
