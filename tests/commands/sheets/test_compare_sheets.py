"""A comparison of a coding sheet: a row per variable, and the table for a paper."""

import runpy
import shutil
import subprocess
from collections import Counter

import krippendorff
import polars as pl
import pytest
from helpers import DATA, figure, markdown_rows
from pytest import approx
from sklearn.metrics import cohen_kappa_score

import reliability as rel
from reliability.core.sheet import FINAL_LABEL

CASES, SHEET = DATA / "cases" / "sheets", rel.dataset("sheet_simulated")
CODEBOOK = CASES / "codebook.csv", "--rater", "coder", "--label", "tone,topic,intensity"
PAIRS = "00", "01", "10", "11"


def rows(result):
    variables = result["variables"] if isinstance(result, dict) else result.variables
    return {row["variable"]: row for row in variables}


def two_coders(**variables):
    """Each variable is given as the counts of items with the labels 00, 01, 10 and 11."""
    columns = {}
    for name, counts in variables.items():
        pairs = [pair for pair, n in zip(PAIRS, counts, strict=True) for _ in range(n)]
        columns[name] = [int(label) for pair in pairs for label in pair]
    size = 2 * len(pairs)
    return pl.DataFrame(
        {"item": [i // 2 for i in range(size)], "rater": ["A", "B"] * (size // 2), **columns}
    )


def test_the_codebook_has_a_row_per_variable(cli):
    found = rows(cli("compare", *CODEBOOK, "--level", "intensity=ordinal", "--format", "json").json)
    table = pl.read_csv(CODEBOOK[0]).sort("item")
    assert list(found) == ["tone", "topic", "intensity"]
    for name, row in found.items():
        first, second = (table.filter(coder=coder)[name].to_list() for coder in "KM")
        weights = "quadratic" if name == "intensity" else None
        assert row["level"] == ("ordinal" if weights else "nominal")
        assert row["estimate"] == approx(cohen_kappa_score(first, second, weights=weights))
        assert row["low"] < row["estimate"] < row["high"]
        assert row["counts"] == Counter(map(str, first + second))
        pairs = [frozenset(map(str, pair)) for pair in zip(first, second, strict=True)]
        apart = Counter(pair for pair in pairs if len(pair) == 2)
        assert (row["n"], row["agreement"]) == (30, approx(1 - apart.total() / 30))
        worst = row["confused"][0]
        assert apart[frozenset(worst["labels"])] == max(apart.values())
        assert worst["share"] == approx(max(apart.values()) / apart.total())


def test_random_raters_get_no_pooled_headline(cli):
    path = CASES / "pooled_criteria.csv"
    text, result = cli("compare", path).out, cli("compare", path, "--format", "json").json
    assert text.startswith("2 of 2 variables need work") and "0.750" not in text
    table = pl.read_csv(path).sort("item")
    for name, row in rows(result).items():
        labels = (table.filter(criterion=name, rater=rater)["label"] for rater in "AB")
        assert row["estimate"] == approx(cohen_kappa_score(*labels)) and abs(row["estimate"]) < 0.1
    assert result["recommendation"]["statistic"] == "cohen_kappa"
    pooled = figure(result, "cohen_kappa", versus=result["panel"])
    assert pooled["estimate"] == approx(0.750, abs=5e-4)


def test_convabuse(public_data):
    published = {
        "severity": 0.6598,
        "type.racist": 0.7402,
        "type.sexist": 0.6488,
        "type.ableism": 0.2300,
        "type.transphobic": -0.0002,
        "target.system": 0.6371,
        "direction.implicit": 0.1061,
    }
    path = public_data / "convabuse-sheet" / "labels.csv"
    result = rel.compare(path, label="*", level={"severity": "ordinal"})
    found = rows(result)
    assert len(found) == 13 and {row["n"] for row in found.values()} == {4185}
    assert {name: found[name]["estimate"] for name in published} == approx(published, abs=5e-5)
    assert "need work: type.transphobic, direction.implicit, type.ableism" in str(result)
    alpha = figure(result, "krippendorff_alpha", group="criterion=severity", variant="ordinal")
    assert alpha["estimate"] == approx(0.6598, abs=5e-5)


@pytest.mark.parametrize("layout", ["columns", "criteria", "wide", "files", "lazy", "read"])
def test_every_layout_gives_each_variable_its_own_alpha(layout, tmp_path):
    table = pl.read_csv(SHEET, infer_schema=False).drop("tone", "refund")
    table = table.filter(pl.int_range(pl.len()) % 7 > 0)
    long = table.unpivot(index=["item", "rater"], variable_name="criterion", value_name="label")
    options = {"label": "topic,urgency", "level": "urgency=interval"}
    if layout == "files":
        source = [tmp_path / f"{rater}.csv" for rater in table["rater"].unique().sort()]
        for path in source:
            table.filter(rater=path.stem).drop("rater").write_csv(path)
    elif layout == "read":
        source, options = rel.read(table, **options), {}
    elif layout in ("criteria", "wide"):
        source = long if layout == "criteria" else long.pivot("rater", values="label")
        del options["label"]
    else:
        source = table.lazy() if layout == "lazy" else table
    found = rows(rel.compare(source, **options))
    for name, level in (("topic", "nominal"), ("urgency", "interval")):
        codes = table.select("item", "rater", pl.col(name).rank("dense").cast(float))
        matrix = codes.pivot("item", values=name).drop("rater").to_numpy()
        expected = krippendorff.alpha(matrix, level_of_measurement=level)
        assert (found[name]["level"], found[name]["estimate"]) == (level, approx(expected))


def test_the_bar_sorts_the_variables():
    # With even margins, kappa is twice the agreement less 1: 0.96, 0.70, 0.64 and 0.20.
    table = two_coders(
        good=(49, 1, 1, 49), near=(42, 8, 7, 43), short=(41, 9, 9, 41), bad=(30, 20, 20, 30),
        flat=(100, 0, 0, 0),
    )  # fmt: skip
    result = rel.compare(table, label="*")
    statuses = ["reliable", "uncertain", "needs_work", "needs_work", "undefined"]
    assert [row["status"] for row in result.variables] == statuses
    first = "2 of 5 variables need work: bad, short; uncertain: near; not measured: flat"
    assert str(result).startswith(first)
    for bar, status in ((0.64, "uncertain"), (0.641, "needs_work"), (0.3, "reliable")):
        moved = rel.compare(table, label="good,short", min_coefficient=bar)
        assert rows(moved)["short"]["status"] == status
        assert str(moved).startswith("All 2 variables reach") == (status == "reliable")


def test_a_variable_that_one_coder_filled_is_not_measured():
    table = two_coders(good=(49, 1, 1, 49)).with_columns(
        lone=pl.when(rater="A").then(pl.col("good"))
    )
    first = str(rel.compare(table, label="good,lone")).splitlines()[0]
    assert first.startswith("1 of 2 variables is shown to reach 0.667; not measured: lone")


def test_options_name_their_variable():
    result = rel.compare(
        SHEET,
        label="t*,urgency",
        level=["t*=nominal", "tone=ordinal", "interval"],
        labels={"tone": ["calm", "worried", "angry"]},
    )
    levels = {name: row["level"] for name, row in rows(result).items()}
    assert levels == {"topic": "nominal", "tone": "ordinal", "urgency": "interval"}
    assert list(rows(result)["tone"]["counts"]) == ["calm", "worried", "angry"]


def test_the_table_for_a_paper(cli, tmp_path):
    table = two_coders(**{"cost_$ & 5%": (30, 20, 20, 30), "=b": (49, 1, 1, 49)})
    table.write_csv(path := tmp_path / "in.csv")
    for kind in ("md", "csv"):
        assert (
            cli("compare", path, "--label", "*", "--variables", tmp_path / f"t.{kind}").status == 0
        )
    header, _, first, second = markdown_rows(tmp_path / "t.md")
    assert dict(zip(header, first, strict=True))["agreement"] == "60.0%"
    assert first[-2].startswith("0.200 ") and second[-2].startswith("0.960 ")
    written = pl.read_csv(tmp_path / "t.csv")
    assert written["estimate"].to_list() == approx([0.2, 0.96])
    assert written["counts"][0] == "0: 100; 1: 100" and not written["variable"][1].startswith("=")


def test_the_latex_table_compiles(tmp_path, lacking):
    table = two_coders(**{"cost_$ & 5%": (30, 20, 20, 30), "b": (49, 1, 1, 49)})
    rel.compare(table, label="*").save_variables(tmp_path / "t.tex")
    assert r"\&" in (text := (tmp_path / "t.tex").read_text()) and "0.960" in text
    if shutil.which("pdflatex") is None:
        lacking("pdflatex is not installed")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{array,booktabs,longtable}"
        r"\begin{document}\input{t}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)


def test_rulings_return_to_their_variable(cli, tmp_path):
    two_coders(a=(5, 1, 0, 4), b=(4, 0, 2, 4)).write_csv(path := tmp_path / "in.csv")
    cli("compare", path, "--label", "a,b", "--disagreements", sheet := tmp_path / "settle.csv")
    disputes = pl.read_csv(sheet, infer_schema=False)
    assert sorted(disputes["item"]) == ["4/b", "5/a", "5/b"]
    disputes.with_columns(pl.lit("1").alias(FINAL_LABEL)).write_csv(sheet)
    ruled = {}
    for name, ratings in rel.read(path, sheet, label="a,b").variables.items():
        (adjudicator,) = ratings.with_role("adjudicator")
        ruled[name] = int((ratings.cells.sparse().rater == adjudicator).sum())
    assert ruled == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("compare", ["--label", "tone,topc"], "topic"),
        ("compare", ["--label", "tone,topic", "--level", "tome=ordinal"], "tome"),
        ("compare", ["--label", "tone,topic", "--level", "tone=ordnal"], "ordinal"),
        ("compare", ["--label", "tone,topic", "--level", "interval"], 'Variable "topic"'),
        ("compare", ["--label", "tone", "--min-coefficient", "0.8"], "--min-coefficient"),
        ("compare", ["--label", "tone", "--variables", "t.md"], "needs a sheet"),
        ("compare", ["--label", "tone,topic", "--variables", "t.pdf"], ".tex"),
        ("correct", ["--label", "tone,topic", "--judges", "K"], "several variables"),
    ],
)
def test_refusals(cli, command, flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = cli(command, *CODEBOOK[:3], *flags)
    assert run.status == 2 and message in run.words and not list(tmp_path.iterdir())


def test_one_coefficient_refuses_a_sheet():
    with pytest.raises(rel.ReliabilityError, match="several variables"):
        rel.krippendorff_alpha(rel.read(SHEET, label="*"))


def test_preview_proposes_the_variables(cli):
    run = cli("preview", CODEBOOK[0])
    assert "--rater coder --label tone,topic,intensity" in run.words
    assert "too many values" not in run.words
    assert rows(rel.preview(CODEBOOK[0]))["topic"]["scale"]["labels"] == ["law", "tax", "war"]


def test_the_bundled_sheet_is_what_its_script_writes():
    assert runpy.run_path(str(SHEET.with_name("make_sheet.py")))["contents"]() == SHEET.read_text()


def test_a_variable_may_be_a_set_of_tags():
    # The sets are equal or disjoint, so alpha with MASI is nominal alpha on their names.
    table = two_coders(plain=(30, 20, 20, 30), tags=(9, 1, 0, 90))
    matrix = table["tags"].to_numpy().reshape(-1, 2).T
    expected = krippendorff.alpha(matrix, level_of_measurement="nominal")
    sets = pl.Series([["a", "b"] if code else ["c"] for code in table["tags"]])
    result = rel.compare(table.with_columns(tags=sets), label="plain,tags")
    plain, tags = result.variables
    assert (plain["estimate"], tags["estimate"]) == approx((0.2, expected))
    assert tags["variant"] == "masi" and "MASI" in str(result)


def test_tick_boxes_as_sets_are_one_variable():
    table = two_coders(a=(30, 20, 20, 30), b=(49, 1, 1, 49))
    result = rel.compare(table, label="a,b", multi_label=True)
    assert result.variables is None and [row["tag"] for row in result.tags] == ["a", "b"]
