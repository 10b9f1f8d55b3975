"""A first row of data is never taken for names, and a header is never taken for data."""

import re
import shlex

import pytest
from helpers import DATA, labels_of, note_codes, value
from openpyxl import Workbook

import reliability as rel
from reliability.readers.rows import NoHeader

HEADERLESS = DATA / "cases/reported/headerless.csv"
QRELS = DATA / "cases/files/qrels.txt"


def remedy(run):
    assert run.status == 2
    return shlex.split(re.search(r"--columns \S+( --item \S+)?", run.err)[0])


def test_the_remedy_for_bare_labels_gives_all_the_items(cli):
    flags = remedy(cli("compare", HEADERLESS))
    found = cli("compare", HEADERLESS, *flags, "--format", "json").json
    assert found["protocol"]["items"] == 30
    assert value(found, "fleiss_kappa") == pytest.approx(0.563, abs=5e-4)
    report = cli("compare", HEADERLESS, *flags, "--format", "markdown").out
    rerun = shlex.split(re.search("reliability (compare .*)", report)[1])
    assert cli(*rerun, "--format", "json").json["figures"] == found["figures"]
    assert rel.read(HEADERLESS, columns="0,1,2").n_items == 30


def test_the_refusal_carries_names_that_work():
    with pytest.raises(NoHeader) as caught:
        rel.read(QRELS)
    wanted = {("p1", "qrels"): "3", ("p2", "qrels"): "0", ("p3", "qrels"): "1"}
    assert labels_of(QRELS, **caught.value.remedy) == wanted


@pytest.mark.parametrize(
    ("rows", "columns", "labels"),
    [
        ("yes,yes|no,yes|no,no", "rater1,rater2", 6),
        ("q1,odd,a,a|q2,a,b,a|q3,b,b,a|q4,c,c,b", "item,rater1,rater2,rater3", 12),
        ("1,,4|2,3,3|3,5,4|4,4,5", "item,rater1,rater2", 7),
        ("0.51;0.62|0.33;0.4|0.9;0.85", "rater1,rater2", 6),
        ("a\tann\tx|a\tbob\ty|b\tann\tx|b\tbob\tx", "item,rater,label", 4),
        ("1 Q0 d1 2|1  Q0 d2 0 |2 Q0 d1 1|2 Q0 d3 0|3 Q0 d4 0", "key1,_,key2,label", 5),
        ("q1,pass|q2,fail|q3,fail", "item,label", 3),
        ("1,5,5|2,3,3|3,4,4|4,3,4", "item,rater1,rater2", 8),
        ("# qrels of 2020|7 0 a 1|7 0 b 0|8 0 c 1", "_,_,item,label", 3),
        ("cat,pass|dog,fail|fox,pass", "item,label", 3),
    ],
)
def test_the_proposed_names_read_every_label(write, cli, rows, columns, labels):
    path = write("a.txt", rows.replace("|", "\n"))
    flags = remedy(cli("compare", path))
    assert flags[1] == columns
    flags += ["--labels", "a,b,c,odd"] if "odd" in rows else []
    found = cli("preview", path, *flags, "--format", "json").json
    assert sum(rater["usable"] for rater in found["protocol"]["raters"]) == labels


@pytest.mark.parametrize(
    "rows",
    [
        "item,1,2|a,1,2|b,2,2",
        ",0,1|0,0,1|1,1,1",
        "101,102|1,2|2,2",
        "A,B|x,y|y,y",
        "r1,r2|1,2|2,2",
        "coder,1,2|Ann,1,2|Bob,2,2",
        "essay,1,2,3,4|cat,1,2,3,4|dog,2,2,3,3",
        "1,gpt|1,2|2,1",
        'item "Ann Lee" Bo|a "not met" met|b met met',
    ],
)
def test_a_header_stays_one(write, rows):
    assert rel.read(write("a.txt", rows.replace("|", "\n"))).n_items == 2


def test_naming_a_rater_vouches_for_the_header(write):
    path = write("a.csv", "A,B\nA,B\nB,B\nA,A")
    with pytest.raises(NoHeader):
        rel.read(path)
    assert rel.read(path, raters="A,B").n_items == 3


def test_columns_leave_a_file_with_a_header_alone(write):
    files = write("a.txt", "q1 x\nq2 y"), write("b.csv", "item,label\nq1,x\nq2,x")
    assert len(labels_of(*files, columns="item,label")) == 4
    assert "columns_unused" in note_codes(*files, columns="item,label")


def test_a_column_that_the_user_calls_label_is_the_only_one():
    assert rel.read(QRELS, columns="query,round,doc,label", item="query,doc").raters == ("qrels",)


def test_a_csv_may_hold_one_column_of_phrases(write):
    assert rel.read(write("a.csv", "my label\nnot met\nnot met\nmet")).raters == ("my label",)


def test_a_sheet_may_lack_a_header(tmp_path):
    book = Workbook()
    for row in ([1, 1], [0, 1], [0, 0]):
        book.active.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(NoHeader):
        rel.read(path)
    assert rel.read(path, columns="A,B").n_items == 3


def test_numbers_above_counts_are_their_labels(write):
    assert rel.from_counts(write("a.csv", "1,2,3\n1,2,3\n3,3,0\n0,2,4")).n_items == 3


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        ("1,1|0,1", "A", "has 1 name, but"),
        ("1,1|0,1", "A,B,C", "has 3 names, but"),
        ("1,1|0,1", "A,a", "a name of its own"),
        ("a 1 1|b 0|c 1 0|d 0 0", "item,A,B", 'row 2: "b 0" has 2 cells'),
    ],
)
def test_names_that_do_not_fit_are_refused(write, cli, rows, columns, message):
    run = cli("compare", write("a.txt", rows.replace("|", "\n")), "--columns", columns)
    assert run.status == 2 and message in run.err
