"""The permissions of a saved report, and its links to saved charts."""

import ntpath
import os
import stat
import sys
from pathlib import Path, PureWindowsPath

import openpyxl
import polars as pl
import pytest
from helpers import TOY

from reliability.pipeline import output
from reliability.render.files import write_files
from reliability.render.sheets import as_table

has_modes = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file modes")


@has_modes
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_new_file_honours_the_umask(tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        write_files({tmp_path / "report.md": "new"})
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "report.md").stat().st_mode) == mode


@has_modes
@pytest.mark.parametrize("mode", [0o600, 0o666, 0o444])
def test_an_existing_file_keeps_its_mode(write, mode):
    path = write("report.md", "old")
    path.chmod(mode)
    write_files({path: "≥ new"})
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == ("≥ new".encode(), mode)


def test_a_file_is_made_in_the_folder_whose_permissions_it_should_inherit(tmp_path, monkeypatch):
    folders, replace = [], Path.replace

    def recorded(draft, target):
        folders.append(draft.parent)
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", recorded)
    write_files({tmp_path / "report.md": "new"})
    assert folders == [tmp_path] and os.listdir(tmp_path) == ["report.md"]


@pytest.mark.parametrize(
    ("folder", "report", "link"),
    [
        (r"D:\my charts", "report.md", "(file:///D:/my%20charts/coefficients.svg)"),
        (r"\\host\share", "report.md", "(file://host/share/coefficients.svg)"),
        (r"C:\charts", "report.md", "(../charts/coefficients.svg)"),
        (r"D:\charts", "report.tex", "{D:/charts/coefficients.pdf}"),
    ],
)
def test_a_report_on_drive_c_finds_its_charts(cli, tmp_path, monkeypatch, folder, report, link):
    def saved(result, _, format):
        return {"coefficients": PureWindowsPath(folder, f"coefficients.{format}")}

    monkeypatch.setattr(output, "save_charts", saved)
    monkeypatch.setattr("reliability.cli.emit.relpath", lambda to, _: ntpath.relpath(to, r"C:\out"))
    monkeypatch.setattr("reliability.cli.emit.abspath", ntpath.abspath)
    monkeypatch.setattr("reliability.cli.emit.sep", ntpath.sep)
    assert cli("compare", TOY, "--output", tmp_path / report, "--charts", tmp_path).status == 0
    assert link in (tmp_path / report).read_text("utf-8")


def test_text_in_a_workbook_is_never_a_formula(tmp_path):
    path = tmp_path / "sheet.xlsx"
    path.write_bytes(as_table(pl.DataFrame({"=item": ["=1+1", "007"]}), path))
    cells = [row[0] for row in openpyxl.load_workbook(path).active.rows]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=item", "s"),
        ("=1+1", "s"),
        ("007", "s"),
    ]
