"""A sample's sheet names its design, and shows nothing of the judge's answers."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import DATA, value
from sklearn.metrics import cohen_kappa_score
from spreadsheets import fill, rows_in

import reliability as rel

rng = np.random.default_rng(1)
TRUTH = (rng.random(1000) < 0.85).astype(int)
CHANCE = np.clip(0.2 + 0.6 * TRUTH + rng.normal(0, 0.2, 1000), 0, 1).round(3)
VERDICTS = pl.DataFrame(
    {"item": range(1000), "system": ["x", "y"] * 500, "judge": (CHANCE > 0.5).astype(int)}
)
AJ = ("--humans", "ann", "--judges", "judge")
SAMPLE = ("sample", "v.csv", "--judges", "judge", "--size", 100, "--balance", "--assign", "ann")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    VERDICTS.write_csv("v.csv")


def labelled(cli, name, *flags):
    assert cli(*SAMPLE, "--to", name, *flags).status == 0
    return fill(Path(name), lambda row: str(TRUTH[int(row["item"])]))


def kappa_of(*sheets, weighted=True):
    items = [int(row["item"]) for sheet in sheets for row in rows_in(sheet)]
    said = VERDICTS["judge"].to_numpy()[items]
    weight = (np.bincount(VERDICTS["judge"]) / np.bincount(said))[said] if weighted else None
    return pytest.approx(cohen_kappa_score(TRUTH[items], said, sample_weight=weight))


def studied(cli, *given):
    return cli("study", "v.csv", *given, *AJ, "--format", "json").json


def test_the_design_is_saved_beside_the_sheet_and_found_there(cli):
    said = cli(*SAMPLE, "--to", "s.csv").words
    assert "saved as s.design.json. Keep it from the labellers" in said
    sheet = labelled(cli, "s.csv")
    study = studied(cli, sheet)
    assert value(study, "cohen_kappa", "judge") == kappa_of(sheet)
    assert "design_ignored" not in {note["code"] for note in study["notes"]}


@pytest.mark.parametrize(
    "command", [("correct", "v.csv"), ("rank", "v.csv"), ("correct", "--judged", "v.csv")]
)
def test_every_command_that_weights_finds_it(cli, command):
    given = (command[0], labelled(cli, "s.csv"), *command[1:], *AJ, "--format", "json")
    found = cli(*given).json
    assert (
        found == cli(*given, "--design", "s.design.json").json
        and found["design"]["returned"] == 100
    )
    assert "design_ignored" not in {note["code"] for note in found["notes"]}


@pytest.mark.parametrize("command", ["compare", "plan"])
def test_a_command_that_does_not_weight_says_so_first(cli, command):
    first = cli(command, "v.csv", labelled(cli, "s.csv"), *AJ).words
    assert "sampling weights are not used here" in first[:300]


def test_a_design_that_is_not_there_is_asked_for(cli):
    Path("private").mkdir()
    sheet = labelled(cli, "s.csv", "--output", "private/d.json")
    assert not Path("s.design.json").exists()
    refusal = cli("study", "v.csv", sheet, *AJ)
    assert refusal.status == 2 and "saved as d.json" in refusal.err
    study = studied(cli, sheet, "--design", "private/d.json")
    assert value(study, "cohen_kappa", "judge") == kappa_of(sheet)
    plain = studied(cli, sheet, "--design", "none", "--drawn-by", "random")
    assert value(plain, "cohen_kappa", "judge") == kappa_of(sheet, weighted=False)
    assert plain["notes"][0]["code"] == "design_ignored"


def test_another_draws_design_is_not_taken_for_it(cli):
    sheet, other = labelled(cli, "s.csv"), labelled(cli, "t.csv", "--seed", 1, "--assign", "bo")
    assert (
        "did not draw s.csv" in cli("study", "v.csv", sheet, *AJ, "--design", "t.design.json").err
    )
    both = cli("study", "v.csv", sheet, other, "--judges", "judge", "--repeats", "first")
    assert "separate draws" in both.err
    shutil.copy("t.design.json", "s.design.json")
    assert "its design is not beside it" in cli("study", "v.csv", sheet, *AJ).err


def test_after_two_rounds_the_last_design_serves(cli):
    first = labelled(cli, "1.csv", "--holdout", 0.3)
    second = labelled(cli, "2.xlsx", "--design", "1.design.json")
    for sheets in ((first, second), (second, first)):
        assert value(studied(cli, *sheets), "cohen_kappa", "judge") == kappa_of(*sheets)
    earlier = cli("study", "v.csv", first, second, *AJ, "--design", "1.design.json")
    assert earlier.status == 2 and "did not draw 2.xlsx" in earlier.err


def test_a_report_that_is_no_design_has_one_beside_it(cli):
    cli(*SAMPLE, "--to", "s-{rater}.csv", "--output", "report.md")
    assert json.loads(Path("s.design.json").read_text())["sheets"] == ["s-ann.csv"]


def test_rows_that_may_have_moved_pass_no_check(cli):
    VERDICTS.drop("item").write_csv("v.csv")
    sheet = labelled(cli, "s.csv")
    assert "rows_may_have_moved" not in {note["code"] for note in studied(cli, sheet)["notes"]}
    VERDICTS.drop("item", "system").write_csv("v.csv")
    moved = cli("study", "v.csv", sheet, *AJ, "--min-kappa", 0.1, "--check")
    assert moved.status == 3 and "has changed since the draw" in moved.words


def test_groups_are_strata():
    verdicts = pl.read_csv(DATA / "cases/filled_sheets/sample-by/verdicts.csv")
    design = rel.sample(verdicts, judges="judge", size=12, by="topic", balance=True)
    drawn = verdicts.filter(pl.col("item").is_in(design.items))
    assert drawn.group_by("topic", "judge").len()["len"].to_list() == [3] * 4
    sizes = verdicts.group_by("topic", "judge").len().rows()
    assert {r["stratum"]: r["items"] for r in design.strata} == {
        f"topic={t}: {j}": n for t, j, n in sizes
    }
    coarse = rel.sample(verdicts, judges="judge", size=5, by="topic")
    assert [row["stratum"] for row in coarse.strata] == ["topic=ok", "topic=spam"]


def test_groups_that_cannot_be_strata_are_refused():
    verdicts = VERDICTS.with_columns(question=pl.col("item") // 4)
    for options, message in (
        ({"by": "system", "cluster": "question"}, "varies within a cluster"),
        ({"by": "question"}, "takes 500 items"),
        ({"by": "system", "design": rel.sample(verdicts, judges="judge")}, "keeps the strata"),
    ):
        with pytest.raises(rel.ReliabilityError, match=message):
            rel.sample(verdicts, judges="judge", **options)


SAID = VERDICTS["judge"].to_numpy()
PREDICTING = {
    "a probability": CHANCE,
    "a noisy and reversed one": -CHANCE + rng.normal(0, 0.1, 1000),
    "percentages": [f"{100 * chance:.1f}%".replace(".", ",") for chance in CHANCE],
    "one with its name": [f"p={chance:.2f}" for chance in CHANCE],
    "a near copy": np.where(SAID ^ (rng.random(1000) < 0.02), "blue", "red"),
}


@pytest.mark.parametrize("kind", PREDICTING)
def test_a_column_that_predicts_the_verdict_is_not_shown(kind):
    with pytest.raises(rel.ReliabilityError, match='"p" predicts the verdict'):
        rel.sample(VERDICTS.with_columns(p=pl.Series(PREDICTING[kind])), judges="judge", text="p")


def test_a_column_that_follows_a_score_is_not_shown():
    scores = VERDICTS.with_columns(judge=100 * CHANCE + rng.normal(0, 5, 1000), p=CHANCE)
    with pytest.raises(rel.ReliabilityError, match="predicts"):
        rel.sample(scores, judges="judge", level="interval", text="p")


def test_columns_that_tell_little_are_shown():
    verdicts = VERDICTS.with_columns(
        words=rng.normal(100 + 20 * SAID, 20), answer=pl.format("reply {}", "item")
    )
    sheet = rel.sample(verdicts, judges="judge", text="system,words,answer").to_frame("sheet")
    assert sheet.columns[1:4] == ["system", "words", "answer"]


def page_data(name):
    return json.loads(
        re.search(r'application/json">(.*?)</script>', Path(name).read_text("utf-8"))[1]
    )


def test_each_human_gets_a_page_with_nothing_of_the_judge():
    verdicts = VERDICTS.rename({"judge": "gpt-9"}).with_columns(why=pl.lit("SECRET"), p=CHANCE)
    design = rel.sample(verdicts, judges="gpt-9", assign="ann,bo", text="system", to="p.html")
    assert design.sheets == ["p-ann.html", "p-bo.html"]
    sheet = design.to_frame("sheet")
    for human in ("ann", "bo"):
        page = Path(f"p-{human}.html").read_text("utf-8")
        assert not re.search("gpt-9|SECRET|judge|verdict|strat", page, re.IGNORECASE)
        columns = {c["field"]: c["texts"] for c in page_data(f"p-{human}.html")["columns"]}
        assert list(columns) == [
            "item",
            "rater",
            "system",
            "label",
            "comment",
            "item_key",
            "sheet_key",
        ]
        assert columns["item"] == sheet.filter(rater=human)["item"].to_list()
        assert columns["label"] == [None]


def test_a_page_offers_no_scale_that_only_the_judges_scores_suggest():
    scores = VERDICTS.with_columns(judge=CHANCE)
    with pytest.raises(rel.ReliabilityError, match="do not show what the humans may choose"):
        rel.sample(scores, judges="judge", level="interval", to="p.html")
    rel.sample(scores, judges="judge", labels="0..1", to="p.html")
    ((_, answers),) = page_data("p.html")["sheet"]["answers"]
    assert (answers["labels"], answers["range"]) == ([], [0, 1])
    gaps = rel.sample(VERDICTS.with_columns(judge=2 + 3 * SAID), judges="judge", to="q.html")
    assert "offers only 2, 3, 4, 5" in " ".join(gaps.warnings)


def test_a_sheet_without_one_of_its_keys_is_never_unweighted_in_silence(cli):
    sheet = pl.read_csv(path := labelled(cli, "s.csv"))
    sheet.drop("item_key").write_csv(path)
    assert value(studied(cli, path), "cohen_kappa", "judge") == kappa_of(path)
    sheet.drop("sheet_key").write_csv(path)
    assert "Give the sheet's own design" in cli("study", "v.csv", path, *AJ).err
    study = studied(cli, path, "--design", "s.design.json")
    assert value(study, "cohen_kappa", "judge") == kappa_of(path)
