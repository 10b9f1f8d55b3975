"""Numbers the distinct values of a column of text, such as ids."""

from itertools import accumulate
from math import ceil
from typing import NamedTuple, TypeVar, cast

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.cells import code_type
from reliability.core.threads import in_threads

# A long column is worked in parts, so that no step needs a copy of all of it.
_PART = 250_000
_SAMPLE = 1_000
# Up to this many values, comparing each with every cell is quicker than hashing the cells.
_FEW = 10
_SLOTS_PER_VALUE = 4
_Text = TypeVar("_Text", pl.Series, pl.Expr)


def encode(column: pl.Series, *, sort: bool = False) -> tuple[Array, pl.Series]:
    """Each cell's position among a text column's distinct values (-1 for null), and those values.

    The values are in the order of their first use, unless `sort`.
    """
    codes, values = _encoded(column, sort=sort)
    return codes.astype(np.int32, copy=False), values


def narrow_codes(column: pl.Series) -> tuple[Array, pl.Series]:
    """As `encode`, in the smallest type of integer. Arithmetic on these codes may overflow."""
    codes, values = _encoded(column, sort=False)
    return codes.astype(code_type(len(values)), copy=False), values


def _encoded(column: pl.Series, *, sort: bool) -> tuple[Array, pl.Series]:
    if (column := column.alias("value")).is_empty():
        return np.zeros(0, dtype=np.int32), column
    codes, values = _by_runs(column) if _has_runs(column) else _by_rounds(column)
    if not sort and not values.has_nulls():
        return codes, values
    kept = values.is_not_null().arg_true()
    order = kept.gather(values.drop_nulls().arg_sort()) if sort else kept
    position = np.full(len(values), -1, dtype=code_type(len(values)))
    position[order.to_numpy()] = np.arange(len(order))
    return position[codes], values.gather(order)


def _has_runs(column: pl.Series) -> bool:
    """Whether there are many values, and equal ones stand together, as an item's rows often do."""
    head = column.head(_SAMPLE)
    return head.n_unique() > _FEW and _run_starts(head, slice(0, len(head))).mean() <= 0.5


def _run_starts(column: pl.Series, part: slice) -> Array:
    """Which of a part's cells differ from the one above."""
    cells = column[max(part.start - 1, 0) : part.stop].rechunk()
    starts = cells[1:].ne_missing(cells[:-1]).to_numpy()
    return starts if part.start else np.append(True, starts)


def _by_runs(column: pl.Series) -> tuple[Array, pl.Series]:
    """Factorize the first cell of each run, then repeat its code."""
    parts, run = _parts(column), np.empty(len(column), dtype=np.int32)

    def heads_of(part: slice) -> pl.Series:
        run[part] = starts = _run_starts(column, part)
        np.cumsum(run[part], out=run[part])
        return column[part].filter(starts)

    pieces = list(in_threads(heads_of, parts))
    for part, earlier in zip(parts, accumulate(map(len, pieces), initial=0), strict=False):
        run[part] += earlier - 1
    heads = pl.concat(pieces, rechunk=False)
    if heads.hash().n_unique() == len(heads):
        return run, heads
    codes, values = _by_rounds(heads)
    return codes[run], values


def _by_rounds(column: pl.Series) -> tuple[Array, pl.Series]:
    """Polars' own categories take several times as long where there are millions of ids."""
    codes, first_rows = _numbered(column, seed=0)
    return codes, _cells_at(column, first_rows)


class _Round(NamedTuple):
    """The `codes` hold for all cells but the `pending`. `first_rows` has each code's first use."""

    codes: Array
    first_rows: Array
    pending: Array


def _numbered(column: pl.Series, seed: int) -> tuple[Array, Array]:
    """Each cell's code, and each code's first row. Null counts as a value."""
    usual = column.head(_SAMPLE).arg_unique().to_numpy()
    compare = seed == 0 and len(usual) <= _FEW
    codes, first_rows, pending = _by_comparing(column, usual) if compare else _by_hash(column, seed)
    if not pending.any():
        return codes, first_rows
    rows = np.flatnonzero(pending)
    further, further_firsts = _numbered(column.filter(pending), seed + 1)
    codes = codes.astype(np.int32, copy=False)
    codes[rows] = further + len(first_rows)
    first_rows = np.concatenate([first_rows, rows[further_firsts]])
    order = np.argsort(first_rows, kind="stable")
    position = np.empty(len(order), dtype=np.int32)
    position[order] = np.arange(len(order))
    return position[codes], first_rows[order]


def _by_comparing(column: pl.Series, first_rows: Array) -> _Round:
    """Numbers the few values that stand in some rows."""
    codes, values = np.empty(len(column), dtype=np.int8), column.gather(first_rows)
    period = len(values)

    def cycles(cells: pl.Series) -> bool:
        """Whether the values come round in one order, as a panel's raters often do."""
        return cells[period:].equals(cells[:-period])

    def unknown(part: slice) -> Array:
        cells, rows = column[part], part.stop - part.start
        if cycles(cells.head(_SAMPLE)) and cycles(cells):
            cells = cells.head(period)
        found = np.full(len(cells), -1, dtype=np.int8)
        for code in range(len(values)):
            found += cells.eq_missing(values[code : code + 1]).to_numpy().view(np.int8) * (code + 1)
        codes[part] = np.tile(found, ceil(rows / len(found)))[:rows]
        return codes[part] < 0

    return _Round(codes, first_rows, np.concatenate(list(in_threads(unknown, _parts(column)))))


def _by_hash(column: pl.Series, seed: int) -> _Round:
    """Numbers each value that is the first to fall in its slot of a hash table."""
    rows, parts = len(column), _parts(column)
    bits = (_SLOTS_PER_VALUE * (cast(int, column.approx_n_unique()) + _SAMPLE)).bit_length()
    slots, first_in_slot = np.empty(rows, dtype=np.int32), np.full(1 << bits, rows, dtype=np.int32)

    def slots_of(part: slice) -> Array:
        return (column[part].hash(seed).to_numpy() >> (64 - bits)).view(np.int64)

    for part, found in zip(parts, in_threads(slots_of, parts), strict=True):
        slots[part] = found
        np.minimum.at(first_in_slot, found, np.arange(part.start, part.stop, dtype=np.int32))
    first_rows = np.sort(first_in_slot[first_in_slot < rows])
    code_of_slot = first_in_slot  # which is not needed again
    code_of_slot[slots[first_rows]] = np.arange(len(first_rows))
    codes, values = slots, _cells_at(column, first_rows)

    def differ(part: slice) -> Array:
        codes[part] = code_of_slot.take(slots[part])
        return values.gather(codes[part].view(np.uint32)).ne_missing(column[part]).to_numpy()

    return _Round(codes, first_rows, np.concatenate(list(in_threads(differ, parts))))


def _cells_at(column: pl.Series, rising_rows: Array) -> pl.Series:
    """As `gather`, which is slow on a column that was read in blocks."""
    wanted = np.zeros(rising_rows[-1] + 1, dtype=bool)
    wanted[rising_rows] = True
    return column.head(len(wanted)).filter(wanted).rechunk()


def _parts(column: pl.Series) -> list[slice]:
    rows = len(column)
    return [slice(start, min(start + _PART, rows)) for start in range(0, rows, _PART)]


def tidy_ids(ids: _Text) -> _Text:
    """Ids in one Unicode form, with no outer spaces, and with non-breaking spaces as plain ones."""
    if isinstance(ids, pl.Series) and not _any_match(ids, "[^ -~]|^ | $"):
        return ids
    return ids.str.normalize("NFC").str.replace_all("[\u00a0\u2007\u202f]", " ").str.strip_chars()


def normalize_unicode(texts: pl.Series) -> pl.Series:
    """Texts in one Unicode form."""
    return texts.str.normalize("NFC") if _any_match(texts, "[[:^ascii:]]") else texts


def _any_match(texts: pl.Series, pattern: str) -> bool:
    query = texts.to_frame().lazy().select(pl.first().str.contains(pattern).any())
    return bool(query.collect(engine="streaming").item())


def natural_keys(ids: pl.Series) -> pl.Series:
    """Texts that sort as `names.natural` does: each number is padded to the longest one's width."""
    parts, part = ids.str.to_lowercase().str.extract_all("[0-9]+|[^0-9]+"), pl.element()
    digits = ids.str.extract_all("[0-9]+").explode().str.len_bytes().fill_null(0)
    width = int(digits.to_numpy().max(initial=0))
    # A number ends the text before it, so it comes before any character.
    number = pl.when(part.str.contains("^[0-9]")).then("\0" + part.str.pad_start(width))
    return parts.list.eval(number.otherwise(part)).list.join("")
