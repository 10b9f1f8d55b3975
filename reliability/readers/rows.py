"""A table from rows of cells, as delimited text and sheets have them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, plural, quote
from reliability.core.names import fold
from reliability.core.notes import Note, NoteKind
from reliability.core.spelling import option_name
from reliability.core.threads import in_threads
from reliability.readers.blocks import Block, Row, blocks_of, column_numbers
from reliability.readers.header import data_position, header_position, plainly_data, plainly_names
from reliability.readers.no_header import SKIPPED, no_header
from reliability.readers.request import Request
from reliability.readers.table import (
    Table,
    blanks_as_null,
    column_names,
    joined_numbers,
    require_room,
)

TITLE_ROWS = NoteKind("title_rows", "Rows above the header were read as a title.")
FIRST_ROW_AS_LABELS = NoteKind("first_row_as_labels", "The first row was read as labels.")
REPEATED_HEADER = NoteKind("repeated_header", "A row that repeats the header was skipped.")

_HEAD_ROWS = 40


def from_rows(
    source: str, name: str, kind: str, numbered: Iterable[Row], request: Request
) -> Table:
    return from_blocks(source, name, kind, blocks_of(source, numbered), request)


def from_blocks(
    source: str, name: str, kind: str, parsed: Iterable[Block], request: Request
) -> Table:
    """The rows may have titles above them and empty rows among them.

    Raises `NoHeader` if the first row is data and the request does not name the columns.
    """
    blocks, size = [], 0
    for block in parsed:
        blocks.append(kept := _without_blanks(block, keep_spaces=request.spans))
        require_room(source, size := size + kept.cells.height * kept.cells.width)
    head = list(islice((row for block in blocks for row in block.rows()), _HEAD_ROWS))
    if not head:
        raise ReliabilityError(f"{source} is empty. It needs a header row and rows of labels.")
    cells = [row for _, row in head]
    start = header_position(cells)
    header, below = cells[start], cells[start + 1 :]
    is_data = plainly_data(header, below)
    blank = Table(source, name, kind, pl.DataFrame())
    if request.columns:
        same = list(map(fold, header)) == list(map(fold, request.columns))
        if is_data or not (same or plainly_names(header, below)):
            return _named(_numbered(blank, head, blocks), request.columns, is_data=is_data)
    elif is_data and not (request.known_header or request.names_any(header)):
        raise no_header(_numbered(blank, head, blocks))
    notes = []
    if start:
        text = (
            f"{source}: row {head[start][0]} was read as the header, and the "
            f"{plural(start, 'row')} of text above it as a title."
        )
        notes.append(Note(TITLE_ROWS, text))
    names, body = column_names(source, header), _from_row(blocks, head[start][0] + 1)
    if not is_data:  # raters called 1, 2 and 3 may well give the labels 1, 2 and 3
        repeats = list(in_threads(partial(_repeats_header, header), body))
        notes += [
            Note(REPEATED_HEADER, f"{source}, row {number} repeats the header and was skipped.")
            for block, same in zip(body, repeats, strict=True)
            for number in (block.numbers[row] for row in np.flatnonzero(same))
        ]
        body = [block.where(~same) for block, same in zip(body, repeats, strict=True)]
    return _filled(blank, names, body).with_notes(*notes)


def _without_blanks(block: Block, *, keep_spaces: bool) -> Block:
    cells = block.cells if block.bare else blanks_as_null(block.cells, keep_spaces=keep_spaces)
    return block._replace(cells=cells).where(_any_filled(cells))


def _any_filled(cells: pl.DataFrame) -> Array:
    if not all(column.has_nulls() for column in cells.iter_columns()):
        return np.ones(cells.height, dtype=bool)
    return cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()


def _from_row(blocks: Sequence[Block], number: int) -> list[Block]:
    """The blocks without the rows above a given one."""
    starts = (bisect_left(block.numbers, number) for block in blocks)
    return [
        Block(block.numbers[start:], block.widths[start:], block.cells[start:])
        for block, start in zip(blocks, starts, strict=True)
        if start < len(block.numbers)
    ]


def _numbered(blank: Table, head: list[Row], blocks: Sequence[Block]) -> Table:
    """Every row as data, in columns named 1, 2 and so on."""
    start = data_position([cells for _, cells in head])
    body = _from_row(blocks, head[start][0])
    table = _filled(blank, column_numbers(max(int(block.widths.max()) for block in body)), body)
    if not start:
        return table
    text = f"{table.source}: the text above row {head[start][0]} was read as a title."
    return table.with_notes(Note(TITLE_ROWS, text))


def _named(table: Table, names: Sequence[str], *, is_data: bool) -> Table:
    frame = table.frame
    beyond = frame.get_columns()[len(names) :]
    if len(names) > frame.width or any(column.count() for column in beyond):
        raise ReliabilityError(
            f"{option_name('columns')} has {plural(len(names), 'name')}, but {table.source} has "
            f"{plural(frame.width, 'column')}. Give each a name, or {SKIPPED} to skip it."
        )
    kept = {str(i): name for i, name in enumerate(names, 1) if name != SKIPPED}
    if not kept or len(set(map(fold, kept.values()))) < len(kept):
        raise ReliabilityError(
            f"{option_name('columns')}: {quote(','.join(names))} must give each column that is "
            "read a name of its own."
        )
    table = replace(table, frame=frame.select(list(kept)).rename(kept), headerless=True)
    if is_data:
        return table
    first = quote(", ".join(cell or "" for cell in frame.row(0)))
    text = (
        f"{table.place(0)} ({first}) was read as labels. If it is a header, drop "
        f"{option_name('columns')}."
    )
    return table.with_notes(Note(FIRST_ROW_AS_LABELS, text))


def _filled(blank: Table, names: list[str], blocks: Sequence[Block]) -> Table:
    if not any(len(block.numbers) for block in blocks):
        raise ReliabilityError(f"{blank.source} has a header but no rows of labels under it.")
    frame = pl.concat([_even(blank.source, len(names), block) for block in blocks], rechunk=False)
    frame.columns = names
    return replace(blank, frame=frame, rows=joined_numbers([block.numbers for block in blocks]))


def _repeats_header(header: Sequence[str], block: Block) -> Array:
    same = block.widths == len(header)
    for column, name in zip(block.cells.iter_columns(), header, strict=False):
        if same.any():
            same &= (column.eq_missing(name) if name else column.is_null()).to_numpy()
    return same


def _even(source: str, width: int, block: Block) -> pl.DataFrame:
    """A block's cells in as many columns as the header has."""
    cells = block.cells
    if cells.width > width and (beyond := _any_filled(cells[:, width:])).any():
        row = int(beyond.argmax())
        extra = "".join(filter(None, cells.row(row)[width:]))
        raise ReliabilityError(
            f"{source}, row {block.numbers[row]}: {quote(extra)} lies beyond the header's {width} "
            "columns. Put quotes around any cell that contains the separator, or name the extra "
            "column."
        )
    lacking = column_numbers(width)[cells.width :]
    return cells[:, :width].with_columns(pl.lit(None, pl.String).alias(name) for name in lacking)
