"""The audit: its figures against their definitions, and its flags on planted faults."""

import csv
from dataclasses import replace

import krippendorff
import numpy as np
import polars as pl
import pytest
from helpers import figure, noisy, value
from pools import REASONS, Design
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel
from reliability.estimators.models.dawid_skene import dawid_skene

POOL = rel.dataset("pool_simulated")
SMALL = Design(annotators=40, labels_each=200, accuracy=(0.8, 0.95))


def reasons(table, **reading):
    return {(flag["rater"], flag["reason"]) for flag in rel.audit(rel.read(table, **reading)).flags}


def relabelled(table, rater, labels):
    return table.with_columns(
        label=pl.when(pl.col("rater") == rater).then(labels).otherwise("label")
    )


@pytest.mark.parametrize("hard", [0, 0.2])
def test_planted_annotators_are_flagged_for_the_right_reason(hard):
    design = Design(annotators=60, prevalence=(1 / 3,) * 3, hard=hard)
    table, _, faults = design.draw(np.random.default_rng(0))
    assert reasons(table) == {(rater, REASONS[fault]) for rater, fault in faults.items()}
    assert reasons(design.draw(np.random.default_rng(1), planted=0)[0]) == set()


def test_honest_differences_are_not_flagged_however_many_labels_show_them():
    design = Design(annotators=20, labels_each=3000, accuracy=(0.75, 0.97))
    assert reasons(design.draw(np.random.default_rng(0), planted=0)[0]) == set()


def test_an_accurate_annotator_of_a_rare_label_is_not_constant_or_harsh():
    design = replace(SMALL, prevalence=(0.96, 0.04), accuracy=(0.78, 0.85))
    table, truth, _ = design.draw(np.random.default_rng(0), planted=0)
    assert reasons(relabelled(table, "a0", pl.Series(truth[table["item"]]))) == set()


@pytest.mark.parametrize(("label", "reason"), [(0, "harsh"), (1, "lenient")])
def test_harsh_and_lenient(label, reason):
    rng = np.random.default_rng(0)
    table, _, _ = SMALL.draw(rng, planted=0)
    leaning = pl.Series(np.where(rng.random(len(table)) < 0.55, label, table["label"]))
    assert reasons(relabelled(table, "a0", leaning)) == {("a0", reason)}


def test_clearly_below_the_pool():
    rng = np.random.default_rng(0)
    table, truth, _ = replace(SMALL, labels_each=400).draw(rng, planted=0)
    weak = pl.Series(noisy(rng, truth[table["item"]], 0.65, 1)[:, 0].astype(int))
    assert reasons(relabelled(table, "a0", weak)) == {("a0", "clearly below the pool")}


def test_drift_is_an_annotators_own_and_not_the_batchs():
    rng = np.random.default_rng(0)
    table, _, _ = replace(SMALL, labels_each=400).draw(rng, planted=0)
    table = table.with_columns(when=pl.datetime(2026, 1, 1) + pl.duration(minutes="item"))
    late = table["item"].to_numpy() > 1600
    tired = pl.Series(np.where(late, rng.integers(0, 2, len(table)), table["label"]))
    assert reasons(relabelled(table, "a0", tired), time="when") == {("a0", "drifts over time")}
    assert reasons(table.with_columns(label=tired), time="when") == set()


def test_failing_gold_needs_no_overlap():
    rng = np.random.default_rng(0)
    table, truth, _ = SMALL.draw(rng, planted=0)
    items = np.arange(60) + len(truth)
    extra = {"item": [*items, *items], "rater": ["gold"] * 60 + ["new"] * 60}
    extra["label"] = [*items % 2, *rng.integers(0, 2, 60)]
    known = pl.DataFrame({"item": range(300), "rater": "gold", "label": truth[:300]})
    assert reasons(pl.concat([table, known, pl.DataFrame(extra)])) == {("new", "fails gold")}


def test_a_pair_that_copies_is_reported_and_is_flagged_only_on_gold():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, 300)
    matrix = noisy(rng, truth, 0.8, 8, 3)
    matrix[:, 1] = matrix[:, 0]
    result = rel.audit(rel.HumanAdapter(matrix))
    assert result.flags == []
    assert result.alike == [{"raters": ["human1", "human2"], "agreement": 1, "items": 300}]
    flags = rel.audit([rel.HumanAdapter(matrix), rel.GoldAdapter(truth)]).flags
    assert [(f["rater"], f["reason"]) for f in flags] == [
        (f"human{i}", "shares mistakes") for i in (1, 2)
    ]
    matrix[:, :2] = truth[:, None]
    assert rel.audit([rel.HumanAdapter(matrix), rel.GoldAdapter(truth)]).flags == []


def test_few_labels_are_too_little_data():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, 200)
    matrix = noisy(rng, truth, 0.95, 6, 3)
    matrix[:, 0] = np.where(np.arange(200) < 19, (truth + 1) % 3, np.nan)
    result = rel.audit(matrix)
    assert (result.flags, result.annotators[0]["status"]) == ([], "too little data")


@pytest.mark.parametrize("clustered", [False, True])
def test_each_annotators_figures(clustered):
    rng = np.random.default_rng(0)
    matrix = noisy(rng, rng.integers(0, 2, 80), 0.8, 4)
    clusters = np.arange(80) // 5 if clustered else None
    result = rel.audit(rel.combine(rel.HumanAdapter(matrix), clusters=clusters))
    own, others = matrix[:, 0], matrix[:, 1:]
    majority = others.sum(axis=1) // 2
    assert value(result, "cohen_kappa", "human1") == approx(cohen_kappa_score(own, majority))
    assert value(result, "percent_agreement", "human1") == approx(np.mean(own == majority))
    assert value(result, "label_share_gap", "human1", variant="1") == approx(
        own.mean() - others.mean()
    )
    without, direct = (
        figure(result, "alpha_without", "human1"),
        rel.krippendorff_alpha(others, clusters=clusters),
    )
    assert without["estimate"] == approx(
        krippendorff.alpha(others.T, level_of_measurement="nominal")
    )
    assert (without["low"], without["high"]) == approx((direct.low, direct.high))


def test_islands_and_lone_labels():
    gap = None
    result = rel.audit([[1, 1, gap, gap], [0, 0, gap, gap], [gap, gap, 1, 0], [gap, gap, gap, 1]])
    assert result.islands == [["rater1", "rater2"], ["rater3", "rater4"]]
    assert result.pool["labels_per_item"] == {"1": 1, "2": 3}
    assert "2 islands" in str(result)


def test_dawid_skene_recovers_the_confusion_matrices():
    rng = np.random.default_rng(0)
    truth = (rng.random(6000) < 0.3).astype(int)
    recalls = np.array([[0.9, 0.6], [0.7, 0.95], [0.8, 0.8], [0.95, 0.5], [0.2, 0.2]])
    matrix = np.where(
        rng.random((6000, 5)) < recalls[:, truth].T, truth[:, None], 1 - truth[:, None]
    )
    fit = dawid_skene(rel.combine(rel.HumanAdapter(matrix)).cells.sparse(), 2)
    assert fit.converged and fit.prevalence == approx([0.7, 0.3], abs=0.02)
    assert fit.confusion[:, [0, 1], [0, 1]] == approx(recalls, abs=0.03)


def test_consensus_on_the_crowd(public_data):
    result = rel.audit(rel.read(public_data / "crowd-product/labels.csv"), model="dawid-skene")
    assert value(result, "consensus_accuracy", variant="majority") == approx(0.8966, abs=5e-5)
    assert value(result, "consensus_accuracy", variant="dawid_skene") >= 0.936
    blind = rel.audit(
        rel.read(pl.read_csv(public_data / "crowd-product/labels.csv").filter(role="human")),
        model="dawid-skene",
    )
    assert blind.to_frame("consensus").equals(result.to_frame("consensus"))


def test_repeats_give_self_consistency_and_no_second_rater(cli, public_data):
    result = cli("audit", public_data / "anaesthesia/labels.csv", "--format", "json").json
    own = [
        value(result, name, "anaesthetist1") for name in ("self_kappa", "self_alpha", "flip_rate")
    ]
    assert own == approx([0.6941, 0.6964, 13 / 45], abs=5e-5)
    rounds = [
        value(result, "round_kappa", "anaesthetist1", variant=v) for v in ("1-2", "1-3", "2-3")
    ]
    assert rounds == approx([0.7237, 0.7824, 0.5820], abs=5e-5)
    assert value(result, "fleiss_kappa", versus="humans") == approx(0.5824, abs=5e-5)
    assert result["repeats"] == [
        {"rater": "anaesthetist1", "items": 45, "repeats": 90, "invalid": 0, "inconsistent": 13}
    ]


def test_the_command_and_its_exports(cli, tmp_path):
    people, labels = tmp_path / "annotators.csv", tmp_path / "consensus.csv"
    run = cli("audit", POOL, "--by", "topic", "--annotators", people, "--consensus", labels)
    assert run.out.startswith("3 of 24 annotators need attention") and "optimistic" in run.words
    assert max(map(len, run.out.splitlines())) <= 100 and "sim-01" not in run.out
    rows = {row["rater"]: row for row in csv.DictReader(people.open())}
    assert {name: row["reasons"] for name, row in rows.items() if row["reasons"]} == {
        "sim-07": "no better than chance",
        "sim-13": "nearly constant",
        "sim-20": "swapped labels",
    }
    assert rows["sim-24"]["status"] == "too little data"
    assert len(list(csv.DictReader(labels.open()))) == 400


def test_an_ambiguous_date_is_refused(cli, write):
    path = write("x.csv", "item,rater,label,at\n1,a,x,01/02/2026\n1,b,x,03/02/2026\n")
    run = cli("audit", path, "--time", "at")
    assert run.status == 2 and 'row 2, column "at"' in run.err


def test_the_values_that_order_the_annotators_are_those_of_their_figures():
    result = rel.audit(rel.dataset("pool_simulated"))
    assert len(result.with_others) == 24
    for name, values in result.with_others.items():
        figures = (result.find(s, name, "others") for s in ("percent_agreement", "cohen_kappa"))
        assert values == approx(tuple(figure.estimate for figure in figures))
