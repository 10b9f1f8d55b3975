"""Juries of judges, and the pick by price."""

import numpy as np
import polars as pl
import pytest
from helpers import labels_of, noisy, value
from pytest import approx
from sklearn.metrics import cohen_kappa_score, roc_auc_score

import reliability as rel

ROLES = {"humans": "h", "judges": "a,b,c"}
FLAGS = "--humans", "h", "--judges", "a,b,c"


def panel(*accuracies, size=600):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=size)
    judges = {
        name: noisy(rng, truth, accuracy, 1)[:, 0].astype(int)
        for name, accuracy in zip("abc", accuracies, strict=True)
    }
    return pl.DataFrame({"h": truth, **judges}).with_row_index("item")


def answers(rows, **reading):
    """The jury's label for each row of its members' answers."""
    table = pl.DataFrame(rows, ["h", "a", "b", "c"], orient="row").with_row_index("item")
    labels = labels_of(table, **ROLES, jury="trio=a,b,c", **reading)
    return [labels.get((str(item), "trio")) for item in range(len(rows))]


def test_a_jury_takes_the_majority_and_needs_most_of_its_members():
    rows = [
        ("x", "x", "x", "y"),
        ("y", "x", "y", "y"),
        ("z", "z", None, "z"),
        ("x", "x", None, None),
        ("x", "x", "y", "z"),
    ]
    assert answers(rows) == ["x", "y", "z", None, None]


def test_a_tied_vote_is_invalid_and_is_reported():
    table = panel(0.9, 0.9, 0.9)
    result = rel.study(table, **ROLES, jury="pair=a,b")
    ties = (table["a"] != table["b"]).sum()
    assert next(r for r in result.protocol["raters"] if r["name"] == "pair")["invalid"] == ties
    assert any(f"{ties} tied votes" in warning for warning in result.warnings)


def test_on_a_graded_scale_a_jury_takes_the_mean():
    rows = [(1, 1, 1, 4), (3, 2, None, 5), (5, 5, 5, 5)]
    assert [float(label) for label in answers(rows, level="interval")] == [2, 3.5, 5]
    assert answers(rows, level="interval", labels="1,2,3,4,5") == ["2", "3", "5"]


def test_scores_are_averaged_under_one_threshold_and_otherwise_vote():
    rows = [(1, 0.4, 0.4, 0.9), (0, 0.6, 0.6, 0.1), (1, 0.4, 0.5, 0.6)]
    assert answers(rows, threshold=0.5) == ["1", "0", "1"]
    assert answers(rows, threshold="a=0.5,b=0.5,c=0.55") == ["0", "1", "1"]


def test_a_jury_of_probabilities_gets_its_own_auc_and_threshold():
    table = pl.read_csv(rel.dataset("judges_simulated"))
    jury = {"pair": ["large", "small"]}
    result = rel.study(table, humans="sim_1", judges="pair", jury=jury, threshold="auto")
    means = ((table["large"] + table["small"]) / 2).round(6)
    assert value(result, "auc", "pair") == approx(roc_auc_score(table["sim_1"], means))
    (row,) = (row for row in result.thresholds if row["judge"] == "pair")
    assert (means >= row["threshold"]).sum() == approx(table["sim_1"].sum(), abs=1)


@pytest.mark.parametrize(
    ("accuracies", "helps"),
    [((0.85, 0.85, 0.85), True), ((0.7, 0.98, 0.7), False), ((0.94, 0.83, 0.83), None)],
)
def test_a_jury_is_set_beside_the_best_single_judge(accuracies, helps):
    table = panel(*accuracies)
    result = rel.study(table, **ROLES, jury="trio=a,b,c")
    kappas = {judge: cohen_kappa_score(table["h"], table[judge]) for judge in "abc"}
    jury = cohen_kappa_score(table["h"], table["a", "b", "c"].sum_horizontal() >= 2)
    best = max(kappas, key=kappas.get)
    assert value(result, "cohen_kappa", "trio") == approx(jury)
    assert value(result, "jury_gain", "trio") == approx(jury - kappas[best])
    assert (result.juries[0]["best_single"], result.juries[0]["helps"]) == (best, helps)


def test_a_judge_that_answered_little_is_not_the_jurys_rival():
    table = panel(0.9, 0.8, 0.8).with_columns(d=pl.when(pl.col("item") < 20).then("h"))
    result = rel.study(table, humans="h", judges="a,b,c,d", jury="trio=a,b,c")
    assert result.juries[0]["best_single"] == "a"


def test_the_first_line_says_that_a_picked_jury_is_not_shown_to_help():
    table = panel(0.9, 0.9, 0.9).with_columns(
        # The members differ only on the first few items, where they never err together.
        pl.when(pl.col("item") >= 6)
        .then("a")
        .otherwise(pl.col("h") ^ (pl.col("item") % 3 == k).cast(int))
        .alias(name)
        for k, name in enumerate("abc")
    )
    result = rel.study(table, **ROLES, jury="trio=a,b,c", pick="kappa")
    assert result.pick == "trio"
    assert "a jury that is not shown to beat" in result.render("text").splitlines()[0]


def test_a_jury_does_not_inflate_the_agreement_of_its_members():
    table = panel(0.8, 0.8, 0.8).drop("h")
    plain, with_jury = (rel.compare(table, judges="*", jury=j) for j in (None, "trio=a,b,c"))
    assert with_jury.figures == plain.figures
    named = rel.compare(table, judges="*", jury="trio=a,b,c", raters="a,trio")
    assert "jury_with_members" in {note["code"] for note in named.notes}


@pytest.mark.parametrize(
    ("prices", "pick"),
    [("a=9,b=2,c=1", "b"), ("a=2,b=9,c=1", "a"), ("*=1", "a"), ("*=1,b=0", "b")],
)
def test_the_cheapest_wins_unless_it_is_clearly_worse(prices, pick):
    table = panel(0.95, 0.95, 0.86).with_columns(
        b=pl.when(pl.col("item") < 4).then(1 - pl.col("h")).otherwise("a")
    )
    result = rel.study(table, **ROLES, price=prices, pick="cheapest")
    assert all(verdict["admitted"] for verdict in result.verdicts)
    assert (result.pick, result.decision["set_aside"]) == (pick, ["c"])


def test_a_cheap_judge_must_be_admitted():
    table = panel(0.95, 0.93, 0.6)
    price = {"a": 3, "b": 2, "c": 1}
    bar = cohen_kappa_score(table["h"], table["a"]) - 1e-9
    assert rel.study(table, **ROLES, price=price, pick="cheapest", min_kappa=bar).pick == "a"


def test_prices_add_up_for_a_jury_and_alone_change_no_pick():
    table = panel(0.9, 0.9, 0.9)
    result = rel.study(table, **ROLES, jury="trio=a,b,c", price="a=0.1,b=0.2,c=4")
    assert result.prices == {"a": 0.1, "b": 0.2, "c": 4, "trio": 4.3}
    assert result.pick == rel.study(table, **ROLES, jury="trio=a,b,c").pick
    assert "What does a better judge cost?" in result.render("html")


def test_juries_and_prices_come_from_a_settings_file(cli, write):
    labels = write("labels.csv", panel(0.9, 0.9, 0.9).write_csv())
    settings = write("s.toml", 'jury = {one = ["a", "b", "c"], two = "a,b"}\nprice = {"*" = 2}\n')
    result = cli("study", labels, *FLAGS, "--settings", settings, "--format", "json").json
    assert [row["members"] for row in result["juries"]] == [["a", "b", "c"], ["a", "b"]]
    assert result["prices"]["two"] == 4


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--jury trio=a,b,zed", ['no judge "zed"', "labels.csv", "a, b, c", "Correct the name"]),
        ("--judges trio --jury trio=a,b,zed", ['"zed"', "--jury", "labels.csv"]),
        ("--jury trio=a,h", ['"h" cannot sit on "trio"']),
        ("--jury trio=a", ["only one member"]),
        ("--jury a=b,c", ['already has a rater "a"']),
        ("--jury a,b,c", ["NAME=a,b,c"]),
        ("--jury x=a,b,x=b,c", ["same name"]),
        ("--pick cheapest", ["--price"]),
        ("--pick cheapest --price a=1,b=2", ["every judge's price", "of c"]),
        ("--pick cheapest --price *=1 --cost-ratio 2", ["--cost-ratio"]),
        ("--price zed=1", ['no judge "zed"']),
        ("--price a=$3", ["without a currency sign"]),
        ("--price a=-3", ["from 0 up"]),
        ("--price a=inf", ["from 0 up"]),
        ("--jury trio=a,b,c --price trio=1", ["sum of its members"]),
    ],
)
def test_bad_input_gets_a_remedy(cli, write, flags, words):
    labels = write("labels.csv", panel(0.9, 0.9, 0.9, size=30).write_csv())
    run = cli("study", labels, *FLAGS, *flags.split())
    assert run.status == 2
    assert [word for word in words if word not in run.words] == []


def test_scores_on_different_scales_are_not_averaged():
    with pytest.raises(rel.ReliabilityError, match="different scales"):
        answers([(1, 0.4, 0.4, 9), (0, 0.6, 0.6, 2)], threshold=0.5)
