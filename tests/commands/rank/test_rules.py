"""Each rule behind a rank, a winner or a charge of favouritism. All simulated."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import reliability as rel


def table(prompts=200, **systems):
    """Each system is its columns of labels, by rater. NaN is no label."""
    parts = [
        pl.DataFrame({"prompt": np.arange(prompts), "system": [name] * prompts}).with_columns(
            pl.Series(rater, labels, pl.Float64).fill_nan(None) for rater, labels in raters.items()
        )
        for name, raters in systems.items()
    ]
    return pl.concat(parts, how="diagonal").with_row_index("item")


def ranked(labels, /, **options):
    return rel.rank(labels, **{"humans": "human", "judges": "j*", "cluster": "prompt"} | options)


def test_favouritism_is_corrected_over_pairs_and_judges():
    """The gap passes a paired t test alone, but not as one of six."""
    truth = np.arange(200) % 2
    errors = {name: np.zeros(200) for name in "abc"}
    errors["b"][0:56:2], errors["b"][1:27:2] = 1, -1
    errors["c"][100:128:2], errors["c"][101:115:2] = 1, -1
    labels = table(**{n: {"human": truth, "j1": truth + e, "j2": truth} for n, e in errors.items()})
    raw = [stats.ttest_rel(errors[a], errors[b]).pvalue for a, b in ("ab", "ac", "bc")]
    expected = multipletests([*raw, 1, 1, 1], method="holm")[1][0]
    assert raw[0] < 0.05 < expected
    test = ranked(labels).favouritism[0]
    assert (test["judge"], test["favoured"], test["disfavoured"]) == ("j1", "b", "a")
    assert test["p_adjusted"] == pytest.approx(expected, rel=0.2)
    assert not test["differs"]


EVERY = np.arange(60)
HALF = EVERY % 2


def codes(result):
    return {note["code"] for note in result.notes if note["caveat"]}


def on(prompts, labels=HALF):
    return np.where(np.isin(np.arange(len(labels)), prompts), labels, np.nan)


def both(labels):
    return {"human": labels, "j": labels}


def test_pairs_are_corrected_by_holms_method():
    """b is ahead of a by enough for one test, and not for one of three."""
    truth = np.arange(200) % 2
    b, c = truth.copy(), truth.copy()
    b[0:56:2], b[1:27:2], c[100:128:2], c[101:115:2] = 1, 0, 1, 0
    labels = table(a={"human": truth}, b={"human": b}, c={"human": c})
    result = ranked(labels, judges=None)
    raw = stats.ttest_rel(b, truth).pvalue
    (pair,) = (row for row in result.pairs if (row["first"], row["second"]) == ("b", "a"))
    assert raw < 0.05 < pair["p_adjusted"] == pytest.approx(3 * raw, rel=0.2)
    assert [row["better"] for row in result.pairs] == [None] * 3
    assert (result.leader, result.winner, result.favouritism, result.worth) == ("b", None, [], None)


@pytest.mark.parametrize(("favoured", "other"), ["ab", "ba"])
def test_favouritism_names_the_system_that_gains(favoured, other):
    lenient = {"human": HALF, "j": np.ones(60)}
    (test,) = ranked(table(60, **{favoured: lenient, other: both(HALF)})).favouritism
    assert (test["differs"], test["favoured"], test["disfavoured"]) == (True, favoured, other)


def test_the_smallest_real_gap_is_a_reversal_and_rounding_is_none():
    truth = np.arange(200) % 2
    more = np.maximum(truth, np.arange(200) == 0)
    labels = table(a={"human": more, "j": truth}, b={"human": truth, "j": more})
    assert [row["judge_prefers"] for row in ranked(labels).reversals] == ["b"]
    tenths = np.arange(1, 61) % 7 / 10
    systems = {"a": {"human": tenths + 0.2, "j": tenths}, "b": {"human": tenths, "j": tenths[::-1]}}
    for a, b in ("ab", "ba"):
        systems["a"]["j"], systems["b"]["j"] = systems[a]["j"], systems[b]["j"]
        assert ranked(table(60, **systems), level="interval").reversals == []


def test_one_system_alone_leads_and_does_not_win():
    result = ranked(table(60, a=both(HALF)))
    assert (result.leader, result.winner) == ("a", None)


def test_too_few_human_scores_and_no_judge_give_no_leader():
    result = ranked(table(4, a={"human": HALF[:4]}, b={"human": HALF[1:5]}), judges=None)
    assert (result.leader, result.corrected, codes(result)) == (None, True, {"system_not_scored"})


def test_uncorrected_scores_are_the_judges_own_and_test_no_judge():
    few = {"human": on(range(4), 1 - HALF), "j": HALF}
    result = ranked(table(60, a=few, b=few | {"j": 1 - HALF}))
    assert [row["estimate"] for row in result.systems] == pytest.approx([0.5, 0.5])
    assert (result.judge_errors, result.reversals, result.to_settle) == ([], [], None)
    assert "uncorrected" in codes(result)


@pytest.mark.parametrize(
    ("labelled", "found"),
    [(4, {"system_not_scored"}), (5, {"few_clusters"}), (9, {"few_clusters"}), (10, set())],
)
def test_a_system_needs_five_labelled_clusters_and_ten_are_advised(labelled, found):
    thin = {"human": on(range(labelled)), "j": HALF}
    assert codes(ranked(table(60, a=both(HALF), b=thin))) == found


def test_the_notes_say_how_systems_are_paired():
    def notes(first, second, **options):
        labels = table(60, a=both(on(first)), b=both(on(second))).drop_nulls("j")
        return codes(ranked(labels, **options))

    assert notes(EVERY, EVERY) == set()
    assert notes(EVERY, EVERY[:40]) == {"clusters_partly_shared"}
    assert notes(EVERY[:30], EVERY[30:]) == {"no_shared_clusters"}
    assert notes(EVERY, EVERY, cluster=None) == {"clusters_found"}
    assert notes(EVERY, EVERY, cluster="none") == {"unpaired"}
    assert "unpaired" not in codes(ranked(table(60, a=both(HALF)), cluster=None))


def sampled(labels, returned, **options):
    design = rel.sample(labels.drop("human"), judges="j", size=60, **options)
    kept = pl.col("item").cast(pl.String).is_in(returned(design))
    return ranked(labels.with_columns(pl.when(kept).then("human")), design=design, cluster=None)


def test_a_held_out_part_too_small_to_correct_is_not_shown():
    labels = table(60, a=both(HALF), b=both(HALF))
    assert sampled(labels, lambda design: design.items, holdout=0.05).held_out is None


def test_without_a_winner_no_held_out_leader_contradicts_it():
    labels = table(60, a=both(HALF), b=both(HALF))
    result = sampled(labels, lambda design: design.items, holdout=0.5)
    assert result.winner is None and result.held_out is not None
    assert codes(result).isdisjoint({"other_leader_on_holdout", "unsampled_stratum"})


def test_a_stratum_without_a_human_score_reaches_the_first_line():
    """The two humans tie on every item that the judge failed, and ties are dropped."""
    tied = {"human": HALF, "human2": np.ones(60), "j": HALF}
    labels = table(60, a=tied, b=tied)
    design = rel.sample(labels["item", "system", "j"], judges="j", size=120)
    result = ranked(labels, humans="human*", design=design, ties="drop", cluster=None)
    assert "unsampled_stratum" in codes(result)


def test_when_everything_is_labelled_only_more_prompts_can_settle_a_pair():
    """The variance falls as 1/n, so the factor is that of the z test's sample size."""
    truth = np.arange(200) % 2
    b = truth.copy()
    b[0:40:2], b[1:27:2] = 1, 0
    needs = ranked(table(a={"human": truth}, b={"human": b}), judges=None).to_settle
    z = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)
    expected = (z / stats.ttest_rel(b, truth).statistic) ** 2
    assert (needs["more_labels"], needs["growth"]) == (None, pytest.approx(expected, rel=0.1))


@pytest.mark.parametrize(("wins", "by_labels"), [(3, False), (7, True)])
def test_more_labels_are_advised_only_if_labelling_everything_would_do(wins, by_labels):
    truth = np.arange(400) % 2
    b = truth.copy()
    b[: 2 * wins : 2], b[1:5:2] = 1, 0
    labels = table(
        400,
        a={"human": on(range(40), truth), "j": truth},
        b={"human": on(range(40), b), "j": truth},
    )
    needs = ranked(labels).to_settle
    assert (needs["more_labels"] is not None, needs["growth"] is None) == (by_labels, by_labels)


@pytest.mark.parametrize(
    ("labels", "options", "of_pairs"),
    [
        (["x", "tie", "y"], {}, True),
        (["x", "tie", "y"], {"positive": "x"}, False),
        (["x", "tie", "y"], {"level": "ordinal"}, False),
        (["x", "z", "y"], {}, False),
    ],
)
def test_unordered_labels_with_a_tie_need_a_baseline(labels, options, of_pairs):
    rows = pl.DataFrame({"human": labels * 20, "j": labels * 20}).with_row_index("item")
    try:
        ranked(rows, cluster=None, labels=labels, **options)
    except rel.ReliabilityError as error:
        assert ("verdicts on pairs" in str(error)) == of_pairs
    else:
        assert not of_pairs


def test_without_shared_prompts_a_label_serves_one_system():
    """Paired, a further prompt takes a label for each system. Apart, it takes one."""
    truth = np.arange(1000) % 2
    b = np.where(np.arange(1000) % 10 == 0, 1, truth)
    some = range(100)
    labels = table(1000, a={"human": on(some, truth), "j": truth}, b={"human": on(some, b), "j": b})
    needs = ranked(labels.with_columns(j=pl.col("item") // 2 % 2), cluster="none").to_settle
    z = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)
    assert needs["more_labels"] == pytest.approx(2 * (0.49 * (z / 0.1) ** 2 - 100), rel=0.1)


def test_four_human_scores_are_not_tested_for_being_a_random_sample():
    rare = (EVERY < 4) * 1
    few = {"human": on(range(4), rare), "j": rare}
    assert codes(ranked(table(60, a=few, b=few))) == {"uncorrected"}


def test_uncorrected_scores_do_not_need_a_human_score_in_every_stratum():
    """The two humans tie on all but two of the items that the judge passed."""
    tied = {"human": HALF, "human2": np.where(np.isin(EVERY, (1, 3)), HALF, 1 - HALF), "j": HALF}
    labels = table(60, a=tied, b=tied)
    design = rel.sample(labels["item", "system", "j"], judges="j", size=120)
    result = ranked(labels, humans="human*", design=design, ties="drop", cluster=None)
    assert not result.corrected and "unsampled_stratum" not in codes(result)


def test_answers_in_both_orders_need_a_baseline_even_with_a_passing_label():
    pairs = pl.DataFrame({"human": ["x", "y"] * 10, "j": ["x", "y"] * 10}).with_row_index("item")
    orders = pl.concat(pairs.with_columns(first=pl.lit(first)) for first in "xy")
    with pytest.raises(rel.ReliabilityError, match="verdicts on pairs"):
        ranked(orders, cluster=None, shown_first="first", positive="x")


def test_more_labels_are_never_advised_when_none_is_missing():
    """b wins all five prompts, which is too few for one pair of three."""
    lost, won = {"human": np.zeros(5)}, {"human": np.ones(5)}
    needs = ranked(table(5, a=lost, b=won, c=lost), judges=None).to_settle
    assert needs["more_labels"] is None and needs["growth"] > 1
