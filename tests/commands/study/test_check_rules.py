"""The checks that can qualify a pick, on labels just either side of each rule. All simulated."""

import numpy as np
import polars as pl
import pytest
from helpers import two_way
from pytest import approx
from statsmodels.stats.multitest import multipletests

import reliability as rel
from reliability.commands.study.bias import bias_caveats
from reliability.commands.study.preferences import order_caveats

ITEMS = np.arange(100)
TRUTH = ITEMS % 2


def study(columns, **options):
    table = pl.DataFrame(columns).fill_nan(None)
    table = table if "item" in table.columns else table.with_row_index("item")
    roles = {"gold": "gold"} if "gold" in table.columns else {"humans": "h*"}
    return rel.study(table, **roles | {"judges": "j*", "min_kappa": 0.1} | options)


def codes(result):
    return {note["code"] for note in result.notes}


def wrong(count, start=0):
    return TRUTH ^ ((ITEMS - start) % 100 < count)


@pytest.mark.parametrize(
    ("fails", "items", "rare"), [(9, 200, True), (10, 200, False), (4, 50, True), (5, 50, False)]
)
def test_a_class_is_rare_under_ten_items_and_a_tenth_of_them(fails, items, rare):
    labels = (np.arange(items) >= fails) * 1
    assert ("rare_class" in codes(study({"h": labels, "j": labels}))) == rare


def test_an_unused_label_or_a_score_is_no_rare_class():
    labels = {"h": TRUTH, "j": TRUTH}
    assert "rare_class" not in codes(study(labels, labels=[0, 1, 2], level="nominal"))
    scores = np.append(TRUTH[1:], 2)
    assert "rare_class" not in codes(
        study({"h": scores, "j": scores}, labels=[0, 1, 2], level="interval")
    )


@pytest.mark.parametrize(("invalid", "many"), [(4, False), (5, True)])
def test_a_twentieth_of_answers_that_are_no_label_are_many(invalid, many):
    judge = np.where(invalid > ITEMS, "?", TRUTH.astype(str))
    assert ("many_invalid" in codes(study({"h": TRUTH, "j": judge}, labels=[0, 1]))) == many


@pytest.mark.parametrize(("skipped", "partly"), [(5, False), (6, True)])
def test_a_pick_that_skips_over_a_twentieth_is_partly_scored(skipped, partly):
    result = study({"h": TRUTH, "j": np.where(skipped > ITEMS, np.nan, TRUTH)})
    assert (result.pick, "partly_scored" in codes(result)) == ("j", partly)


@pytest.mark.parametrize(("skipped", "few"), [(10, False), (11, True)])
def test_admitted_judges_should_share_nine_tenths_of_the_picks_items(skipped, few):
    second = np.where(skipped > ITEMS, np.nan, wrong(2, 50))
    result = study({"h": TRUTH, "j1": TRUTH, "j2": second}, min_answered=0.5)
    assert (result.pick, "few_shared_items" in codes(result)) == ("j1", few)


@pytest.mark.parametrize(("incomplete", "said"), [(1, False), (2, True)])
def test_over_a_fiftieth_of_responses_failed_on_part_of_their_items_distort(incomplete, said):
    truth = np.where(ITEMS < 50, TRUTH, 1)
    judge = np.where((2 * incomplete > ITEMS) & (TRUTH == 1), np.nan, truth)
    result = study({"r": ITEMS // 2, "h": truth, "j": judge}, response="r")
    assert ("incomplete_responses" in codes(result)) == said


@pytest.mark.parametrize(("reads", "weak"), [(True, False), (False, True)])
def test_a_pick_that_only_knows_each_groups_usual_label_is_weak_within_groups(reads, weak):
    group = ITEMS // 50
    human = group ^ (ITEMS % 5 == 0)
    result = study({"g": group, "h": human, "j": human if reads else group}, by="g")
    assert ("group_base_rates" in codes(result)) == weak


def test_the_weakest_class_and_groups_are_the_judges_own():
    judge = np.where((ITEMS < 20) & (TRUTH == 1), 0, TRUTH)
    columns = {"g": ITEMS // 10, "h": np.where(ITEMS >= 90, 1, TRUTH), "j1": judge}
    columns["j1"][90:] = 1
    result = study(columns | {"j2": np.where(ITEMS < 60, 1, columns["h"])}, by="g")
    assert [row["class"] for row in result.weakest] == ["1", "0"]
    assert result.weakest[0]["groups"] == ["g=0", "g=1", "g=2"]


def test_bias_and_position_are_held_only_against_the_pick():
    def found(*outcomes, judge="j"):
        rows = [{"judge": judge, "column": "c", "outcome": outcome} for outcome in outcomes]
        return [note.code for note in bias_caveats(rows, "j")]

    assert found("unclear", "found") == ["biased"]
    assert found("unclear", "slight") == ["maybe_biased"]
    assert found("untested") == ["bias_untested"]
    assert found("untested", "not_found") == found("found", judge="k") == []
    for outcome, expected in (
        ("found", ["position_bias"]),
        ("untested", ["order_untested"]),
        ("slight", []),
    ):
        rows = [{"rater": "j", "outcome": outcome, "favours": "first"}]
        assert [note.code for note in order_caveats(rows, "j")] == expected
        assert not list(order_caveats(rows, "k"))


@pytest.mark.parametrize(
    ("items", "clusters", "tested"), [(10, 3, True), (9, 3, False), (10, 2, False)]
)
def test_a_side_of_a_bias_test_needs_ten_items_in_three_clusters(items, clusters, tested):
    cluster = np.where(items > ITEMS, ITEMS % clusters, ITEMS)
    columns = {"gold": TRUTH, "j": wrong(4, 8), "kind": (items > ITEMS) * 1, "q": cluster}
    (row,) = study(columns, bias_by="kind", cluster="q").bias
    assert (row["outcome"] != "untested") == tested
    assert (row["p_adjusted"] is not None) == tested


def pairs(ahead, behind, first=0, both=0, shown="xy"):
    """The better one is first, second, or each in turn. On `first` pairs the judge says first."""
    rows = []
    for i in range(ahead + behind):
        place = shown[i % len(shown)]
        gold = place if i < ahead else "xy".replace(place, "")
        rows.append((i, place, gold, place if i < ahead + first else gold))
    rows += [(-1 - i, place, "xy"[i % 2], "xy"[i % 2]) for i in range(both) for place in "xy"]
    return pl.DataFrame(rows, ["item", "shown_first", "gold", "j"], orient="row")


def order(table):
    return study(table, shown_first="shown_first").orders[0]


@pytest.mark.parametrize(
    ("table", "tested"),
    [
        (pairs(5, 5), True),
        (pairs(4, 6), False),
        (pairs(64, 36), True),  # 2.8 standard errors from a coin
        (pairs(66, 34), False),  # 3.2
        (pairs(20, 20, shown="x"), False),
    ],
)
def test_pairs_in_one_order_count_only_if_it_looks_random(table, tested):
    assert (order(table)["outcome"] != "untested") == tested


def test_a_rater_of_pairs_is_counted_by_the_orders_it_saw():
    table = pairs(20, 20, first=12, both=6)
    turned = (pl.col("item") == -1) & (pl.col("shown_first") == "y")
    row = order(table.with_columns(j=pl.when(turned).then(pl.lit("y")).otherwise("j")))
    assert (row["both_orders"], row["one_order"], row["contradictions"]) == (6, 40, 1)
    assert (row["outcome"], row["favours"]) == ("found", "first")
    assert 0 < row["p"] < 0.05


def test_a_lean_on_pairs_in_one_order_is_measured_as_if_the_order_were_balanced():
    """It picks the first on all 30 where that is better, and on half of the other 20."""
    result = study(pairs(30, 20, first=10), shown_first="shown_first")
    assert result.find("first_position_rate", "j", None, "balanced").estimate == approx(0.75)


@pytest.mark.parametrize(
    ("harsh", "picked", "distorted"), [(24, True, True), (16, True, False), (24, False, False)]
)
def test_the_picks_error_on_a_score_counts_from_a_twentieth_of_the_scale(harsh, picked, distorted):
    """The scale spans 4, and the judge is a point low on some of 100 items."""
    scores = 5 - ITEMS * 5 // 100
    columns = {"h": scores, "j": scores - (harsh > ITEMS)} | ({} if picked else {"j2": scores})
    result = study(columns, score="mean", level="interval", pick="kappa")
    assert ("score_distorted" in codes(result)) == distorted


@pytest.mark.parametrize(("between", "far"), [(11, True), (9, False)])
@pytest.mark.parametrize("lenient", [True, False])
def test_a_threshold_is_far_if_a_quarter_of_the_rarer_class_lies_between(between, far, lenient):
    """There are 40 fails. Some items of one class are on the wrong side of 0.5, but in order."""
    human = (ITEMS >= 40) * 1
    scores = np.where(human, 0.9, 0.1)
    scores[slice(40 - between, 40) if lenient else slice(40, 40 + between)] = (
        0.6 if lenient else 0.4
    )
    assert study({"h": human, "j": scores}, threshold=0.5).thresholds[0]["far"] == far


def test_a_cross_check_that_differs_reaches_the_first_line(monkeypatch):
    labels = {"h": TRUTH, "j": wrong(6)}
    assert "cross_check_differs" not in codes(study(labels, cross_check=True))
    for other in (0.5, float("nan")):
        monkeypatch.setattr(
            "sklearn.metrics.cohen_kappa_score", lambda *_, other=other, **__: other
        )
        assert "cross_check_differs" in codes(study(labels, cross_check=True))


@pytest.mark.parametrize(("errors", "status"), [(0, 0), (10, 3)])
def test_the_pick_must_be_admitted_on_the_held_out_part(errors, status):
    table = two_way((50, 0, 0, 50))
    design = rel.sample(table.drop("H"), judges="J", size=100, holdout=0.2)
    missed = pl.col("item").cast(pl.String).is_in(design.population["holdout"][::2][:errors])
    table = table.with_columns(h=pl.when(missed).then(1 - pl.col("H")).otherwise("H"), j="J")
    result = study(table.drop("H", "J"), design=design, min_kappa=0.5)
    assert (result.pick, result.exit_status) == ("j", status)
    assert study(table.drop("H", "J"), design=design, min_kappa=0.9).pick == (
        None if errors else "j"
    )


def test_the_alt_test_corrects_over_the_humans_and_needs_half_of_them():
    humans = {"h0": wrong(16), "h1": wrong(16, 20), "h2": wrong(0), "h3": wrong(0)}
    seen = []
    for errors in (6, 16):
        (row,) = study(humans | {"j": wrong(errors, 60)}, alt_test=True, epsilon=0.05).alt_test
        p = [human["p"] for human in row["humans"]]
        assert [human["beaten"] for human in row["humans"]] == multipletests(p, method="fdr_by")[
            0
        ].tolist()
        seen.append(row["passes"])
    assert seen == [True, False]


@pytest.mark.parametrize(
    ("errors", "helps"),
    [
        (((12, 0), (12, 20), (12, 40)), True),
        (((0, 0), (20, 0), (20, 0)), False),
        (((2, 0), (2, 0), (2, 40)), None),
    ],
)
def test_a_jury_helps_only_if_it_is_shown_to_beat_the_best_judge(errors, helps):
    judges = {f"j{i}": wrong(*each) for i, each in enumerate(errors)}
    assert study({"h": TRUTH} | judges, jury="all=j0,j1,j2").juries[0]["helps"] is helps


def by_groups(*groups, **options):
    """Each group is its counts of (human, judge) = 00, 01, 10, 11."""
    table = pl.concat(two_way(cells).with_columns(g=i) for i, cells in enumerate(groups))
    return study(table.drop("item").rename({"H": "h", "J": "j"}), by="g", **options)


@pytest.mark.parametrize(
    ("second", "others", "reverses"),
    [
        ((43, 10, 2, 45), 0, True),  # the errors differ with p = 0.02
        ((43, 10, 2, 45), 2, False),  # as one of six pairs
        ((46, 7, 3, 44), 0, False),  # reversed, perhaps by chance
        ((50, 20, 0, 30), 0, False),  # level, and not reversed
        ((20, 20, 0, 60), 0, False),  # in the same order
    ],
)
def test_a_reversal_of_two_groups_must_be_significant_among_all_pairs(second, others, reverses):
    result = by_groups((50, 0, 0, 50), second, *[(10, 0, 0, 90)] * others)
    assert ("reverses_groups" in codes(result)) == reverses
