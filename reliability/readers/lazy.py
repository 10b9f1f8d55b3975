"""Long tables that stay in their engine: Polars, DuckDB or Spark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from reliability.core import limits
from reliability.core.errors import ReliabilityError, quote
from reliability.core.spelling import option_name
from reliability.readers.any_frame import nw
from reliability.readers.parquet import parquet_errors, scan

_PART_ROWS = 10_000_000


@dataclass(frozen=True, eq=False)
class LazyTable:
    source: str
    format: str
    frame: nw.LazyFrame[Any]
    path: Path | None = None

    def parts(self, item: Sequence[str], rows: int) -> list[nw.LazyFrame[Any]]:
        """Tables that share no item. Polars groups in memory, where the others spill to disk."""
        if not self.frame.implementation.is_polars() or rows <= _PART_ROWS:
            return [self.frame]
        count, schema = ceil(rows / _PART_ROWS), self.frame.collect_schema()
        key = pl.col(item[0])
        key = key.str.strip_chars() if schema[item[0]] == nw.String else key
        return [
            nw.from_native(self.frame.to_native().filter(key.hash() % count == i))
            for i in range(count)
        ]

    def counts(self, frame: nw.LazyFrame[Any], keys: Sequence[str]) -> pl.DataFrame:
        """How many rows have each combination of `keys`."""
        table = frame.group_by(keys).agg(nw.len().alias("copies")).head(limits.COUNT_ROWS + 1)
        found = self.collected(table)
        if len(found) > limits.COUNT_ROWS:
            raise ReliabilityError(
                f"{self.source}: counting leaves more than {limits.COUNT_ROWS:,} kinds of item. "
                f"Use coarser {option_name('cluster')} and {option_name('by')} columns, no "
                f"{option_name('response')}, or fewer raters."
            )
        return found.with_columns(pl.col("copies").cast(pl.Int64))

    def collected(self, frame: nw.LazyFrame[Any]) -> pl.DataFrame:
        """The result of a query, in memory."""
        try:
            found = frame.collect(
                "polars", **({"engine": "streaming"} if frame.implementation.is_polars() else {})
            )
        except Exception as error:  # each engine has errors of its own
            raise ReliabilityError(
                f"{self.source} could not be counted: {quote(error, 300)}"
            ) from error
        return found.to_native()


def as_lazy(data: Any) -> LazyTable | None:
    if isinstance(data, str | PathLike):
        return None
    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.LazyFrame):
        return None
    return LazyTable("the lazy table", f"{frame.implementation.value} table", frame)


def lazy_parquet(path: Path) -> tuple[LazyTable, int]:
    """A file or a folder of files, and its number of rows."""
    with parquet_errors(path):
        frame = scan(path)
        rows = frame.select(pl.len()).collect().item()
    return LazyTable(str(path), "Parquet", nw.from_native(frame), path), rows
