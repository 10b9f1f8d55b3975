"""Raters in rows, JSON keyed by names, and paths into arrays."""

import csv
import json
import re
import shlex

import pandas as pd
import polars as pl
import pytest
from helpers import DATA, TOY, labels_of, note_codes, value

import reliability as rel
from reliability.core.errors import NeedsOptions

FILES = DATA / "cases/files"
SURVEY = DATA / "formats/qualtrics/survey.csv"
FORMS = DATA / "formats/qualtrics/google_forms.csv"
BY_RATER = {
    ("q1", "ann1"): "yes",
    ("q2", "ann1"): "no",
    ("q1", "ann2"): "yes",
    ("q2", "ann2"): "yes",
}


def expected():
    with SURVEY.with_name("expected.csv").open() as file:
        return {(row["item"], row["rater"]): row["label"] for row in csv.DictReader(file)}


def test_qualtrics_gives_its_expected_table():
    assert labels_of(SURVEY, raters_in_rows=True) == expected()
    assert set(rel.read(SURVEY, raters_in_rows=True).roles) == {"human"}
    codes = {"survey_header_rows", "survey_previews", "survey_metadata", "raters_in_rows"}
    assert codes <= note_codes(SURVEY, raters_in_rows=True)


def test_qualtrics_in_words_with_two_header_rows(write):
    names, texts, _, *rows = SURVEY.read_text().splitlines()
    body = "\n".join(rows).replace(",1,100,1,", ",Survey Preview,100,True,")
    body = body.replace(",0,100,1,", ",IP Address,100,True,")
    path = write("a.csv", f"{names}\n{texts}\n{body}\n2026-03-02,IP Address,50,False,R_f,1,1,,")
    assert labels_of(path, raters_in_rows=True) == expected()
    assert "survey_unfinished" in note_codes(path, raters_in_rows=True)


@pytest.mark.parametrize(
    ("path", "flags"),
    [
        (FORMS, ""),
        (FORMS, "--item Timestamp"),
        (FORMS, "--raters Rate*"),
        (SURVEY, ""),
        (SURVEY, "--item ResponseId --raters Q1,Q2"),
    ],
)
def test_a_survey_is_never_read_the_wrong_way_round(cli, path, flags):
    run = cli("compare", path, *flags.split())
    assert run.status == 2 and "--raters-in-rows" in run.err
    with pytest.raises(NeedsOptions, match="each row is a respondent"):
        rel.read(path)


@pytest.mark.parametrize("path", [FORMS, SURVEY])
def test_the_remedy_and_the_printed_command_run(cli, path):
    found = cli("preview", path, "--raters-in-rows", "--format", "json").json
    again = cli(*shlex.split(found["readings"][0]["command"])[1:], "--format", "json").json
    assert (again["protocol"]["items"], len(again["protocol"]["raters"])) == (4, 5)


def test_a_respondents_column_is_never_the_item(cli):
    run = cli("compare", FORMS, "--raters-in-rows", "--item", "Timestamp")
    assert run.status == 2 and "Drop --item" in run.err


def test_questions_about_the_respondent_are_no_items(write):
    rows = [
        "Timestamp,Who are you?,Age,Team,Q1,Q2,Q3,Q4,Q5,Anything else?",
        "3/1/2026 10:00,Ann,34,red,1,2,3,1,5,Too long",
        "3/1/2026 10:05,Bob,51,blue,1,3,3,2,5,",
    ]
    files = write("a.csv", "\n".join(rows)), write("gpt.csv", "item,label\nQ1,1\nQ2,2")
    options = {"raters_in_rows": True, "rater": "Who are you?", "rater_group": "Team"}
    ratings = rel.read(*files, **options)
    assert list(ratings.items) == ["Q1", "Q2", "Q3", "Q4", "Q5"]
    assert dict(zip(ratings.raters, ratings.roles, strict=True)) == {
        "Ann": "human",
        "Bob": "human",
        "gpt": "judge",
    }
    assert "questions_left_out" in note_codes(*files, **options)
    with pytest.raises(rel.ReliabilityError, match='row 2, column "Q5"'):
        rel.read(files[0], labels="1,2,3", **options)


def test_a_form_filled_in_once_per_item_is_a_long_table(write):
    path = write("a.csv", "Timestamp,Name,Story,Grade\n1/1/26 9:00,Ann,s1,x\n1/1/26 9:01,Bo,s1,y")
    found = labels_of(path, item="Story", rater="Name", label="Grade")
    assert found == {("s1", "Ann"): "x", ("s1", "Bo"): "y"}


def test_microsoft_forms_ids_are_no_items(write):
    rows = "ID,Start time,Completion time,Email,Name,Q1,Q2\n1,9:00,9:05,anonymous,,x,y\n"
    path = write("a.csv", rows + "2,9:10,9:15,anonymous,,x,y")
    with pytest.raises(NeedsOptions, match="each row is a respondent"):
        rel.read(path)
    found = labels_of(path, raters_in_rows=True, exclude="item=Q2")
    assert found == {("Q1", "row 2"): "x", ("Q1", "row 3"): "x"}


def test_any_table_can_be_transposed(write):
    frame = pd.read_csv(TOY, index_col="item").T
    for data in (write("a.csv", frame.to_csv()), frame):
        assert labels_of(data, raters_in_rows=True) == labels_of(TOY)
    assert rel.read(frame.to_numpy(), raters_in_rows=True).n_items == 10


@pytest.mark.parametrize("option", [{"raters_in_rows": True}, {"columns": "item,rater,label"}])
def test_an_engine_refuses_what_needs_the_rows(option):
    lazy = pl.LazyFrame({"item": [1, 1], "rater": ["a", "b"], "label": [0, 1]})
    with pytest.raises(rel.ReliabilityError, match="needs the rows"):
        rel.read(lazy, **option)


def test_named_raters_say_which_keys_are_which(write):
    by_item = {"q1": {"ann1": "yes", "ann2": "yes"}, "q2": {"ann1": "no", "ann2": "yes"}}
    by_rater = json.loads((FILES / "by_rater.json").read_text())
    deep = {r: {i: {"label": v} for i, v in own.items()} for r, own in by_rater.items()}
    listed = {r: [{"id": i, "label": v} for i, v in own.items()] for r, own in by_rater.items()}
    for shape in (by_rater, by_item, deep, listed):
        assert labels_of(write("a.json", json.dumps(shape)), humans="ann1,ann2") == BY_RATER
    assert labels_of(write("a.json", json.dumps(by_item)), item="item") == BY_RATER


def test_both_remedies_for_keyed_json_work(cli):
    path = FILES / "by_rater.json"
    message = cli("compare", path).err
    assert "--raters-in-rows" in message
    assert labels_of(path, raters_in_rows=True) == BY_RATER
    other = re.search(r"--raters (\S+)", message)[1]
    assert labels_of(path, raters=other) == {(r, i): v for (i, r), v in BY_RATER.items()}


def test_a_path_reaches_into_an_array(cli):
    flags = "--item", "pair_id", "--gold", "label", "--format", "json"
    run = cli("study", FILES / "nested.jsonl", *flags, "--judges", "judgments.0.decision")
    raters = [rater["name"] for rater in run.json["protocol"]["raters"]]
    assert sorted(raters) == ["judgments.0.decision", "label"]
    assert value(run.json, "percent_agreement", "judgments.0.decision") == 0.5
    run = cli("study", FILES / "nested.jsonl", *flags, "--judges", "judgments.2.decision")
    assert run.status == 2 and "judgments.1.decision" in run.err


def test_paths_work_in_any_format(tmp_path):
    frame = pl.DataFrame({"item": ["a", "b"], "votes": [["x", "y"], ["y"]]})
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_ndjson(tmp_path / "a.jsonl")
    wanted = {("a", "votes.0"): "x", ("a", "votes.1"): "y", ("b", "votes.0"): "y"}
    for source in (frame, tmp_path / "a.parquet", tmp_path / "a.jsonl"):
        assert labels_of(source, humans="votes.*") == wanted
    assert labels_of(frame, raters="votes[1]") == {("a", "votes[1]"): "y"}


def test_a_tables_raters_are_sorted_and_a_matrixs_keep_their_order(write):
    path = write("a.csv", "item,r10,r2,r1\nq1,a,b,a\nq2,b,b,a\n")
    assert rel.read(path).raters == ("r1", "r2", "r10")
    studied = rel.study(path, judges="r2").protocol["raters"]
    assert [rater["name"] for rater in studied] == ["r1", "r2", "r10"]
    matrix = rel.HumanAdapter([["a", "b", "a"], ["b", "b", "a"]], raters=["r10", "r2", "r1"])
    assert rel.combine(matrix).raters == ("r10", "r2", "r1")


def test_a_preview_lists_the_labels_in_the_order_of_their_rows(write):
    rows = [("q2", "bob"), ("q1", "bob"), ("q1", "ann"), ("q2", "ann")]
    text = "".join(f"{item},{rater},{item == 'q1'}\n" for item, rater in rows)
    assert list(labels_of(write("a.csv", f"item,rater,label\n{text}"))) == rows
