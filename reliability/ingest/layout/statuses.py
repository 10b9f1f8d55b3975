"""A long table's `status` column, which marks answers as missing or invalid."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from reliability.core.errors import listing, plural, quote
from reliability.core.names import lookup
from reliability.core.notes import Note, NoteKind
from reliability.readers.exports.answers import STATUSES
from reliability.readers.table import Table

STATUS_MISSING = NoteKind("status_missing", "Rows with the status missing count as missing.")
STATUS_UNREAD = NoteKind("status_unread", "A column of statuses was not applied.")


def row_statuses(table: Table) -> pl.Series | None:
    """Each row's `ok`, `missing` or `invalid`. A blank is `ok`.

    None if there is no such column, or if it holds other words and so means something else.
    """
    written = _written(table)
    if written is None or written.count() == 0 or not written.drop_nulls().is_in(STATUSES).all():
        return None
    return written.fill_null("ok")


def status_notes(table: Table, label: str) -> Iterator[Note]:
    """Says so if a status overrules a label, or seems meant to and does not."""
    if (written := _written(table)) is None:
        return
    if (statuses := row_statuses(table)) is not None:
        overruled = ((statuses == "missing") & table.frame[label].is_not_null()).to_numpy()
        weights = table.frequency_weights
        if labels := int(overruled.sum() if weights is None else np.sum(weights[overruled])):
            yield Note(
                STATUS_MISSING,
                f"{table.source}: {plural(labels, 'label')} on rows with the status missing "
                "counted as missing.",
            )
    elif written.is_in(["missing", "invalid"]).any():
        others = sorted(set(written.drop_nulls()) - set(STATUSES))
        yield Note(
            STATUS_UNREAD,
            f"{table.source}: every label counted whatever its status, since that column also "
            f"holds {listing(map(quote, others), 3)}. To apply it, use only {listing(STATUSES)}.",
        )


def _written(table: Table) -> pl.Series | None:
    column = lookup("status", table.frame.columns)
    return None if column is None else table.frame[column].str.to_lowercase()
