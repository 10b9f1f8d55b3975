"""Whatever sheet we write comes back whole after a spreadsheet has had it."""

import json
import shutil
import tempfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from helpers import DATA, labels_of
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from spreadsheets import fill, rows_in, save

import reliability as rel

AJ = ("--humans", "ann", "--judges", "judge")
# Shrinking a failure would write thousands of sheets.
QUICK = settings(max_examples=12, phases=[Phase.generate])
AWKWARD = [
    *("007", "7", "1e5", "100000", "1-2", "1/2", "-q8", "=1+1", "+5", "@a", "'x", "'=b", "true"),
    *("1234567890123456789", "1234567890123456788", "1.50", "a;b", 'q"r,s', "%41", "a:b", "total"),
    *("Ünï", "判决", "אב", "id:7", "NA", "two\nlines"),
]
WORDS = st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1, max_size=8)
IDS = st.lists(
    st.sampled_from(AWKWARD) | st.integers(0, 10**19).map(str) | WORDS.filter(str.isascii),
    min_size=6,
    max_size=14,
    unique=True,
)
TEXTS = st.lists(st.sampled_from(AWKWARD) | WORDS, max_size=6).map(" ".join)
SAVED_AS = st.sampled_from(
    [
        (".xlsx", {}),
        (".csv", {}),
        (".csv", {"delimiter": ";"}),
        (".csv", {"delimiter": ";", "encoding": "cp1252"}),
        (".txt", {"delimiter": "\t", "encoding": "utf-16"}),
    ]
)
# How the items are laid out: the further columns of a row, and the options that read them.
LAYOUTS = {
    "plain": ([{}], {}),
    "criteria": ([{"criterion": "01"}, {"criterion": "a/b"}], {}),
    "two id columns": ([{"system": "1"}, {"system": "-x"}], {"item": "item,system"}),
    "variables": ([{}], {"label": "tone,facts"}),
    "no ids": ([{}], {}),
}


def answer(number, variable=""):
    return ["no", "yes"][(number + len(variable)) % 3 > 0]


def table_of(layout, ids, texts, raters):
    """Row n has the text "row n ...", by which a labeller knows it. `raters` shift the answers."""
    extras, _ = LAYOUTS[layout]
    items = [{"item": item, **extra} for item in ids for extra in extras]
    rows = []
    for n, item in enumerate(items):
        row = item | {"body": f"{texts[n % len(texts)]} row {n}"}
        if layout == "variables":
            rows += [
                row | {"rater": name} | {v: answer(n + shift, v) for v in ("tone", "facts")}
                for name, shift in raters.items()
            ]
        else:
            rows.append(row | {name: answer(n + shift) for name, shift in raters.items()})
    frame = pl.DataFrame(rows)
    return frame.drop("item") if layout == "no ids" else frame


def mangled(path, rows, column, text, saved_as, order):
    """Fill a sheet in, sort its rows and columns, add two, and save it as something else."""
    suffix, options = saved_as
    for row in rows:
        variable = row.get("criterion") or row.get("group: criterion") or ""
        number = int(row[text].rpartition("row ")[2])
        row[column] = answer(number + 1, variable if variable in ("tone", "facts") else "")
        row |= {"my notes": "hard; see above", "status": "missing"}
    names = order.sample(list(rows[0]), len(rows[0]))
    rows = [{name: row[name] for name in names} for row in order.sample(rows, len(rows))]
    return save(path.with_name(f"back{suffix}"), rows, **options)


def of_rater(labels, rater):
    return {item: label for (item, name), label in labels.items() if name == rater and label}


def by_rater(ratings):
    """Every label, by item and rater. An item of a coding sheet has its variable with it."""
    parts = getattr(ratings, "variables", {"": ratings})
    return {
        ((item, name), rater): label
        for name, part in parts.items()
        for (item, rater), label in labels_of(part).items()
    }


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
@QUICK
@given(IDS, st.lists(TEXTS, min_size=1, max_size=5), SAVED_AS, st.randoms(use_true_random=False))
def test_every_label_of_a_sample_comes_back(layout, suffix, ids, texts, saved_as, order):
    reading = {"judges": "judge", **LAYOUTS[layout][1]}
    with tempfile.TemporaryDirectory() as folder:
        verdicts, sheet = Path(folder, "verdicts.csv"), Path(folder, f"sheet{suffix}")
        table_of(layout, ids, texts, {"judge": 0}).write_csv(verdicts)
        rel.sample(verdicts, text="body", assign="ann", to=sheet, **reading)
        back = mangled(sheet, rows_in(sheet), "label", "body", saved_as, order)
        found = by_rater(rel.read(verdicts, back, humans="ann", **reading))
        study = rel.study([verdicts, back], humans="ann", text="body", **reading)
    truth = table_of(layout, ids, texts, {"judge": 0, "ann": 1})
    assert found == by_rater(rel.read(truth, humans="ann", **reading))
    assert study.protocol["settings"]["design"] == "sheet.design.json"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
@QUICK
@given(IDS, st.lists(TEXTS, min_size=1, max_size=5), SAVED_AS, st.randoms(use_true_random=False))
def test_every_ruling_comes_back(layout, suffix, ids, texts, saved_as, order):
    reading = {"raters": "ann,bo", **LAYOUTS[layout][1]}
    with tempfile.TemporaryDirectory() as folder:
        labels, sheet = Path(folder, "labels.csv"), Path(folder, f"sheet{suffix}")
        table_of(layout, ids, texts, {"ann": 0, "bo": 1}).write_csv(labels)
        rel.compare(labels, text="body", **reading).save_disagreements(sheet)
        back = mangled(sheet, rows_in(sheet), "final_label", "text", saved_as, order)
        found = by_rater(rel.read(labels, back, **reading))
    ann, bo = of_rater(found, "ann"), of_rater(found, "bo")
    assert of_rater(found, "final_label") == {
        i: label for i, label in bo.items() if label != ann[i]
    }


@pytest.fixture
def case(tmp_path, monkeypatch):
    def enter(name):
        shutil.copytree(DATA / "cases/filled_sheets" / name, tmp_path / name)
        monkeypatch.chdir(tmp_path / name)

    return enter


@pytest.mark.parametrize(
    ("folder", "verdicts", "sheet", "design", "flags"),
    [
        ("sample-sheet-criteria", "criteria", "criteria_s", "criteria", ()),
        ("sample-sheet-criteria", "noid", "noid_s", "noid", ()),
        ("sample-sheet-ids", "minus", "minus_filled", "minus_design", ()),
        ("sample-sheet-ids", "zeros", "zeros_filled", "zeros_design", ()),
        ("sample-sheet-ids", "bullets", "bullets_s", "bullets", ("--text", "answer")),
        (
            "sample-sheet-ids",
            "clustertext",
            "clustertext_s",
            "clustertext",
            ("--cluster", "question"),
        ),
    ],
)
def test_a_sheet_without_keys_is_matched_by_its_design(
    cli, case, folder, verdicts, sheet, design, flags
):
    case(folder)
    files = (f"{verdicts}.csv", f"{sheet}.csv", "--design", f"{design}.json")
    study = cli("study", *files, *AJ, *flags, "--format", "json").json
    labels = len(rows_in(Path(f"{sheet}.csv")))
    assert study["design"]["returned"] == study["design"]["drawn"] == labels
    assert ("ids_restored" in {note["code"] for note in study["notes"]}) == (verdicts == "zeros")


def test_a_number_that_two_drawn_ids_share_is_not_guessed(write):
    ids = ["07", "007", *(f"{n:03}" for n in range(10, 30))]
    verdicts = pl.DataFrame({"item": ids, "judge": ["no", "yes"] * 11})
    design = rel.sample(verdicts, judges="judge")
    rows = "".join(f"{int(item)},ann,yes\n" for item in ids[1:])
    study = rel.study(
        [verdicts, write("s.csv", f"item,rater,label\n{rows}")], judges="judge", design=design
    )
    assert (study.design["returned"], study.design["not_drawn"]) == (20, 1)


def test_answers_in_another_column_are_asked_for(cli, case):
    case("labels-in-another-column")
    study = ("study", "verdicts.csv", "sheet.csv", "--judges", "judge")
    assert 'nothing is filled in under "label"' in cli(*study).err
    assert cli(*study, "--label", "my answer").status == 0


def test_a_header_stays_text_and_excel_is_told_the_encoding(cli, case):
    case("formula-header")
    cli(
        "sample",
        "verdicts.csv",
        "--judges",
        "judge",
        "--size",
        6,
        "--text",
        "=1+1",
        "--to",
        "s.csv",
    )
    assert Path("s.csv").read_bytes().startswith(b"\xef\xbb\xbfitem,'=1+1,label,")


def test_a_long_text_continues_in_further_cells(tmp_path):
    text = "\N{GRINNING FACE}x" * 20_000
    verdicts = pl.DataFrame({"item": ["a", "b"], "answer": [text, "short"], "judge": [0, 1]})
    rel.sample(verdicts, judges="judge", text="answer", to=tmp_path / "s.xlsx")
    (row,) = (row for row in rows_in(tmp_path / "s.xlsx") if row["item"] == "a")
    cells = [cell for name, cell in row.items() if name.startswith("answer")]
    assert "".join(cells) == text and max(len(c.encode("utf-16-le")) for c in cells) <= 2 * 32_767


VERDICTS = pl.DataFrame({"item": range(1, 41), "judge": ["no", "yes"] * 20})


def test_a_sort_that_left_the_keys_behind_is_refused(tmp_path):
    rel.sample(VERDICTS, judges="judge", to=(sheet := tmp_path / "ann.csv"))
    rows = [row | {"item": str(n), "label": "no"} for n, row in enumerate(rows_in(sheet), 1)]
    with pytest.raises(rel.ReliabilityError, match="sorted or pasted without the rest"):
        rel.read(VERDICTS, save(sheet, rows), judges="judge")


def test_hidden_keys_a_further_tab_and_another_workbooks_tab(tmp_path):
    verdicts, sheet = tmp_path / "verdicts.xlsx", tmp_path / "ann.xlsx"
    VERDICTS.with_columns(pl.format("0{}", "item")).write_excel(verdicts, worksheet="run 2")
    rel.sample(verdicts, sheet="run 2", judges="judge", to=sheet)
    book = openpyxl.load_workbook(sheet)
    for item, label, *_ in list(book.active.rows)[1:]:
        item.value, label.value = int(item.value), "yes"
    book.active.column_dimensions["C"].hidden = book.active.column_dimensions["D"].hidden = True
    book.create_sheet("notes").append(["hard ones", "none"])
    book.save(sheet)
    assert rel.study([verdicts, sheet], sheet="run 2", judges="judge").design["returned"] == 40


def test_two_downloads_that_agree_count_once(tmp_path):
    rel.sample(VERDICTS, judges="judge", assign="ann", to=(sheet := tmp_path / "s.csv"))
    early = fill(sheet, lambda row: "no" if int(row["item"]) < 9 else "", to=tmp_path / "early.csv")
    late = fill(
        sheet, lambda row: "no" if int(row["item"]) < 21 else "yes", to=tmp_path / "late.csv"
    )
    found = of_rater(labels_of(VERDICTS, early, late, judges="judge"), "ann")
    assert found == {str(n): "no" if n < 21 else "yes" for n in range(1, 41)}
    with pytest.raises(rel.ReliabilityError, match="more than once"):
        rel.read(VERDICTS, fill(early, lambda row: "yes"), late, judges="judge")


def test_a_column_for_each_human_may_be_added(tmp_path):
    rel.sample(VERDICTS, judges="judge", to=(sheet := tmp_path / "s.csv"))
    save(sheet, [row | {"ann": "no", "bo": "yes"} for row in rows_in(sheet)])
    found = labels_of(VERDICTS, sheet, humans="ann,bo", judges="judge")
    assert (found["7", "ann"], found["7", "bo"]) == ("no", "yes")


def test_a_matrix_takes_its_sheet_by_row(tmp_path):
    judge = rel.JudgeAdapter(VERDICTS["judge"].to_list())
    rel.sample([judge], size=10, to=(sheet := tmp_path / "ann.csv"))
    fill(sheet, lambda row: ["no", "yes"][int(row["item"]) % 2])
    study = rel.study([judge, rel.HumanAdapter(sheet)])
    assert study.find("cohen_kappa", "judge1", "reference").estimate == 1


@pytest.mark.parametrize("chosen", [{}, {"criterion": "grade"}])
def test_criteria_on_different_scales_are_variables(tmp_path, chosen):
    scales = {"safe": ["no", "yes"], "grade": ["bad", "fair", "good"]}
    rows = [
        (n, name, "judge", labels[n % len(labels)])
        for n in range(60)
        for name, labels in scales.items()
    ]
    verdicts = pl.DataFrame(rows, ["item", "criterion", "rater", "label"], orient="row")
    rel.sample(verdicts, judges="judge", size=30, to=(sheet := tmp_path / "ann.csv"))
    fill(sheet, lambda row: (labels := scales[row["criterion"]])[int(row["item"]) % len(labels)])
    study = rel.study([verdicts, sheet], judges="judge", **chosen)
    kappas = [
        f for f in study.figures if (f["statistic"], f["versus"]) == ("cohen_kappa", "reference")
    ]
    assert [(f["estimate"], f["n"]) for f in kappas] == [(1, 30)] * (1 if chosen else 2)


def test_one_variable_of_a_sheet_can_be_corrected(tmp_path):
    verdicts = tmp_path / "judge.csv"
    VERDICTS.select("item", tone="judge", facts=pl.lit("yes")).write_csv(verdicts)
    rel.sample(verdicts, label="tone,facts", size=20, to=(sheet := tmp_path / "ann.csv"))
    fill(sheet, lambda row: "no" if row["criterion"] == "facts" or int(row["item"]) % 2 else "yes")
    assert rel.correct([verdicts, sheet], label="tone", judges="judge").estimate == pytest.approx(
        0.5
    )


def test_a_sample_of_pairs_comes_back(tmp_path):
    verdicts = rel.dataset("pairs_judge_simulated")
    reading = {"judges": "judge", "shown_first": "shown_first", "positional": True}
    design = rel.sample(verdicts, size=40, to=(sheet := tmp_path / "ann.csv"), **reading)
    candidates = [label for label in design.protocol["scale"]["labels"] if label != "tie"]
    fill(sheet, lambda row: candidates[len(row["item"]) % 2])
    assert rel.study([verdicts, sheet], **reading).design["returned"] == design.added


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assign": "01,02", "to": "s.csv"}, 'rewrite the name "0[12]"'),
        ({"to": "judge.csv"}, "under the name of the judge"),
        ({"text": "final_label", "to": "s.csv"}, "its own column"),
        ({"text": "comment", "to": "s.html"}, "its own column"),
        ({"map": "no=yes,yes=no", "labels": "no,yes", "to": "s.html"}, "would then be read as"),
    ],
)
def test_a_sheet_that_would_not_come_back_is_not_written(tmp_path, options, message):
    verdicts = VERDICTS.with_columns(final_label=pl.lit("x"), comment=pl.lit("x"))
    with pytest.raises(rel.ReliabilityError, match=message):
        rel.sample(verdicts, judges="judge", **options | {"to": tmp_path / options["to"]})
    assert not list(tmp_path.iterdir())


def test_rulings_over_two_downloads(tmp_path):
    labels = pl.DataFrame({"item": ["a", "b", "c"], "A": [1, 0, 1], "B": [0, 1, 0]})
    rel.compare(labels).save_disagreements(sheet := tmp_path / "sheet.csv")
    first = fill(sheet, lambda row: {"a": "1"}.get(row["item"]), "final_label", tmp_path / "1.csv")
    both = fill(sheet, lambda row: {"a": "1.0", "b": "0"}.get(row["item"]), "final_label")
    for analysis in (rel.compare, rel.audit):
        rulings = analysis([labels, first, both]).to_frame("rulings")
        assert dict(rulings["item", "after"].rows()) == {"a": "1", "b": "0"}
    settled = rel.compare([labels[1:], both]).to_frame("settled")
    assert dict(settled["item", "final_label"].rows()) == {"a": "1", "b": "0"}
    fill(first, lambda row: "0", "final_label")
    with pytest.raises(
        rel.ReliabilityError, match=r'"a" is settled as "1" here, but as "0" in .*1.csv'
    ):
        rel.audit([labels, first, both])
    last = rel.compare([labels, first, both], repeats="last").to_frame("rulings")
    assert dict(last["item", "after"].rows()) == {"a": "1", "b": "0", "c": "0"}


def test_the_reproduction_takes_its_own_sheet_back(cli, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert cli("reproduce", "--disagreements", sheet).status == 0
    fill(sheet, lambda row: row["current_label"], "final_label")
    flags = ("--adjudicator", "final_label")
    result = json.loads(cli("reproduce", sheet, *flags, "--format", "json").out)
    assert result["reconstructed"] and result["pick"] == "GPT-5.4"
    assert result["protocol"]["reference"]["adjudicated"] == len(rows_in(sheet))
    assert "reconstructed labels" in cli("reproduce", sheet).out.splitlines()[0]


def test_texts_of_many_lines_do_not_decide_the_separator(write):
    rows = "".join(f'{n},"a;b\nc;d\ne;f",no,yes\n' for n in range(4))
    assert rel.read(write("s.csv", f"item,text,A,B\n{rows}"), raters="A,B").raters == ("A", "B")


@pytest.mark.parametrize("pattern", ["{}-9", "12345678901234567{:02}"])
def test_such_a_sort_is_refused_whatever_a_spreadsheet_does_to_the_ids(tmp_path, pattern):
    verdicts = VERDICTS.with_columns(item=pl.Series([pattern.format(n) for n in range(40)]))
    sheet = rel.sample(verdicts, judges="judge", assign="ann").to_frame("sheet")
    sheet.with_columns(pl.col("item").sort(), label=1).write_csv(tmp_path / "s.csv")
    with pytest.raises(rel.ReliabilityError, match="sorted or pasted without the rest"):
        rel.read(verdicts, tmp_path / "s.csv", judges="judge")


def test_a_second_download_is_the_same_human(tmp_path):
    rel.sample(VERDICTS, judges="judge", to=(sheet := tmp_path / "labels.csv"))
    again = fill(sheet, lambda row: "no", to=tmp_path / "labels (1).csv")
    fill(sheet, lambda row: "no" if int(row["item"]) < 9 else "")
    assert rel.read(VERDICTS, sheet, again, judges="judge").raters == ("judge", "labels")


def test_rulings_on_one_variable_settle_no_other(tmp_path):
    labels = table_of("variables", [*"abcdef"], ["text"], {"ann": 0, "bo": 1})
    rel.compare(labels, label="facts").save_disagreements(sheet := tmp_path / "s.csv")
    rows = [row | {"final_label": "no"} for row in rows_in(sheet)]
    save(sheet, [{name.replace("final_l", "Final L"): c for name, c in r.items()} for r in rows])
    assert len(rel.compare([labels, sheet], label="facts").to_frame("rulings")) == len(rows)
    with pytest.raises(rel.ReliabilityError, match='rulings on "facts", and not on tone'):
        rel.compare([labels, sheet], label="tone")
