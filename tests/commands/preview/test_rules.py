"""What a column is taken to hold, and which layout is proposed for a table. All simulated."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from krippendorff import alpha
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel
from reliability.ingest.layout import guesses as layouts
from reliability.ingest.layout.guesses import guesses
from reliability.ingest.layout.profiles import profile


def profiles(decimal_comma=False, **columns):
    texts = {
        name: [None if v is None else str(v) for v in values] for name, values in columns.items()
    }
    frame = pl.DataFrame(texts, dict.fromkeys(texts, pl.String))
    table = SimpleNamespace(frame=frame, decimal_comma=decimal_comma)
    return [profile(table, name) for name in columns]


def words(count, start=0):
    return [f"w{i}" for i in range(start, start + count)]


@pytest.mark.parametrize(
    ("values", "content"),
    [
        ([None, None], "nothing"),
        (["[1]", "{}"], "lists"),
        (["[1]", "a"], "categories"),
        (["a", "a"], "one value"),
        (["a", None], "categories"),
        (range(12), "ids"),
        (range(11), "numbers"),
        ([*range(12), 5], "numbers"),
        ([*range(11), 12, 12], "numbers"),
        (range(0, 200, 2), "numbers"),
        (range(0, 202, 2), "ids"),
        (np.arange(12) + 0.5, "numbers"),
        ([1, 2] * 9 + ["a"] * 4, "numbers"),
        ([1, 2] * 8 + ["a"] * 5, "categories"),
        ([1, 2] + [None] * 9, "numbers"),
        (
            [f"A sentence that is long enough to be the text of passage {i}." for i in range(30)],
            "free text",
        ),
        (words(8), "ids"),
        (words(7), "categories"),
        (words(9) + words(1), "categories"),
        (words(1000) * 2, "categories"),
        (words(1001) * 2, "ids"),
    ],
)
def test_what_a_column_holds(values, content):
    assert profiles(x=values)[0].content == content


@pytest.mark.parametrize(("decimal_comma", "fractional"), [(True, True), (False, False)])
def test_a_comma_is_a_decimal_point_only_where_the_file_has_it_so(decimal_comma, fractional):
    assert profiles(decimal_comma, x=["1,5", "2,5"])[0].fractional == fractional


def test_labels_are_counted_by_what_they_mean():
    (column,) = profiles(x=["pass", "1", "fail", "n/a", None])
    assert (column.uses, column.filled) == ({1: 2, 0: 1}, 4)
    assert not profiles(x=words(1001))[0].uses


def best(one_of_several=False, **columns):
    return guesses(profiles(**columns), one_of_several=one_of_several)[0]


ROWS = np.arange(60)
COLOURS = np.array(["red", "amber", "green"])
FIRST = ROWS // 2 % 3
SECOND = np.where(ROWS % 5 == 0, (FIRST + 1) % 3, FIRST)
IDS = words(60)


def test_a_wide_guess_is_as_strong_as_its_raters_agree():
    gappy = [None] * 10 + list(COLOURS[SECOND[10:]])
    kappa = cohen_kappa_score(FIRST[10:], SECOND[10:])
    for p, q in ((COLOURS[FIRST], gappy), (gappy, COLOURS[FIRST])):
        assert best(k=IDS, p=p, q=q) == (("k",), None, (), ("p", "q"), approx(kappa + 0.2))
    r = np.corrcoef(FIRST[10:], SECOND[10:])[0, 1]
    assert best(k=IDS, p=FIRST, q=[None] * 10 + list(SECOND[10:])).strength == approx(r + 0.2)


@pytest.mark.parametrize(
    ("p", "q", "strength"),
    [
        ([*FIRST[:30], *[None] * 30], [*[None] * 30, *FIRST[:30]], 0),
        ([*COLOURS[FIRST[:30]], *[None] * 30], [*[None] * 30, *COLOURS[FIRST[:30]]], 0),
        ([*FIRST[:30], *[1] * 30], [*[None] * 30, *FIRST[:30]], 0),  # constant where they meet
        (COLOURS[FIRST], ["red"] * 60, 0),
        (["red"] * 60, ["red"] * 60, 0),
        (FIRST % 2, np.array(["fail", "pass"])[FIRST % 2], 1),
        (np.array(["fail", "pass"])[FIRST % 2], FIRST % 2, 1),
    ],
)
def test_raters_may_share_no_item_give_one_label_or_spell_it_differently(p, q, strength):
    guess = best(k=IDS, p=p, q=q)
    assert (guess.raters, guess.strength) == (("p", "q"), approx(strength + 0.2))


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (FIRST, 2 - FIRST),
        (FIRST, FIRST + 2),
        (FIRST + 2, FIRST),
        (FIRST, 5 * FIRST),
        (5 * FIRST, FIRST),
        (FIRST, 5 * FIRST - 8),
        (COLOURS[FIRST], np.array(["red", "blue", "pink"])[FIRST]),
        (COLOURS[FIRST], np.array(["red", "red", "pink"])[FIRST]),
        (COLOURS[FIRST], ["blue"] * 60),
        (FIRST, [1] * 60),
    ],
)
def test_raters_share_a_scale_and_do_not_contradict_each_other(p, q):
    assert best(k=IDS, p=p, q=q).raters == ()


def test_the_largest_panel_that_agrees_wins():
    two = {"a": FIRST, "b": FIRST}
    three = {"p": COLOURS[FIRST], "q": COLOURS[SECOND], "r": COLOURS[FIRST]}
    guess = best(k=IDS, **two, **three)
    kappa = cohen_kappa_score(FIRST, SECOND)
    assert (guess.raters, guess.strength) == (("p", "q", "r"), approx((2 * kappa + 1) / 3 + 0.2))


def test_notes_and_ids_are_no_raters():
    guess = best(k=IDS, m=IDS, p=COLOURS[FIRST], q=COLOURS[FIRST], comment=COLOURS[FIRST])
    assert guess.raters == ("p", "q")


TEXTS = [f"A sentence that is long enough to be the text of passage {i}." for i in ROWS]


@pytest.mark.parametrize(
    ("columns", "item"),
    [
        ({"a": IDS, "b_id": IDS}, ("b_id",)),
        ({"a_id": IDS, "task": IDS}, ("task",)),
        ({"a": TEXTS, "b": words(6) * 10, "c": np.repeat(words(10, 6), 6)}, ("c", "b")),
        ({"a": TEXTS}, ("a",)),
        ({"comment": IDS, "z": IDS}, ("z",)),
        ({"run": IDS, "z": IDS}, ("z",)),
        ({"a": ROWS + 0.5}, ()),
        ({"task": ROWS + 0.5}, ("task",)),
        ({"a": [f"[{i}]" for i in ROWS]}, ()),
        ({"a": [None, *IDS[1:]]}, ("a",)),
        ({"a": [*[None] * 4, *IDS[4:]], "b": IDS[:4] + ["z"] * 56}, ()),
    ],
)
def test_the_item_is_the_fewest_columns_that_tell_the_rows_apart(columns, item):
    assert best(**columns, p=COLOURS[FIRST], q=COLOURS[FIRST]).item == item


def test_a_key_has_up_to_four_columns_beside_the_raters():
    def item(size):
        bits = {f"c{i}": [f"v{i}{row >> i & 1}" for row in range(2**size)] for i in range(size)}
        found = guesses(profiles(**bits))
        return found[-1].item if found else ()

    assert (len(item(4)), item(5)) == (4, ())


def test_one_raters_label_is_named_so_or_else_has_the_fewest_values():
    columns = {"k": IDS, "a": COLOURS[FIRST], "b": ROWS % 2}
    assert best(**columns)[:3] == (("k",), None, ("b",))
    assert best(**columns, label=ROWS % 7 + 50).labels == ("label",)
    assert best(True, **columns).labels == ("a", "b")
    assert [guess[:3] for guess in guesses(profiles(k=IDS), one_of_several=True)] == [
        (("k",), None, ())
    ]
    assert guesses(profiles(a=COLOURS[FIRST])) == []


ITEM, RATER = np.repeat(words(20), 3), ["ann", "bo", "cy"] * 20
LABEL = np.where(ROWS % 7 == 0, 0, ROWS // 3 % 3)
LONG = {"k": ITEM, "u": RATER, "v": COLOURS[LABEL]}


@pytest.mark.parametrize("level", ["nominal", "interval"])
def test_a_long_guess_is_as_strong_as_alpha(level):
    """Its other terms are 0.1 for fewer raters than items, and 0.01 for an item column."""
    values = np.where((ROWS < 2) | (ROWS == 9), np.nan, LABEL)
    labels = [
        None if np.isnan(v) else v if level == "interval" else COLOURS[int(v)] for v in values
    ]
    expected = alpha(values.reshape(20, 3).T, level_of_measurement=level) + 0.11
    assert best(**LONG | {"v": labels}) == (("k",), "u", ("v",), (), approx(expected))


@pytest.mark.parametrize(
    ("names", "gain"),
    [
        ({"u": "coder"}, 0.5),
        ({"v": "label"}, 0.5),
        ({"k": "task"}, 0.02),
        ({"u": "user_task"}, 0),
        ({"u": "coder", "k": "user"}, 0),
    ],
)
def test_a_fitting_name_counts_for_a_half(names, gain):
    renamed = {names.get(name, name): values for name, values in LONG.items()}
    assert best(**renamed).strength == approx(best(**LONG).strength + gain)


def test_a_name_like_a_raters_counts_against_any_column_of_the_item():
    parts = {"k": [f"d{i // 12}" for i in ROWS], "u": RATER, "v": LONG["v"]}
    other = [f"s{i // 3 % 4}" for i in ROWS]
    assert best(**parts, m=other).strength == approx(
        best(**parts, user=other).strength + 0.5, abs=0.3
    )


@pytest.mark.parametrize(("repeated", "rater"), [(12, "u"), (18, None)])
def test_a_long_table_may_repeat_a_fifth_of_its_rows(repeated, rater):
    found = guesses(profiles(**{name: [*v, *v[:repeated]] for name, v in LONG.items()}))
    assert (found[0].rater if found else None) == rater


@pytest.mark.parametrize(("twice", "rater"), [(15, "u"), (9, None)])
def test_a_fifth_of_a_long_tables_rows_must_be_second_labels(twice, rater):
    items = words(60 - twice) + words(twice)
    raters = ["ann"] * (60 - twice) + ["bo"] * twice
    labels = COLOURS[[int(item[1:]) % 3 for item in items]]
    labels[-1] = "blue"
    assert best(k=items, u=raters, v=labels).rater == rater


def test_runs_are_no_raters_and_no_labels():
    assert best(k=ITEM, run=RATER, v=LONG["v"]).rater is None
    assert best(k=ITEM, u=RATER, time=LONG["v"]).rater is None


def test_what_describes_the_item_or_the_rater_is_no_label():
    described = {"a": [f"g{i // 3 % 2}" for i in ROWS], "label": ["x", "x", "y"] * 20}
    assert best(**LONG, **described).labels == ("v",)


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({"w": LABEL % 2}, ("v", "w")),
        ({"status": ROWS % 2}, ("v",)),
        ({"duration": LABEL % 2}, ("v",)),
        ({"w": ROWS % 20}, ("v", "w")),
        ({"w": ROWS % 21 * 8 % 21}, ("v",)),
        ({"w": ROWS // 2}, ("v", "w")),  # many values, but alike within an item
        ({"vote": LABEL, "w": LABEL % 2}, ("vote",)),
        ({"label": LABEL, "vote": ROWS % 2}, ("label",)),
    ],
)
def test_other_columns_of_answers_are_variables(columns, labels):
    assert best(**LONG, **columns).labels == labels


def proposed(*tables, **options):
    return rel.preview(*(pl.DataFrame(table) for table in tables), **options).proposed


def test_options_that_go_without_saying_or_that_work_are_not_proposed():
    assert proposed(LONG) == {"item": ["k"], "rater": "u", "label": "v"}
    assert proposed(LONG, rater="u", label="v") == {"item": ["k"]}
    assert proposed({"item": ITEM, "u": RATER, "label": LONG["v"]}) == {"rater": "u"}
    assert proposed({"item": ITEM, "rater": RATER, "label": LONG["v"]}) == {}


def test_the_raters_are_named_only_if_other_columns_remain():
    wide = {"k": IDS, "p": COLOURS[FIRST], "q": COLOURS[SECOND]}
    assert proposed(wide) == {"item": ["k"]}
    assert proposed(wide | {"z": ROWS % 2}) == {"item": ["k"], "raters": ["p", "q"]}


def test_whole_numbers_are_not_fractional():
    assert not profiles(x=[1, 2, 3])[0].fractional


def test_a_number_that_never_varies_is_no_rater():
    assert best(k=IDS, p=[1] * 60, q=[1] * 60).raters == ()


def test_a_rater_is_not_also_the_item():
    assert best(p=words(6), q=words(6)).item == ()
    assert [guess.labels for guess in guesses(profiles(p=words(6)))] == [()]


def test_only_a_column_of_answers_is_a_variable():
    assert best(**LONG, comment=LABEL % 2).labels == ("v",)


def test_a_label_that_describes_the_item_is_kept_for_want_of_another():
    assert best(k=ITEM, u=RATER, v=COLOURS[ROWS // 3 % 3]).labels == ("v",)


def raters_tried(**columns):
    *key, label = profiles(**columns)
    return [guess.rater for guess in layouts._long_on(key, [label])]


def test_an_item_that_nobody_else_labelled_makes_no_long_table():
    assert raters_tried(**LONG) == ["k", "u"]
    assert "u" not in raters_tried(**LONG | {"k": IDS})


def test_what_only_describes_the_rater_is_no_label_even_alone():
    assert raters_tried(k=ITEM, u=RATER, v=["x", "x", "y"] * 20) == ["k"]


def test_a_word_for_a_repeat_counts_anywhere_in_a_name():
    assert best(k=ITEM, run_number=RATER, v=LONG["v"]).rater is None


def test_numbers_are_on_one_scale_by_their_range_and_need_share_no_value():
    assert best(k=IDS, p=FIRST + 0.1, q=FIRST + 0.2).raters == ("p", "q")


def test_a_word_among_numbers_counts_as_a_blank():
    def strength(first):
        return best(**LONG | {"v": [first, *LABEL[1:]]}).strength

    assert strength("unsure") == approx(strength(None))


def test_the_item_of_a_coders_sheet_is_no_variable():
    assert best(True, k=words(6), a=["x", "y"] * 3).labels == ("a",)


def test_a_column_with_one_value_is_no_part_of_a_key():
    assert layouts._key_columns(profiles(a=["x"] * 60)) == []


def test_labels_without_a_pair_or_a_difference_resemble_each_other_no_more_than_chance():
    varied, constant = profiles(a=COLOURS[FIRST], b=["x"] * 60)
    assert layouts._resemblance(ROWS, varied) == layouts._resemblance(ROWS // 2, constant) == 0
