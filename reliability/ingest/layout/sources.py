"""The record of each table that was read."""

from collections.abc import Sequence
from pathlib import Path

from reliability.core.errors import listing
from reliability.core.names import as_names, lookup, unknown
from reliability.core.reading import Source
from reliability.ingest.layout.filled_sheets import FilledSheet, Rulings
from reliability.ingest.layout.table_layout import Layout
from reliability.ingest.options import COLUMN_OPTIONS, ReadOptions
from reliability.readers.content import checksum


def describe(layout: Layout, path: Path | None, criteria: Sequence[str] = ()) -> Source:
    """What a result records of a table."""
    source: Source = {
        "name": layout.table.source,
        "format": layout.table.format,
        "layout": layout.shape,
        "rows": layout.table.frame.height,
        "item": list(layout.item),
        "path": str(path) if path else None,
        "as": layout.table.alias,
        "sha256": checksum(path) if path else None,
        "criteria": list(criteria),
    }
    if isinstance(layout.table, FilledSheet):
        source["filled_in"] = "rulings" if isinstance(layout.table, Rulings) else "labels"
    return source


def require_columns(layouts: Sequence[Layout], options: ReadOptions) -> None:
    """A column that a setting names must be in at least one of the tables."""
    columns = list(dict.fromkeys(c for layout in layouts for c in layout.table.frame.columns))
    for flag in COLUMN_OPTIONS:
        given = getattr(options, flag)
        # Tick boxes that were read as one set have become one column, named by the whole setting.
        for name in () if given in columns else as_names(given):
            if lookup(name, columns) is None:
                where = listing(layout.table.source for layout in layouts)
                raise unknown(flag, name, columns, "column", where)
