"""What each column of a table holds, judged from its values alone."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.ingest.layout.rater_columns import free_text
from reliability.ingest.vocabulary import GAPS, PASSES, Key, label_key
from reliability.readers import clues
from reliability.readers.table import Table

Content = Literal["nothing", "one value", "lists", "free text", "ids", "numbers", "categories"]


@dataclass(frozen=True, eq=False)
class Profile:
    """A column's `codes` number its distinct values, with -1 for a blank.

    `numbers` has each row's value if most are numbers, with NaN for the others. `uses` counts its
    labels by what they mean, and `meanings` lists those by code.
    """

    name: str
    content: Content
    codes: Array
    distinct: int
    numbers: Array | None
    meanings: list[Key]
    uses: Counter[Key]

    @property
    def filled(self) -> int:
        return int(np.count_nonzero(self.codes >= 0))

    @property
    def fractional(self) -> bool:
        return self.numbers is not None and bool(np.nansum(self.numbers % 1))


def profile(table: Table, name: str) -> Profile:
    """The same whatever the order of the table's rows."""
    column = table.frame[name].str.strip_chars()
    values = column.drop_nulls().unique().sort()
    codes = (column.rank("dense").cast(pl.Int64).fill_null(0) - 1).to_numpy()
    text = column.str.replace(",", ".", literal=True) if table.decimal_comma else column
    numbers = text.cast(pl.Float64, strict=False).to_numpy()
    numbers = np.where(np.isfinite(numbers), numbers, np.nan)
    numeric = np.count_nonzero(~np.isnan(numbers)) > 0.8 * np.count_nonzero(codes >= 0)
    keys = map(label_key, values if len(values) <= clues.MOST_LABELS else ())
    meanings = [float(PASSES[key]) if key in PASSES else key for key in keys]
    uses: Counter[Key] = Counter()
    for key, count in zip(meanings, np.bincount(codes[codes >= 0]).tolist(), strict=False):
        if key not in GAPS:
            uses[key] += count
    known = numbers if numeric else None
    return Profile(name, _content(column, values, known), codes, len(values), known, meanings, uses)


def _content(column: pl.Series, values: pl.Series, numbers: Array | None) -> Content:
    filled = len(column) - column.null_count()
    if not filled:
        return "nothing"
    if values.str.contains(r"(?s)^(\[.*\]|\{.*\})$").all():
        return "lists"
    if len(values) == 1 and filled > 1:
        return "one value"
    if numbers is not None:
        whole = not np.nansum(numbers % 1)
        running = np.nanmax(numbers) - np.nanmin(numbers) == filled - 1
        one_per_row = len(values) == filled >= clues.LONG_RUN
        return "ids" if whole and one_per_row and (running or filled > 100) else "numbers"
    if free_text(column.sort()):
        return "free text"
    many = len(values) > clues.MOST_LABELS or (
        filled >= clues.FEW_ROWS and len(values) > 0.9 * filled
    )
    return "ids" if many else "categories"
