"""Everyone gets a reason, each flag its items, and speed is only evidence."""

import numpy as np
import polars as pl
import pytest
from helpers import DATA, noisy
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel

CASES = DATA / "cases/pools"
POOL = rel.dataset("pool_simulated")


def by_name(result):
    return {row["rater"]: row for row in result.annotators}


def long(matrix, **columns):
    item, rater = np.nonzero(~np.isnan(matrix))
    more = {name: values[item, rater] for name, values in columns.items()}
    names = [f"a{who}" for who in rater]
    return pl.DataFrame({"item": item, "rater": names, "label": matrix[item, rater], **more})


def test_everyone_has_a_reason_and_every_flag_its_items():
    table = pl.read_csv(POOL).filter(role="human").unique(["item", "rater"], keep="first")
    result = rel.audit(POOL)
    rows = by_name(result)
    assert "a test needs 20" in rows["sim-24"]["why"]
    assert rows["sim-01"]["why"].startswith("No difference from the others is large enough")
    for flag in result.flags:
        assert flag["evidence"] in rows[flag["rater"]]["why"] and len(flag["examples"]) == 5
        for example in flag["examples"]:
            votes = table.filter(pl.col("item").cast(pl.String) == example["item"])
            assert votes.filter(rater=flag["rater"])["label"].item() == example["label"]
            assert sum(example["other_votes"].values()) == len(votes) - 1
            assert example["label"] not in example["other_votes"]
    theirs = table["rater"].is_in([flag["rater"] for flag in result.flags])
    assert result.flagged_share == approx(theirs.mean())


def test_identical_answers_that_could_be_luck_are_explained():
    rng = np.random.default_rng(0)
    matrix = noisy(rng, (np.arange(600) % 25 == 0).astype(int), 0.99, 8)
    matrix[:, :2], matrix[24:, 0] = 0, np.nan
    rows = by_name(rel.audit(long(matrix)))
    assert (rows["a0"]["status"], rows["a1"]["reasons"]) == ("not flagged", ["nearly constant"])
    assert '"0" to 100% of items' in rows["a0"]["why"] and "could be luck" in rows["a0"]["why"]


def test_a_pool_at_chance_is_told_so_and_nobody_is_singled_out():
    result = rel.audit(CASES / "all_guess.csv")
    assert result.at_chance and result.flags == []
    assert str(result).startswith("The pool agrees no better than chance")


def test_gold_still_flags_in_a_pool_at_chance():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 400)
    matrix = np.column_stack([1 - truth, rng.integers(0, 2, (400, 6))])
    result = rel.audit([rel.HumanAdapter(matrix), rel.GoldAdapter(truth)])
    assert result.at_chance
    assert [(flag["rater"], flag["reason"]) for flag in result.flags] == [("human1", "fails gold")]


def test_a_pool_that_one_swapper_drags_to_chance_is_not_at_chance():
    rng = np.random.default_rng(0)
    matrix = noisy(rng, rng.integers(0, 2, 300), 0.9, 4)
    matrix[:, 0] = 1 - matrix[:, 0]
    result = rel.audit(matrix)
    assert not result.at_chance and [flag["rater"] for flag in result.flags] == ["rater1"]


def test_near_labels_are_not_opposite():
    (flag,) = rel.audit(CASES / "lenient_on_scale.csv", level="interval").flags
    assert (flag["rater"], flag["reason"]) == ("C", "lenient")
    assert all(int(e["label"]) > max(map(int, e["other_votes"])) for e in flag["examples"])


def test_a_reversed_scale_is_swapped():
    rng = np.random.default_rng(0)
    matrix = (rng.uniform(1, 5, (400, 1)) + rng.normal(0, 0.5, (400, 6))).round().clip(1, 5)
    matrix[:, 0] = 6 - matrix[:, 0]
    assert [flag["reason"] for flag in rel.audit(matrix, level="ordinal").flags] == [
        "swapped labels"
    ]


def test_a_heading_names_the_weights(cli):
    assert "(quadratic)" in cli("audit", CASES / "ordinal.csv", "--level", "ordinal").out


def test_cells_that_were_never_assigned_are_not_missing(cli, write):
    assert "80 usable, 0 missing" in cli("preview", CASES / "sparse.csv").words
    path = write("x.csv", "item,rater,label\n1,a,x\n1,b,\n2,a,y\n2,c,y\n")
    raters = rel.preview(path).protocol["raters"]
    assert [(r["missing"], r["unassigned"]) for r in raters] == [(0, 0), (1, 1), (0, 1)]


def test_continuous_scores():
    rng = np.random.default_rng(0)
    matrix = rng.uniform(0, 100, (300, 1)) + rng.normal(0, 6, (300, 8))
    matrix[:, 0], matrix[:, 1] = rng.uniform(0, 100, 300), matrix[:, 1] + 30
    result = rel.audit(matrix, level="interval")
    assert [(flag["rater"], flag["reason_code"]) for flag in result.flags] == [
        ("rater1", "chance"),
        ("rater2", "lenient"),
    ]
    within = matrix.var(axis=1, ddof=1).mean()
    alpha = result.find("krippendorff_alpha", None, "humans", "interval")
    assert alpha.estimate == approx(1 - within / matrix.var(ddof=1))
    assert "raw agreement" not in str(result)


def test_time_is_compared_on_the_same_items_and_flags_nobody():
    rng = np.random.default_rng(0)
    matrix = noisy(rng, rng.integers(0, 2, 100), 0.9, 5)
    seconds = np.where(np.arange(100) < 50, 4.0, 60.0)[:, None] * [0.25, 1, 1, 1, 50]
    matrix[50:, 1] = np.nan  # a1 drew only the short items
    result = rel.audit(long(matrix, took=seconds), duration="took")
    rows = by_name(result)
    assert result.flags == [] and "Takes" in rows["a0"]["why"] and "Takes" not in rows["a1"]["why"]
    assert (rows["a0"]["relative_time"], rows["a1"]["relative_time"]) == approx((0.25, 1))
    assert rows["a1"]["seconds"] == 4
    assert any("a0 (25%)." in n["text"] for n in result.notes if n["code"] == "far_faster")


def test_durations_as_clock_times_and_a_bad_one(cli, write):
    table = "item,rater,label,took\n1,a,x,1:05\n1,b,x,130\n2,a,y,\n2,b,y,{}\n"
    rows = by_name(rel.audit(write("x.csv", table.format("1:00:00")), duration="took"))
    assert (rows["a"]["seconds"], rows["a"]["relative_time"]) == (65, 0.5)
    assert rows["b"]["seconds"] == (130 + 3600) / 2
    run = cli("audit", write("y.csv", table.format("soon")), "--duration", "took")
    assert run.status == 2 and 'row 5, column "took": "soon"' in run.words


def test_a_tools_own_durations_are_taken_unasked():
    path = DATA / "formats/mturk.csv"
    answered = pl.read_csv(path).filter(pl.col("Answer.verdict.label").str.len_chars() > 0)
    answered = answered.unique(["WorkerId", "Input.item_id"], keep="first")
    medians = answered.group_by("WorkerId").agg(pl.col("WorkTimeInSeconds").median())
    result = rel.audit(path, criterion="verdict")
    assert {row["rater"]: row["seconds"] for row in result.annotators} == dict(medians.rows())


@pytest.mark.parametrize("name", ["label_studio.json", "label_studio_csv.csv"])
def test_label_studios_durations_are_taken_unasked(name):
    result = rel.audit(DATA / "formats" / name, criterion="verdict")
    assert all(row["seconds"] > 0 for row in result.annotators)


def test_flags_on_public_pools_go_to_the_weaker_half(public_data):
    deserved = []
    for gold_path in sorted((public_data / "crowd-pools").glob("*/gold.csv")):
        labels = pl.read_csv(gold_path.with_name("labels.csv"))
        known = labels.join(pl.read_csv(gold_path).select("item", gold="label"), on="item")
        kappa = {
            name: cohen_kappa_score(rows["label"], rows["gold"])
            for (name,), rows in known.group_by("rater")
            if len(rows) >= 20 and rows["gold"].n_unique() > 1
        }
        flagged = {flag["rater"] for flag in rel.audit(labels).flags} & kappa.keys()
        deserved += [kappa[name] < np.median(list(kappa.values())) for name in flagged]
    assert len(deserved) > 50 and np.mean(deserved) >= 0.9
