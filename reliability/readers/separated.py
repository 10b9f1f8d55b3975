"""Parses text whose cells are parted by one character, a block at a time, with Polars.

Polars takes every quote to open or close a cell. People's files also have quotes within a bare
cell, as in 5" disk, and spaces before an opening quote. So those are put in standard form first.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, quote
from reliability.core.threads import in_threads
from reliability.readers.blocks import Block, column_numbers, require_even
from reliability.readers.request import Request

_BLOCK_BYTES = 8_000_000
_QUOTE, _NEWLINE = ord('"'), ord("\n")
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_QUOTED_OR_LONE_RETURN = re.compile(rb'("[^"]*")|\r(?!\n)')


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
    quoted = rb'"[^"]*(?:""[^"]*)*"(?!%b)' % within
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
        if data[start:position].strip(padding):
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


def _end_of(pattern: re.Pattern[bytes], data: bytes, position: int) -> int:
    found = pattern.match(data, position)
    return found.end() if found else position
