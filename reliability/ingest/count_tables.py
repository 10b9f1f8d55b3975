"""Ratings from tables of counts. These have entry points of their own and are never guessed."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.cells import Dense, code_type, spread
from reliability.core.errors import ReliabilityError, listing, option_name, quote
from reliability.core.names import fold
from reliability.core.notes import Note, NoteKind
from reliability.core.options import names_of
from reliability.core.ratings import Ratings
from reliability.core.reading import Reading
from reliability.core.scale import Scale
from reliability.ingest.labels.scales import declared_labels, label_code, settle_scale
from reliability.ingest.layout.extract import describe
from reliability.ingest.layout.matrix import as_matrix
from reliability.ingest.layout.opening import open_sources
from reliability.ingest.layout.table_layout import Layout
from reliability.ingest.options import ReadOptions, ScaleOptions
from reliability.ingest.vocabulary import Key, label_key
from reliability.readers import clues
from reliability.readers.clues import ITEM_COLUMNS
from reliability.readers.frames import is_table
from reliability.readers.table import UNNAMED

ID_COLUMN_SKIPPED = NoteKind("id_column_skipped", "A column of ids was not read as counts.")

_MOST_LABELS = 100_000_000


def read_count_table(sources: Sequence[Any], options: ReadOptions, *, contingency: bool) -> Ratings:
    """One table of counts: two raters' `contingency` table, or else votes per item and label."""
    allowed = (*names_of(ScaleOptions), "columns")
    if len(sources) != 1 or set(options.given()) - set(allowed):
        raise ReliabilityError(
            f"{option_name('table')} takes one table, and of the reading options only "
            f"{listing(map(option_name, allowed))}."
        )
    return (read_contingency if contingency else read_votes)(sources[0], options)


def read_contingency(table: Any, options: ReadOptions) -> Ratings:
    """Two raters' labels from their contingency table. Its rows are the first rater's."""
    counts, rows, columns, reading = _counts(table, options, named_rows=True)
    if len(rows) != len(counts):
        raise ReliabilityError(
            f"A contingency table must be square, but this one is {counts.shape[0]} x "
            f"{counts.shape[1]}. Give every label a row and a column, with zeros if need be."
        )
    scale = _scale([*columns, *rows], options)
    first, second = np.nonzero(counts)
    codes = np.column_stack([_codes(rows, scale)[first], _codes(columns, scale)[second]])
    cells = Dense(codes.astype(code_type(len(scale))))
    return Ratings(
        cells,
        ("rows", "columns"),
        (None, None),
        scale,
        frequency_weights=counts[first, second],
        reading=reading,
    )


def read_votes(counts: Any, options: ReadOptions) -> Ratings:
    """A panel's labels from an items x labels table of how many raters gave each."""
    votes, _, columns, reading = _counts(counts, options, named_rows=False)
    if votes.sum() > _MOST_LABELS:
        raise ReliabilityError(
            f"The counts add up to more than the limit of {_MOST_LABELS:,} labels."
        )
    scale = _scale(columns, options)
    cells = spread(votes.astype(int)).recoded(_codes(columns, scale))
    slots = tuple(f"slot{i + 1}" for i in range(cells.shape[1]))
    return Ratings(cells, slots, (None,) * len(slots), scale, anonymous=True, reading=reading)


def _counts(
    data: Any, options: ReadOptions, named_rows: bool
) -> tuple[Array, list[Any], list[Any], Reading]:
    """The counts, the rows' labels, the columns' labels, and the record of the source."""
    source, sources = "the table of counts", []
    numbers: Any = None
    notes = []
    if isinstance(data, str | PathLike) or is_table(data):
        (table, path), *others = open_sources([data], options, known_header=True)
        if others:
            raise ReliabilityError(f"{data} holds several tables. Give one table of counts.")
        source, frame, numbers = table.source, table.frame, table.rows
        corner = frame.columns[0]
        ids = fold(corner) in ITEM_COLUMNS or corner.startswith(UNNAMED)
        has_names = ids or (named_rows and table.ids is None)
        rows = list(frame[corner]) if has_names else [] if table.ids is None else list(table.ids)
        columns: list[Any] = frame.columns[has_names:]
        if not named_rows:
            for name in id_columns(frame[columns], list(declared_labels(options)), source):
                columns.remove(name)
                text = f"{source}: skipped column {quote(name)}, which holds item ids."
                notes.append(Note(ID_COLUMN_SKIPPED, text))
        cells = np.array(frame.select(frame[name] for name in columns).rows(), dtype=object)
        sources.append(describe(Layout(table, (), None, None, ()), Path(path) if path else None))
        sources[0]["layout"] = "contingency table" if named_rows else "counts"
    else:
        cells = as_matrix(data, source)
        rows = columns = list(declared_labels(options).values()) or list(
            range(1, cells.shape[1] + 1)
        )
        if len(columns) != cells.shape[1]:
            raise ReliabilityError(
                f"{source} has {cells.shape[1]} columns, but {len(columns)} labels were given."
            )
    for name in (*columns, *(rows if named_rows else ())):
        if name is None or fold(str(name)) in clues.TOTALS:
            raise ReliabilityError(f"{source}: {quote(name or '')} is no label. Remove any totals.")
    counts = np.zeros(cells.shape)
    for (row, column), cell in np.ndenumerate(cells):
        count = label_key(cell)
        if not (isinstance(count, float) and count >= 0 and count.is_integer()):
            number = row + 1 if numbers is None else numbers[row]
            raise ReliabilityError(
                f"{source}, row {number}, column {quote(columns[column])}: {quote(cell or '')} is "
                "not a count. Write a whole number, and 0 for none."
            )
        counts[row, column] = count
    if not counts.any():
        raise ReliabilityError(f"{source} is empty: every count is 0.")
    return counts, rows, columns, Reading(tuple(sources), options.given(), notes=tuple(notes))


def _scale(labels: list[Any], options: ReadOptions) -> Scale:
    """A header lists the labels, but only the user can say that text is in order."""
    if options.labels is not None:
        return settle_scale({}, {}, options)
    distinct = list({label_key(label): label for label in labels}.values())
    if all(isinstance(label_key(label), float) for label in distinct):
        distinct.sort(key=label_key)
    scale = replace(settle_scale({}, {}, replace(options, labels=distinct)), declared=False)
    if scale.ordered:
        scale.points()
    return scale


def _codes(labels: list[Any], scale: Scale) -> Array:
    return np.array([label_code("labels", label, scale) for label in labels])


def id_columns(frame: pl.DataFrame, labels: Sequence[Key], source: str) -> list[str]:
    """The columns of an items x labels table that hold ids. A declared label is never one.

    Ids differ in every row. They are text, or have an id's name, or are numbers without which every
    item has the same number of raters. Other numbers that look like ids are refused, unless the
    declared `labels` leave them out.
    """
    keys = {name: [label_key(cell) for cell in frame[name]] for name in frame.columns}
    numbers = {
        name: np.array(cells)
        for name, cells in keys.items()
        if all(isinstance(cell, float) for cell in cells)
    }
    distinct = [
        name
        for name, cells in keys.items()
        if len(set(cells)) == len(cells) > 1 and label_key(name) not in labels
    ]
    found = [
        name
        for name in distinct
        if fold(name) in ITEM_COLUMNS or not any(isinstance(cell, float) for cell in keys[name])
    ]
    if frame.width - len(found) < 2:
        return []
    counts = {name: column for name, column in numbers.items() if name not in found}
    if frame.height < clues.ROWS_FOR_DOUBT or len(counts) < 3 or not np.ptp(sum(counts.values())):
        return found
    for name in (name for name in distinct if name in counts):
        others = [column for other, column in counts.items() if other != name]
        totals = np.sum(others, axis=0)
        even = totals.min() == totals.max() > 1
        if even or _looks_like_ids(counts[name], others):
            if labels or (even and frame.height >= clues.ROWS_FOR_EVEN_TOTALS):
                return [*found, name]
            rest = [other for other in counts if other != name]
            raise ReliabilityError(
                f"{source}: column {quote(name)} seems to hold item ids, not counts "
                f"({listing(frame[name].head(3))} and so on). To leave it out, name the labels: "
                f"{option_name('labels', ','.join(rest))}. If it is a label, name it with them."
            )
    return found


def _looks_like_ids(column: Array, others: Sequence[Array]) -> bool:
    """Whether distinct numbers count up by one, or are far more varied than the other columns."""
    if len(column) >= clues.ROWS_FOR_EVEN_TOTALS and (np.diff(column) == 1).all():
        return True
    repeating = sum(len(np.unique(other)) <= 0.7 * len(column) for other in others)
    return len(column) >= clues.ROWS_FOR_VARIETY and repeating == len(others)
