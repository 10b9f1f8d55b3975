"""Lines up several sources on their item ids."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import fold, lookup, natural
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Column
from reliability.ingest.codes import encode, normalize_unicode, tidy_ids
from reliability.ingest.raw import RawLabels
from reliability.readers.table import blanks_as_null, text_frame

NO_SHARED_ITEM = NoteKind(
    "no_shared_item",
    "A file's ids match no other file's.",
    doubt="a file shares no item with the rest",
    blocks=True,
    misread=True,
)
UNMATCHED_ITEMS = NoteKind("unmatched_items", "Some items are in only one file.")

_NATURALLY_SORTED, _SAMPLED_IDS = 10_000, 2_000


@dataclass(frozen=True, eq=False)
class Joined:
    """All the items, and for each source where its own items stand among them."""

    size: int
    ids: pl.Series | None
    positions: list[Array | slice]
    notes: list[Note]


def join_items(parts: Sequence[RawLabels]) -> Joined:
    if len({part.source for part in parts}) == 1 and all(_same_items(p, parts[0]) for p in parts):
        return Joined(parts[0].cells.shape[0], parts[0].items, [slice(None)] * len(parts), [])
    keyed = [part.items for part in parts if part.items is not None]
    if len(keyed) < len(parts):
        return _by_position(parts, keyed)
    codes, ids = encode(pl.concat([items.alias("item") for items in keyed]))
    positions = np.split(codes, np.cumsum([len(items) for items in keyed])[:-1])
    return Joined(len(ids), ids, list(positions), _unmatched(parts, positions, ids))


def _same_items(part: RawLabels, other: RawLabels) -> bool:
    if part.items is None or other.items is None:
        return part.items is other.items and part.cells.shape[0] == other.cells.shape[0]
    return part.items is other.items or part.items.equals(other.items)


def _by_position(parts: Sequence[RawLabels], keyed: list[pl.Series]) -> Joined:
    """Matrices in memory have no ids, so their caller has lined up the rows. Files never have."""
    bare = next(part for part in parts if part.items is None)
    if not all(part.in_order for part in parts) or not all(k.equals(keyed[0]) for k in keyed):
        raise ReliabilityError(
            f"{bare.source} has no item ids, and sources are joined on the item, never on row "
            f"order. Add a column named item, name yours with {option_name('item')}, or pass "
            "items=[...]."
        )
    size = bare.cells.shape[0]
    for part in parts:
        if part.cells.shape[0] != size:
            raise ReliabilityError(
                f"{bare.source} has {plural(size, 'row')} but {part.source} has "
                f"{part.cells.shape[0]:,}. Give both one row per item, with None for a gap."
            )
    return Joined(size, keyed[0] if keyed else None, [slice(None)] * len(parts), [])


def _unmatched(parts: Sequence[RawLabels], positions: list[Array], ids: pl.Series) -> list[Note]:
    by_source: dict[str, Array] = {}
    raters: dict[str, set[str]] = {}
    for part, places in zip(parts, positions, strict=True):
        if part.rulings:
            continue
        # One file's roles share its items; two frames may share only a name.
        known = np.array_equal(by_source.get(part.source, places), places)
        source = part.source if known else f"{part.source} ({len(by_source) + 1})"
        by_source[source] = places
        raters.setdefault(source, set()).update(map(fold, part.raters))
    seen = np.bincount(np.concatenate(list(by_source.values())), minlength=len(ids))
    files = Counter(name for names in raters.values() for name in names)
    notes: list[Note] = []
    for source, places in by_source.items() if len(by_source) > 1 else ():
        if not len(alone := places[seen[places] == 1]):
            continue
        text = (
            f"{source}: {len(alone):,} of its {plural(len(places), 'item')} matched no item in "
            f"another source ({_examples(ids.gather(alone))})."
        )
        notes.append(Note(UNMATCHED_ITEMS, text))
        # Another batch of the same raters' work has other items, and nothing is amiss.
        apart = len(alone) == len(places) and all(files[name] == 1 for name in raters[source])
        said = len(by_source) == 2 and any(note.code == NO_SHARED_ITEM for note in notes)
        if apart and not said:
            theirs = np.isin(np.arange(len(ids)), places)
            notes.append(_no_shared_item(source, ids.filter(theirs), ids.filter(~theirs)))
    return notes


def _examples(ids: pl.Series) -> str:
    return listing(quote(name, 30) for name in ids.head(3)) + (", ..." if len(ids) > 3 else "")


def _no_shared_item(source: str, its: pl.Series, others: pl.Series) -> Note:
    remedy = f"cut the ids down to what they share with {option_name('item_pattern')}"
    if pattern := _shared_part(its, others) or _shared_part(others, its):
        remedy = f"add {option_name('item_pattern', pattern)}"
    return Note(
        NO_SHARED_ITEM,
        f"{source} shares no item with the other sources, so its labels are compared with none of "
        f"theirs. It has ids such as {quote(its[0], 30)}, and they have {quote(others[0], 30)}. If "
        f"those are the same items, {remedy}, or name another column with {option_name('item')}.",
        {"item_pattern": pattern} if pattern else None,
    )


def _shared_part(longer: pl.Series, shorter: pl.Series) -> str | None:
    """A pattern that cuts a common start and end off some ids, if that makes most of them match."""
    sample = longer.head(_SAMPLED_IDS).to_list()
    start = _common_start(sample).rstrip("0123456789")
    end = _common_start([name[::-1] for name in sample]).rstrip("0123456789")[::-1]
    pattern = f"{re.escape(start)}0*(.+){re.escape(end)}"
    cores = [found[1] for name in sample if (found := re.fullmatch(pattern, name))]
    return pattern if 2 * shorter.is_in(cores).sum() > min(len(sample), len(shorter)) else None


def _common_start(names: Sequence[str]) -> str:
    places = zip(min(names), max(names), strict=False)
    return "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], places))


def join_columns(
    parts: Sequence[RawLabels], joined: Joined
) -> tuple[dict[str, Column], dict[str, str]]:
    """The columns that describe items, and why the others cannot."""
    merged: dict[str, tuple[pl.Series, str]] = {}
    unusable = {name: why for part in parts for name, why in part.unusable.items()}
    for part, position in zip(parts, joined.positions, strict=True):
        for spelled, values in part.columns.items():
            name = lookup(spelled, merged) or spelled
            if not isinstance(position, slice):
                row = np.full(joined.size, -1)
                row[position] = np.arange(len(position))
                values = values.gather(pl.Series(row).replace(-1, None))
            earlier, source = merged.get(name, (values, part.source))
            if len(clashes := (earlier != values).arg_true()) and joined.ids is not None:
                item = clashes[0]
                unusable[name] = (
                    f"item {quote(joined.ids[item])} has {name} {quote(earlier[item])} in {source} "
                    f"but {quote(values[item])} in {part.source}. Make the files agree."
                )
            merged[name] = earlier.fill_null(values), source
    return {name: _Uncoded(values) for name, (values, _) in merged.items()}, unusable


class _Uncoded(Column):
    """A column that is put in order only if it is used. The items' own ids seldom are."""

    def __init__(self, values: pl.Series) -> None:
        self._values = values

    @cached_property
    def _coded(self) -> Column:
        return as_column(self._values)

    @property
    def codes(self) -> Array:
        return self._coded.codes

    @property
    def names(self) -> Any:
        return self._coded.names


def as_column(values: pl.Series) -> Column:
    """Codes follow the sorted names, so that nothing depends on the order of the rows."""
    codes, names = encode(normalize_unicode(values), sort=True)
    if len(names) > _NATURALLY_SORTED:
        return Column(codes, names)
    text = names.to_list()
    order = sorted(range(len(text)), key=lambda i: natural(text[i]))
    return Column(np.append(np.argsort(order), -1)[codes], [text[i] for i in order])


def given_column(name: str, values: Any, size: int, ids: Any, joined: Joined) -> Column:
    """A column passed as a value per row of the first source (`size` rows, with `ids`).

    A pandas series whose index holds the same ids is matched on them.
    """
    if not hasattr(values, "__len__") or len(values) != size:
        raise ReliabilityError(f"`{name}` needs one value for each of the {plural(size, 'item')}.")
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu" and values.ndim == 1:
        text = pl.Series(values).cast(pl.String)
    else:
        gaps = values.isna() if hasattr(values, "isna") else [False] * size
        cells = [None if gap else value for value, gap in zip(values, gaps, strict=True)]
        text = blanks_as_null(text_frame({name: cells})).to_series()
    if hasattr(values, "reindex") and isinstance(ids, pl.Series):
        index = tidy_ids(text_frame({"item": values.index}).to_series())
        if index.sort().equals(ids.sort()):
            text = text.gather(index.arg_sort()).gather(ids.arg_sort().arg_sort())
    column = as_column(text)
    codes = np.full(joined.size, -1)
    codes[joined.positions[0]] = column.codes
    return Column(codes, column.names)
