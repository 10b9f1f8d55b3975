"""A sample is drawn as its design says, and the figures that use the design are weighted."""

import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import reliability as rel
from reliability.render.sheets import as_table

rng = np.random.default_rng(0)
TRUTH = rng.random(1000) < 0.85
LABELS = pl.DataFrame(
    {
        "item": [f"i{i}" for i in range(1000)],
        **{name: (TRUTH ^ (rng.random(1000) < 0.04)).astype(int) for name in ("ann", "judge")},
    }
)
VERDICTS = LABELS.drop("ann")
CLUSTERED = VERDICTS.with_columns(question=pl.format("q{}", pl.int_range(1000) // 5))
ROLES = {"humans": "ann", "judges": "judge"}


def drawn(verdicts=VERDICTS, **options):
    return rel.sample(verdicts, judges="judge", **{"size": 200, "balance": True} | options)


def returned(items, labels=LABELS):
    return labels.with_columns(pl.when(pl.col("item").is_in(list(items))).then("ann"))


def codes(result):
    return {note["code"] for note in result.notes if note["caveat"]}


def test_strata_get_their_share_or_equal_numbers():
    fails = int((VERDICTS["judge"] == 0).sum())
    assert drawn(balance=False).strata[0]["drawn"] == round(fails / 5)
    assert [row["probability"] for row in drawn().strata] == [100 / fails, 100 / (1000 - fails)]


def test_clusters_are_whole_and_the_order_of_rows_is_no_matter():
    options = {"cluster": "question", "assign": "a,b", "holdout": 0.3}
    first = drawn(CLUSTERED, **options)
    second = drawn(CLUSTERED.sample(fraction=1, shuffle=True, seed=1), **options)
    assert set(Counter(int(item[1:]) // 5 for item in first.items).values()) == {5}
    assert first.to_frame("sheet").equals(second.to_frame("sheet"))
    assert first.population == second.population
    assert set(first.items) != set(drawn(CLUSTERED, seed=1, **options).items)


def test_the_sheet_is_blind():
    sheet = drawn().to_frame("sheet")
    verdicts = sheet.join(VERDICTS, "item", maintain_order="left")["judge"]
    assert sheet.columns == ["item", "label", "item_key", "sheet_key"]
    assert 0.35 < verdicts[:100].mean() < 0.65
    leaky = VERDICTS.with_columns(reasoning=pl.lit("so"), colour=pl.format("c{}", "judge"))
    for column in ("judge", "reasoning", "colour"):
        with pytest.raises(rel.ReliabilityError, match="sway"):
            drawn(leaky, text=column)


def test_the_work_is_even_and_connected():
    sheet = drawn(assign="a,b,c,d", overlap=0.02).to_frame("sheet")
    teams = sheet.group_by("item").agg("rater")["rater"].to_list()
    assert len({frozenset(team) for team in teams if len(team) == 2}) == 4
    assert np.ptp(sheet["rater"].value_counts()["count"].to_numpy()) <= 2
    assert drawn(assign="a,b,c,d", overlap=3).to_frame("sheet").n_unique(["item", "rater"]) == 600


def test_a_second_round_adds_up_with_the_first():
    first = drawn(size=100, balance=False)
    second = drawn(size=100, design=first)
    assert set(second.to_frame("sheet")["item"]) == set(second.items) - set(first.items)
    assert second.strata == drawn().strata


def test_figures_are_weighted_as_scikit_learn_weights_them():
    design = drawn()
    sample = LABELS.filter(pl.col("item").is_in(design.items))
    weight = np.bincount(LABELS["judge"])[sample["judge"]]
    study = rel.study(returned(design.items), design=design, cross_check=True, **ROLES)
    kappa = study.find("cohen_kappa", "judge", "reference")
    expected = cohen_kappa_score(sample["ann"], sample["judge"], sample_weight=weight)
    assert (kappa.estimate, kappa.n) == (pytest.approx(expected), 200)
    for method in ("ppi", "stratified", "rogan-gladen"):
        rate = rel.correct(returned(design.items), design=design, method=method, **ROLES)
        assert rate.estimate == pytest.approx(np.average(sample["ann"], weights=weight))
        assert not rate.sets_differ


def test_responses_are_weighted_too():
    design = drawn(CLUSTERED, response="question")
    labels = returned(design.items).with_columns(CLUSTERED["question"])
    study = rel.study(labels, design=design, response="question", **ROLES)
    passing = CLUSTERED.group_by("question").agg(pl.min("judge"))["judge"].mean()
    rate = study.find("pass_rate", "judge", "reference", unit="response")
    assert rate.estimate == pytest.approx(passing)
    with pytest.raises(rel.ReliabilityError, match="whole responses"):
        rel.study(labels, design=drawn(size=1000), response="question", **ROLES)


def test_a_judge_that_is_good_only_where_it_was_tuned_passes_no_check():
    design = drawn(holdout=0.2)
    held = design.population["holdout"]
    wrong = pl.col("item").is_in(held[::3])
    labels = LABELS.with_columns(ann=pl.when(wrong).then(1 - pl.col("judge")).otherwise("judge"))
    study = rel.study(returned(design.items, labels), design=design, **ROLES)
    assert study.find("cohen_kappa", "judge", "reference", group="part=tuning").estimate == 1
    assert (len(held), study.pick, study.exit_status, study.disagreements) == (40, "judge", 3, [])
    assert "held-out" in str(study).splitlines()[0]


def test_labels_that_do_not_fit_reach_the_first_line():
    design = drawn()
    passed = set(LABELS.filter(judge=1)["item"])
    for items, code, status in (
        (design.items[5:], "rows_unreturned", 0),
        (design.items[60:], "many_unreturned", 3),
        (LABELS["item"], "labels_not_drawn", 0),
    ):
        study = rel.study(returned(items), design=design, min_kappa=0.3, **ROLES)
        assert (code in codes(study), study.exit_status) == (True, status)
        assert "Check the input" in str(study).splitlines()[0]
    partial = rel.correct(returned(passed & set(design.items)), design=design, **ROLES)
    assert "stratum_unlabelled" in codes(partial)
    with pytest.raises(rel.ReliabilityError, match="do not fit"):
        rel.study(returned(drawn(seed=1).items), design=design, **ROLES)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_a_sheet_reads_back_and_is_never_overwritten(cli, write, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    CLUSTERED.with_columns(answer=pl.format("text {}", "item")).write_csv("v.csv")
    command = f"sample v.csv --judges judge --cluster question --assign ann --to {name}".split()
    for _ in range(2):
        assert cli(*command, "--text", "answer", "--output", "d.json").status == 0
    design = rel.sample("v.csv", judges="judge", cluster="question", assign="ann", text="answer")
    filled = design.to_frame("sheet").drop("label").join(LABELS.select("item", label="ann"), "item")
    content = as_table(filled, tmp_path / name)
    write(name, content)
    study = f"study v.csv {name} --humans ann --judges judge --design d.json".split()
    saved = cli(*study, "--format", "json").json
    assert (saved["design"]["returned"], saved["protocol"]["clusters"]) == (200, 40)
    assert "Weighted" in cli(*study, "--format", "html").out
    assert "no blank sheet" in cli(*command).err


def test_a_damaged_or_wrong_design_is_refused(write):
    saved = drawn().to_dict()
    text = json.dumps(saved)
    saved["strata"][0]["probability"] = 0.5
    for content, message in (
        (json.dumps(saved), "damaged"),
        (text[:500], "that sample saved"),
        ('{"command": "study"}', "result of study"),
    ):
        with pytest.raises(rel.ReliabilityError, match=message):
            rel.study(LABELS, design=write("design.json", content), **ROLES)


def test_no_table_shows_what_a_judge_said_of_a_held_out_item():
    design = drawn(holdout=0.3)
    held = pl.col("item").is_in(design.population["holdout"])
    labels = returned(design.items).with_columns(
        bo=(pl.col("ann") + (pl.int_range(1000) % 7 == 0)) % 2
    )
    study = rel.study(labels, design=design, humans="ann,bo", judges="judge")
    sheet = study.to_frame("adjudication")
    assert sheet.filter(held).height > 0  # the humans' own disputes still need a ruling
    assert set(sheet.filter(held)["disputed_by"]) == {"the raters"}
    assert sheet.filter(held)["judges"].count() == 0 < sheet.filter(~held)["judges"].count()
    assert study.to_frame("disagreements").filter(held).is_empty()
