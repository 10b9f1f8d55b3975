"""Position bias: the figures, and the rules that take a finding to the verdict."""

import numpy as np
import polars as pl
import pytest
from helpers import DATA, markdown_rows
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel

SWAP = DATA / "cases/judges/swap.csv"
ROLES = {"gold": "gold", "judges": "judge", "shown_first": "shown_first"}
OTHER = {"x": "y", "y": "x"}


def figure(result, statistic, rater, variant=None):
    """The one pooled figure of a rater, whatever it is against."""
    wanted = statistic, rater, variant
    (only,) = (f for f in result.figures if (f["statistic"], f["rater"], f["variant"]) == wanted)
    return only


def value(*arguments, **keywords):
    return figure(*arguments, **keywords)["estimate"]


def study(rows, **options):
    table = pl.DataFrame(rows, ["item", "shown_first", "gold", "judge"], orient="row")
    return rel.study(table, **ROLES | {"min_kappa": 0.3} | options)


def both_orders(right, first=0, second=0):
    """So many pairs are right in both orders, and so many follow each position."""
    kinds = ["right"] * right + ["first"] * first + ["second"] * second
    return [
        (i, shown, gold, {"right": gold, "first": shown, "second": OTHER[shown]}[kind])
        for i, kind in enumerate(kinds)
        for gold in "xy"[i % 2]
        for shown in "xy"
    ]


def one_order(ahead, behind, wrong=0):
    """The better one is first or second. On `wrong` of the latter, the judge picks the first."""
    rows = []
    for i in range(ahead + behind):
        gold = "xy"[i % 2]
        shown = gold if i < ahead else OTHER[gold]
        rows.append((i, shown, gold, shown if i < ahead + wrong else gold))
    return rows


def test_the_swap_case(cli):
    result = rel.study(SWAP, **ROLES)
    assert value(result, "first_position_rate", "judge") == approx(0.65)
    assert value(result, "order_consistency", "judge") == approx(0.70)
    assert value(result, "both_orders_accuracy", "judge") == approx(0.70)
    assert figure(result, "cohen_kappa", "judge")["n"] == 100
    said = cli("study", SWAP, "--gold", "gold", "--judges", "judge", "--shown-first", "shown_first")
    assert "favours the answer shown first" in said.out.splitlines()[0]
    assert "30 of 100 pairs. Its kappa and its gap are the means" in said.words


def test_the_majority_of_two_runs_has_one_kappa():
    result = rel.study(SWAP, gold="gold", judges="judge", repeats="majority")
    expected = cohen_kappa_score([1] * 50 + [2] * 50, [1] * 35 + [0] * 30 + [2] * 35)
    assert value(result, "cohen_kappa", "judge") == approx(expected)
    assert value(result, "majority_kappa", "judge") == approx(expected)


def test_llmbar(public_data):
    folder = public_data / "llmbar-pairwise"
    result = rel.study(folder / "labels.csv", shown_first="shown_first")
    names = "single_order_accuracy first_position_rate order_consistency both_orders_accuracy"
    table = markdown_rows(folder / "SOURCE.md")[2:]
    assert len(table) == 4
    for judge, *printed in table:
        found = [value(result, name, judge) for name in names.split()]
        assert found == approx([float(cell) for cell in printed], abs=5e-4), judge
    outcomes = {row["rater"]: row["outcome"] for row in result.orders}
    assert [outcomes[row[0]] for row in table] == ["not_found", "found", "not_found", "found"]


@pytest.mark.parametrize(
    ("rows", "outcome", "favours", "status"),
    [
        (both_orders(80, first=20), "found", "first", 3),
        (both_orders(80, second=20), "found", "second", 3),
        (both_orders(270, first=30), "found", "first", 3),
        (both_orders(271, first=29), "slight", "first", 0),
        (both_orders(80, first=10, second=10), "not_found", None, 0),
        (both_orders(16, first=3, second=1), "not_found", None, 0),
    ],
)
def test_a_lean_counts_if_it_is_significant_and_five_points(rows, outcome, favours, status):
    result = study(rows)
    (row,) = result.orders
    assert (result.pick, row["outcome"], row["favours"]) == ("judge", outcome, favours)
    assert result.exit_status == status
    assert ("favours" in result.render().splitlines()[0]) == (outcome == "found")


def test_a_judge_that_was_not_picked_does_not_qualify_the_pick():
    names = ["item", "shown_first", "gold", "leaning"]
    table = pl.DataFrame(both_orders(80, 20), names, orient="row").with_columns(judge="gold")
    result = rel.study(table, **ROLES | {"judges": "judge,leaning"})
    assert (result.pick, result.exit_status) == ("judge", 0)


def test_a_perfect_judge_is_not_blamed_for_where_the_better_answer_stood():
    result = study(one_order(120, 80))
    assert value(result, "first_position_rate", "judge") == approx(0.6)
    assert value(result, "first_position_rate", "judge", variant="balanced") == approx(0.5)
    assert result.orders[0]["outcome"] == "not_found"


def test_one_random_order_can_show_a_lean():
    result = study(one_order(110, 90, wrong=27))
    balanced = value(result, "first_position_rate", "judge", variant="balanced")
    assert balanced == approx((1 + 27 / 90) / 2)
    assert result.orders[0]["outcome"] == "found"


@pytest.mark.parametrize(
    "rows",
    [
        one_order(160, 40),
        one_order(6, 4),
        [(i, "x", "xy"[i % 2], "xy"[i % 2]) for i in range(100)],
    ],
    ids=["the better mostly first", "too few", "one candidate always first"],
)
def test_an_order_that_is_not_random_is_no_test(rows):
    result = study(rows)
    assert (result.orders[0]["outcome"], result.exit_status) == ("untested", 3)
    assert "position bias not tested" in result.render().splitlines()[0]


def test_a_tie_picks_neither_position():
    ties = [(f"t{i}", shown, "x", "tie") for i in range(50) for shown in "xy"]
    result = study([(str(i), *rest) for i, *rest in both_orders(40, first=10)] + ties)
    assert value(result, "first_position_rate", "judge") == approx(0.6)
    assert value(result, "order_consistency", "judge") == approx(0.9)
    assert value(result, "both_orders_accuracy", "judge") == approx(0.4)


def test_related_pairs_widen_the_interval():
    names = ["item", "shown_first", "gold", "judge"]
    table = pl.DataFrame(both_orders(160, 40), names, orient="row")
    tables = {None: table, "prompt": table.with_columns(prompt=pl.col("item") // 10)}
    plain, clustered = (
        figure(rel.study(table, **ROLES, cluster=cluster), "first_position_rate", "judge")
        for cluster, table in tables.items()
    )
    # The standard error of a mean, of 200 pairs and of 20 prompts.
    assert plain["se"] == approx(np.std([0.5] * 160 + [1] * 40, ddof=1) / 200**0.5, rel=0.05)
    assert clustered["se"] == approx(np.std([0.5] * 16 + [1] * 4, ddof=1) / 20**0.5, rel=0.05)


def test_pass_fail_labels_show_nothing_of_this():
    result = rel.study(rel.dataset("toy"), humans="A,B,C", judges="J*")
    assert result.orders == result.bias == []
    assert not any(word in result.render() for word in ("Order:", "Bias", "shown first"))
