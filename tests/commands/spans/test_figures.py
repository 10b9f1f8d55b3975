"""Span figures against their definitions, another library and published data."""

from itertools import combinations

import krippendorff
import numpy as np
import polars as pl
import pytest
from helpers import DATA, figure, value
from pytest import approx
from spans_helpers import codes_of, f1s, frame

import reliability as rel
from reliability.estimators.spans import matching

SHEETS, LENGTH = DATA / "cases" / "sheets", 30


def random_answers(seed):
    """Crowded spans that nest and overlap, with some empty answers and some absent raters."""
    rng = np.random.default_rng(seed)

    def span():
        start = int(rng.integers(8)) * 3
        return start, start + int(rng.choice([3, 4, 9])), "XY"[rng.integers(2)]

    return {
        (f"d{item}", rater): sorted({span() for _ in range(rng.integers(5))})
        for item in range(12)
        for rater in "ABCJ"
        if rng.random() < 0.85
    }


def most_pairs(one, other):
    if not one:
        return 0
    (start, end, label), *rest = one
    mates = [s for s in other if s[2] == label and s[0] < end and start < s[1]]
    taken = [1 + most_pairs(rest, [s for s in other if s != mate]) for mate in mates]
    return max([most_pairs(rest, other), *taken])


def characters(spans):
    return {(at, label) for start, end, label in spans for at in range(start, end)}


def by_definition(answers, pairs, labels="XY"):
    """The matches, the spans of the first and those of the second, each in the three variants."""
    totals = np.zeros((3, 3))
    for item in {item for item, _ in answers}:
        for pair in pairs:
            if all((item, rater) in answers for rater in pair):
                a, b = ([s for s in answers[item, rater] if s[2] in labels] for rater in pair)
                totals += [
                    [len({*a} & {*b}), most_pairs(a, b), len(characters(a) & characters(b))],
                    *([len(side), len(side), len(characters(side))] for side in (a, b)),
                ]
    return totals


def f1_by_definition(*arguments):
    matches, first, second = by_definition(*arguments)
    return approx(list(2 * matches / (first + second)))


@pytest.mark.parametrize("seed", range(4))
def test_every_f1_follows_the_definition(seed, monkeypatch):
    monkeypatch.setattr(matching, "_BATCH", 20 if seed % 2 else 10**6)
    answers, humans = random_answers(seed), list(combinations("ABC", 2))
    table = frame(answers).sample(fraction=1, shuffle=True, seed=seed)
    result = rel.study(table, spans=True, humans="A,B,C", judges="J")
    assert f1s(result) == f1_by_definition(answers, humans)
    assert f1s(result, group="label=Y") == f1_by_definition(answers, humans, "Y")
    assert f1s(result, "B") == f1_by_definition(answers, ["BA", "BC"])
    judged = ["JA", "JB", "JC"]
    assert f1s(result, "J") == f1_by_definition(answers, judged)
    assert f1s(result, "J", group="label=X") == f1_by_definition(answers, judged, "X")
    matches, own, theirs = by_definition(answers, judged)
    assert f1s(result, "J", "span_precision") == approx(list(matches / own))
    assert f1s(result, "J", "span_recall") == approx(list(matches / theirs))

    floor, in_place = np.zeros((2, 3, 3))
    for item in {item for item, rater in answers if rater == "J"}:
        its = {key: spans for key, spans in answers.items() if key[0] == item}
        for a, b in (pair for pair in humans if all((item, r) in its for r in pair)):
            floor += by_definition(its, [(a, b)])
            in_place += by_definition(its, [("J", a), ("J", b)])
    gap = 2 * in_place[0] / in_place[1:].sum(axis=0) - 2 * floor[0] / floor[1:].sum(axis=0)
    assert f1s(result, "J", "span_f1_gap") == approx(list(gap))


def test_alpha_is_the_krippendorff_packages_on_characters():
    answers = random_answers(7)
    grid = np.full((4, 12, LENGTH), np.nan)
    for (item, rater), spans in answers.items():
        marked = characters(spans)
        grid["ABCJ".index(rater), int(item[1:])] = [(at, "X") in marked for at in range(LENGTH)]
    wanted = approx(krippendorff.alpha(grid.reshape(4, -1), level_of_measurement="nominal"))
    table = frame(answers, text_length=LENGTH)
    assert value(rel.compare(table, spans=True), "krippendorff_alpha", group="label=X") == wanted
    assert value(rel.compare(table, spans=True, map="Y="), "krippendorff_alpha") == wanted


def test_alpha_needs_lengths():
    table = frame(random_answers(0))
    assert "krippendorff_alpha" not in {
        f["statistic"] for f in rel.compare(table, spans=True).figures
    }
    some = table.with_columns(text_length=pl.when(pl.col("item") != "d0").then(LENGTH))
    assert "lengths_unknown" in codes_of(rel.compare(some, spans=True))


def test_copies_of_a_document_in_one_cluster_add_no_certainty():
    table = frame(random_answers(1), source=pl.col("item"))
    copies = pl.concat(table.with_columns(pl.col("item") + f"-{i}") for i in range(9))
    once, clustered, naive = (
        figure(rel.compare(rows, spans=True, cluster=cluster), "span_f1", variant="overlap")
        for rows, cluster in ((table, None), (copies, "source"), (copies, None))
    )
    widths = [f["high"] - f["low"] for f in (once, clustered, naive)]
    assert widths[1] == approx(widths[0], rel=0.2) and widths[2] < widths[0] / 2


def test_groups_have_their_own_f1():
    answers = random_answers(2)
    table = frame(answers, part=pl.when(pl.col("item") < "d4").then(pl.lit("p")).otherwise(0))
    part = {key: spans for key, spans in answers.items() if key[0] < "d4"}
    found = f1s(rel.compare(table, spans=True, by="part"), group="part=p")
    assert found == f1_by_definition(part, list(combinations("ABCJ", 2)))


def test_pico(public_data, cli):
    path = public_data / "pico-spans" / "labels.csv"
    result = cli("compare", path, "--spans", "--format", "json").json
    exact, _, character = f1s(result)
    assert (exact, character) == approx((0.2508, 0.4319), abs=5e-5)
    assert len(result["panel"]) == 91
    assert "Add --spans" in cli("compare", path).words


def test_an_export_of_spans_alone_needs_no_flag():
    assert f1s(rel.compare(SHEETS / "label_studio_spans.json")) == [0, 0, 0]


def test_spans_beside_a_choice_are_mentioned(cli):
    path = SHEETS / "label_studio_spans_and_choice.json"
    said = cli("compare", path).words
    assert "left out 180 answers" in said and "Add --spans" in said
    assert f1s(rel.compare(path, spans=True)) == [0, 0, 0]


def test_disagreements_are_sorted_and_shown_in_their_text(cli, write, tmp_path):
    text = "Dr Ada <b>sued</b> Alder in Norwick today"
    answers = {
        ("d", "A"): [(0, 6, "PERSON"), (7, 18, "ACT"), (19, 24, "FIRM"), (28, 35, "PLACE")],
        ("d", "B"): [(3, 6, "PERSON"), (19, 24, "PLACE"), (28, 35, "PLACE")],
    }
    path = write("spans.csv", frame(answers, text=pl.lit(text)).write_csv())
    result = rel.compare(path, spans=True)
    assert result.disagreement_counts == {"missed": 1, "boundary": 2, "label": 2}
    kinds = {row["start"]: (row["kind"], row["unmarked_raters"]) for row in result.disagreements}
    assert kinds == {0: ("boundary", []), 7: ("missed", ["B"]), 19: ("label", [])}
    assert [(row["missed"], row["extra"]) for row in result.annotators] == [(0, 1), (1, 0)]
    page, sheet = tmp_path / "report.html", tmp_path / "disputes.csv"
    assert cli("audit", path, "--spans", "--output", page, "--disagreements", sheet).status == 0
    html = page.read_text(encoding="utf-8")
    assert "Dr <mark>Ada</mark>" in html and "<mark>&lt;b&gt;sued&lt;/b&gt;</mark>" in html
    assert "<b>sued" not in html
    assert {*pl.read_csv(sheet)["words"]} == {"Dr Ada", "Ada", "<b>sued</b>", "Alder"}


@pytest.mark.parametrize("form", ["text", "markdown", "latex", "csv", "json"])
def test_every_format_has_the_f1(cli, write, form):
    answers = {("d", "A"): [(0, 4, "X")], ("d", "B"): [(0, 4, "X"), (5, 6, "X"), (7, 8, "X")]}
    run = cli("compare", write("s.csv", frame(answers).write_csv()), "--spans", "--format", form)
    assert run.status == 0 and "0.5" in run.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("compare", "--level", "ordinal"), "--level cannot be applied to spans"),
        (("audit", "--consensus", "out.csv"), "--consensus cannot be applied to spans"),
        (("correct",), "only compare, study, audit and preview read spans"),
    ],
)
def test_what_does_not_suit_spans_is_refused(cli, arguments, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = cli(arguments[0], rel.dataset("spans_simulated"), "--spans", *arguments[1:])
    assert run.status == 2 and said in run.words
