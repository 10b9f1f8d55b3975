"""Data frames, series and dicts of columns that are already in memory."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

import polars as pl

from reliability.core.errors import ReliabilityError
from reliability.core.names import fold
from reliability.readers.any_frame import nw
from reliability.readers.clues import ITEM_COLUMNS
from reliability.readers.table import (
    Request,
    Table,
    blanks_as_null,
    cell_text,
    column_names,
    text_frame,
)

_UUID_BYTES = 16


def is_table(data: Any) -> bool:
    """Whether the data have named columns or an index, unlike a bare matrix."""
    if isinstance(data, list | tuple):
        return bool(data) and isinstance(data[0], Mapping)
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    return isinstance(data, Mapping) or isinstance(wrapped, nw.DataFrame | nw.Series)


def is_series(data: Any) -> bool:
    """Whether the data are a single column of pandas, Polars or Arrow."""
    return isinstance(nw.from_native(data, pass_through=True, allow_series=True), nw.Series)


def read_frame(data: Any, source: str, request: Request) -> Table:
    ids = None
    series = is_series(data)
    if isinstance(data, list | tuple):
        keys = dict.fromkeys(key for record in data for key in record)
        data = {key: [record.get(key) for record in data] for key in keys}
    if isinstance(data, Mapping):
        _require_aligned(data, source)
        names, columns = list(data), list(data.values())
        frame = text_frame({str(i): values_of(column) for i, column in enumerate(columns)})
    elif nw.dependencies.is_pandas_like_dataframe(data) or nw.dependencies.is_pandas_like_series(
        data
    ):
        data = data.to_frame() if series else _with_key_levels(data, request)
        ids = blanks_as_null(text_frame({"item": data.index})).to_series()
        names, columns = list(data.columns), [data.iloc[:, i] for i in range(data.shape[1])]
        frame = text_frame({str(i): values_of(column) for i, column in enumerate(columns)})
    else:
        wrapped = nw.from_native(data, allow_series=True)
        wrapped = wrapped.to_frame() if isinstance(wrapped, nw.Series) else wrapped
        names, columns = wrapped.columns, [column.to_native() for column in wrapped.iter_columns()]
        frame = as_text(wrapped.to_polars())
    if frame.is_empty():
        raise ReliabilityError(f"{source} is empty. It needs rows of labels.")
    names = [cell_text(name) if isinstance(name, bytes) else name for name in names]
    frame.columns = column_names(source, [str(name) or "0" * series for name in names])
    return Table(
        source,
        "label",
        "data frame",
        blanks_as_null(frame, keep_spaces=request.spans),
        ids=ids,
        in_memory=True,
        series=series,
        orders=dict(zip(frame.columns, map(category_order, columns), strict=True)),
    )


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Typed columns as text, the way `cell_text` writes single values."""
    columns = []
    for column in frame.iter_columns():
        if column.dtype.is_float():
            column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        elif column.dtype.is_decimal():
            column = column.cast(pl.String).str.replace(r"(\.\d*[1-9])0+$|\.0+$", "${1}")
        elif column.dtype == pl.Binary:
            column = pl.Series(column.name, _bytes_as_text(column.to_list()), pl.String)
        elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
            column = text_frame({column.name: column.to_list()}).to_series()
        columns.append(column.cast(pl.String))
    return pl.DataFrame(columns)


def values_of(column: Any) -> Any:
    """A column's values, with None for a gap. Widened, a 32-bit 0.6 would read 0.600000024."""
    if nw.dependencies.is_pandas_like_series(column):
        present = column.dropna().to_numpy()
        if present.dtype.kind == "f" and present.itemsize < 8:
            return column.to_numpy(dtype=present.dtype, na_value=float("nan"))
        return column.astype(object).where(column.notna(), None)
    if is_series(column):
        return as_text(nw.from_native(column, series_only=True).to_polars().to_frame()).to_series()
    return column


def category_order(column: Any) -> Sequence[str]:
    """The categories of an ordered categorical, from lowest to highest. Otherwise nothing."""
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, pl.Enum) or getattr(dtype, "ordered", False):
        return [cell_text(category) or "" for category in column.dtype.categories]
    if hasattr(column, "combine_chunks") and getattr(column.type, "ordered", False):  # Arrow
        return [
            cell_text(category) or "" for category in column.combine_chunks().dictionary.tolist()
        ]
    return ()


def _with_key_levels(frame: Any, request: Request) -> Any:
    """A pandas frame with its index among its columns, if a table needs it there."""
    levels = frame.index.names
    if not all(isinstance(name, str) and name not in frame.columns for name in levels):
        return frame
    names = {fold(str(name)) for name in (*levels, *frame.columns)}
    long = {"rater", "label"} <= names and {*ITEM_COLUMNS, "rater"} & set(map(fold, levels))
    return frame.reset_index() if long or request.names_any(levels) else frame


def _bytes_as_text(values: list[bytes | None]) -> list[str | None]:
    """Text if all of them are; else UUIDs if all have that size; else hexadecimal."""
    present = {value for value in values if value is not None}
    texts = {value: value.decode(errors="replace") for value in present}
    if any("\ufffd" in text or not "".join(text.split()).isprintable() for text in texts.values()):
        uuids = all(len(value) == _UUID_BYTES for value in present)
        texts = {value: str(UUID(bytes=value)) if uuids else value.hex() for value in present}
    return [None if value is None else texts[value] for value in values]


def _require_aligned(columns: Mapping[Any, Any], source: str) -> None:
    for name, values in columns.items():
        if isinstance(values, str | Mapping) or not hasattr(values, "__len__"):
            raise ReliabilityError(f'{source}: "{name}" must hold a list with one entry per item.')
    indexes = [v.index for v in columns.values() if nw.dependencies.is_pandas_like_series(v)]
    if any(not index.equals(indexes[0]) for index in indexes):
        raise ReliabilityError(f"{source}: the series have different indexes. Pass a data frame.")
    lengths = {str(name): len(values) for name, values in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ReliabilityError(
            f"{source}: the columns differ in length ({lengths}). Fill the gaps with None."
        )
