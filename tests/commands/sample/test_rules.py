"""Each rule behind a draw: how many from each stratum, which are held out, and who labels them."""

import numpy as np
import polars as pl
import pytest

import reliability as rel
from reliability.commands.sample.population import allocate, assign, held_out


@pytest.mark.parametrize(
    ("units", "share", "held"), [(2, 0.9, 1), (4, 0.9, 3), (4, 0.1, 1), (10, 0.3, 3), (1, 0.9, 0)]
)
def test_a_stratum_gives_to_both_the_tuning_and_the_held_out_part(units, share, held):
    assert len(held_out([np.arange(units)], share)) == held


def table(**columns):
    return pl.DataFrame(columns).with_row_index("item")


def drawn(verdicts, size=100, **options):
    return rel.sample(verdicts, **{"judges": "j*", "size": size} | options)


def sizes(result):
    return [row["items"] for row in result.strata]


def codes(result):
    return {note["code"] for note in result.notes}


def clusters(passes, length=10):
    """A question for each number of passes."""
    marks = np.arange(length) < np.array(passes)[:, None]
    return table(question=np.repeat(np.arange(len(passes)), length), j=marks.ravel().astype(int))


HALVES = table(j=np.arange(200) % 2)


def test_the_smallest_stratum_gives_two_units():
    units = np.array([5, 995])
    assert allocate(units, units, 0 * units, 20, balance=False).tolist() == [2, 18]


@pytest.mark.parametrize(("overlap", "shared"), [(0, 0), (0.25, 5)])
def test_everything_is_assigned_and_only_the_overlap_twice(overlap, shared):
    labels = assign(np.ones(20), 3, overlap, np.random.default_rng(0)).sum(axis=1)
    assert sorted(labels) == [1] * (20 - shared) + [2] * shared


def test_each_unit_goes_to_whoever_has_the_fewest_items():
    assert assign(np.ones(12), 3, 0, np.random.default_rng(0)).sum(axis=0).tolist() == [4] * 3


def test_balance_draws_equally_from_each_stratum():
    units = np.array([50, 950])
    assert allocate(units, units, 0 * units, 20, balance=True).tolist() == [10, 10]


@pytest.mark.parametrize(("scores", "strata"), [(10, [24] * 10), (12, [60] * 4)])
def test_over_ten_scores_are_cut_into_quartiles(scores, strata):
    assert sizes(drawn(table(j=np.arange(240) % scores), level="interval")) == strata


def test_unordered_labels_beyond_the_ten_commonest_share_a_stratum():
    labels = np.repeat(list("abcdefghijkl"), [10] * 10 + [3, 2])
    assert sizes(drawn(table(j=labels))) == [10] * 10 + [5]


def test_items_with_no_verdict_are_a_stratum():
    verdicts = table(j=[0] * 10 + [1] * 20 + [None] * 5, h=[0] * 35)
    assert sizes(drawn(verdicts, 20, humans="h")) == [10, 20, 5]


@pytest.mark.parametrize(("size", "strata"), [(100, [50, 60, 60, 60, 70]), (60, [50, 180, 70])])
def test_clusters_go_by_their_share_of_passes_as_finely_as_the_size_allows(size, strata):
    """None, all, and between them up to three equally full bands."""
    verdicts = clusters([0] * 5 + [1, 2, 3, 4, 5, 6, 7, 8, 9] * 2 + [10] * 7)
    result = drawn(verdicts, size, cluster="question")
    assert sizes(result) == strata
    assert result.strata[1]["stratum"] == ("10% to 30% pass" if size == 100 else "10% to 90% pass")


def test_a_pass_is_the_passing_label_even_if_fails_are_rarer():
    result = drawn(clusters([10] * 8 + [0] * 2), cluster="question")
    assert [(row["stratum"], row["items"]) for row in result.strata] == [
        ("0% pass", 20),
        ("100% pass", 80),
    ]


def test_without_a_passing_label_clusters_go_by_the_rarest_that_is_used():
    verdicts = table(question=np.arange(100) // 5, j=np.repeat(list("abc"), [50, 15, 35]))
    assert sizes(drawn(verdicts, cluster="question", labels=list("zabc"))) == [85, 15]


def test_clusters_of_scores_go_by_their_mean():
    verdicts = table(question=np.arange(160) // 2, j=np.repeat([1, 2, 4, 5], 40))
    names = [row["stratum"] for row in drawn(verdicts, cluster="question", level="interval").strata]
    assert names == [f"mean score {score}" for score in (1, 2, 4, 5)]


def test_a_size_too_small_for_two_of_each_verdict_draws_from_all():
    assert "not_stratified" in codes(drawn(HALVES, 3))
    assert "not_stratified" not in codes(drawn(HALVES, 4))


def test_a_further_round_keeps_the_held_out_items_and_their_share():
    first = drawn(HALVES, 40, holdout=0.5)
    before, after = (set(r.population["holdout"]) for r in (first, drawn(HALVES, 20, design=first)))
    assert before < after and (len(before), len(after)) == (20, 30)


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({"size": 10}, set()),
        ({"size": 9}, {"few_clusters"}),
        ({"size": 20, "holdout": 0.2}, {"few_clusters"}),
        ({"size": 200}, {"all_drawn"}),
        ({"assign": "a"}, set()),
        ({"assign": "a,b"}, set()),
        ({"assign": "a,b", "overlap": 0}, {"not_connected"}),
    ],
)
def test_the_caveats_of_a_draw(options, found):
    assert {note.code for note in drawn(HALVES, **options).caveats} == found


@pytest.mark.parametrize(("size", "differs"), [(16, True), (17, False)])
def test_whole_clusters_may_miss_the_size_by_a_fifth(size, differs):
    result = drawn(clusters([0] * 10), size, cluster="question")
    assert (result.added, "size_differs" in codes(result)) == (20, differs)


def test_only_the_judges_labels_make_the_strata():
    verdicts = HALVES.with_columns(h=pl.col("item") % 3 == 0).cast(pl.Int64)
    assert "labels_unused" not in codes(drawn(HALVES))
    assert "labels_unused" in codes(drawn(rel.read(verdicts, judges="j", humans="h"), judges=None))
    unnamed = rel.read(HALVES.rename({"j": "x"}), raters="x")
    assert sizes(drawn(unnamed, judges=None)) == [100, 100]


def is_refused(hint, verdicts, **options):
    try:
        drawn(table(hint=hint, j=verdicts), 20, text="hint", **options)
    except rel.ReliabilityError as error:
        assert "predicts the verdict" in str(error)
        return True
    return False


@pytest.mark.parametrize(("wrong", "refused"), [(9, True), (11, False)])
def test_a_column_may_not_remove_four_fifths_of_the_errors_of_a_guess(wrong, refused):
    verdicts = np.arange(100) % 2
    hint = np.array(["red", "blue"])[verdicts ^ (np.arange(100) < wrong)]
    assert is_refused(hint, verdicts) == refused


@pytest.mark.parametrize(("items", "refused"), [(20, True), (18, False)])
def test_under_ten_items_a_value_are_a_coincidence(items, refused):
    assert is_refused(["red", "blue"] * (items // 2), np.arange(items) % 2) == refused


@pytest.mark.parametrize(
    ("items", "shift", "refused"), [(100, 30, True), (100, 25, False), (12, 6, True), (8, 4, False)]
)
def test_a_number_may_not_have_a_significant_auc_of_nine_tenths(items, shift, refused):
    """Of 100 items, the AUCs are 0.92 and 0.88. Of 12 and 8 they are 1, with z = 2.9 and 2.3."""
    verdicts = np.arange(items) % 2
    assert is_refused(np.arange(items) // 2 + (shift + 0.5) * verdicts, verdicts) == refused


@pytest.mark.parametrize(("words", "refused"), [(15, True), (25, False)])
def test_a_column_is_one_of_numbers_if_four_fifths_are(words, refused):
    hint = [f"text {i}" if i < words else str(i + 1000 * (i % 2)) for i in range(100)]
    assert is_refused(hint, np.arange(100) % 2) == refused


@pytest.mark.parametrize(
    ("items", "noise", "refused"), [(9, 0, True), (6, 0, False), (60, 18, False)]
)
def test_a_number_may_not_follow_the_judges_scores(items, noise, refused):
    """A perfect order of n items has z = sqrt(n - 1). With the noise, rho is about 0.7."""
    scores = np.arange(items) + 0.5
    hint = scores + noise * (-1) ** np.arange(items)
    assert is_refused(hint, scores, level="interval") == refused


def test_what_never_varies_predicts_nothing():
    assert not is_refused(np.arange(100) // 50, np.ones(100, int), labels=[0, 1])
    assert not is_refused(np.ones(100), (np.arange(100) >= 10) * 1)


def test_a_number_may_not_set_one_common_label_apart():
    verdicts = np.array(list("abc"))[np.arange(90) % 3]
    assert is_refused(np.arange(90) + 100 * (verdicts == "a"), verdicts)


@pytest.mark.parametrize(("rare", "refused"), [(5, True), (4, False)])
def test_a_label_is_common_from_one_item_in_a_hundred(rare, refused):
    verdicts = np.array(["a"] * rare + ["b", "c"] * 250)[:500]
    assert is_refused(np.arange(500), verdicts) == refused


def test_more_labels_need_more_evidence():
    """The lowest 3 of 18 have z = 2.7. That is enough among two labels, and not among six."""
    assert is_refused(np.arange(18), ["a"] * 3 + ["b"] * 15)
    assert not is_refused(np.arange(18), ["a"] * 3 + list("bcdef") * 3)


def test_a_unit_with_several_verdicts_goes_by_their_share_even_beside_single_ones():
    verdicts = table(j1=[0, 1, 1] * 10, j2=[None, 1, 0] * 10)
    assert [row["stratum"] for row in drawn(verdicts).strata] == [
        "0% pass",
        "50% pass",
        "100% pass",
    ]


def test_a_rater_without_a_role_is_no_judge_beside_a_named_one():
    verdicts = rel.read(HALVES.with_columns(x=1), raters="j,x", judges="j")
    assert "role_assumed" not in codes(drawn(verdicts, judges=None)) - {
        note.code for note in verdicts.reading.notes
    }
    assert sizes(drawn(verdicts, judges=None)) == [100, 100]


TOPICS = HALVES.with_columns(
    topic=pl.when(pl.col("item") < 40).then(pl.lit("a")).otherwise(pl.lit("b"))
)


def names(result):
    return [row["stratum"] for row in result.strata]


def test_each_group_has_a_stratum_for_each_verdict_if_the_size_allows():
    assert sizes(drawn(TOPICS, 8, by="topic")) == [20, 20, 80, 80]
    assert names(drawn(TOPICS, 4, by="topic")) == ["topic=a", "topic=b"]


def test_criteria_are_no_groups_unless_they_are_asked_for():
    verdicts = table(criterion=["tone", "facts"] * 20, j=np.arange(40) // 20)
    assert sizes(drawn(verdicts, 20)) == [20, 20]
    assert sizes(drawn(verdicts, 20, by="criterion")) == [10] * 4


def test_the_design_records_the_options_that_were_given_and_no_others():
    assert "raters" not in drawn(HALVES).protocol["settings"]
    assert "raters" in drawn(HALVES, raters="j").protocol["settings"]
    assert "judges" in drawn(rel.read(HALVES, judges="j"), judges=None).protocol["settings"]


def test_a_rater_who_is_named_beside_the_judge_is_read():
    verdicts = HALVES.with_columns(h=0)
    assert "labels_unused" in codes(drawn(verdicts, raters="j,h"))


@pytest.mark.parametrize("read_first", [False, True])
def test_a_coding_sheet_is_drawn_by_item(read_first):
    sheet = table(
        rater=["j"] * 40, tone=["calm", "angry"] * 20, topic=["work"] * 30 + ["home"] * 10
    )
    options = {"label": ["tone", "topic"], "judges": "j"}
    result = (
        rel.sample(rel.read(sheet, **options), size=10)
        if read_first
        else drawn(sheet, 10, **options)
    )
    assert (sum(sizes(result)), len(result.items)) == (40, 10)


def test_a_judge_with_no_valid_verdict_leaves_one_stratum():
    assert sizes(drawn(table(j=["unsure"] * 20), 10, labels=["fail", "pass"])) == [20]


def test_humans_are_not_taken_for_judges():
    with pytest.raises(rel.ReliabilityError, match="no rater is known to be a judge"):
        drawn(rel.read(HALVES, humans="j"), judges=None)


@pytest.mark.filterwarnings("error")
def test_a_number_that_never_varies_does_not_follow_the_scores():
    assert not is_refused(np.ones(30), np.arange(30) + 0.5, level="interval")


def test_groups_that_came_with_the_labels_make_no_strata():
    assert sizes(drawn(rel.read(TOPICS, judges="j", by="topic"), judges=None)) == [100, 100]
