"""Paths into the arrays and objects that a column holds, such as `judgments.0.decision`."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reliability.core import limits
from reliability.core.errors import ReliabilityError, listing, quote
from reliability.core.names import fold, lookup, matching
from reliability.readers.records import too_deep, value_text
from reliability.readers.table import Request, Table, blanks_as_null, text_frame

_INDEX = re.compile(r"\[(\d+|\*)\]")
_UNREADABLE = object()


def with_named_paths(table: Table, request: Request) -> Table:
    """The table with a column for each path that an option names, in place of its container."""
    names = table.frame.columns
    wanted = [name for name in (*request.raters, *request.named) if not matching(name, names)]
    for column in names if wanted else ():
        inside = [name for name in wanted if fold(_dotted(name)).startswith(f"{fold(column)}.")]
        if not inside or not any(rows := _values(table, column)):
            continue
        paths = list(dict.fromkeys(path for row in rows for path in row))
        chosen: dict[str, str] = {}
        for name in inside:
            if not (found := matching(_dotted(name), paths)):
                raise ReliabilityError(
                    f"{table.source}: no row has {quote(name)}. The paths into {quote(column)} "
                    f"are: {listing(paths)}."
                )
            if "*" in name and _INDEX.search(name):
                raise ReliabilityError(f"{quote(name)}: write it as {quote(_dotted(name))}.")
            chosen |= {path if "*" in name else name: path for path in found}
        added = text_frame(
            {name: [value_text(row.get(path)) for row in rows] for name, path in chosen.items()}
        )
        frame = table.frame.with_columns(blanks_as_null(added))
        keep = lookup(column, (*request.raters, *request.named))
        table = replace(table, frame=frame if keep else frame.drop(column))
    return table


def paths_in(table: Table, column: str) -> list[str]:
    """The paths that lead to single values within a column's cells."""
    rows = _values(table, column)
    ends = (path for row in rows for path, end in row.items() if not isinstance(end, list | dict))
    return list(dict.fromkeys(ends))


def _dotted(name: str) -> str:
    return _INDEX.sub(r".\1", name)


def _values(table: Table, column: str) -> list[dict[str, Any]]:
    """Each row's values by their paths."""
    return [
        dict(_walk(_parsed(cell), column, table.place(row, column)))
        for row, cell in enumerate(table.frame[column])
    ]


def _parsed(cell: str | None) -> Any:
    """JSON, or the Python literal in which a data frame writes a list."""
    if cell is None or not cell.startswith(("[", "{")):
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return _UNREADABLE


def _walk(value: Any, path: str, place: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if value is _UNREADABLE:
        raise ReliabilityError(f"{place} is no complete JSON array or object. Correct or empty it.")
    if not isinstance(value, list | dict):
        return
    if depth >= limits.NESTING:
        raise too_deep(place)
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield f"{path}.{key}", member
        yield from _walk(member, f"{path}.{key}", place, depth + 1)
