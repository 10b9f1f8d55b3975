"""The one way to write a sheet that people fill in, and to tell later whether anyone has.

A sheet's file ends with a checksum of all that comes before. Any edit breaks that seal, whether it
is a label, a column, a comment or a colour.
"""

from hashlib import sha256
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import polars as pl

from reliability.core.errors import ReliabilityError
from reliability.core.sheet import ITEM, ITEM_KEY, LABEL, SHEET_KEY
from reliability.readers.files import read_file
from reliability.readers.request import Request
from reliability.render.spreadsheet import as_csv, as_xlsx, is_workbook

_DIGITS = 16
_SEAL = "check="
# A consensus and a preview have items and labels too, and these columns besides.
_OF_OTHER_TABLES = {"majority", "role"}
_BLANK_SEAL = _SEAL + "0" * _DIGITS
# Without this mark, Excel takes UTF-8 for the machine's own code page.
_BYTE_ORDER_MARK = "\ufeff"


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
