"""The one form of an item's id, in memory and in an engine."""

from typing import TypeVar

import polars as pl

_Text = TypeVar("_Text", pl.Series, pl.Expr)


def tidy_ids(ids: _Text) -> _Text:
    """Ids in one Unicode form, with no outer spaces, and with non-breaking spaces as plain ones."""
    if isinstance(ids, pl.Series) and not _any_match(ids, "[^ -~]|^ | $"):
        return ids
    return ids.str.normalize("NFC").str.replace_all("[\u00a0\u2007\u202f]", " ").str.strip_chars()


def normalize_unicode(texts: pl.Series) -> pl.Series:
    """Texts in one Unicode form."""
    return texts.str.normalize("NFC") if _any_match(texts, "[[:^ascii:]]") else texts


def _any_match(texts: pl.Series, pattern: str) -> bool:
    query = texts.to_frame().lazy().select(pl.first().str.contains(pattern).any())
    return bool(query.collect(engine="streaming").item())


def natural_keys(ids: pl.Series) -> pl.Series:
    """Texts that sort as `names.natural` does: each number is padded to the longest one's width."""
    parts, part = ids.str.to_lowercase().str.extract_all("[0-9]+|[^0-9]+"), pl.element()
    digits = ids.str.extract_all("[0-9]+").explode().str.len_bytes().fill_null(0)
    width = int(digits.to_numpy().max(initial=0))
    # A number ends the text before it, so it comes before any character.
    number = pl.when(part.str.contains("^[0-9]")).then("\0" + part.str.pad_start(width))
    return parts.list.eval(number.otherwise(part)).list.join("")
