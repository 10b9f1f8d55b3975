"""Text with commas, semicolons, tabs or spaces between its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from io import StringIO
from itertools import dropwhile, islice

import polars as pl

from reliability.core.errors import ReliabilityError, plural, quote
from reliability.readers.blocks import Block, Row, blocks_of
from reliability.readers.content import Content
from reliability.readers.kinds import EXTENSIONS
from reliability.readers.request import Request
from reliability.readers.rows import from_blocks
from reliability.readers.separated import parse
from reliability.readers.table import Table

_FORMATS = {"\t": "TSV", ";": "CSV (semicolons)", ",": "CSV"}
_SAMPLE_ROWS = 50
# No more than the longest cell that the csv module takes.
_SAMPLE_BYTES = 131_000
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')


def read_delimited(content: Content, request: Request) -> Table:
    source, data = content.source, content.utf8()
    head = data[:_SAMPLE_BYTES].decode(errors="ignore")
    separator = max(_FORMATS, key=lambda mark: _regularity(head, mark))
    split = _regularity(head, separator)[0]
    if width := _spaced_width(head, share_split=split, strict=content.suffix in EXTENSIONS):
        kind = "text (spaces)"
        blocks = blocks_of(source, _spaced_rows(source, data.decode(), width))
    else:
        kind, blocks = _FORMATS[separator], parse(source, data, separator, request)
    if kind == _FORMATS["\t"]:
        blocks = (_with_no_row_swallowed(source, block) for block in blocks)
    table = from_blocks(source, content.stem, kind, blocks, request)
    return replace(table, decimal_comma=kind == _FORMATS[";"])


def _spaced_width(text: str, *, share_split: float, strict: bool) -> int | None:
    """How many cells the rows have, if spaces part them and the best separator does not.

    If `strict`, every row must agree, since a CSV file may hold one column of phrases.
    """
    lines = [line for line in text.splitlines()[:_SAMPLE_ROWS] if line.strip()]
    lines = list(dropwhile(lambda line: line.startswith("#"), lines))
    if not lines or share_split >= 0.5:
        return None
    widths = [len(_spaced_cells(line)) for line in lines]
    width, count = Counter(widths).most_common(1)[0]
    regular = count == len(lines) if strict else count > len(lines) / 2
    return width if width > 1 and widths[0] > 1 and regular else None


def _spaced_cells(line: str) -> list[str]:
    return [bare or quoted.replace('""', '"') for quoted, bare in _SPACED_CELL.findall(line)]


def _spaced_rows(source: str, text: str, width: int) -> Iterator[Row]:
    """Spaces cannot show which cell is empty, so every row needs all of them."""
    at_top = True
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if at_top := at_top and (line.startswith("#") or not line.strip()):
            yield number, [line]  # a comment, which is read as a title
            continue
        if len(cells := _spaced_cells(line)) not in (0, width):
            raise ReliabilityError(
                f"{source}, row {number}: {quote(line)} has {plural(len(cells), 'cell')} between "
                f"spaces, and most rows have {width}. Write NA for a gap, and put quotes around a "
                "cell that contains a space."
            )
        yield number, cells


def _regularity(text: str, separator: str) -> tuple[float, float]:
    """The share of the first rows that a separator splits, and the share that it splits alike.

    Counts would favour a wrong separator, which takes each line of a quoted text for a row.
    """
    rows = islice(csv.reader(StringIO(text, newline=""), delimiter=separator), _SAMPLE_ROWS)
    widths = [len(row) for row in rows if any(cell.strip() for cell in row) or len(row) > 1]
    split = Counter(width for width in widths if width > 1)
    total = max(len(widths), 1)
    return split.total() / total, max(split.values(), default=0) / total


def _with_no_row_swallowed(source: str, block: Block) -> Block:
    """Many programs write TSV without quoting, so a text that opens with a quote swallows rows."""
    broken = block.cells.select(pl.any_horizontal(pl.all().str.contains("[\r\n]")))
    for number, cells in block.where(broken.to_series().fill_null(False).to_numpy()).rows():
        for cell in cells:
            lines = len(cell.splitlines()) - 1
            if lines > 0 and cell.count("\t") >= lines * (len(cells) - 1) > 0:
                raise ReliabilityError(
                    f"{source}, row {number}: the cell {quote(cell)} opens with a quote that "
                    f"closes {plural(lines, 'line')} later, so it would swallow whole rows. Put "
                    'such a cell in quotes and write its own as "", or save the table as CSV or '
                    "xlsx."
                )
    return block
