"""What a report says of its user's folders and, with `anonymize`, of the humans."""

import re
from pathlib import Path

import polars as pl
import pytest
from spreadsheets import fill

import reliability as rel

NAMES = {"sim_1": "Zelda", "sim_2": "Yusuf", "sim_3": "Xiomara"}
ROLES = ("--humans", "Zelda,Yusuf", "--judges", "judge")


@pytest.fixture
def labels(tmp_path, monkeypatch):
    """Simulated labels in a folder that is named after a client, outside the working folder."""
    (folder := tmp_path / "acme").mkdir()
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    table = pl.read_csv(rel.dataset("deployment_simulated"))
    table = pl.concat(
        [table.drop_nulls("sim_1").head(200), table.filter(pl.col("sim_1").is_null()).head(20)]
    )
    table = table.rename(NAMES).with_columns(said=pl.lit("Ask zelda."), checker=pl.lit("Yusuf"))
    table.write_csv(path := folder / "zelda_labels.csv")
    return path


def commands(labels):
    shown = ("--text", "said", "--by", "checker")
    return {
        "study": ("study", labels, *ROLES, *shown),
        "audit": ("audit", labels, "--raters", "Zelda,Yusuf,Xiomara", *shown),
        "compare": ("compare", labels, "--raters", "Z*,Y*", "--versus", "Xiomara,Yusuf", *shown),
        "plan": ("plan", labels, *ROLES),
        "correct": ("correct", labels, *ROLES),
        "rank": ("rank", labels, *ROLES),
        "drift": ("drift", labels, labels, *ROLES),
        "sample": ("sample", labels, "--judges", "judge", "--assign", "Zelda,Yusuf"),
        "reproduce": ("reproduce", labels, *ROLES),
        "preview": ("preview", labels, *ROLES),
    }


@pytest.mark.parametrize("command", commands(""))
def test_no_folder_is_written(cli, labels, command, monkeypatch):
    if command == "preview":  # its proposal must run, so that keeps a path from the working folder
        monkeypatch.chdir(labels.parent)
    for format in ("json", "markdown"):
        run = cli(*commands(labels)[command], "--format", format)
        assert run.status == 0 and "acme" not in run.words, run.err


def test_nor_is_one_in_a_design_a_sheet_or_a_baseline(cli, labels):
    folder, roles = labels.parent, ("--humans", "ann", "--judges", "judge")
    cli("sample", labels, "--judges", "judge", "--assign", "ann", "--to", folder / "s.csv")
    sheet = fill(folder / "s.csv", lambda row: str(len(row["item"]) % 2))
    cli("study", labels, sheet, *roles, "--output", folder / "b.json")
    cli("drift", folder / "b.json", labels, "--output", folder / "d.html")
    for name in ("s.csv", "s.design.json", "b.json", "d.html"):
        assert "acme" not in (folder / name).read_text("utf-8")


def test_an_input_is_still_never_replaced(labels):
    with pytest.raises(rel.ReliabilityError, match="one of the inputs"):
        rel.compare(labels, raters="Zelda,Yusuf").save(labels, overwrite=True)


def test_paths_stay_as_far_as_they_name_nobody(labels, monkeypatch):
    monkeypatch.setenv("USER", "acme")
    for folder in ("a", "b"):
        Path(folder).mkdir()
        pl.read_csv(labels).select("item", **{folder: "Zelda"}).write_csv(f"{folder}/l.csv")
    given = ["a/l.csv", Path("b/l.csv").resolve(), "../acme/zelda_labels.csv"]
    inputs = rel.compare(given, raters="a,b,Zelda").protocol["inputs"]
    assert [Path(s["path"]).as_posix() for s in inputs] == [
        "a/l.csv",
        "b/l.csv",
        "zelda_labels.csv",
    ]
    apart = [Path(path).resolve() for path in given[:2]]
    monkeypatch.chdir(labels.parent)
    assert [s["path"] for s in rel.compare(apart).protocol["inputs"]] == ["l.csv", "l (2).csv"]


@pytest.mark.parametrize("command", commands(""))
def test_no_name_is_in_any_output(cli, labels, command):
    sheets = {
        "audit": ("--disagreements", "s.csv", "--annotators", "a.csv", "--charts", "."),
        "study": ("--disagreements", "s.csv"),
        "sample": ("--to", "s.html"),
    }.get(command, ())
    for name in ("r.json", "r.html"):
        run = cli(*commands(labels)[command], *sheets, "--anonymize", "--output", name)
        assert run.status == 0 and "The key to the names is in r.key.csv" in run.words, run.err
        outputs = [path for path in Path().iterdir() if path.name != "r.key.csv"]
        everything = run.words + "".join(p.name + p.read_text("utf-8") for p in outputs)
        assert not re.findall("(?i).{0,40}(?:zelda|yusuf|xiomara).{0,40}", everything)
    assert {"Zelda", "Yusuf", "zelda_labels.csv"} <= set(pl.read_csv("r.key.csv")["name"])


def lazy_pool():
    return pl.scan_csv(rel.dataset("pool_simulated"))


@pytest.mark.parametrize(
    ("analysis", "data", "options"),
    [
        (rel.study, rel.dataset("toy"), {"humans": "A,B,C"}),
        (rel.audit, rel.dataset("pool_simulated"), {}),
        (rel.audit, lazy_pool(), {}),
        (rel.audit, rel.dataset("spans_simulated"), {"spans": True}),
        (rel.study, rel.dataset("sheet_simulated"), {"label": "*", "judges": "model"}),
    ],
    ids=["study", "audit", "counted", "spans", "sheet"],
)
def test_the_key_leads_back_to_the_same_figures(analysis, data, options):
    plain, hidden = analysis(data, **options), analysis(data, anonymize=True, **options)
    key = dict(hidden.to_frame("key").rows())

    def figures(result, names):
        return {
            (
                f["statistic"],
                f["group"],
                f["variant"],
                frozenset(names.get(f[n], f[n]) for n in ("rater", "versus")),
            ): f["estimate"]
            for f in result.figures
        }

    assert not set(key.values()) & {figure["rater"] for figure in hidden.figures}
    assert figures(hidden, key) == pytest.approx(figures(plain, {}), abs=1e-6)


def test_neither_the_numbers_nor_the_order_follow_the_alphabet():
    result = rel.audit(rel.dataset("pool_simulated"), anonymize=True)
    key, listed = (
        dict(result.to_frame("key").rows()),
        [r["name"] for r in result.protocol["raters"]],
    )
    assert listed == [f"human-{n}" for n in range(1, len(listed) + 1)]
    assert [key[name] for name in listed] != sorted(key[name] for name in listed)


def test_people_who_were_left_out_are_not_named(cli, write, labels):
    long = pl.read_csv(labels).unpivot(
        [*NAMES.values()], index="item", variable_name="rater", value_name="label"
    )
    path = write("long.csv", long.write_csv())
    for flags in (("--exclude", "rater=Xiomara"), ("--raters", "Zelda,Yusuf")):
        assert (
            "Xiomara" not in cli("compare", path, *flags, "--anonymize", "--format", "json").words
        )


def test_a_key_is_never_replaced(labels):
    for raters in ("Zelda,Yusuf", "Zelda,Yusuf", "Zelda,Xiomara"):
        rel.compare(labels, raters=raters, anonymize=True).save("r.md")
    assert sorted(path.name for path in Path().iterdir()) == ["r-2.key.csv", "r.key.csv", "r.md"]
    assert "Yusuf" in Path("r.key.csv").read_text("utf-8")
