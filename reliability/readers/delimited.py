"""Text with commas, semicolons, tabs or spaces between its cells, parsed a block at a time.

Polars takes every quote to open or close a cell. People's files also have quotes within a bare
cell, as in 5" disk, and spaces before an opening quote. So those are put in standard form first.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import StringIO
from itertools import dropwhile, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, plural, quote
from reliability.core.threads import in_threads
from reliability.readers.content import Content
from reliability.readers.kinds import EXTENSIONS
from reliability.readers.rows import (
    Block,
    Row,
    blocks_of,
    column_numbers,
    from_blocks,
    require_even,
)
from reliability.readers.table import Request, Table

_FORMATS = {"\t": "TSV", ";": "CSV (semicolons)", ",": "CSV"}
_SAMPLE_ROWS = 50
# No more than the longest cell that the csv module takes.
_SAMPLE_BYTES = 131_000
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')
_BLOCK_BYTES = 8_000_000
_QUOTE, _NEWLINE = ord('"'), ord("\n")
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_QUOTED_OR_LONE_RETURN = re.compile(rb'("[^"]*")|\r(?!\n)')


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
    """Among uneven lines, a text that opens with a quote may still swallow rows."""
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


def parse(source: str, data: bytes, separator: str, request: Request) -> Iterator[Block]:
    """Every row of some UTF-8 text, blank ones included."""
    mark = separator.encode()
    # Leading spaces count in a text's offsets, unless the header has them too.
    padded = not request.spans or mark + b" " in data[: data.find(b"\n")]
    data = _with_newlines(_with_standard_quotes(source, data, mark, b" " * padded))
    if request.spans and padded:
        data = re.sub(rb'("[^"]*")|(?<=%b) +' % mark, lambda found: found[1] or b"", data)
    return in_threads(partial(_parsed, separator), _stretches(source, data, mark, request))


class _Stretch(NamedTuple):
    """The text of some whole rows, with their numbers and how many cells each has."""

    text: bytes
    numbers: range
    widths: Array


def _stretches(source: str, data: bytes, separator: bytes, request: Request) -> Iterator[_Stretch]:
    start, first_row = 0, 1
    while start < len(data):
        end = _row_end(data, start, start + _BLOCK_BYTES)
        text = data[start:end] if data.endswith(b"\n", start, end) else data[start:end] + b"\n"
        widths = _widths(text, separator)
        numbers = range(first_row, first_row + len(widths))
        require_even(source, numbers, widths)
        yield _Stretch(text, numbers, widths.astype(np.min_scalar_type(widths.max())))
        request.progress("Bytes read", end, len(data))
        start, first_row = end, first_row + len(widths)


def _parsed(separator: str, stretch: _Stretch) -> Block:
    text, numbers, widths = stretch
    # Under a header of ours, with at least two names, no row is too long and none is skipped.
    header = separator.join(column_numbers(max(2, int(widths.max())))).encode()
    cells = pl.read_csv(
        header + b"\n" + text,
        separator=separator,
        infer_schema=False,
        quote_char='"' if b'"' in text else None,
    )
    spaces = (sign.encode() for sign in '" \t\v\f' if sign != separator)
    bare = text.isascii() and not any(sign in text for sign in spaces)
    return Block(numbers, widths, cells, bare)


def _row_end(data: bytes, start: int, least: int) -> int:
    """The first place from `least` on where a row ends. A row begins at `start`."""
    end = data.find(b"\n", least) + 1 or len(data)
    quotes = data.count(b'"', start, end) if data.find(b'"', start, end) >= 0 else 0
    while quotes % 2:
        start, end = end, data.find(b"\n", data.index(b'"', end)) + 1 or len(data)
        quotes += data.count(b'"', start, end)
    return end


def _widths(text: bytes, separator: bytes) -> Array:
    """The number of cells in each row that a newline ends."""
    others = bytes(set(range(256)) - {_QUOTE, _NEWLINE, *separator})
    skeleton = text.translate(None, others)
    first = skeleton[: skeleton.find(b"\n") + 1]
    if first and b'"' not in first and skeleton == first * (rows := len(skeleton) // len(first)):
        return np.full(rows, len(first), dtype=np.int32)
    marks = np.frombuffer(skeleton, dtype=np.uint8)
    if (quotes := marks == _QUOTE).any():
        marks = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    return np.diff(np.flatnonzero(marks == _NEWLINE), prepend=-1).astype(np.int32)


def _with_newlines(data: bytes) -> bytes:
    """A carriage return alone ends a row too, as on old Macs."""
    if b"\r" not in data or not _LONE_RETURN.search(data):
        return data
    return _QUOTED_OR_LONE_RETURN.sub(lambda found: found[1] or b"\n", data)


def _with_standard_quotes(source: str, data: bytes, separator: bytes, padding: bytes) -> bytes:
    """The same cells, with quotes only around whole cells and doubled within them."""
    if b'"' not in data:
        return data
    within = rb"[^%b\r\n]" % separator
    # Many programs write TSV unquoted. If every line is a whole row, no quote leaves its cell.
    unquoted = separator == b"\t" and _even_lines(data, separator)
    inside = rb'[^"\t\r\n]*' if unquoted else rb'[^"]*'
    quoted = rb'"%b(?:""%b)*"(?!%b)' % (inside, inside, within)
    # The bound keeps the matcher's stack small.
    standard = re.compile(rb'(?:[^"]+|(?<!%b)%b){0,1000}' % (within, quoted))
    quoted_cell, bare_cell = re.compile(quoted), re.compile(within + b"*")
    pieces, done, position = [], 0, 0
    while position < len(data):
        if (end := _end_of(standard, data, position)) > position:
            position = end
            continue
        before = data.rfind(separator, done, position)
        start = max(before, *(data.rfind(eol, max(before, done), position) for eol in b"\r\n")) + 1
        pieces.append(data[done:start])
        if data[start:position].strip(padding) or (
            unquoted and not quoted_cell.match(data, position)
        ):
            done = _end_of(bare_cell, data, position)
            pieces.append(b'"%b"' % data[start:done].replace(b'"', b'""'))
        elif found := quoted_cell.match(data, position):
            done = found.end()
            pieces.append(found[0])
        else:
            row = len(_widths(_with_newlines(b"".join(pieces)), separator)) + 1
            cell = data[position : position + 200].splitlines()[0].decode(errors="ignore")
            raise ReliabilityError(
                f"{source}, row {row} cannot be read, from {quote(cell)} on. A quoted cell must "
                'end with a quote, and a quote inside it is written "".'
            )
        position = done
    return b"".join([*pieces, data[done:]]) if pieces else data


def _even_lines(data: bytes, separator: bytes) -> bool:
    widths = _widths(data.rstrip(b"\r\n").replace(b'"', b"") + b"\n", separator)
    return bool(widths.min() == widths.max() > 1)


def _end_of(pattern: re.Pattern[bytes], data: bytes, position: int) -> int:
    found = pattern.match(data, position)
    return found.end() if found else position
