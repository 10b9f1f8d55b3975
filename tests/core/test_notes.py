"""Each kind of note is declared once, and names options as its reader would write them."""

import ast
import pickle
import re
import runpy
from pathlib import Path

import polars as pl

import reliability as rel

PACKAGE = Path(rel.__file__).parent
REFERENCE = runpy.run_path(str(PACKAGE.parent / "docs/make_reference.py"))
TREES = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}


def first_arguments(function):
    nodes = (node for tree in TREES.values() for node in ast.walk(tree))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return [call.args[0] for call in calls if ast.unparse(call.func) == function]


def test_each_code_is_declared_once_and_listed():
    literals = [node for node in first_arguments("NoteKind") if isinstance(node, ast.Constant)]
    declared = sorted(node.value for node in literals)
    assert declared == sorted(set(declared)) == REFERENCE["note_kinds"]()
    assert REFERENCE["CODES"].read_text("utf-8") == REFERENCE["codes_page"](), "run `make docs`"


def test_no_note_has_an_undeclared_code():
    spelled = [n for n in first_arguments("Note") if isinstance(n, ast.Constant | ast.JoinedStr)]
    assert not [ast.unparse(node) for node in spelled]


def test_what_computes_spells_out_no_flag():
    for path, tree in TREES.items():
        if {"report", "report.py", "render", "cli"}.isdisjoint(path.relative_to(PACKAGE).parts):
            docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            texts = {node for node in ast.walk(tree) if isinstance(node, ast.Constant)} - docstrings
            assert not [n.value for n in texts if re.search(r"(?<![\w-])--[a-z]", str(n.value))]


def test_a_note_names_keywords_in_python_and_flags_in_a_command(cli, write):
    scores = pl.DataFrame({"A": [1, 2, 3, 3], "B": [1, 3, 3, 2]})
    assert "level='ordinal'" in " ".join(rel.compare(scores).warnings)
    assert "--level ordinal" in cli("compare", write("s.csv", scores.write_csv())).words


def test_a_pickled_note_keeps_its_place_in_the_first_line():
    result = pickle.loads(pickle.dumps(rel.compare([[1, 1], [2, 3], [3, 3], [3, 2]])))
    assert "Check the input: numbers taken as unordered" in repr(result)
