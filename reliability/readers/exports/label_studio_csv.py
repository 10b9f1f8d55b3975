"""Label Studio's CSV and JSON_MIN exports, whose header does not say which columns are answers."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from reliability.core.errors import ReliabilityError, listing, option_name, quote
from reliability.core.names import fold, matching
from reliability.core.notes import NoteKind
from reliability.readers.clues import ASIDE
from reliability.readers.exports.answers import (
    REGIONS_LEFT_OUT,
    Answer,
    Export,
    Unreadable,
    decoded,
    item_key,
    table_rows,
    tool_ids_note,
)
from reliability.readers.exports.label_studio import (
    FORMAT,
    LEAD_TIME,
    REGION_KEYS,
    TASK_IDS,
    VALUE_KEYS,
    control_value,
)
from reliability.readers.table import Table

ANSWER_COLUMNS_CHOSEN = NoteKind(
    "answer_columns_chosen", "Some columns were taken for the answers."
)
REGIONS_UNMARKED = NoteKind("regions_unmarked", "Choices were taken to be about whole tasks.")
OWN_IDS_LOST = NoteKind("own_ids_lost", "The export lacks the user's own ids.")

OWN_COLUMNS = ("annotation_id", "annotator", "id", "created_at", "updated_at", LEAD_TIME)
_CONTROL = re.compile(rf'\[?\{{\s*"({"|".join(VALUE_KEYS)})"')
_LONGEST_LABEL = 40


def recognises(table: Table) -> bool:
    columns = table.frame.columns
    return set(OWN_COLUMNS[:3]) <= set(columns)


def read(table: Table, wanted: Sequence[str]) -> Export:
    export = Export(f"{FORMAT} (flat)", duration=LEAD_TIME)
    table = _rejoined(table)
    columns = [name for name in table.frame.columns if name not in OWN_COLUMNS]
    key = item_key(columns)
    regions = [name for name in columns if _about_regions(table, name)]
    for name in regions:
        for i in table.frame[name].is_not_null().arg_true():
            export.count(
                REGIONS_LEFT_OUT,
                table.row_number(i),
                f"left out {{}} to {name}, which is about spans or regions, not whole items.",
            )
    whole = [name for name in columns if name not in regions]
    named = [name for pattern in wanted for name in matching(pattern, columns)]
    criteria = [name for name in named if name in whole]
    if not named:
        criteria = _answer_columns(table, [name for name in whole if name != key], regions)
        export.note(
            ANSWER_COLUMNS_CHOSEN,
            f"read as answers: {listing(criteria)}. {option_name('criterion')} names others.",
        )
        _require_whole_items(table, criteria, regions)
    if any(_value(cell) == cell for name in criteria for cell in table.frame[name].drop_nulls()):
        export.note(
            REGIONS_UNMARKED,
            "this layout does not show whether a choice is about a whole task, as assumed, or one "
            "region of it. If your form uses perRegion or perItem, give the JSON export.",
        )
    if key is None:
        export.notes.append(tool_ids_note(TASK_IDS))
        export.ids_lost = ids_lost(table, [*criteria, *regions])
        if export.ids_lost:
            export.note(OWN_IDS_LOST, export.ids_lost)
    for number, row in table_rows(table):
        if row["annotator"] is None and not any(row[name] for name in criteria):
            continue
        data = {name: row[name] for name in columns if name not in criteria}
        data[LEAD_TIME] = row.get(LEAD_TIME)
        export.answers += [
            Answer(
                row=number,
                item=row[key or "id"],
                rater=None if row["annotator"] == "None" else row["annotator"],
                criterion=name,
                value=[] if (given := _value(row[name])) is None else given,
                role="human",
                time=row.get("created_at"),
                data=data,
            )
            for name in criteria
        ]
    return export


def _rejoined(table: Table) -> Table:
    """JSON_MIN gives one choice as text and several as an object, which makes two columns."""
    frame = table.frame
    for column in [name for name in frame.columns if name.endswith(".choices")]:
        name = column.removesuffix(".choices")
        regional = [f"{name}.{key}" for key in REGION_KEYS if f"{name}.{key}" in frame.columns]
        opening = '{"start": 0, "choices": ' if regional else '{"choices": '
        cell = pl.lit(opening) + pl.col(column) + pl.lit("}")
        if name in frame.columns:
            frame = frame.with_columns(pl.col(name).fill_null(cell)).drop(column)
        else:
            frame = frame.with_columns(cell.alias(column)).rename({column: name})
        if regional:
            frame = frame.drop(other for other in frame.columns if other.startswith(f"{name}."))
    return replace(table, frame=frame)


def results_in(cell: str | None) -> list[Any]:
    """A control gives one result for a whole task, and otherwise one for each region."""
    value = decoded(cell)
    return value if isinstance(value, list) else [] if value is None else [value]


def _about_regions(table: Table, name: str) -> bool:
    cells = [results_in(cell) for cell in table.frame[name].drop_nulls().unique()]
    keys = {key for results in cells for r in results if isinstance(r, dict) for key in r}
    if keys & REGION_KEYS:
        return True
    several = [len(results) > 1 for results in cells]
    # A list in the tasks' own data is the same for all of a task's annotators.
    return any(several) and (bool(keys & set(VALUE_KEYS)) or _differs(table, name))


def _require_whole_items(table: Table, criteria: Sequence[str], regions: Sequence[str]) -> None:
    """One choice about the only region is written just as one about the whole task is."""
    rows = table_rows(table) if regions else []
    for name in criteria:
        answered = [(number, row) for number, row in rows if row[name] is not None]
        for region in regions:
            if answered and all(len(results_in(row[region])) == 1 for _, row in answered):
                number, row = answered[0]
                raise Unreadable(
                    number,
                    f"{quote(row[name])} in {name} may be about the region in {region}, not the "
                    "whole task. Give the JSON export, which says. If it is about the whole "
                    f"task, add {option_name('criterion', name)}.",
                )


def _differs(table: Table, name: str) -> bool:
    """Whether a task's annotators ever differ in a column."""
    return bool(table.frame.select((pl.col(name).n_unique().over("id") > 1).any()).item())


def ids_lost(table: Table, answers: Sequence[str]) -> str | None:
    """Why the tasks cannot be joined on the user's own ids, if that is so."""
    if not _id_overwritten(table, answers):
        return None
    return (
        "the tasks had a field id of their own, and JSON_MIN overwrote it with Label Studio's "
        "task id. Give the full JSON export, which keeps both."
    )


def _id_overwritten(table: Table, answers: Sequence[str]) -> bool:
    """JSON_MIN writes the task id after the task's data, unless the data have an id already."""
    columns = table.frame.columns
    start, end = columns.index("id"), columns.index("annotator")
    if not table.format.startswith("JSON") or start > end:
        return False
    shared = table.frame["id"].is_duplicated().any()
    following = columns[start + 1]
    is_data = following not in (*answers, *OWN_COLUMNS) and not table.frame[following].has_nulls()
    return start == 0 or (is_data and shared and not _differs(table, following))


def _answer_columns(table: Table, columns: Sequence[str], regions: Sequence[str]) -> list[str]:
    """Those that hold a control's JSON, or labels that differ between a task's annotators."""
    sure: list[str] = []
    possible: list[str] = []
    for name in columns:
        values = table.frame[name].drop_nulls()
        if values.is_empty() or ASIDE.fullmatch(fold(name)):
            continue
        varied = len(values) >= 8 and values.n_unique() > 0.9 * len(values)
        if values.str.contains(f"^{_CONTROL.pattern}").any():
            sure.append(name)
        elif not varied and values.str.len_chars().sum() <= _LONGEST_LABEL * len(values):
            (sure if _differs(table, name) else possible).append(name)
    if regions and not sure and not possible:
        return []
    if not sure and (regions or len(possible) != 1):
        aside = (
            f" Answers about regions, as in {listing(regions)}, are no labels." if regions else ""
        )
        raise ReliabilityError(
            f"{table.source}: nothing shows which columns are answers and which are the tasks' "
            f"data.{aside} Name the answers with {option_name('criterion')}. The columns are: "
            f"{listing(columns)}."
        )
    return sure or possible


def _value(cell: str | None) -> Any:
    if cell is None or not _CONTROL.match(cell):
        return cell
    parsed = json.loads(cell)
    return control_value(parsed[0] if isinstance(parsed, list) else parsed)
