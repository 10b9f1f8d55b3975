"""JSON Lines whose records are all flat and alike, parsed by Polars a block at a time.

Polars would pass over a key that it does not expect or that stands twice, and it writes very large
and very small numbers in its own way. So each block must match the shape of the first records.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from reliability.core.errors import ReliabilityError
from reliability.core.threads import in_threads
from reliability.readers.content import Content
from reliability.readers.records import documents
from reliability.readers.table import (
    Request,
    RowNumbers,
    Table,
    blanks_as_null,
    column_names,
    joined_numbers,
    require_room,
)

_SAMPLE_BYTES = 100_000
_BLOCK_BYTES = 8_000_000
_MOST_KEYS = 100
_GAP = r"[ \t\r]*"
_ESCAPE = r'\\(?:["\\/bfnrt]|u(?i:[0-9a-ce-f]...|d[0-7]..|d[89ab]..\\ud[c-f]..))'
_NUMBER = r"0(?:\.0)?|-?(?:0\.0{0,3}[1-9][0-9]*|[1-9][0-9]{0,14}(?:\.[0-9]+)?)"
_VALUE = rf'(?:"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"|{_NUMBER}|true|false|null)'


def first_records(data: bytes, source: str) -> list[dict[str, Any]]:
    """The records on the first lines of some UTF-8 text, if there are several and all are flat."""
    end = data.find(b"\n", _SAMPLE_BYTES) + 1 or len(data)
    if not data.startswith(b"{") or data.count(b"\n", 0, end) < 2:
        return []
    try:
        records = [record for _, record in documents(data[:end].decode(), source)]
    except ReliabilityError:  # a record spans lines, or has a fault that the whole file will show
        return []
    flat = all(
        isinstance(record, dict) and not any(isinstance(v, dict | list) for v in record.values())
        for record in records
    )
    return records if flat and len(records) > 1 else []


def read_flat_lines(
    content: Content, data: bytes, records: Sequence[dict[str, Any]], request: Request
) -> Table | None:
    """None unless every line has some of those records' keys, in their order, with flat values."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not 0 < len(keys) <= _MOST_KEYS or not all(key.isprintable() for key in keys):
        return None
    names = column_names(content.source, keys)
    parse = partial(_parsed, keys=keys, shape=_shape(keys), keep_spaces=request.spans)
    frames, numbers, bytes_read, first_line = [], [], 0, 1
    for block in in_threads(parse, _whole_lines(data)):
        if block is None:
            return None
        text, frame = block
        frame.columns = names
        frames.append(frame)
        lines = text.count(b"\n") + (not text.endswith(b"\n"))
        numbers.append(_filled_lines(text, range(first_line, first_line + lines), frame.height))
        require_room(content.source, len(keys) * sum(map(len, numbers)))
        bytes_read, first_line = bytes_read + len(text), first_line + lines
        request.progress("Bytes read", bytes_read, len(data))
    frame = pl.concat(frames, rechunk=False)
    return Table(content.source, content.stem, "JSON Lines", frame, joined_numbers(numbers))


def _whole_lines(data: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)
        yield data[start:end]
        start = end


def _parsed(
    text: bytes, *, keys: Sequence[str], shape: str, keep_spaces: bool
) -> tuple[bytes, pl.DataFrame] | None:
    """The text with its records. None if a line has another shape."""
    try:
        if not pl.Series([text]).cast(pl.String).str.contains(shape).item():
            return None
        frame = pl.read_ndjson(text, schema=dict.fromkeys(keys, pl.String))
    except pl.exceptions.PolarsError:
        return None
    return text, blanks_as_null(frame, keep_spaces=keep_spaces)


def _shape(keys: Sequence[str]) -> str:
    """A pattern for whole lines. Each record has the first key, and may lack any other."""
    first, *others = (f"{_GAP}{_spellings(key)}{_GAP}:{_GAP}{_VALUE}{_GAP}" for key in keys)
    record = rf"\{{{first}{''.join(f'(?:,{other})?' for other in others)}\}}"
    return rf"\A(?:{_GAP}(?:{record}{_GAP})?(?:\n|\z))*\z"


def _spellings(key: str) -> str:
    written = {json.dumps(key), json.dumps(key, ensure_ascii=False)}
    return f"(?:{'|'.join(map(pl.escape_regex, written))})"


def _filled_lines(text: bytes, lines: range, records: int) -> RowNumbers:
    """The numbers of the lines that hold a record."""
    if records == len(lines):
        return lines
    filled = np.flatnonzero([bool(line.strip()) for line in text.split(b"\n")])
    return lines.start + filled.astype(np.int32)
