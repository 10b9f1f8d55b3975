"""Workbooks: a table per sheet."""

from dataclasses import replace

from reliability.core.errors import ReliabilityError, listing, quote
from reliability.core.names import matching, tidy, unknown
from reliability.core.notes import Note
from reliability.core.sheet import ITEM_KEY, TAB
from reliability.readers.content import Content
from reliability.readers.no_header import SKIPPED, NoHeader
from reliability.readers.request import Request
from reliability.readers.rows import from_rows
from reliability.readers.sheets import Book, Sheet
from reliability.readers.table import Table
from reliability.readers.xls_ods import open_xls_or_ods
from reliability.readers.xlsx import open_xlsx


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
        tables[0] = tables[0].with_notes(Note("sheets_left_out", text))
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


def _hidden(sheet: Sheet, table: Table, request: Request) -> tuple[str, ...]:
    names = request.columns if table.headerless else table.frame.columns
    return tuple(
        name
        for name, column in zip(names, sheet.columns(), strict=False)
        if column in sheet.hidden_columns and name != SKIPPED
    )
