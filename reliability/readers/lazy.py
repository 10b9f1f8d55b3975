"""Parquet, and long tables that stay in their engine: Polars, DuckDB or Spark."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from reliability.core import limits
from reliability.core.errors import ReliabilityError, option_name, quote
from reliability.core.names import fold, lookup, tidy
from reliability.readers.any_frame import nw
from reliability.readers.clues import ITEM_COLUMNS
from reliability.readers.content import Content
from reliability.readers.frames import as_text, category_order
from reliability.readers.table import Request, Table, blanks_as_null, column_names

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


def read_parquet(file: Path | Content, request: Request) -> Table:
    source = str(file)
    with parquet_errors(source):
        lazy = scan(file) if isinstance(file, Path) else pl.scan_parquet(file.stream())
        rows, names = lazy.select(pl.len()).collect().item(), lazy.collect_schema().names()
        if rows * len(names) > limits.TABLE_CELLS:
            raise ReliabilityError(
                f"{source} has {rows * len(names):,} cells, and at most {limits.TABLE_CELLS:,} "
                "are read into memory. Keep fewer columns, or split it."
            )
        if not rows:
            raise ReliabilityError(f"{source} is empty. It needs rows of labels.")
        typed = lazy.collect()
        frame, index = as_text(typed), _range_index(file, rows)
    frame.columns = column_names(source, names)
    orders = dict(zip(frame.columns, map(category_order, typed.iter_columns()), strict=True))
    if index is not None and lookup(index.name, frame.columns) is None:
        is_item = fold(index.name) in ITEM_COLUMNS and not any(
            lookup(name, frame.columns) for name in ITEM_COLUMNS
        )
        if is_item or request.names_any([index.name]):
            frame, index = frame.insert_column(0, index), None
    frame = blanks_as_null(frame, keep_spaces=request.spans)
    return Table(source, file.stem, "Parquet", frame, ids=index, orders=orders)


def _range_index(file: Path | Content, rows: int) -> pl.Series | None:
    """A named index of evenly spaced numbers, which pandas keeps in the metadata alone."""
    if isinstance(file, Path) and file.is_dir():
        return None
    with file.open("rb") if isinstance(file, Path) else file.stream() as stream:
        metadata = pl.read_parquet_metadata(stream)
    try:
        (index,) = json.loads(metadata["pandas"])["index_columns"]
        numbers = range(index["start"], index["stop"], index["step"])
        if index["name"] is None or len(numbers) != rows:
            return None
        return pl.Series(tidy(str(index["name"])), numbers).cast(pl.String)
    except (KeyError, TypeError, ValueError):  # no such index
        return None


def scan(path: Path) -> pl.LazyFrame:
    """A folder is read as one table in several parts."""
    files = sorted(file for file in path.resolve().rglob("*.parquet") if file.is_file())
    return pl.scan_parquet(files or path.resolve(), glob=False, hive_partitioning=bool(files))


@contextmanager
def parquet_errors(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReliabilityError(f"{path} cannot be read: {error.strerror or error}.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ReliabilityError(
            f"{path} cannot be read as Parquet ({quote(error, 120)}). Export it again."
        ) from None
