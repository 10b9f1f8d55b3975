"""What the readers of workbooks share: a sheet's cells, and how they become rows of text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any, NamedTuple

from reliability.core.errors import ReliabilityError, listing, plural, quote
from reliability.core.notes import Note, NoteKind
from reliability.core.spelling import option_name
from reliability.readers.table import cell_text

MERGED_CELLS = NoteKind("merged_cells", "A merged cell counts for each of its rows.")
ROUNDED_NUMBERS = NoteKind("rounded_numbers", "A spreadsheet may have rounded long numbers.")
HIDDEN_ROWS = NoteKind("hidden_rows", "Hidden rows were read.")

_EXACT_DIGITS = 15


@dataclass
class Worksheet:
    """Text by row and column, both counted from 1. `merged` has (top, bottom, column) of each."""

    grid: dict[int, dict[int, str]] = field(default_factory=dict)
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    rounded: list[str] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def put(self, row: int, column: int, value: Any) -> None:
        if isinstance(value, float) and abs(value) >= 10**_EXACT_DIGITS:
            from openpyxl.utils import get_column_letter

            self.rounded.append(f"{get_column_letter(column)}{row}")
        if isinstance(value, datetime) and value.time() == time():
            value = value.date()
        self.grid.setdefault(row, {})[column] = cell_text(value) or ""

    def columns(self) -> list[int]:
        """The columns that hold anything."""
        return sorted({column for row in self.grid.values() for column in row})

    def rows(self) -> list[tuple[int, list[str]]]:
        filled = sorted(self.grid)
        for top, bottom, column in self.merged:
            # A row that holds nothing else is only the lower half of a tall title or header.
            for row in (row for row in filled if top < row <= bottom):
                self.grid[row][column] = self.grid.get(top, {}).get(column, "")
        columns = self.columns()
        return [(row, [self.grid[row].get(column, "") for column in columns]) for row in filled]

    def notes(self, source: str) -> list[Note]:
        notes = []
        if self.merged:
            cells = plural(len(self.merged), "merged cell")
            notes.append(Note(MERGED_CELLS, f"{source}: {cells} counted for each row spanned."))
        if self.rounded:
            text = (
                f"{source}: a spreadsheet keeps {_EXACT_DIGITS} digits of a number, so "
                f"{listing(self.rounded, 3)} may be rounded. Store long ids as text."
            )
            notes.append(Note(ROUNDED_NUMBERS, text))
        if hidden := sorted(self.hidden_rows & self.grid.keys()):
            text = (
                f"{source}: hidden rows were read like the others: {listing(hidden, 6)}. To leave "
                f"them out, delete them or use {option_name('exclude')}."
            )
            notes.append(Note(HIDDEN_ROWS, text))
        return notes


class Book(NamedTuple):
    """`sheet(title, source)` reads one sheet, which messages call `source`."""

    titles: Sequence[str]
    visible: Sequence[str]
    sheet: Callable[[str, str], Worksheet]


def unreadable(source: str, error: BaseException) -> ReliabilityError:
    return ReliabilityError(
        f"{source} cannot be read as a workbook ({quote(error)}). Save it as xlsx or CSV."
    )
