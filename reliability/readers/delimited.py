"""CSV and TSV."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from io import StringIO
from itertools import islice
from pathlib import Path

from reliability.core import limits
from reliability.core.errors import ReliabilityError, plural, quote
from reliability.readers.table import Row, Table, from_rows
from reliability.readers.text import read_text

_FORMATS = {"\t": "TSV", ";": "CSV (semicolons)", ",": "CSV"}


def read_delimited(path: Path) -> Table:
    text = read_text(path)
    previous = csv.field_size_limit(limits.CELL_CHARACTERS)
    try:
        separator = max(_FORMATS, key=lambda mark: _regularity(text[:200_000], mark))
        table = from_rows(str(path), path.stem, _FORMATS[separator], _rows(path, text, separator))
    finally:
        csv.field_size_limit(previous)
    return replace(table, decimal_comma=separator == ";")


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows a separator splits into the same number of cells, and how many."""
    rows = islice(csv.reader(StringIO(text, newline=""), delimiter=separator), 50)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.total(), max(widths.values(), default=0)


def _rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    number = line = 0
    lines = StringIO(text, newline="")
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, 1):
            if separator == "\t" and reader.line_num > line + 1:
                _require_one_row(path, number, cells)
            line = reader.line_num
            yield number, cells
    except csv.Error as error:
        raise ReliabilityError(
            f"{path}, row {number + 1} cannot be read ({error}). A quoted cell must end with a "
            f'quote, a quote inside it is written "", and a cell holds at most '
            f"{limits.CELL_CHARACTERS:,} characters."
        ) from None


def _require_one_row(path: Path, number: int, cells: list[str]) -> None:
    """Many programs write TSV without quoting, so a text that opens with a quote swallows rows."""
    for cell in cells:
        if (lines := len(cell.splitlines()) - 1) > 0 and cell.count("\t") >= lines * (
            len(cells) - 1
        ) > 0:
            raise ReliabilityError(
                f"{path}, row {number}: the cell {quote(cell)} opens with a quote that closes "
                f"{plural(lines, 'line')} later, so it would swallow whole rows. Put such a cell "
                'in quotes and write its own as "", or save the table as CSV or xlsx.'
            )
