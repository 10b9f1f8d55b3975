"""Every table format gives back the labels that were written, or says why it cannot."""

import csv
import json
import shlex
import zipfile

import pandas as pd
import polars as pl
import pytest
from helpers import TOY, TOY_ROLES, labels_of, value
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

import reliability as rel
from reliability.core import limits

LABELS = ["None", "NA", "très bien", 'a,"b";c', "0"]
IDS = ["007", "7", "12345678901234567890", "12345678901234567891", "é 1", "1e3", "a;b"]


def save_book(path, sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def save(path, rows, separator=",", encoding="utf-8"):
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if path.suffix == ".xlsx":
        save_book(path, {"Sheet": rows})
    elif path.suffix == ".parquet":
        pl.DataFrame(records, dict.fromkeys(rows[0], pl.String)).write_parquet(path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(records, indent=1))
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, records)))
    else:
        with path.open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter=separator).writerows(rows)


@pytest.mark.parametrize(
    "form",
    [
        *[("csv",), ("csv", ";", "cp1252"), ("csv", ",", "utf-8-sig"), ("tsv", "\t", "utf-16")],
        *[("xlsx",), ("json",), ("jsonl",), ("parquet",)],
    ],
)
@given(
    labels=st.dictionaries(
        st.tuples(st.sampled_from(IDS), st.sampled_from(["Ann", "Zoë"])),
        st.sampled_from(LABELS),
        min_size=1,
    ),
    wide=st.booleans(),
)
def test_random_ratings_come_back(tmp_path_factory, form, labels, wide):
    path = tmp_path_factory.mktemp("files") / f"labels.{form[0]}"
    rows = [["item", "rater", "label"], *([*key, label] for key, label in labels.items())]
    if wide:
        raters = sorted({rater for _, rater in labels})
        rows = [
            ["item", *raters],
            *([item, *(labels.get((item, r)) for r in raters)] for item in IDS),
        ]
    save(path, rows, *form[1:])
    assert labels_of(path, labels=LABELS) == labels


@pytest.mark.parametrize("orient", ["records", "columns", "split", "table", "index"])
def test_json_as_pandas_writes_it(write, orient):
    path = write("toy.json", pd.read_csv(TOY).to_json(orient=orient))
    assert labels_of(path) == labels_of(TOY)


def test_a_sheet_per_rater(tmp_path, cli):
    path = tmp_path / "book.xlsx"
    own = [
        ["id", "question", "Grade", "comment"],
        [1, "Is it?", "Pass", "fine"],
        [2, "And?", "Fail"],
    ]
    save_book(path, {"Read me": [["Grade each row."], ["Thanks."]], "Ann": own, "Bo": own[:2]})
    assert labels_of(path) == {("1", "Ann"): "Pass", ("2", "Ann"): "Fail", ("1", "Bo"): "Pass"}
    assert labels_of(path, sheet="bo") == {("1", "Bo"): "Pass"}
    assert 'Did you mean "Ann"' in cli("preview", path, "--sheet", "Anne").err


def test_several_wide_sheets_need_a_choice(tmp_path, cli):
    rows = [["item", "A", "B"], ["x", 1, 0]]
    save_book(tmp_path / "book.xlsx", {"Draft": rows, "Final": rows})
    assert "Draft, Final. Choose with --sheet" in cli("compare", tmp_path / "book.xlsx").err


def test_what_a_workbook_shows_is_what_is_read(tmp_path):
    path = tmp_path / "book.xlsx"
    book = save_book(
        path, {"S": [["item", "topic", "A", "B"], [7, "tax", True, 1.0], [8, None, False, "#N/A"]]}
    )
    book["S"].merge_cells("B2:B3")
    book["S"]["A2"].number_format = "000"
    book["S"]["XFD1048576"].number_format = "0.00"
    book.save(path)
    assert labels_of(path, by="topic") == {
        ("007", "A"): "true",
        ("007", "B"): "true",
        ("8", "A"): "false",
    }
    assert [name for name, _ in rel.read(path, by="topic").groups()] == ["topic=tax"]
    book["S"]["C3"] = "=1-1"
    book.save(path)
    with pytest.raises(rel.ReliabilityError, match=r"cell C3.*no saved result"):
        rel.read(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"item": 1, "A": 1}\n\n{"item": 2, "A": oops}', "line 3, column 18"),
        ("a.jsonl", '{"item": 1, "A": 1, "A": 0}', 'the key "A" twice'),
        ("a.jsonl", '{"item": 1, "A": 1}\n5', 'row 2: "5" is no record'),
        ("a.json", '{"A": {"x": 1}, "B": {"x": 0}}', "raters or items"),
        ("a.json", "[" * 100_000, "nested more than 100"),
        ("a.json", "[" + '{"a":' * 150 + "1" + "}" * 150 + "]", "nested more than 100"),
        ("a.json", "[]", "no records"),
        ("a.json", "", "is empty"),
        ("a.xlsx", "item,A\n1,1", "not an xlsx workbook"),
        ("a.eval", "x", "not an Inspect log"),
        ("a.parquet", "item,A\n1,1", "cannot be read as Parquet"),
        ("a.xls", "x", "Save it as xlsx"),
        ("a.csv", b"PK\x03\x04\x14\0\0\0\x08\0a", "give it that extension"),
    ],
    ids=lambda own: str(own)[:20],
)
def test_a_faulty_file_is_refused_by_name(write, cli, name, content, message):
    run = cli("preview", write(name, content))
    assert run.status == 2 and name in run.err and message in run.err


def test_limits_are_checked_before_reading(tmp_path, write, cli, monkeypatch):
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(3_000_000))
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 2_000_000)
    assert "unpack to 3 MB, and the limit is 2 MB" in cli("preview", tmp_path / "big.xlsx").err
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "has 1,001 MB, and the limit is 1,000 MB" in cli("preview", tmp_path / "big.csv").err
    long = write("long.json", json.dumps([{"item": 1, "A": "x" * (limits.CELL_CHARACTERS + 1)}]))
    assert 'row 1, column "A" is longer' in cli("preview", long).err


def test_ids_and_prose_are_not_taken_for_raters_or_labels(write, cli):
    rows = "".join(
        f"{i // 2},{i},r{i % 2},{i % 3},It is a long remark about row number {i}.\n"
        for i in range(300)
    )
    path = write("long.csv", "item,key,rater,label,why\n" + rows)
    assert "as ids do" in cli("compare", path, "--rater", "key").err
    assert "free text" in cli("compare", path, "--label", "why").err


def test_preview_gives_a_command_that_runs(write, cli):
    humans = write("the humans.csv", "item,Ann,Bo\na,met,met\nb,no,no\nc,no,met\nb,no,no\n")
    judge = write("gpt.csv", "item,verdict\na,yes\nb,no\nz,no\nc,maybe\n")
    found = cli(
        "preview", humans, judge, "--judges", "gpt", "--map", "met=yes", "--format", "json"
    ).json
    assert found["overlap"]["judge_and_reference"] == 3
    assert any('matched no item in another source ("z")' in own for own in found["warnings"])
    result = cli(*shlex.split(found["next_command"])[1:], "--format", "json").json
    assert value(result, "percent_agreement", "gpt") == pytest.approx(2 / 3)


def test_settings_stand_in_for_flags(write, cli):
    path = write("toy.csv", TOY.read_text())
    settings = write(
        "study.toml",
        'files = ["toy.csv"]\nhumans = ["A", "B", "C"]\njudges = "J*"\nformat = "json"\n'
        "min_kappa = 0.9\ncross-check = false\n[map]\n"
        '1 = "pass"\n0 = "fail"\n[study]\nfloor = "pairwise"\n',
    )
    flags = *TOY_ROLES, "--format", "json", "--map", "1=pass,0=fail", "--floor", "pairwise"
    assert (
        cli("study", "--settings", settings).out
        == cli("study", path, *flags, "--min-kappa", "0.9").out
    )
    assert cli("study", TOY, "--settings", settings, "--min-kappa", "0.1").json["pick"] == "J1"
    assert "does not take min-kappa" in cli("preview", f"--settings={settings}").words
    assert 'Did you mean "margin"' in cli("study", "--settings", write("a.toml", "margn = 1")).err
    assert "line 1" in cli("study", "--settings", write("a.toml", "humans = A")).err


@pytest.mark.parametrize(
    ("header", "row", "last", "message"),
    [
        ("item,label,verdict", "{i},{a},{b}", "", '"label" and "verdict" all hold labels'),
        ("item,A,B", "{i},{a},{b}", "Mean,0.5,0.5", '"Mean" looks like a summary'),
        ("item,A,B", "{i},{a},{b}", "x,#REF!,#REF!", '"#REF!" is not one of'),
        ("item,A,B\nitem,tone,tone", "{i},{a},{b}", "", "row 2 looks like a second header"),
    ],
)
def test_what_is_no_label_is_not_read_as_one(write, cli, header, row, last, message):
    rows = [row.format(i=i, a=i % 2, b=i % 3 % 2) for i in range(40)]
    assert message in cli("compare", write("a.csv", "\n".join([header, *rows, last]))).err


def test_a_column_of_annotators_makes_a_table_long(write):
    path = write("a.csv", "item,annotator,label\nsum,Ann,x\nsum,Bo,y\nmean,Ann,x")
    assert labels_of(path) == {("sum", "Ann"): "x", ("sum", "Bo"): "y", ("mean", "Ann"): "x"}


def test_a_pattern_trims_ids(write):
    path = write("a.csv", "item,A\nstory_1,x\n2,y")
    assert labels_of(path, item_pattern="story_(.*)") == {("1", "A"): "x", ("2", "A"): "y"}


def test_a_stray_quote_in_a_tsv_does_not_swallow_rows(write, cli):
    rows = [
        "item\ttext\tA\tB",
        '1\t"Open\tpass\tpass',
        "2\tplain\tfail\tpass",
        '3\tshut"\tfail\tfail',
    ]
    assert rel.read(write("even.tsv", "\n".join(rows)), raters="A,B").n_items == 3
    run = cli("preview", write("a.tsv", "\n".join([*rows, "4\tshort"])), "--raters", "A,B")
    assert run.status == 2 and "row 2" in run.err and "swallow" in run.err
    rows[1:] = ['1\t"two\nlines"\tpass\tpass', "2\tplain\tfail\tpass"]
    assert rel.read(write("b.tsv", "\n".join(rows)), raters="A,B").n_items == 2


def test_columns_about_the_raters_are_not_raters(write):
    rows = "".join(f"{i},1,{i % 3},{i % 2},{i % 3},{i % 3}\n" for i in range(9))
    path = write("a.csv", "item,batch,Ann,Ann confidence,Bob,majority\n" + rows)
    assert rel.read(path).raters == ("Ann", "Bob")
    assert "not read as raters: batch, Ann confidence, majority" in " ".join(
        rel.compare(rel.read(path)).warnings
    )
    assert rel.read(path, raters="Ann,majority").raters == ("Ann", "majority")
    assert rel.read(path, judges="Ann,Bob", humans="majority").raters == ("Ann", "Bob", "majority")


def test_a_gold_column_in_a_long_table_is_not_passed_over_in_silence(write, cli):
    path = write("a.csv", "item,rater,label,gold\n1,a,x,x\n1,b,y,x\n2,a,y,y\n2,b,y,y\n")
    assert 'column "gold" was not read' in cli("audit", path).words
    assert "labels are rows" in cli("audit", path, "--gold", "gold").err


@pytest.mark.parametrize(
    ("name", "line", "limit", "said"),
    [
        ("many.csv", "item,A,B\n", "TABLE_CELLS", "limit of 50 cells"),
        ("flat.jsonl", '{"item": 1, "A": 1, "B": 1}\n', "TABLE_CELLS", "limit of 50 cells"),
        ("nested.jsonl", '{"item": 1, "A": 1, "B": {"x": 1}}\n', "JSON_COMMAS", "60 commas"),
    ],
)
def test_a_file_of_too_many_cells_is_refused(write, monkeypatch, name, line, limit, said):
    monkeypatch.setattr(limits, limit, 50)
    with pytest.raises(rel.ReliabilityError, match=said):
        rel.read(write(name, line * 30))
