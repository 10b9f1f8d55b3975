"""Consecutive rows of a file, held as columns, before anything is known of its header."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError
from reliability.readers.table import RowNumbers, as_array

Row = tuple[int, Sequence[str]]

_BLOCK_ROWS = 50_000
# Short rows are padded to a block's longest. This many cells of padding do no harm.
_PADDING = 20_000_000


class Block(NamedTuple):
    """The rows' `numbers`, how many cells each has, and the `cells` in columns 1, 2 and so on.

    If it is `bare`, no cell has a space around it, and an empty one is null.
    """

    numbers: RowNumbers
    widths: Array
    cells: pl.DataFrame
    bare: bool = False

    def where(self, keep: Array) -> "Block":
        if keep.all():
            return self
        return Block(as_array(self.numbers)[keep], self.widths[keep], self.cells.filter(keep))

    def rows(self) -> Iterator[Row]:
        for number, width, cells in zip(*self[:2], self.cells.iter_rows(), strict=True):
            yield int(number), [cell or "" for cell in cells[:width]]


def column_numbers(width: int) -> list[str]:
    return [str(i + 1) for i in range(width)]


def blocks_of(source: str, rows: Iterable[Row]) -> Iterator[Block]:
    """Blocks from rows that are Python values already, as a workbook's are."""
    rows = iter(rows)
    while batch := list(islice(rows, _BLOCK_ROWS)):
        numbers = np.array([number for number, _ in batch], dtype=np.int32)
        widths = np.array([len(cells) for _, cells in batch], dtype=np.int32)
        require_even(source, numbers, widths)
        if columns := list(zip_longest(*(cells for _, cells in batch))):
            schema = dict.fromkeys(column_numbers(len(columns)), pl.String)
            yield Block(numbers, widths, pl.DataFrame(columns, schema, orient="col"))


def require_even(source: str, numbers: RowNumbers, widths: Array) -> None:
    """Refuse a row so much longer than the others that padding them would fill the memory."""
    longest = int(widths.argmax())
    if int(widths[longest]) * len(widths) - int(widths.sum()) > _PADDING:
        raise ReliabilityError(
            f"{source}, row {numbers[longest]} has {widths[longest]:,} cells, and most rows have "
            f"{int(np.median(widths)):,}. Put quotes around any cell that contains the separator, "
            "or delete the extra cells."
        )
