"""A sheet's hidden columns, which are no raters unless an option names them."""

from dataclasses import replace

from reliability.core.errors import listing
from reliability.core.names import fold, lookup
from reliability.core.notes import Note
from reliability.core.sheet import FINAL_LABEL, ITEM_KEY, SHEET_KEY
from reliability.readers.request import Request
from reliability.readers.table import CRITERION, ITEM_COLUMNS, Table

# Columns that have a job without being named, such as ids that were hidden from the raters.
_WITH_A_JOB = (*ITEM_COLUMNS, CRITERION, "rater", "label", FINAL_LABEL, "role", "status", "repeat")
# People hide a sheet's keys to tidy it.
_KEYS = (ITEM_KEY, SHEET_KEY)


def without_hidden(table: Table, request: Request) -> Table:
    named = (*request.raters, *request.named, *_KEYS)
    unnamed = [name for name in table.hidden if not lookup(name, named)]
    left = [name for name in unnamed if fold(name) not in _WITH_A_JOB]
    left = left if len(left) < table.frame.width else []
    notes = []
    if left:
        text = (
            f"{table.source}: hidden columns were not read: {listing(left)}. To read one, unhide "
            "it or name it in an option such as --raters."
        )
        notes.append(Note("hidden_columns", text))
    if read := [name for name in unnamed if name not in left]:
        text = (
            f"{table.source}: hidden columns were read, as the table needs them: {listing(read)}."
        )
        notes.append(Note("hidden_columns_read", text))
    return replace(table, frame=table.frame.drop(left)).with_notes(*notes) if notes else table
