"""An adjudication sheet of our own, filled in and read back beside the original files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reliability.core.errors import ReliabilityError, listing, plural, quote
from reliability.core.names import as_names, lookup
from reliability.core.notes import Note
from reliability.core.sheet import FINAL_LABEL, ITEM_KEY, item_of, unguarded
from reliability.core.spelling import option_name
from reliability.ingest.options import ReadOptions
from reliability.ingest.raw import RawLabels
from reliability.readers.table import Table


@dataclass(frozen=True, eq=False)
class Rulings(Table):
    """The filled rows of a sheet, as `item` and `label`.

    Its ids and labels are those of a report. Compound ids are joined already, and `item_pattern`
    and `map` have been applied.
    """


def as_rulings(table: Table, options: ReadOptions) -> Table:
    """An adjudication sheet without the columns that only inform. Other tables stay as they are."""
    columns = table.frame.columns
    item, key = lookup("item", columns), lookup(ITEM_KEY, columns)
    names = (FINAL_LABEL, *as_names(options.adjudicator))
    label = next((found for name in names if (found := lookup(name, columns))), None)
    if item is None or label is None:
        return table
    keys = pl.repeat(None, table.frame.height, eager=True) if key is None else table.frame[key]
    if not any(item_of(cell) for cell in keys.drop_nulls().head(20)):
        return table
    rulings: dict[str, tuple[str, int]] = {}
    for row in table.frame[label].is_not_null().arg_true():
        name = item_of(keys[row] or "") or unguarded(table.frame[item][row] or "")
        if not name:
            raise ReliabilityError(
                f"{table.place(row, item)} is blank, so its label settles no item. Fill it in, or "
                "delete the row."
            )
        ruling = unguarded(table.frame[label][row])
        earlier, first = rulings.setdefault(name, (ruling, row))
        if earlier != ruling:
            raise ReliabilityError(
                f"{table.place(row, label)}: item {quote(name)} is settled as {quote(ruling)} "
                f"here, but as {quote(earlier)} in row {table.row_number(first)}. Keep one."
            )
    rows = [row for _, row in rulings.values()]
    return Rulings(
        source=table.source,
        name=label,
        format=table.format,
        frame=pl.DataFrame(
            {"item": list(rulings), "label": [ruling for ruling, _ in rulings.values()]},
            {"item": pl.String, "label": pl.String},
        ),
        rows=np.array([table.row_number(row) for row in rows], dtype=int),
        notes=table.notes,
        decimal_comma=table.decimal_comma,
        in_memory=table.in_memory,
        workbook=table.workbook,
        cell_columns=pl.Series([label] * len(rows), dtype=pl.String),
    )


def on_known_items(
    sheet: Rulings, parts: Sequence[RawLabels]
) -> tuple[Table, list[RawLabels], list[Note]]:
    """The rulings on items that the other sources have, those sources, and what was left out.

    A lone table without ids gets its row numbers, by which the sheet names its items.
    """
    if sheet.frame.is_empty():
        text = f"{sheet.source}: no label is filled in under {sheet.name}, so it settles nothing."
        return sheet, list(parts), [Note("no_rulings", text)]
    if len({part.source for part in parts}) == 1 and parts[0].items is None:
        numbers = pl.int_range(parts[0].cells.shape[0], eager=True).cast(pl.String)
        parts = [replace(part, items=numbers) for part in parts]
    ids = [part.items.alias("item") for part in parts if part.items is not None]
    known = sheet.frame["item"].is_in(pl.concat(ids).implode() if ids else [])
    strays = listing(map(quote, sheet.frame["item"].filter(~known).head(3)))
    if not known.any():
        raise ReliabilityError(
            f"{sheet.source} is an adjudication sheet, but no other file has its items ({strays}). "
            f"Give it beside the files that it was made from, with the same {option_name('item')}, "
            f"{option_name('item_pattern')} and {option_name('criterion')}."
        )
    text = (
        f"{sheet.source}: left out {plural(int((~known).sum()), 'final label')} on items that no "
        f"other file has ({strays})."
    )
    return sheet.where(known), list(parts), [] if known.all() else [Note("stray_rulings", text)]
