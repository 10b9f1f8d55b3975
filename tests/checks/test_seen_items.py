"""Items that a judge was tuned on, or on which the humans saw its answer."""

import json

import polars as pl
import pytest
from checks.tables import ROLES, check, counted, status, study
from helpers import DATA, value
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel


def in_parts(tuned="train", fresh="test", name="part"):
    """Kappa is 1 on the first 200 items, and 0.6 on the other 100."""
    seen, test = {"pp": 100, "ff": 100}, {"pp": 40, "ff": 40, "pf": 10, "fp": 10}
    table = pl.concat([counted("h1 j", seen), counted("h1 j", test)]).drop("item")
    parts = pl.Series(name, [tuned] * 200 + [fresh] * 100)
    return table.with_columns(parts).with_row_index("item")


@pytest.mark.parametrize("words", [("train", "test"), ("Dev", "TEST"), ("validation", "holdout")])
def test_only_the_test_part_counts(words):
    result = study(in_parts(*words))
    assert value(result, "cohen_kappa", "j") == approx(0.6)
    assert value(result, "cohen_kappa", "j", variant="not_test") == approx(1)


@pytest.mark.parametrize("words", [("quiz", "test"), ("train", "bus"), ("train", "dev")])
def test_other_words_are_no_split(words):
    assert status(study(in_parts(*words)), "tuning") == "ok"


def test_split_names_a_column_with_other_words():
    result = study(in_parts("round 1"), split="part")
    assert value(result, "cohen_kappa", "j") == approx(0.6)


@pytest.mark.parametrize(("name", "said"), [("part", "marked test"), ("fold", "fold")])
def test_split_refuses_a_column_without_a_test_part(name, said):
    with pytest.raises(rel.ReliabilityError, match=said):
        study(in_parts("train", "dev"), split=name)


@pytest.mark.parametrize(("labelled", "effect"), [("train", "blocks"), ("test", "ok")])
def test_humans_who_labelled_one_part(labelled, effect):
    table = in_parts().with_columns(pl.when(part=labelled).then("h1"))
    result = study(table)
    assert status(result, "tuning") == effect and result.outcome != "pass"


def test_a_correction_is_calibrated_on_the_test_part_and_judges_the_rest():
    assert rel.correct(in_parts(), **ROLES).sets == {"calibration": 100, "judged": 200}


def test_only_the_items_that_were_labelled_blind_count(write):
    tasks, pairs = json.loads((DATA / "cases/origins/prelabels.json").read_text()), []
    for task in tasks[:80]:
        for annotation in task["annotations"]:
            del annotation["parent_prediction"]
            annotation["result"][0]["origin"] = "manual"
        *given, said = (
            answer["result"][0]["value"]["choices"][0]
            for answer in task["annotations"] + task["predictions"]
        )
        pairs.append((max(given, key=given.count), said))
    result = rel.study(write("export.json", json.dumps(tasks)))
    row = check(result, "pre_labels")
    assert row["status"] == "corrected" and "120 items" in row["text"]
    blind = cohen_kappa_score(*zip(*pairs, strict=True))
    assert value(result, "cohen_kappa", "judge") == approx(blind)
