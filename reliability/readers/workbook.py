"""Workbooks: a table per sheet."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import cache
from typing import Any, NamedTuple

from reliability.core import limits
from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import matching, tidy, unknown
from reliability.core.notes import Note, NoteKind
from reliability.core.sheet import ITEM_KEY, TAB
from reliability.readers.archive import open_archive
from reliability.readers.content import Content
from reliability.readers.rows import SKIPPED, NoHeader, from_rows
from reliability.readers.table import Request, Table, cell_text

MERGED_CELLS = NoteKind("merged_cells", "A merged cell counts for each of its rows.")
ROUNDED_NUMBERS = NoteKind("rounded_numbers", "A spreadsheet may have rounded long numbers.")
HIDDEN_ROWS = NoteKind("hidden_rows", "Hidden rows were read.")

_EXACT_DIGITS = 15
SHEETS_LEFT_OUT = NoteKind("sheets_left_out", "Some sheets of a workbook were not read.")

# How the format writes line breaks that XML would lose.
_ESCAPED_BREAK = re.compile("_x000([ABD])_", re.IGNORECASE)


@dataclass
class Worksheet:
    """Text by row and column, both counted from 1. `merged` has (top, bottom, column) of each."""

    grid: dict[int, dict[int, str]] = field(default_factory=dict)
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    rounded: list[str] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def put(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, float) and abs(value) >= 10**_EXACT_DIGITS:
            from openpyxl.utils import get_column_letter

            self.rounded.append(f"{get_column_letter(column)}{row}")
        if isinstance(value, datetime) and value.time() == time():
            value = value.date()
        self.grid.setdefault(row, {})[column] = cell_text(value) or ""

    def columns(self) -> list[int]:
        """The columns that hold anything."""
        return sorted({column for row in self.grid.values() for column in row})

    def rows(self) -> list[tuple[int, list[str]]]:
        filled = sorted(self.grid)
        for top, bottom, column in self.merged:
            # A row that holds nothing else is only the lower half of a tall title or header.
            for row in (row for row in filled if top < row <= bottom):
                self.grid[row][column] = self.grid.get(top, {}).get(column, "")
        columns = self.columns()
        return [(row, [self.grid[row].get(column, "") for column in columns]) for row in filled]

    def notes(self, source: str) -> list[Note]:
        notes = []
        if self.merged:
            cells = plural(len(self.merged), "merged cell")
            notes.append(Note(MERGED_CELLS, f"{source}: {cells} counted for each row spanned."))
        if self.rounded:
            text = (
                f"{source}: a spreadsheet keeps {_EXACT_DIGITS} digits of a number, so "
                f"{listing(self.rounded, 3)} may be rounded. Store long ids as text."
            )
            notes.append(Note(ROUNDED_NUMBERS, text))
        if hidden := sorted(self.hidden_rows & self.grid.keys()):
            text = (
                f"{source}: hidden rows were read like the others: {listing(hidden, 6)}. To leave "
                f"them out, delete them or use {option_name('exclude')}."
            )
            notes.append(Note(HIDDEN_ROWS, text))
        return notes


class Book(NamedTuple):
    """`sheet(title, source)` reads one sheet, which messages call `source`."""

    titles: Sequence[str]
    visible: Sequence[str]
    sheet: Callable[[str, str], Worksheet]


def unreadable(source: str, error: BaseException) -> ReliabilityError:
    return ReliabilityError(
        f"{source} cannot be read as a workbook ({quote(error)}). Save it as xlsx or CSV."
    )


def read_workbook(content: Content, kind: str, request: Request) -> list[Table]:
    """The named sheets, or else every visible sheet that holds a table."""
    book = open_xlsx(content) if kind == "xlsx" else open_xls_or_ods(content)
    alone = len(book.titles) == 1
    tables, problems = [], {}
    for title in _chosen(book, request, content.source):
        source = content.source if alone else f"{content}, sheet {quote(title)}"
        sheet = book.sheet(title, source)
        rows = sheet.rows()
        try:
            table = from_rows(source, content.stem if alone else tidy(title), kind, rows, request)
        except ReliabilityError as error:
            # A sheet of instructions need not be a table, but a faulty table must not be skipped.
            is_table = sum(sum(map(bool, cells)) > 1 for _, cells in rows) > 1
            if request.sheets or (is_table and not isinstance(error, NoHeader)):
                raise
            problems[title] = error
        else:
            table = replace(table, workbook=content.source, hidden=_hidden(sheet, table, request))
            tables.append(table.with_notes(*sheet.notes(source)))
    if not tables:
        errors = sorted(problems.values(), key=lambda error: not isinstance(error, NoHeader))
        raise errors[0] if errors else ReliabilityError(f"{content} has no visible sheet.")
    left = [title for title in book.titles if title not in book.visible or title in problems]
    if left and not request.sheets:
        text = f"{content}: sheets left out, being hidden or without a table: {listing(left)}."
        tables[0] = tables[0].with_notes(Note(SHEETS_LEFT_OUT, text))
    return tables


def _chosen(book: Book, request: Request, source: str) -> list[str]:
    chosen: list[str] = []
    for pattern in request.sheets:
        found = matching(pattern, book.visible if "*" in pattern else book.titles)
        if not found and not _is_ours(book, source):
            raise unknown("sheet", pattern, book.titles, "sheet", source)
        chosen += found or [TAB]
    return list(dict.fromkeys(chosen or book.visible))


def _is_ours(book: Book, source: str) -> bool:
    """Whether we wrote it to be filled in, so that the named sheets are another workbook's."""
    rows = book.sheet(TAB, source).rows() if TAB in book.titles else []
    return any(ITEM_KEY in cells for _, cells in rows)


def _hidden(sheet: Worksheet, table: Table, request: Request) -> tuple[str, ...]:
    names = request.columns if table.headerless else table.frame.columns
    return tuple(
        name
        for name, column in zip(names, sheet.columns(), strict=False)
        if column in sheet.hidden_columns and name != SKIPPED
    )


def open_xls_or_ods(content: Content) -> Book:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if zipped := content.data.startswith(b"PK"):
        open_archive(content, "a workbook", limits.WORKBOOK_BYTES).close()
    with _calamine_errors(content.source):
        book = CalamineWorkbook.from_filelike(content.stream())

    def read(title: str, source: str) -> Worksheet:
        with _calamine_errors(source):
            written = book.get_sheet_by_name(title)
            # Calamine knows the merged cells of xls, and not those of ods or xlsb.
            rows, spans = written.to_python(), () if zipped else written.merged_cell_ranges or ()
        merged = [(top + 1, end + 1, left + 1) for (top, left), (end, _) in spans if end > top]
        sheet = Worksheet(merged=merged)
        first_row, first_column = written.start or (0, 0)
        for row, values in enumerate(rows, first_row + 1):
            for column, value in enumerate(values, first_column + 1):
                if value != "":
                    sheet.put(row, column, value)
        return sheet

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    return Book([sheet.name for sheet in sheets], visible, read)


@contextmanager
def _calamine_errors(source: str) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a damaged file can cause a Rust panic, which is no Exception
        raise unreadable(source, error) from None


def open_xlsx(content: Content) -> Book:
    open_archive(content, "an xlsx workbook", limits.WORKBOOK_BYTES).close()
    book = _load(content, values=False)
    results = cache(lambda: _load(content, values=True))

    def read(title: str, source: str) -> Worksheet:
        written = book[title]
        sheet = Worksheet(
            merged=[
                (span.min_row, span.max_row, span.min_col)
                for span in written.merged_cells.ranges
                if span.max_row > span.min_row
            ],
            hidden_rows={row for row, shape in written.row_dimensions.items() if shape.hidden},
            hidden_columns={
                column
                for shape in written.column_dimensions.values()
                if shape.hidden
                for column in range(shape.min, shape.max + 1)
            },
        )
        # Only the cells that exist: one formatted cell far out makes the public range enormous.
        for cell in (cell for cell in written._cells.values() if cell.value is not None):
            formula = cell.data_type == "f"
            shown = results()[title].cell(cell.row, cell.column) if formula else cell
            if formula and shown.value is None and shown.data_type == "n":
                raise ReliabilityError(
                    f"{source}, cell {cell.coordinate}: the formula {quote(cell.value)} has no "
                    "saved result. Open the workbook in a spreadsheet program and save it again."
                )
            sheet.put(cell.row, cell.column, _value(shown))
        return sheet

    visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return Book([sheet.title for sheet in book.worksheets], visible, read)


def _load(content: Content, *, values: bool) -> Any:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and validation, which we do not read
            return load_workbook(content.stream(), data_only=values, keep_links=False)
    except Exception as error:  # openpyxl passes on whatever its XML and zip parsers raise
        raise unreadable(content.source, error) from None


def _value(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # shown as 007
    if isinstance(value, str):
        return _ESCAPED_BREAK.sub(lambda code: chr(int(code[1], 16)), value)
    return value
