"""What the builders of whole tables share."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import polars as pl

from reliability.evaluation.report import words
from reliability.pipeline.figures import Figure
from reliability.pipeline.findings import GROUP
from reliability.render.document import MOST_ROWS, Cell, ListingColumn, ListingRows, Number

IN_JSON = "The JSON output (--format json) has them all."


def rows_of(
    columns: Sequence[ListingColumn], cells: Iterable[Sequence[Cell]], total: int
) -> ListingRows:
    """As many rows as a page holds, without the columns that are empty in them all."""
    rows = list(islice(cells, MOST_ROWS))
    kept = [
        i
        for i, column in enumerate(columns)
        if column.field or any(row[i] is not None for row in rows)
    ]
    if len(kept) < len(columns):
        rows = [[row[i] for i in kept] for row in rows]
    return ListingRows([columns[i] for i in kept], rows, total)


def frame_columns(frame: pl.DataFrame, known: Mapping[str, ListingColumn]) -> list[ListingColumn]:
    """A column for each of a frame's. Those that are not `known` hold groups."""
    return [
        known.get(name) or ListingColumn(name.removeprefix(GROUP), "category", field=name)
        for name in frame.columns
    ]


def figure_cell(figure: Figure | None, *, share: bool = False, ranged: bool = False) -> Cell:
    if figure is None:
        return None
    return Number(figure.estimate, (words.ranged if ranged else words.point)(figure, share))


def share_cell(share: float | None) -> Cell:
    return None if share is None else Number(share, words.percent(share, 0))
