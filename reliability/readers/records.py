"""Plain JSON records as a table."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reliability.core import limits
from reliability.core.errors import ReliabilityError, listing, option_name, quote
from reliability.core.names import fold
from reliability.readers.clues import ITEM_COLUMNS
from reliability.readers.rows import from_rows
from reliability.readers.table import (
    Request,
    Table,
    blanks_as_null,
    cell_text,
    column_names,
    text_frame,
)

_SHAPE = 'Give a list of objects, or one per line, as in {"item": "q1", "rater": "A", "label": 1}.'
_KEYS = {*ITEM_COLUMNS, "rater", "label"}
_FEW = 8
_SPACE = re.compile(r"\s*")


def read_records(
    source: str, name: str, found: Sequence[tuple[int, Any]], request: Request
) -> Table:
    """A row is numbered by its line in JSON Lines, and by its place in a JSON list."""
    kind = "JSON Lines" if len(found) > 1 else "JSON"
    numbered, first = list(found), found[0][1]
    if len(found) == 1:
        numbered = list(enumerate(_records(source, first, request), 1))
    if isinstance(first, dict) and "columns" in first:
        request = replace(request, known_header=True, columns=())
    if numbered and all(isinstance(record, list) for _, record in numbered):
        rows = ((n, [value_text(value) or "" for value in record]) for n, record in numbered)
        return from_rows(source, name, kind, rows, request)
    flat = []
    for number, record in numbered:
        if not isinstance(record, dict):
            raise ReliabilityError(
                f"{source}, row {number}: {quote(record)} is no record. {_SHAPE}"
            )
        if cells := dict(flattened(record, f"{source}, row {number}")):
            flat.append((number, cells))
    if not flat:
        raise ReliabilityError(f"{source} holds no records. {_SHAPE}")
    keys = list(dict.fromkeys(key for _, cells in flat for key in cells))
    if len(keys) * len(flat) > limits.SPARSE_CELLS:
        raise ReliabilityError(f"{source}: its records have {len(keys):,} different keys. {_SHAPE}")
    names = column_names(source, keys)
    frame = text_frame(
        {
            column: [cells.get(key) for _, cells in flat]
            for column, key in zip(names, keys, strict=True)
        }
    )
    frame = blanks_as_null(frame, keep_spaces=request.spans)
    return Table(source, name, kind, frame, np.array([n for n, _ in flat]))


def flattened(
    record: Mapping[str, Any], place: str, prefix: str = "", depth: int = 1
) -> Iterator[tuple[str, str | None]]:
    """A record's values as text. Keys of nested objects are joined by dots."""
    if depth > limits.NESTING:
        raise too_deep(place)
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flattened(value, place, f"{prefix}{key}.", depth + 1)
        else:
            yield f"{prefix}{key}", value_text(value)


def value_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return cell_text(value)


def _records(source: str, value: Any, request: Request) -> list[Any]:
    """The rows of a single JSON value, in the shapes that data frames and APIs write."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if {"schema", "command", "figures"} <= value.keys():
        raise ReliabilityError(
            f"{source} is a saved result, which only `drift` reads. Give the files of labels."
        )
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]
    lists = [member for member in value.values() if isinstance(member, list)]
    tables = [member for member in lists if member and isinstance(member[0], dict)]
    by_rater = len(lists) == len(value) and all(isinstance(r, dict) for m in lists for r in m)
    if len(tables) > 1 and by_rater:
        return listed_records(source, value, request)
    if len(tables) == 1:
        return tables[0]
    if len(lists) == len(value) and not tables and len({len(member) for member in lists}) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    if value and all(isinstance(member, dict) for member in value.values()):
        rows = dict.fromkeys(row for member in value.values() for row in member)
        if _KEYS & set(map(fold, value)):
            return [{column: cells.get(row) for column, cells in value.items()} for row in rows]
        if set(ITEM_COLUMNS) & set(map(fold, rows)):
            return list(value.values())
        if {*_KEYS, "verdict"} & set(map(fold, rows)):
            return [{"id": key, **record} for key, record in value.items()]
        return keyed_records(source, value, request)
    if lists or not _KEYS & set(map(fold, value)):
        raise ReliabilityError(f"{source} holds no single list of records. {_SHAPE}")
    return [value]


def keyed_records(source: str, value: Mapping[str, Any], request: Request) -> list[dict[str, Any]]:
    """The records of an object whose members are objects. The options say which keys are raters."""
    inner = list(dict.fromkeys(key for member in value.values() for key in member))
    outer_named, inner_named = request.names_a_rater(value), request.names_any(inner)
    if request.raters_in_rows or (outer_named and not inner_named):
        return [
            _record(item, rater, answer)
            for rater, answers in value.items()
            for item, answer in answers.items()
        ]
    if not (inner_named or "item" in request.named):
        raise _undecided(source, list(value), inner)
    cells = [(item, *pair) for item, answers in value.items() for pair in answers.items()]
    if not request.named and all(isinstance(answer, dict) for _, _, answer in cells):
        return [_record(item, rater, answer) for item, rater, answer in cells]
    return [{"item": item, **answers} for item, answers in value.items()]


def listed_records(
    source: str, value: Mapping[str, list[Any]], request: Request
) -> list[dict[str, Any]]:
    """The records of an object with a list of them under each rater's name."""
    if not (request.raters_in_rows or request.names_a_rater(value)):
        raise ReliabilityError(
            f"{source} has a list of records under each of {listing(value, 4)}. If those are the "
            f"raters, add {option_name('raters_in_rows', True)}. Otherwise save one list alone."
        )
    return [{**record, "rater": rater} for rater, records in value.items() for record in records]


def _record(item: str, rater: str, answer: Any) -> dict[str, Any]:
    fields = answer if isinstance(answer, dict) else {"label": answer}
    taken = (*ITEM_COLUMNS, "rater")
    renamed = {f"data.{key}" if fold(key) in taken else key: cell for key, cell in fields.items()}
    return {"item": item, "rater": rater, **renamed}


def _undecided(source: str, outer: list[str], inner: list[str]) -> ReliabilityError:
    names = ",".join(name.replace(",", "\\,") for name in inner)
    other = option_name("raters", names) if 0 < len(inner) <= _FEW else option_name("item", "item")
    return ReliabilityError(
        f"{source}: its keys could be raters or items. If {listing(map(quote, outer), 3)} are the "
        f"raters, add {option_name('raters_in_rows', True)} or name them with "
        f"{option_name('humans')}. If they are the items, add {other} instead."
    )


def documents(text: str, source: str) -> list[tuple[int, Any]]:
    """Every JSON value in a text, with the line that it starts on."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    found, line, position, counted = [], 1, 0, 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise ReliabilityError(
                f"{source}, line {error.lineno}, column {error.colno} is not valid JSON "
                f"({error.msg}, at {quote(text[error.pos : error.pos + 30])}). If the file was "
                "cut off, export it again; otherwise correct the line."
            ) from None
        except RecursionError:
            raise too_deep(f"{source}, line {line}") from None
        except ValueError as error:
            raise ReliabilityError(f"{source}, line {line}: {error}") from None
        brackets = text.count("[", counted, position) + text.count("{", counted, position)
        if brackets > limits.NESTING and _too_deep(value):
            raise too_deep(f"{source}, line {line}")
        found.append((line, value))
    if not found:
        raise ReliabilityError(f"{source} is empty. It needs records of labels.")
    return found


def too_deep(place: str) -> ReliabilityError:
    return ReliabilityError(
        f"{place} is nested more than {limits.NESTING} levels deep. Export flat records."
    )


def _too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limits.NESTING):
        members = (inner.values() if isinstance(inner, dict) else inner for inner in level)
        level = [member for group in members for member in group if type(member) in (list, dict)]
    return bool(level)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"one object has the key {quote(key)} twice. Keep one, or rename it.")
    return found
