"""No output replaces someone's work, unless that is asked for."""

import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from helpers import DATA, TOY, TOY_ROLES
from openpyxl.comments import Comment
from spreadsheets import fill

import reliability as rel

CASES = DATA / "cases/filled_sheets"
ROLES = ("labels.csv", "--humans", "A,B,C", "--judges", "J")
SAMPLE = ("sample", "verdicts.csv", "--judges", "judge", "--size", "60")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for case in ("filled-adjudication-sheet", "design-replaced"):
        shutil.copytree(CASES / case, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def refuses_until_asked(cli, *command):
    before = files()
    refusal = cli(*command)
    assert (refusal.status, files()) == (2, before) and "--overwrite" in refusal.err
    assert cli(*command, "--overwrite").status == 0 and files() != before


@pytest.mark.parametrize("command", ["study", "compare", "audit"])
@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_rulings_are_kept(cli, command, name):
    fill(Path("sheet.csv"), lambda row: row["final_label"], "final_label", Path("sheet.xlsx"))
    refuses_until_asked(cli, command, *ROLES, "--disagreements", name, "--output", "report.md")


@pytest.mark.parametrize("flag", ["--output", "--consensus", "--annotators"])
@pytest.mark.parametrize("name", ["sheet.csv", "round1.csv"])
def test_no_other_output_replaces_a_filled_sheet(cli, flag, name):
    refuses_until_asked(cli, "audit", *ROLES, flag, name)


def test_answers_in_an_inserted_column_are_kept(cli):
    shutil.copytree(CASES / "labels-in-another-column", ".", dirs_exist_ok=True)
    refuses_until_asked(cli, *SAMPLE, "--to", "sheet.csv")


def test_any_change_to_a_csv_sheet_counts(cli):
    cli("study", *ROLES, "--disagreements", sheet := Path("new.csv"))
    sheet.write_bytes(sheet.read_bytes().replace(b",fail,", b",pass,", 1))
    refuses_until_asked(cli, "study", *ROLES, "--disagreements", sheet)


def test_a_comment_in_a_workbook_counts(cli):
    cli(*SAMPLE, "--to", "new.xlsx")
    book = openpyxl.load_workbook("new.xlsx")
    book.active["A2"].comment = Comment("unclear", "")
    book.save("new.xlsx")
    refuses_until_asked(cli, *SAMPLE, "--to", "new.xlsx")


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_an_untouched_sheet_and_a_report_may_be_replaced(cli, name):
    Path("agreed.csv").write_text("A,B\n0,0\n1,1\n")
    written = []
    for given in (["agreed.csv"], ROLES, [*ROLES, "--text", "text"]):
        assert cli("compare", *given, "--disagreements", name, "--output", "r.csv").status == 0
        written.append(Path(name).read_bytes())
    assert len(set(written)) == 3


def test_another_draws_design_is_kept(cli):
    refuses_until_asked(
        cli, *SAMPLE, "--assign", "ann", "--to", "round2.csv", "--output", "design.json"
    )
    refuses_until_asked(cli, "study", *ROLES, "--output", "design.json")
    cli(*SAMPLE, "--to", "new.csv")
    assert cli(*SAMPLE, "--to", "new.csv", "--assign", "bo").status == 0
    refuses_until_asked(cli, *SAMPLE, "--to", "new.csv", "--seed", "1")


def test_python_keeps_them_too():
    study = rel.study(TOY, humans="A,B,C")
    for save, name in ((study.save, "design.json"), (study.save_disagreements, "sheet.csv")):
        with pytest.raises(rel.ReliabilityError, match="overwrite=True"):
            save(name)
        before = files()
        save(name, overwrite=True)
        assert files()[name] != before[name]


def test_a_replaced_baseline_is_said_to_be_so(cli, caplog):
    said = [
        "baseline has been replaced" in cli("study", *given, "--output", "b.json").words
        for given in (ROLES, ROLES, (TOY, *TOY_ROLES))
    ]
    assert said == [False, False, True]
    rel.study("labels.csv", humans="A,B", judges="J").save("b.json")
    assert "baseline has been replaced" in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize(
    "command",
    [
        ("study", *ROLES, "--disagreements", "old.xlsx"),
        ("study", *ROLES, "--text", "text", "--disagreements", "sheet.csv"),
        (*SAMPLE, "--to", "old.xlsx", "--output", "design.json"),
    ],
)
def test_a_full_disk_leaves_the_old_files_whole(command):
    import resource

    Path("old.xlsx").write_bytes(b"earlier")
    before = files()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "reliability", *command, "--overwrite"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
    )
    assert (done.returncode, files()) == (2, before)
    assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [("tabs.txt", "item\tlabel\titem_key\n1\t0\tid:1\n"), ("old.csv", "item,label,notes\n1,0,x\n")],
)
def test_a_report_replaces_no_sheet_however_it_was_saved(cli, name, content):
    Path(name).write_text(content)
    refuses_until_asked(cli, "study", *ROLES, "--output", name)


def test_our_other_tables_of_labels_may_be_replaced(cli):
    for raters in ("A,B,C", "A,B,J"):
        given = ("labels.csv", "--raters", raters)
        assert cli("audit", *given, "--consensus", "c.csv", "--output", "r.txt").status == 0
        assert cli("preview", *given, "--output", "p.csv").status == 0


def test_a_page_is_kept_if_the_new_one_would_not_show_its_labels(cli):
    for _ in range(2):
        assert cli(*SAMPLE, "--to", "page.html").status == 0
    Path("verdicts.csv").write_bytes(Path("verdicts.csv").read_bytes() + b"\n")
    refuses_until_asked(cli, *SAMPLE, "--to", "page.html")
