"""What every reader is asked for, and the plain table that it gives."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from reliability.core import limits
from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, quote
from reliability.core.names import fold, matching, tidy
from reliability.core.notes import Note
from reliability.core.progress import Progress, silent

CRITERION = "criterion"
UNNAMED = "Unnamed: "

# Rows' numbers in their source. Most files skip no row, and then they need no array.
RowNumbers = range | Array

# pandas' NA and NaT, and a masked cell of NumPy.
_GAP_TYPES = ("NAType", "NaTType", "MaskedConstant")


@dataclass(frozen=True, kw_only=True)
class Request:
    """`raters` has the patterns that choose raters, and `named` those that choose other columns.

    `columns` names the columns of a table without a header. With `known_header`, the first row
    is the header even if it looks like data, as the labels above a table of counts do.
    With `spans`, cells keep their outer spaces, since offsets count them. With `repeats`, an
    option says what to do with a rater's second answer.
    """

    sheets: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    raters: tuple[str, ...] = ()
    named: tuple[str, ...] = ()
    raters_in_rows: bool = False
    known_header: bool = False
    spans: bool = False
    repeats: bool = False
    progress: Progress = silent

    def names_a_rater(self, names: Iterable[str]) -> bool:
        return _any_match(self.raters, list(names))

    def names_any(self, names: Iterable[str]) -> bool:
        """Whether an option picks out one of these, as a rater or as another column."""
        return _any_match((*self.raters, *self.named), list(names))


def _any_match(patterns: Iterable[str], names: list[str]) -> bool:
    return any(matching(pattern, names) for pattern in patterns if pattern != "*")


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of text, with null for an empty cell.

    `source` names the table in messages, and `name` is the rater's name if it holds only one.
    `rows` has the row numbers that a spreadsheet would show. `ids` is a data frame's index.
    An `export` has the columns of `readers.exports.answers`, and perhaps the tool's `synonyms`.
    `by_criterion` makes the column `criterion` part of the item. `orders` has the labels of each
    column whose type puts them in order. `descriptive` columns are about the items, where the
    others' names have said which variables they hold.
    """

    source: str
    name: str
    format: str
    frame: pl.DataFrame
    rows: RowNumbers | None = None
    notes: tuple[Note, ...] = ()
    decimal_comma: bool = False
    ids: pl.Series | None = None
    export: bool = False
    in_memory: bool = False
    series: bool = False  # its one column holds labels, whatever it is called
    synonyms: Mapping[str, str] = field(default_factory=dict)
    by_criterion: bool = False
    frequency_weights: Array | None = None  # how many rows of a larger table each row stands for
    alias: str | None = None  # from NAME=FILE
    duration: str | None = None  # the column in which a tool records the seconds taken
    workbook: str | None = None  # the file of which it is a sheet
    hidden: tuple[str, ...] = ()  # the columns that the sheet hides
    headerless: bool = False  # its columns were named by the user
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    descriptive: tuple[str, ...] = ()
    cell_columns: pl.Series | None = None  # the source's column for each row's label
    facts: tuple[tuple["Table", Path | None], ...] = ()  # the tables of facts joined to it

    def where(self, keep: pl.Series) -> Self:
        ids = None if self.ids is None else self.ids.filter(keep)
        columns = None if self.cell_columns is None else self.cell_columns.filter(keep)
        rows = self.row_numbers()[keep.to_numpy()]
        return replace(
            self, frame=self.frame.filter(keep), rows=rows, ids=ids, cell_columns=columns
        )

    def with_notes(self, *notes: Note) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def row_numbers(self) -> Array:
        return as_array(range(1, self.frame.height + 1) if self.rows is None else self.rows)

    def row_number(self, row: int) -> int:
        return int(row) + 1 if self.rows is None else int(self.rows[row])

    def place(self, row: int, column: str | None = None) -> str:
        where = (
            self.source
            if self.frequency_weights is not None
            else f"{self.source}, row {self.row_number(row)}"
        )
        if column == "label" and self.cell_columns is not None:
            column = self.cell_columns[int(row)]
        return where if column is None else f"{where}, column {quote(column)}"


def as_array(numbers: RowNumbers) -> Array:
    if isinstance(numbers, range):
        return np.arange(numbers.start, numbers.stop, dtype=np.int32)
    return numbers


def joined_numbers(blocks: Sequence[RowNumbers]) -> RowNumbers:
    """The rising numbers of several blocks of rows, as one."""
    blocks = [numbers for numbers in blocks if len(numbers)]
    whole = range(int(blocks[0][0]), int(blocks[-1][-1]) + 1)
    unbroken = len(whole) == sum(map(len, blocks))
    return whole if unbroken else np.concatenate([as_array(numbers) for numbers in blocks])


def cell_text(value: Any) -> str | None:
    """A typed cell as text. A whole number loses its `.0`, so that it matches as an id."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        if value != value:
            return None
        return str(int(value)) if value.is_integer() and abs(float(value)) < 2**53 else str(value)
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return None if value.is_nan() else text.rstrip("0").rstrip(".") if "." in text else text
    shape = getattr(value, "shape", ())
    if shape or isinstance(value, list | tuple | set | frozenset):
        members = sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)
        if all(member is None or np.isscalar(member) for member in members):
            return json.dumps([cell_text(member) for member in members], ensure_ascii=False)
    return None if type(value).__name__ in _GAP_TYPES else str(value)


def text_frame(columns: Mapping[str, Iterable[Any]]) -> pl.DataFrame:
    """A frame of text from columns of Python values."""
    return pl.DataFrame(
        [
            pl.Series(_encodable(name), [_encodable(cell_text(v)) for v in values], pl.String)
            for name, values in columns.items()
        ]
    )


def _encodable(text: Any) -> Any:
    """JSON can hold half of a surrogate pair, as in a reply cut off within an emoji."""
    return (
        text if text is None or text.isascii() else text.encode(errors="backslashreplace").decode()
    )


def column_names(source: str, header: Sequence[str]) -> list[str]:
    """Tidy names, one for each column."""
    names = [tidy(name) for name in header]
    taken = set(map(fold, names))
    for i in (i for i, name in enumerate(names) if not name):
        # A frame that was saved with its index more than once has such names already.
        spare = (f"{UNNAMED}{i}.{n}" if n else f"{UNNAMED}{i}" for n in range(len(names) + 1))
        names[i] = next(name for name in spare if fold(name) not in taken)
    seen: dict[str, int] = {}
    for i, name in enumerate(names):
        if (first := seen.setdefault(fold(name), i)) != i:
            raise ReliabilityError(
                f"{source}: columns {first + 1} and {i + 1} are both named {quote(name)}. "
                "Give each column its own name in the header row."
            )
    return names


def require_room(source: str, cells: int) -> None:
    """Refuse a file once it has given more cells than are sure to fit in memory."""
    if cells > limits.TABLE_CELLS:
        raise ReliabilityError(
            f"{source} has more than the limit of {limits.TABLE_CELLS:,} cells. Leave out the "
            "columns that are not needed, or save it as a long Parquet table, which can be counted."
        )


def blanks_as_null(frame: pl.DataFrame, *, keep_spaces: bool = False) -> pl.DataFrame:
    if keep_spaces:
        return frame.select(pl.when(pl.all().str.contains(r"\S")).then(pl.all()))
    stripped = frame.select(pl.all().str.strip_chars())
    return stripped.select(pl.when(pl.all() != "").then(pl.all()))
