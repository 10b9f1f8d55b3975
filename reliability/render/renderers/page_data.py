"""A listing as the JSON that the page's script reads."""

import json
from dataclasses import asdict, replace
from hashlib import sha256
from math import isfinite
from typing import Any

from reliability.core.sheet import COMMENT, FINAL_LABEL, FORMULA, ITEM_KEY, SIGNED_NUMBER
from reliability.readers.table import CRITERION
from reliability.render.document import (
    RIGHT_TO_LEFT,
    Cell,
    Listing,
    Number,
    Rows,
    SheetBox,
    cell_text,
)


def page_data(listing: Listing, rows: Rows) -> str:
    """JSON without a `<`, so that no text can end its element."""
    data = _listing(listing, rows)
    if isinstance(listing, SheetBox):
        data["sheet"] = _sheet(listing, rows)
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def _sheet(box: SheetBox, rows: Rows) -> dict[str, Any]:
    fields = {"label": box.label_field, "key": ITEM_KEY, "comment": COMMENT, "variable": CRITERION}
    return {
        "answers": [(name, asdict(answers)) for name, answers in box.answers.items()],
        "switches": [asdict(switch) for switch in box.switches],
        "fields": fields,
        "done": "settled" if box.label_field == FINAL_LABEL else "labelled",
        "download": box.download,
        "formula": FORMULA,
        "signedNumber": SIGNED_NUMBER,
        "name": _digest(box.identity()),
        "firstName": _first_name(box, rows),
    }


def _first_name(box: SheetBox, rows: Rows) -> str | None:
    """The name under which the first format stored choices: a digest of the open rows."""
    if box.first_format_labels is None:
        return None
    label = [column.field for column in rows.columns].index(box.label_field)
    open_rows = replace(rows, cells=[row for row in rows.cells if row[label] is None])
    return _digest([_columns(open_rows), list(box.first_format_labels)])


def _digest(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()


def _columns(rows: Rows) -> list[dict[str, Any]]:
    return [
        asdict(column) | _coded([row[i] for row in rows.cells], column.kind == "number")
        for i, column in enumerate(rows.columns)
    ]


def _listing(listing: Listing, rows: Rows) -> dict[str, Any]:
    within = listing.within
    return {
        "noun": listing.noun,
        "note": listing.note,
        "export": listing.export,
        "printed": listing.printed,
        "size": len(rows.cells),
        "total": rows.total,
        "rightToLeft": RIGHT_TO_LEFT,
        "columns": _columns(rows),
        "within": within and _listing(within, within.load()),
    }


def _coded(cells: list[Cell], numeric: bool) -> dict[str, Any]:
    """Each distinct cell once, with a code per row. That keeps a page small and its search fast."""
    distinct: dict[Cell, int] = {}
    codes = [distinct.setdefault(cell, len(distinct)) for cell in cells]
    texts = [None if cell is None else cell_text(cell) for cell in distinct]
    return {"texts": texts, "codes": codes, "values": [*map(_value, distinct)] if numeric else None}


def _value(cell: Cell) -> float | None:
    value = cell.value if isinstance(cell, Number) else cell
    return value if isinstance(value, int | float) and isfinite(value) else None
