"""Opens a source with the reader for its format."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from reliability.core import limits
from reliability.core.errors import ReliabilityError
from reliability.readers.brat import is_brat, read_brat
from reliability.readers.conll import read_conll
from reliability.readers.content import STDIN, Content, is_pipe, load
from reliability.readers.delimited import read_delimited
from reliability.readers.exports import detect
from reliability.readers.exports.doccano import without_idle_members
from reliability.readers.flat_lines import first_records, read_flat_lines
from reliability.readers.kinds import EXTENSIONS, kind_of
from reliability.readers.lazy import read_parquet
from reliability.readers.records import documents, read_records
from reliability.readers.statistical import read_statistical
from reliability.readers.table import Request, Table
from reliability.readers.unpacking import unpack
from reliability.readers.workbook import read_workbook


def read_file(path: Path, request: Request) -> list[Table]:
    """The tables in a file, a pipe, or a folder of Parquet or brat files."""
    if is_parquet(path):
        tables, notes = [read_parquet(path, request)], []
    elif is_brat(path):
        return [read_brat(path, request)]
    else:
        unpacked = unpack(load(path))
        tables = [table for content in unpacked.files for table in _tables(content, request)]
        notes = unpacked.notes
    tables = without_idle_members([_as_export(table, request) for table in tables])
    for table in tables:
        _require_short_cells(table)
    return [tables[0].with_notes(*notes), *tables[1:]]


def json_document(path: Path) -> Any:
    """The value in a source that holds just one JSON value. For any other source, None."""
    readable = is_pipe(path) or path.is_file()
    if not readable or path.suffix.lower() in EXTENSIONS.keys() - {".json"}:
        return None
    content, *others = unpack(load(path)).files
    if others or kind_of(content) != "json":
        return None
    (_, value), *more = documents(content.text(), content.source)
    return None if more else value


def is_parquet(path: Path) -> bool:
    """A Parquet file, or a folder of them, which can be scanned where it lies."""
    if path != STDIN and path.is_dir():
        return next(path.rglob("*.parquet"), None) is not None
    return path.is_file() and EXTENSIONS.get(path.suffix.lower()) == "parquet"


def _tables(content: Content, request: Request) -> list[Table]:
    match kind := kind_of(content):
        case "parquet":
            return [read_parquet(content, request)]
        case "xlsx" | "xls" | "ods":
            return read_workbook(content, kind, request)
        case "sav" | "dta":
            return [read_statistical(content, kind, request)]
        case "eval":
            return [detect.from_inspect_archive(content)]
        case "json":
            return [_read_json(content, request).with_notes(*content.encoding_notes())]
        case _:
            table = read_conll(content, request) or read_delimited(content, request)
            return [table.with_notes(*content.encoding_notes())]


def _read_json(content: Content, request: Request) -> Table:
    data = content.utf8()
    head = first_records(data, content.source)
    plain = head and detect.json_tool(head) is None
    if plain and (table := read_flat_lines(content, data, head, request)):
        return table
    if (commas := data.count(b",")) > limits.JSON_COMMAS:
        raise ReliabilityError(
            f"{content} has {commas:,} commas, and the limit for JSON is {limits.JSON_COMMAS:,}. "
            "Save it as CSV, as Parquet, or as JSON Lines whose records are flat and alike."
        )
    found = documents(data.decode(), content.source)
    export = detect.from_json(content, [value for _, value in found], request)
    return export or read_records(content.source, content.stem, found, request)


def _as_export(table: Table, request: Request) -> Table:
    return replace(detect.from_table(table, request), workbook=table.workbook)


def _require_short_cells(table: Table) -> None:
    texts = table.frame.select(pl.col(pl.String))
    longest = texts.lazy().select(pl.all().str.len_bytes().max()).collect(engine="streaming")
    for column in texts.iter_columns():
        if (longest[column.name].item() or 0) > limits.CELL_CHARACTERS:
            name, long = column.name, (column.str.len_chars() > limits.CELL_CHARACTERS).arg_true()
            if len(long):
                raise ReliabilityError(
                    f"{table.place(long[0], name)} is longer than the limit of "
                    f"{limits.CELL_CHARACTERS:,} characters. Shorten it, or remove the column."
                )
