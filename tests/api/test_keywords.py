"""One declaration gives the keywords, their checks, the flags and the types."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import TOY, TOY_ROLES

import reliability as rel
from reliability.cli.commands import COMMANDS
from reliability.core.options import names_of

PACKAGE = Path(rel.__file__).parent
PROGRAM = """import reliability as rel
result = rel.study("labels.csv", humans="A,B", floor="loo-split", draws=500)
admitted: bool = result.verdicts[0]["admitted"]
pick: str | None = result.pick
rel.correct(ratings=rel.read("a.csv", "b.csv", level="ordinal"), judged="c.csv").low
rel.cohen_kappa([1, 0], [1, 1], "linear").value + 1
rel.study("labels.csv", floor="lo-split")  # rejected
result.pikc  # rejected
result.flags  # rejected
result.verdicts[0]["admited"]  # rejected
rel.study("labels.csv", flor="pairwise")  # rejected
rel.read("labels.csv", level="ordnal")  # rejected
rel.fleiss_kappa([[1, 0]], interval="jacknife")  # rejected
"""


def test_mypy_rejects_slips_and_nothing_else(tmp_path, lacking):
    if subprocess.run([sys.executable, "-c", "import mypy"]).returncode:
        lacking("the lint extra is not installed")
    (program := tmp_path / "program.py").write_text(PROGRAM)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", program], cwd=PACKAGE.parent, capture_output=True, text=True
    )
    lines = enumerate(PROGRAM.splitlines(), 1)
    rejected = {int(line) for line in re.findall(r"program\.py:(\d+): error", done.stdout)}
    assert rejected == {n for n, line in lines if line.endswith("# rejected")}, done.stdout


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_every_flag_is_a_keyword_or_about_output(command):
    keywords = set(inspect.signature(getattr(rel, command.name)).parameters)
    assert {option.name for option in command.flags} <= keywords | set(names_of(command.output))


def test_options_are_keyword_only_with_their_real_defaults():
    data, *options = inspect.signature(rel.study).parameters.values()
    assert data.name == "ratings" and all(p.kind is p.KEYWORD_ONLY for p in options)
    defaults = {p.name: p.default for p in options}
    assert (defaults["floor"], defaults["margin"], defaults["draws"]) == ("loo-split", 0.1, 2000)
    with pytest.raises(TypeError, match="unexpected keyword argument 'flor'"):
        rel.study(TOY, flor="pairwise")


@pytest.mark.parametrize(
    ("keyword", "given"),
    [
        ("floor_summary", "best"),
        ("min_kappa", 3),
        ("cluster", "nothing"),
        ("item_pattern", "("),
        ("invalid", "as:maybe"),
        ("epsilon", 0.1),
        ("draws", 50),
    ],
)
def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_shell(keyword, given, cli):
    with pytest.raises(rel.ReliabilityError, match=f"`{keyword}`") as error:
        rel.study(TOY, humans="A,B,C", **{keyword: given})
    assert "--" not in str(error.value)
    flag = "--" + keyword.replace("_", "-")
    run = cli("study", TOY, *TOY_ROLES, flag, given)
    assert run.status == 2 and flag in run.err and "`" not in run.err


def test_no_error_outside_the_command_line_spells_a_flag():
    sources = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "cli"]
    raises = [
        (path.name, ast.unparse(node))
        for path in sources
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Raise)
    ]
    assert len(raises) > 100
    assert [place for place in raises if re.search(r"--[a-z{]", place[1])] == []
