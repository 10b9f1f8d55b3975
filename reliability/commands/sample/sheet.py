"""The sheet that the humans fill in, and the files that it goes to."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from reliability.commands.sample.blinding import require_blind, require_neutral_names
from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, quote
from reliability.core.names import fold, lookup
from reliability.core.ratings import Ratings
from reliability.core.sheet import (
    COMMENT,
    FINAL_LABEL,
    ITEM,
    ITEM_KEY,
    LABEL,
    RATER,
    SHEET_KEY,
    ItemKey,
    SheetKey,
)
from reliability.core.spelling import option_name
from reliability.evaluation.design import item_ids
from reliability.ingest.merge.combine import CRITERIA_AS_GROUPS
from reliability.readers.table import CRITERION

# In a path, this stands for each human's name.
EACH_RATER = "{rater}"
_OUR_COLUMNS = (ITEM, RATER, LABEL, FINAL_LABEL, ITEM_KEY, SHEET_KEY)
_PAGES = (".html", ".htm")
# Names that a spreadsheet takes for a number or a date, and saves in another form.
_REWRITTEN = re.compile(r"(?![1-9]\d{0,8}$)[\d\W]*\d([\d\W]*|e[-+]?\d+)", re.IGNORECASE)


def shown_columns(ratings: Ratings, names: Sequence[str]) -> list[str]:
    """The columns that `text` names. One that may give away a judge's answer is refused."""
    require_neutral_names(names, judges=[ratings.raters[i] for i in ratings.with_role("judge")])
    columns = list(dict.fromkeys(ratings.column_name("text", name) for name in names))
    for column in columns:
        _require_free(column, _OUR_COLUMNS)
    require_blind(ratings, columns)
    return columns


def blind_sheet(
    ratings: Ratings,
    items: Array,
    *,
    columns: Sequence[str],
    variables: Sequence[str],
    work: Mapping[str, Array],
    key: SheetKey,
) -> pl.DataFrame:
    """A row for each label that is wanted.

    Parameters
    ----------
    ratings, items
        The verdicts, and the positions of the items to label, in the sheet's order.
    columns
        The texts to show.
    variables
        Those of a coding sheet. Each item gets a row for every one.
    work
        For each human, a mask of their `items`. With nobody, the sheet has no column of raters.
    key
        The draw that the sheet is to name.
    """
    ids = item_ids(ratings).gather(items)
    sheet = pl.DataFrame(
        {ITEM: ids} | {name: ratings.columns[name].texts(items) for name in columns}
    )
    criteria = _criteria(ratings, items, ids)
    if criteria is not None:
        sheet = sheet.select(ITEM, criteria, pl.exclude(ITEM, *_named(CRITERION, columns)))
    if work:
        rater, row = np.nonzero(np.array(list(work.values())))
        sheet = sheet[row].insert_column(1, pl.Series(RATER, list(work)).gather(rater))
    if variables:
        sheet = sheet.drop(_named(CRITERION, columns))
        each = pl.Series(CRITERION, list(variables) * sheet.height)
        sheet = sheet[np.repeat(np.arange(sheet.height), len(variables))].insert_column(1, each)
        keys = [ItemKey(*row) for row in sheet.select(ITEM, CRITERION).rows()]
    elif criteria is not None:
        pairs = sheet.select(ITEM, CRITERION).rows()
        keys = [ItemKey(item.removesuffix(f"/{name}"), name) for item, name in pairs]
    else:
        keys = [ItemKey(item) for item in sheet[ITEM]]
    return sheet.with_columns(
        pl.lit(None, pl.String).alias(LABEL),
        pl.Series(ITEM_KEY, [each_key.cell() for each_key in keys]),
        pl.lit(key.cell()).alias(SHEET_KEY),
    )


def _criteria(ratings: Ratings, items: Array, ids: pl.Series) -> pl.Series | None:
    """Each item's criterion, if reading put that at the end of its id."""
    column = lookup(CRITERION, ratings.columns)
    if column is None or all(note.code != CRITERIA_AS_GROUPS for note in ratings.reading.notes):
        return None
    criteria = ratings.columns[column].texts(items).alias(CRITERION)
    return criteria if ids.str.ends_with(pl.lit("/" + criteria)).fill_null(False).all() else None


def _named(name: str, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if fold(column) == name]


def is_page(path: Path) -> bool:
    """Whether a sheet is to be a page for the browser."""
    return path.suffix.lower() in _PAGES


def design_beside(to: Path) -> Path:
    """Where a sheet's design is saved, unless another place is given."""
    stem = to.stem.replace(EACH_RATER, "").strip(" -_.") or "sample"
    return to.with_name(f"{stem}.design.json")


def sheet_parts(sheet: pl.DataFrame, to: Path, judges: Sequence[str]) -> dict[Path, pl.DataFrame]:
    """The rows for each file: one file, or one for each human. Each of them will read back."""
    if to.suffix.lower() not in (".csv", ".xlsx", *_PAGES):
        raise ReliabilityError(f"{option_name('to')}: {to} must end in .csv, .xlsx or .html.")
    for column in sheet.columns if is_page(to) else ():
        _require_free(column, [COMMENT])
    if RATER not in sheet:
        _require_one_human(to, judges)
        return {to: sheet}
    humans = sheet[RATER].unique(maintain_order=True)
    for name in filter(_REWRITTEN.fullmatch, humans if to.suffix.lower() == ".csv" else ()):
        raise ReliabilityError(
            f"{option_name('assign')}: a spreadsheet would rewrite the name {quote(name)}. Put a "
            "word before it, or write the sheet as xlsx."
        )
    if is_page(to) and len(humans) > 1 and EACH_RATER not in to.name:
        to = to.with_stem(f"{to.stem}-{EACH_RATER}")
    if EACH_RATER not in to.name:
        return {to: sheet}
    for name in filter(re.compile(r'[\\/:*?"<>|\x00-\x1f]').search, humans):
        raise ReliabilityError(
            f"{option_name('assign')}: {quote(name)} cannot be part of a file's name."
        )
    return {
        to.with_name(to.name.replace(EACH_RATER, name)): sheet.filter(pl.col(RATER) == name)
        for name in humans
    }


def _require_one_human(to: Path, judges: Sequence[str]) -> None:
    """With nobody assigned, the human is named after the sheet's file."""
    if EACH_RATER in to.name:
        raise ReliabilityError(
            f"{option_name('to')}: {EACH_RATER} needs the humans' names. Give them with "
            f"{option_name('assign')}."
        )
    if judge := lookup(to.stem, judges):
        raise ReliabilityError(
            f"{option_name('to')}: the labels in {to} would come back under the name of the judge "
            f"{quote(judge)}. Choose another name, or name the human with {option_name('assign')}."
        )


def _require_free(column: str, ours: Sequence[str]) -> None:
    if fold(column) in ours:
        raise ReliabilityError(
            f"{option_name('text')}: the sheet has its own column {quote(column)}. Leave this "
            "one out, or rename it."
        )
