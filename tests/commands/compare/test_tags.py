"""`compare` on sets of tags: the figures, how sets are read, and what is no set."""

import json

import krippendorff
import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import DATA, figure, labels_of, note_codes, value

import reliability as rel

SHEETS = DATA / "cases" / "sheets"
ALPHA = "krippendorff_alpha"
PAIRS = [("a|b", "b|a"), ("a", "a|c"), ("c", "c"), ("b|c", "b"), ("a|b|c", "c|a"), ("b", "b")]


def alphas(result):
    return [value(result, ALPHA, variant=name) for name in ("masi", "jaccard", "nominal")]


def long(pairs):
    rows = [(i, *answer) for i, pair in enumerate(pairs) for answer in zip("AB", pair, strict=True)]
    return pl.DataFrame(rows, ["item", "rater", "label"], orient="row")


@pytest.mark.parametrize("arguments", [("tags.csv", "--multi-label"), ("label_studio_tags.json",)])
def test_the_tags_case(cli, arguments):
    command = ("compare", SHEETS / arguments[0], *arguments[1:])
    result = cli(*command, "--format", "json").json
    assert alphas(result) == pytest.approx([0.4181, 0.5321, 0.2420], abs=5e-5)
    assert value(result, "percent_agreement") == pytest.approx(0.25)
    sets = pd.read_csv(SHEETS / "tags.csv").pivot(index="rater", columns="item", values="label")
    assert len(result["tags"]) == 8
    for row in result["tags"]:
        ticks = sets.map(lambda text, tag=row["tag"]: tag in text.split("|")).to_numpy(float)
        assert (row["alpha"], row["uses"]) == pytest.approx(
            (krippendorff.alpha(ticks), ticks.sum())
        )
    first = cli(*command).out.splitlines()[0]
    assert "(MASI): 0.418" in first
    assert first.endswith("per tag, 0.49 to 0.75")


def test_order_never_matters():
    assert alphas(rel.compare(SHEETS / "tag_order.csv", multi_label=True)) == [1, 1, 1]


@pytest.mark.parametrize("name", ["tags.csv", "tag_order.csv"])
def test_text_that_looks_like_sets_gets_a_hint_in_the_first_line(cli, name):
    said = cli("compare", SHEETS / name).words
    assert "Check the input: the labels look like sets of tags" in said
    assert "add --multi-label" in said
    assert "looks_like_sets" not in note_codes(SHEETS / name, multi_label=False)


def test_labels_with_a_comma_get_no_hint():
    labels = ["yes, clearly", "yes, maybe", "no, clearly", "no, maybe"]
    assert "looks_like_sets" not in note_codes(long(zip(labels, labels, strict=True)))


def test_the_convabuse_boxes_as_one_set(public_data):
    path = public_data / "convabuse-sheet" / "labels.csv"
    result = rel.compare(path, label="type.*", multi_label=True)
    assert alphas(result)[:2] == pytest.approx([0.5587, 0.5682], abs=5e-5)
    ours = {row["tag"].removeprefix("type."): row["alpha"] for row in result.tags}
    given = {"racist": 0.7402, "sexist": 0.6488, "ableism": 0.23, "transphobic": -0.0002}
    assert len(ours) == 7
    assert {tag: ours[tag] for tag in given} == pytest.approx(given, abs=5e-5)


def test_every_way_of_writing_sets_gives_the_same_labels(write, tmp_path):
    frame = long(PAIRS)
    expected = {(str(i), r): "|".join(sorted(text.split("|"))) for i, r, text in frame.rows()}
    lists = frame.with_columns(pl.col("label").str.split("|"))
    lists.write_parquet(tmp_path / "lists.parquet")
    lines = write("lists.jsonl", "\n".join(map(json.dumps, lists.to_dicts())))
    lists.to_pandas().to_csv(tmp_path / "printed.csv", index=False)
    for source in (lists, lists.to_pandas(), lines, tmp_path / "lists.parquet"):
        assert labels_of(source) == expected
    assert labels_of(tmp_path / "printed.csv") == expected
    for joiner, options in (("; ", {}), (",", {}), ("+", {"separator": "+"})):
        text = frame.with_columns(pl.col("label").str.replace_all("|", joiner, literal=True))
        assert labels_of(text, multi_label=True, **options) == expected
    assert labels_of(frame.pivot("rater", index="item"), multi_label=True) == expected
    boxes = frame.select("item", "rater", **{t: pl.col("label").str.contains(t) for t in "abc"})
    assert labels_of(boxes, label="a,b,c", multi_label=True) == expected


def test_an_engine_counts_sets_as_memory_does():
    frame = long(PAIRS * 3)
    lazy, eager = (rel.compare(each, multi_label=True) for each in (frame.lazy(), frame))
    assert alphas(lazy) == pytest.approx(alphas(eager))
    assert [row["uses"] for row in lazy.tags] == [18, 21, 18]


def test_an_empty_set_is_an_answer_and_a_blank_is_none():
    empty, blank = (long([*PAIRS, ("a", last)]) for last in ("[]", None))
    for frame, items in ((empty, 7), (blank, 6)):
        assert figure(rel.compare(frame, multi_label=True), ALPHA, variant="masi")["n"] == items
    assert "blank_sets" in note_codes(blank, multi_label=True)
    assert "blank_sets" not in note_codes(empty, multi_label=True)


def test_one_tag_is_yes_or_no():
    labels = labels_of(long(PAIRS), tag="c")
    assert [labels[str(i), "B"] for i in range(6)] == ["no", "yes", "yes", "no", "yes", "no"]


def test_other_commands_say_that_they_need_identical_sets(cli):
    said = cli("audit", SHEETS / "tags.csv", "--multi-label").words
    assert "sets of tags agree only if they are identical" in said


def test_a_judges_unknown_tag_is_invalid():
    labels = labels_of(long([*PAIRS, ("a", "a|z")]), humans="A", judges="B", multi_label=True)
    assert "a|z" not in labels.values()


def test_a_tag_stays_text_in_the_page(cli, tmp_path):
    path, page = tmp_path / "tags.csv", tmp_path / "tags.html"
    long([*PAIRS, ("<u>x</u>|a", "<u>x</u>")]).write_csv(path)
    assert cli("compare", path, "--multi-label", "--output", page).status == 0
    assert "&lt;u&gt;x" in page.read_text("utf-8")
    assert "<u>" not in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "ordinal"}, "level.* does not apply"),
        ({"positive": "a"}, "positive.* does not apply"),
        ({"weights": "linear"}, "weights.* does not apply"),
        ({"tag": "z"}, '"z"'),
        ({"labels": ["a", "b"]}, 'row.*the tag "c"'),
    ],
)
def test_what_does_not_suit_sets_is_refused(options, message):
    with pytest.raises(rel.ReliabilityError, match=message):
        rel.compare(long(PAIRS), multi_label=True, **options)


@pytest.mark.parametrize("flags", [(), ("--multi-label",)])
def test_best_worst_choices_are_refused_by_name(cli, flags):
    run = cli("compare", SHEETS / "best_worst.csv", *flags)
    assert (run.status, run.out) == (2, "")
    assert '"BestItem" and "WorstItem" hold best-worst choices' in run.words


ORDERS = [np.random.default_rng(seed).permutation(list("abcd")).tolist() for seed in range(24)]


@pytest.mark.parametrize("multi_label", [None, True])
@pytest.mark.parametrize(
    "frame",
    [
        long(np.reshape([">".join(order) for order in ORDERS], (-1, 2)).tolist()),
        long(zip(ORDERS[::2], ORDERS[1::2], strict=True)),
        pl.DataFrame(ORDERS, ["first", "second", "third", "fourth"], orient="row"),
    ],
    ids=["joined", "lists", "columns"],
)
def test_rankings_are_refused_by_name(frame, multi_label):
    with pytest.raises(rel.ReliabilityError, match="Rankings are not supported"):
        rel.compare(frame, multi_label=multi_label)


def test_raters_named_best_and_worst_are_raters():
    frame = pl.DataFrame({"best_model": list("xyxyxy"), "worst_model": list("xyxxyy")})
    assert value(rel.compare(frame), "percent_agreement") == pytest.approx(4 / 6)
