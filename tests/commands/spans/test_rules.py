"""Each rule behind a verdict or a flag on spans."""

import polars as pl
import pytest
from spans_helpers import frame

import reliability as rel

TRUTH = [(10 * i, 10 * i + 5, "X") for i in range(5)]


def right(item):
    return TRUTH


def missing(*places):
    return lambda item: [span for i, span in enumerate(TRUTH) if i not in places]


def table(documents=60, humans=(right, right, right), **judges):
    """A rater is a function from a document's number to its spans, or to None for no row."""
    raters = {f"h{i}": human for i, human in enumerate(humans)} | judges
    answers = {
        (f"d{i}", name): rater(i) for i in range(documents) for name, rater in raters.items()
    }
    return frame({key: spans for key, spans in answers.items() if spans is not None})


def study(rows, **options):
    return rel.study(rows, spans=True, humans="h*", judges="j*", **options)


def verdict(rows, **options):
    result = study(rows, **options)
    return result.verdicts[0]["reason_code"], result.exit_status


def test_a_judge_within_the_margin_passes_and_the_closest_is_picked():
    result = study(table(j1=lambda i: TRUTH[i % 5 == 0 :], j2=right, j3=missing(0, 1, 2)))
    assert [v["outcome"] for v in result.verdicts] == ["pass", "pass", "fail"]
    assert (result.pick, result.exit_status) == ("j2", 0)


def test_the_margin_decides():
    rows = table(j=missing(0, 1))  # F1 is 2 x 3 / (3 + 5), so the gap is -0.25
    assert verdict(rows) == ("fails_human_level", 1)
    assert verdict(rows, margin=0.25) == ("human_level_undecided", 3)
    assert verdict(rows, margin=0.35) == ("passes_human_level", 0)


def test_one_variant_is_enough_to_fail():
    wide = table(j=lambda i: [(start, end + 1, label) for start, end, label in TRUTH])
    long_extra = table(j=lambda i: [*TRUTH, (100, 200, "X")] if i % 3 == 0 else TRUTH)
    assert "on exact spans" in study(wide).verdicts[0]["reason"]
    assert "by character" in study(long_extra).verdicts[0]["reason"]


def test_many_judges_raise_the_bar():
    def close(item):
        return TRUTH[item % 2 :]

    others = {f"j{i}": missing(0, 1, 2) for i in range(1, 9)}
    alone = study(table(j0=close))
    low = alone.find("span_f1_gap", "j0", "humans", "exact").low
    assert verdict(table(j0=close), margin=0.002 - low)[0] == "passes_human_level"
    assert verdict(table(j0=close, **others), margin=0.002 - low)[0] == "human_level_undecided"


def test_a_pass_needs_two_humans_and_ten_documents():
    assert verdict(table(humans=[right], j=right)) == ("no_floor", 3)
    assert verdict(table(9, j=right), margin=0.5) == ("too_few_documents", 3)
    assert verdict(table(10, j=right), margin=0.5) == ("passes_human_level", 0)


def test_humans_who_barely_agree_set_no_bar():
    apart = [missing(1, 2, 3, 4), missing(0, 2, 3, 4)]
    assert verdict(table(humans=apart, j=right)) == ("weak_floor", 3)


def test_humans_who_agree_only_by_chance_set_no_bar():
    humans = [missing(0), missing(1)]
    assert verdict(table(humans=humans, j=right))[0] == "passes_human_level"
    dense = table(humans=humans, j=right).with_columns(end=pl.col("end") + 5, text_length=50)
    assert verdict(dense) == ("weak_floor", 3)


def test_a_judge_cannot_pass_by_leaving_documents_out():
    half = table(j=lambda i: TRUTH if i % 2 else None)
    assert verdict(half) == ("too_few_answers", 3)
    assert verdict(half, min_answered=0.5) == ("unanswered_documents", 3)
    assert verdict(half, min_answered=0) == ("passes_human_level", 0)


def test_false_spans_cannot_hide_in_documents_without_a_human_row():
    unlisted = table(humans=[lambda i: TRUTH if i % 2 else None] * 2, j=right)
    assert verdict(unlisted) == ("unconfirmed_spans", 3)
    assert "not to have read it" in str(study(unlisted))[:250].replace("\n", " ")
    listed = table(humans=[lambda i: TRUTH if i % 2 else []] * 2, j=right)
    assert verdict(listed) == ("fails_human_level", 1)
    unseen = pl.concat([unlisted, frame({("empty", "h0"): [], ("empty", "j"): []})])
    assert verdict(unseen) == ("passes_human_level", 0)


def test_a_pass_cannot_rest_on_a_careless_human():
    result = study(table(humans=[right, right, missing(0, 1, 2, 3)], j=missing(0, 1)))
    assert result.suspect_humans == ["h2"]
    assert result.verdicts[0]["reason_code"] == "rests_on_suspect_human"


def test_a_misread_passes_no_check():
    rows = table(j=right).with_columns(text=pl.lit("a" * 50), span_text=pl.lit("other"))
    result = study(rows)
    assert result.verdicts[0]["admitted"] and result.exit_status == 3


@pytest.mark.parametrize(
    ("documents", "third", "flagged"),
    [
        (60, missing(0, 1), ["h2"]),
        (60, lambda i: TRUTH[i % 2 :], []),  # surely lower, but by less than 0.1
        (9, missing(0, 1, 2, 3), []),
    ],
)
def test_a_flag_needs_a_large_gap_on_enough_documents(documents, third, flagged):
    result = rel.audit(table(documents, [right, right, third]), spans=True)
    assert result.suspect_humans == flagged


def sometimes(documents, *places):
    """Misses some spans in the first documents of every twenty."""
    return lambda item: missing(*places)(item) if item % 20 < documents else TRUTH


def p_values(rows, **options):
    result = rel.audit(rows, spans=True, **options)
    return {row["rater"]: row["p_adjusted"] for row in result.annotators}


def test_one_variant_is_enough_for_a_flag():
    def wide(item):
        return [(start, end + (item % 5 > 0), label) for start, end, label in TRUTH]

    result = rel.audit(table(30, [right, right, wide]), spans=True)
    assert [row["flagged"] for row in result.annotators] == [False, False, True]


@pytest.mark.parametrize(("documents", "flagged"), [(12, ["h2"]), (7, [])])
def test_a_flag_needs_a_gap_of_a_tenth(documents, flagged):
    """F1 is 2 x 3.8 / 8.8 or 2 x 4.3 / 9.3, so the gaps are -0.136 and -0.075."""
    rows = table(400, [right, right, sometimes(documents, 0, 1)])
    assert rel.audit(rows, spans=True).suspect_humans == flagged


def test_annotators_are_corrected_for_their_number():
    """Benjamini and Hochberg multiply the smallest p-value by the number of tests."""
    three, six = (p_values(table(60, [sometimes(12, 0, 1), *[right] * n])) for n in (2, 5))
    assert 0 < three["h0"] < 0.5
    assert six["h0"] == pytest.approx(2 * three["h0"], rel=0.3)


def test_one_cluster_tests_no_annotator():
    rows = table(30, [right, right, missing(0, 1, 2)]).with_columns(book=pl.lit("a"))
    assert set(p_values(rows, cluster="book").values()) == {None}


@pytest.mark.parametrize(("shared", "code"), [(3, "weak_floor"), (6, "passes_human_level")])
def test_the_humans_need_an_f1_of_a_fifth(shared, code):
    """They mark the same span in 3 or 6 documents of 20."""
    humans = [lambda i: TRUTH[:1], lambda i: [TRUTH[i % 20 >= shared]]]
    assert verdict(table(humans=humans, j=lambda i: TRUTH[:2]))[0] == code


def test_a_judge_that_is_not_admitted_is_never_picked():
    rows = table(j1=sometimes(2, 0), j2=lambda i: TRUTH if i % 2 else None)
    assert study(rows).pick == "j1"


def test_only_a_study_has_an_exit_status():
    rows = table(20, j=missing(0, 1, 2))
    assert rel.compare(rows, spans=True, humans="h*", judges="j").exit_status == 0


def test_a_pass_needs_every_variant():
    def wide(item):
        return [(start, end + (item % 10 == 0), label) for start, end, label in TRUTH]

    assert verdict(table(j=wide), margin=0.1) == ("human_level_undecided", 3)


def test_a_good_judge_passes_despite_a_few_gaps_and_a_careless_human():
    assert verdict(table(j=lambda i: TRUTH if i else None)) == ("passes_human_level", 0)
    careless = [right, right, missing(0, 1, 2, 3)]
    result = study(table(humans=careless, j=right, j2=missing(0, 1, 2, 3, 4)))
    assert result.suspect_humans == ["h2"]
    assert [v["reason_code"] for v in result.verdicts] == [
        "passes_human_level",
        "fails_human_level",
    ]


def test_one_human_who_lists_only_spans_leaves_the_other_documents_unconfirmed():
    listed = table(humans=[lambda i: TRUTH if i % 2 else [] if i == 0 else None], j=right)
    unlisted = table(humans=[lambda i: None, lambda i: TRUTH if i % 2 else None])
    result = rel.study([listed, unlisted], spans=True, humans="h*", judges="j")
    assert result.verdicts[0]["reason_code"] == "unconfirmed_spans"


def test_the_pass_of_one_judge_is_corrected_for_the_others_tried():
    close = {"j0": sometimes(10, 0)}
    low = study(table(**close)).find("span_f1_gap", "j0", "humans", "exact").low
    assert verdict(table(**close), margin=0.001 - low)[0] == "passes_human_level"
    few = {"j1": lambda i: TRUTH if i < 9 else None}  # it cannot pass, and still counts
    assert verdict(table(**close, **few), margin=0.001 - low)[0] == "human_level_undecided"


def test_alpha_needs_the_length_of_a_document_that_two_raters_did():
    rows = table(20, [right, lambda i: TRUTH if i else None])
    rows = rows.with_columns(text_length=pl.when(item="d0").then(50))
    figures = rel.compare(rows, spans=True).figures
    assert "krippendorff_alpha" not in {figure["statistic"] for figure in figures}


def test_alpha_uses_the_documents_whose_length_is_known():
    rows = table(20, [right, missing(0)]).with_columns(text_length=pl.when(item="d0").then(50))
    figures = rel.compare(rows, spans=True).figures
    assert "krippendorff_alpha" in {figure["statistic"] for figure in figures}


def test_a_judge_is_scored_in_full_in_each_group_that_it_worked_in():
    rows = table(20, j=lambda i: TRUTH if i < 15 else None)
    rows = rows.with_columns(g=pl.col("item").str.slice(1).cast(int) // 5)
    scored = {(f["rater"], f["group"]) for f in study(rows, by="g").figures if f["rater"]}
    assert {group for rater, group in scored if rater == "j"} >= {"g=0", "g=1", "g=2"}
    assert scored.isdisjoint({("j", "g=3"), ("h0", "g=0")})
