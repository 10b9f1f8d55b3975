"""The one way to write a sheet that people fill in, and to tell later whether anyone has.

A sheet's file ends with a checksum of all that comes before. Any edit breaks that seal, whether it
is a label, a column, a comment or a colour.
"""

from datetime import datetime
from hashlib import sha256
from io import BytesIO
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import polars as pl

from reliability.core.errors import ReliabilityError
from reliability.core.sheet import (
    FINAL_LABEL,
    FORMULA,
    ITEM,
    ITEM_KEY,
    LABEL,
    SHEET_KEY,
    SIGNED_NUMBER,
    TAB,
)
from reliability.readers.files import read_file
from reliability.readers.table import Request

_DIGITS = 16
_SEAL = "check="
# A consensus and a preview have items and labels too, and these columns besides.
_OF_OTHER_TABLES = {"majority", "role"}
_BLANK_SEAL = _SEAL + "0" * _DIGITS
# Without this mark, Excel takes UTF-8 for the machine's own code page.
_BYTE_ORDER_MARK = "\ufeff"
_MEASURED_ROWS, _WIDEST = 200, 60
_MOST_ROWS = 1_048_575
# A cell holds 32,767 units of UTF-16, of which a character takes one or two.
_MOST_CHARACTERS = 16_000
# These are formatted as text, so that nothing typed there is taken for a formula or a date.
_TYPED_IN = (ITEM, LABEL, FINAL_LABEL)


class SheetFile(bytes):
    """The sealed content of a sheet."""


def sheet_file(frame: pl.DataFrame, path: Path) -> SheetFile:
    """A sheet as xlsx if the path ends so, and otherwise as CSV."""
    if path.suffix.lower() in (".html", ".htm", ".xls", ".ods"):
        raise ReliabilityError(f"{path} was not written: a sheet must end in .csv or .xlsx.")
    if is_workbook(path):
        saved = BytesIO(as_xlsx(frame, path))
        with ZipFile(saved, "a") as archive:
            archive.comment = _BLANK_SEAL.encode()
        return _sealed(saved.getvalue())
    key = pl.col(SHEET_KEY) if SHEET_KEY in frame else pl.lit(None, pl.String)
    last = pl.int_range(pl.len()) == pl.len() - 1
    with_seal = pl.concat_str(
        key, pl.when(last).then(pl.lit(_BLANK_SEAL)), separator="&", ignore_nulls=True
    )
    frame = frame.select(pl.exclude(SHEET_KEY), with_seal.replace("", None).alias(SHEET_KEY))
    return _sealed((_BYTE_ORDER_MARK + as_csv(frame)).encode())


def page_file(html: str) -> SheetFile:
    """A page to label in. Its reader's work is in their browser, and never in the file."""
    return _sealed(f"{html}<!-- {_BLANK_SEAL} -->\n".encode("utf-8", "backslashreplace"))


def is_untouched(content: bytes) -> bool:
    """Whether a file is a sheet just as we wrote it. One without rows has no cell for a seal."""
    if content.count(b"\n") == 1 and content.endswith(f"{ITEM_KEY},{SHEET_KEY}\n".encode()):
        return True
    return _SEAL.encode() in content and _sealed(content) == content


def is_sheet(path: Path) -> bool:
    """Whether a file has the columns of a sheet, with our keys or without."""
    try:
        headers = [table.frame.columns for table in read_file(path, Request())]
    except ReliabilityError:
        return False
    return any(
        ITEM_KEY in names
        or SHEET_KEY in names
        or (names[0] == ITEM and LABEL in names and _OF_OTHER_TABLES.isdisjoint(names))
        for names in headers
    )


def _sealed(content: bytes) -> SheetFile:
    """The content with the checksum of the rest in place of its last seal's digits."""
    before, seal, after = content.rpartition(_SEAL.encode())
    if not seal:
        return SheetFile(content)
    digest = sha256(before + after[_DIGITS:]).hexdigest()[:_DIGITS]
    return SheetFile(before + seal + digest.encode() + after[_DIGITS:])


def is_workbook(path: Path) -> bool:
    """A table is written as xlsx if its path ends so, and otherwise as CSV."""
    return path.suffix.lower() == ".xlsx"


def as_table(frame: pl.DataFrame, path: Path) -> str | bytes:
    """A table in the format that a path implies."""
    return as_xlsx(frame, path) if is_workbook(path) else as_csv(frame)


def as_csv(frame: pl.DataFrame) -> str:
    """A spreadsheet runs text that starts like a formula, so such text gets a leading apostrophe.

    Plain signed numbers are left alone, since they are labels on scales such as -1, 0, 1.
    """
    text = pl.col(pl.String)
    live = text.str.contains(FORMULA) & ~text.str.contains(SIGNED_NUMBER)
    guarded = pl.when(~live).then(text).otherwise(text.str.replace("^", "'"))
    header = pl.DataFrame([frame.columns], orient="row")
    return "".join(
        part.with_columns(guarded).write_csv(include_header=False) for part in (header, frame)
    )


def as_xlsx(frame: pl.DataFrame, path: Path) -> bytes:
    """A workbook of one sheet, in which text is never a formula and never cut."""
    from xlsxwriter import Workbook

    if frame.height > _MOST_ROWS:
        raise ReliabilityError(
            f"{path} was not written: a workbook holds {_MOST_ROWS:,} rows, and there are "
            f"{frame.height:,}. Write it as CSV."
        )
    saved, columns = BytesIO(), [part for column in frame for part in _fitting_cells(column, frame)]
    with Workbook(saved, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same table, the same bytes
        sheet, bold = book.add_worksheet(TAB), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for number, column in enumerate(columns):
            sampled = (column.name, *column.head(_MEASURED_ROWS))
            width = max(len(str(value or "")) for value in sampled) + 3
            style = {"valign": "top", "text_wrap": width > _WIDEST}
            style |= {"num_format": "@"} if column.name in _TYPED_IN else {}
            sheet.set_column(number, number, min(width, _WIDEST), book.add_format(style))
            sheet.write_string(0, number, column.name, bold)
            write = sheet.write_string if column.dtype == pl.String else sheet.write
            for row, value in enumerate(column, 1):
                if value is not None:
                    write(row, number, value)
    return saved.getvalue()


def _fitting_cells(column: pl.Series, frame: pl.DataFrame) -> list[pl.Series]:
    """A column, and those in which its longest texts continue."""
    if column.dtype != pl.String:
        return [column]
    longest = column.str.len_chars().fill_null(0).to_numpy().max(initial=1)
    further = (name for n in count(2) if (name := f"{column.name} ({n})") not in frame)
    return [
        column.str.slice(start, _MOST_CHARACTERS)
        .replace("", None)
        .alias(next(further) if start else column.name)
        for start in range(0, longest, _MOST_CHARACTERS)
    ]
