"""Bytes as text."""

import codecs
from typing import Any

from reliability.core.errors import ReliabilityError

_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def decoded(data: bytes) -> str:
    """UTF-8, Windows-1252, or whatever a byte-order mark names."""
    return "" if data in _EMPTY else _decoding(data).unicode_markup or ""


def as_utf8(data: bytes, source: str) -> tuple[bytes, str]:
    """Plain text in UTF-8, and the encoding that it was taken to have.

    A file that is so already is not held twice.
    """
    if data in _EMPTY:
        return b"", "utf-8"
    found = _decoding(data)
    text = found.markup if found.original_encoding == "utf-8" else found.unicode_markup.encode()
    if b"\0" in text:
        raise ReliabilityError(
            f"{source} is not plain text. If it is a workbook or Parquet, give it that extension; "
            "otherwise save it again as UTF-8."
        )
    return text, found.original_encoding


def _decoding(data: bytes) -> Any:
    """The library logs a warning if there is no text."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
