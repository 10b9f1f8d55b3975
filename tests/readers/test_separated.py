"""The parser of separated text gives the rows that Python's csv module gives."""

import csv
import random
from io import StringIO

import pytest

import reliability as rel
from reliability.readers import delimited as separated
from reliability.readers.table import Request, blanks_as_null

PIECES = [
    "a",
    "b c",
    "\u00e9",
    " ",
    ",",
    ",",
    ";",
    "\t",
    '"',
    '""',
    '"x,\ny"',
    "\n",
    "\r\n",
    "\r",
    "#",
]


def stripped(rows):
    """An empty line is no cells to the csv module, and one empty cell to us."""
    return [(number, [cell.strip() for cell in cells] or [""]) for number, cells in rows]


def expected(text, separator):
    rows = []
    reader = csv.reader(
        StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        for row in enumerate(reader, 1):
            rows.append(row)
    except csv.Error:
        return f"f.csv, row {len(rows) + 1} cannot be read"
    return stripped(rows)


def parsed(text, separator):
    try:
        blocks = list(separated.parse("f.csv", text.encode(), separator, Request()))
    except rel.ReliabilityError as error:
        return str(error).partition(", from")[0]
    assert all(block.cells.equals(blanks_as_null(block.cells)) for block in blocks if block.bare)
    return stripped(row for block in blocks for row in block.rows())


@pytest.mark.parametrize("block_bytes", [5, 1_000])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_any_text_is_parsed_or_refused_as_by_the_csv_module(separator, block_bytes, monkeypatch):
    monkeypatch.setattr(separated, "_BLOCK_BYTES", block_bytes)
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(PIECES, k=rng.randint(1, 16)))
        tabs = {line.count("\t") for line in text.rstrip("\r\n").split("\n")}
        if separator == "\t" and len(tabs) == 1 and 0 not in tabs:  # here quotes may be text
            assert len(parsed(text, separator)) >= len(text.rstrip("\r\n").split("\n"))
            assert not isinstance(parsed(text, separator), str), repr(text)
        else:
            assert parsed(text, separator) == expected(text, separator), repr(text)


def test_a_fault_in_a_later_block_is_named_by_its_row(tmp_path, monkeypatch):
    monkeypatch.setattr(separated, "_BLOCK_BYTES", 50)
    rows = [f'q{i},"yes\n",no' for i in range(40)]
    path = tmp_path / "labels.csv"
    path.write_text("\n".join(["A title", "", "item,A,B", *rows, "", "q41,yes,no,,stray"]))
    with pytest.raises(rel.ReliabilityError, match='row 45: "stray" lies beyond'):
        rel.read(path)


def test_one_row_of_very_many_cells_is_refused_before_the_others_are_padded(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("item,A,B\n" + "q,1,1\n" * 1_000 + "," * 50_000)
    with pytest.raises(rel.ReliabilityError, match="row 1002 has 50,001 cells"):
        rel.read(path)
