"""A table from rows of cells, as delimited text and sheets have them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, islice, takewhile, zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.errors import NeedsOptions, ReliabilityError, option_name, plural, quote
from reliability.core.names import fold
from reliability.core.notes import Note, NoteKind
from reliability.core.threads import in_threads
from reliability.readers.header import (
    data_position,
    header_names,
    header_position,
    plainly_data,
    plainly_names,
)
from reliability.readers.table import (
    Request,
    RowNumbers,
    Table,
    as_array,
    blanks_as_null,
    joined_numbers,
    require_room,
)

Row = tuple[int, Sequence[str]]

_BLOCK_ROWS = 50_000
# Short rows are padded to a block's longest. This many cells of padding do no harm.
_PADDING = 20_000_000
TITLE_ROWS = NoteKind("title_rows", "Rows above the header were read as a title.")
FIRST_ROW_AS_LABELS = NoteKind("first_row_as_labels", "The first row was read as labels.")
REPEATED_HEADER = NoteKind("repeated_header", "A row that repeats the header was skipped.")

_HEAD_ROWS = 40
# Among the names given to columns, this one skips its column.
SKIPPED = "_"
_SEARCHED = 8
_SAMPLE = 100_000


class Block(NamedTuple):
    """The rows' `numbers`, how many cells each has, and the `cells` in columns 1, 2 and so on.

    If it is `bare`, no cell has a space around it, and an empty one is null.
    """

    numbers: RowNumbers
    widths: Array
    cells: pl.DataFrame
    bare: bool = False

    def where(self, keep: Array) -> "Block":
        if keep.all():
            return self
        return Block(as_array(self.numbers)[keep], self.widths[keep], self.cells.filter(keep))

    def rows(self) -> Iterator[Row]:
        for number, width, cells in zip(*self[:2], self.cells.iter_rows(), strict=True):
            yield int(number), [cell or "" for cell in cells[:width]]


def column_numbers(width: int) -> list[str]:
    return [str(i + 1) for i in range(width)]


def blocks_of(source: str, rows: Iterable[Row]) -> Iterator[Block]:
    """Blocks from rows that are Python values already, as a workbook's are."""
    rows = iter(rows)
    while batch := list(islice(rows, _BLOCK_ROWS)):
        numbers = np.array([number for number, _ in batch], dtype=np.int32)
        widths = np.array([len(cells) for _, cells in batch], dtype=np.int32)
        require_even(source, numbers, widths)
        if columns := list(zip_longest(*(cells for _, cells in batch))):
            schema = dict.fromkeys(column_numbers(len(columns)), pl.String)
            yield Block(numbers, widths, pl.DataFrame(columns, schema, orient="col"))


def require_even(source: str, numbers: RowNumbers, widths: Array) -> None:
    """Refuse a row so much longer than the others that padding them would fill the memory."""
    longest = int(widths.argmax())
    if int(widths[longest]) * len(widths) - int(widths.sum()) > _PADDING:
        raise ReliabilityError(
            f"{source}, row {numbers[longest]} has {widths[longest]:,} cells, and most rows have "
            f"{int(np.median(widths)):,}. Put quotes around any cell that contains the separator, "
            "or delete the extra cells."
        )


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
            return named(_numbered(blank, head, blocks), request.columns, is_data=is_data)
    elif is_data and not (request.known_header or request.names_any(header)):
        raise no_header(_numbered(blank, head, blocks))
    notes = []
    if start:
        text = (
            f"{source}: row {head[start][0]} was read as the header, and the "
            f"{plural(start, 'row')} of text above it as a title."
        )
        notes.append(Note(TITLE_ROWS, text))
    names, renamed = header_names(source, header, request)
    notes += renamed
    body = _from_row(blocks, head[start][0] + 1)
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


def named(table: Table, names: Sequence[str], *, is_data: bool) -> Table:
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


class NoHeader(NeedsOptions):
    """A table's first row is data. The remedy names its columns, and perhaps its item."""


def no_header(table: Table) -> NoHeader:
    columns = _proposed(table.frame.head(_SAMPLE))
    item = [name for name in columns if name.startswith("key")]
    remedy = option_name("columns", ",".join(columns))
    if item:
        remedy += f" {option_name('item', ','.join(item))}"
    first = ", ".join(cell or "" for cell in table.frame.row(0))
    skips = f" ({SKIPPED} skips a column)" if SKIPPED in columns else ""
    return NoHeader(
        f"{table.place(0)} holds labels, not names ({quote(first)}), so the table seems to have no "
        f"header. Name its columns in order, as in {remedy} if that is what they hold{skips}. If "
        f"the row does name the raters, list them with {option_name('raters')}.",
        {"columns": columns, "item": item or None},
    )


def _proposed(frame: pl.DataFrame) -> list[str]:
    """A column per rater if several are like the last. Otherwise the last holds the labels."""
    *others, last = frame.columns
    raters = list(takewhile(lambda name: _alike(frame[name], frame[last]), reversed(others)))[::-1]
    rest = [name for name in others if name not in raters]
    ids = [name for name in rest if _is_key(frame, [name])]
    if raters and (ids or not rest):
        jobs = dict.fromkeys(ids[:1], "item")
    else:
        jobs = _keys(frame, others)
        raters = [] if jobs else raters
    if raters:
        jobs |= {name: f"rater{i}" for i, name in enumerate([*raters, last], 1)}
    return [jobs.get(name, "label" if name == last else SKIPPED) for name in frame.columns]


def _keys(frame: pl.DataFrame, candidates: list[str]) -> dict[str, str]:
    """The jobs of the fewest columns that tell the rows apart."""
    for size in (1, 2, 3):
        for names in combinations(candidates[:_SEARCHED], size):
            if not _is_key(frame, list(names)):
                continue
            rater = min(reversed(names), key=lambda name: frame[name].n_unique())
            item = [name for name in names if name != rater]
            crossed = bool(item) and frame.n_unique(item) <= 0.7 * frame.height
            item = item if crossed else list(names)
            jobs = {name: f"key{i}" if len(item) > 1 else "item" for i, name in enumerate(item, 1)}
            return {**jobs, rater: "rater"} if crossed else jobs
    return {}


def _is_key(frame: pl.DataFrame, names: list[str]) -> bool:
    return frame.select(names).drop_nulls().n_unique() == frame.height


def _constant(column: pl.Series) -> bool:
    return len(column) > 2 and column.n_unique() == 1


def _alike(column: pl.Series, labels: pl.Series) -> bool:
    """Whether a column could hold the same kind of label as another."""
    column, labels = column.drop_nulls(), labels.drop_nulls()
    if column.is_empty() or labels.is_empty() or _constant(column) > _constant(labels):
        return False
    numbers, scale = (
        values.str.replace(",", ".").cast(pl.Float64, strict=False) for values in (column, labels)
    )
    if numbers.has_nulls() or scale.has_nulls():
        return column.is_in(labels.unique().to_list()).sum() > len(column) / 3
    if (numbers % 1 != 0).any() and (scale % 1 != 0).any():
        return True  # measurements
    if len(numbers) > 2 and (numbers.diff().drop_nulls() == 1).all():
        return False  # row numbers
    near = numbers.is_between((scale - 1).min(), (scale + 1).max())
    return near.sum() > len(numbers) / 2
