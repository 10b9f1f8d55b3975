"""What people and their spreadsheets do to a sheet. It uses none of the package's own code."""

import csv
import io
import re
from datetime import date

import openpyxl

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)
_DATE = re.compile(r"([1-9]|1[0-2])[-/]([1-9]|1\d|2[0-8])", re.ASCII)


def rows_in(path):
    """A sheet's rows, as dicts of text."""
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [{name: cell or "" for name, cell in zip(header, row, strict=True)} for row in rows]
    return list(csv.DictReader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def as_opened(text):
    """A cell as Excel takes it from a CSV file: 15 digits of a number, a date, or a formula."""
    if _NUMBER.fullmatch(text):
        return float(f"{float(text):.15g}")
    if found := _DATE.fullmatch(text):
        return date(2026, int(found[1]), int(found[2]))
    if text.lower() in ("true", "false"):
        return text.upper()
    return "#NAME?" if text.startswith(("=", "+", "-", "@")) else text


def _as_saved(value):
    if isinstance(value, float):
        return f"{value:.5E}" if abs(value) >= 1e11 else f"{value:.11g}"
    return value.strftime("%d-%b") if isinstance(value, date) else value


def save(path, rows, *, delimiter=",", encoding="utf-8-sig"):
    """Save rows as a spreadsheet would, after it has interpreted every cell."""
    table = [[as_opened(cell) for cell in row] for row in (rows[0], *(r.values() for r in rows))]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in table:
            book.active.append([None if cell == "" else cell for cell in row])
        book.save(path)
        return path
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter).writerows([map(_as_saved, row) for row in table])
    path.write_bytes(text.getvalue().encode(encoding, "replace"))
    return path


def fill(path, label_of, column="label", to=None):
    """Put `label_of(row)` in each row of a sheet, and save it."""
    return save(to or path, [row | {column: label_of(row) or ""} for row in rows_in(path)])
