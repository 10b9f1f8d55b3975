"""Recognises a tool's export by its structure."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from reliability.core.errors import ReliabilityError, quote
from reliability.readers.exports import (
    anthropic_batch,
    argilla,
    inspect_ai,
    label_studio,
    label_studio_csv,
    mturk,
    openai_batch,
    promptfoo,
)
from reliability.readers.exports.answers import Export
from reliability.readers.table import Table

# Each has `recognises(records)` and `read(records)`.
_JSON_TOOLS: dict[str, Any] = {
    "Label Studio": label_studio,
    "Argilla": argilla,
    "Inspect AI": inspect_ai,
    "promptfoo": promptfoo,
    "OpenAI batch": openai_batch,
    "Anthropic batch": anthropic_batch,
}


def from_json(path: Path, values: Sequence[Any]) -> Table | None:
    records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if records and all(isinstance(record, dict) for record in records):
        for tool, module in _JSON_TOOLS.items():
            if module.recognises(records):
                return _table(str(path), path.stem, tool, module.read, records)
    return None


def from_inspect_archive(path: Path) -> Table:
    return _table(str(path), path.stem, "Inspect AI", inspect_ai.read_archive, path)


def from_table(table: Table, criteria: Sequence[str]) -> Table:
    """The export that a table holds, or else the table itself."""
    if mturk.recognises(table.frame.columns):
        return _table(table.source, table.name, "MTurk", mturk.read, table)
    if label_studio_csv.recognises(table.frame.columns):
        return _table(
            table.source, table.name, "Label Studio", label_studio_csv.read, table, criteria
        )
    return table


def _table(source: str, name: str, tool: str, read: Callable[..., Export], *data: Any) -> Table:
    try:
        return read(*data).table(source, name)
    except ReliabilityError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        fault = (
            f"lacks the field {error}"
            if isinstance(error, KeyError)
            else f"has another shape ({quote(error)})"
        )
        raise ReliabilityError(
            f"{source} looks like an export of {tool}, but a record {fault}. Export it again "
            "unedited, or convert it to a table of item, rater and label."
        ) from None
