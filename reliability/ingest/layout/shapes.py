"""Tables that need a turn before they have items, raters and labels in the usual way."""

import re
from dataclasses import replace
from itertools import combinations

import polars as pl

from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import as_names, fold, lookup, unknown
from reliability.core.notes import Note, NoteKind
from reliability.ingest.layout.items import item_columns, required_column
from reliability.ingest.options import NO_RATER, SHOWN_FIRST, ReadOptions, assignments
from reliability.ingest.vocabulary import GAPS, TIE, TIE_WORDS
from reliability.readers import clues
from reliability.readers.table import Table

INSTRUCTIONS_SKIPPED = NoteKind("instructions_skipped", "Rows under the header held no labels.")
PAIRS_READ = NoteKind("pairs_read", "A pair and its mirror image are one item.")
# The labels of a vote on a pair, which must not depend on the order in which it was shown.
_CANDIDATES = ("first by name", "second by name")
_SIDES = ("left", "right", TIE)
_SAMPLE, _LONGEST_VOTE = 2_000, 30


def without_instructions(table: Table) -> Table:
    """Leave out a codebook's rows under the header: phrases, and nothing like the cells below."""
    most = clues.MOST_INSTRUCTIONS
    if table.export or table.frame.height < most + clues.FEW_ROWS:
        return table
    count = 0
    while count < most and _instructs(table.frame.row(count), table.frame[most : most + _SAMPLE]):
        count += 1
    if not count:
        return table
    phrase = next(cell for cell in table.frame.row(0) if cell and " " in cell)
    text = (
        f"{table.source}: left out {plural(count, 'row')} of instructions under the header, such "
        f"as {quote(phrase, 40)}."
    )
    kept = pl.int_range(table.frame.height, eager=True) >= count
    return table.where(kept).with_notes(Note(INSTRUCTIONS_SKIPPED, text))


def _instructs(row: tuple[str | None, ...], below: pl.DataFrame) -> bool:
    cells = [(cell, column) for cell, column in zip(row, below, strict=True) if cell]
    if len({cell for cell, _ in cells if " " in cell}) < 2:
        return False
    shapes = [(re.sub(r"\d+", "0", c), own.str.replace_all(r"\d+", "0")) for c, own in cells]
    above_labels = {
        cell
        for cell, own in shapes
        if " " in cell and 0 < own.drop_nulls().n_unique() <= clues.MOST_CODES
    }
    # A rare label may be a phrase too, but is short, and does not stand above numbers.
    plain = any(
        cell.count(" ") > 2 or (" " in cell and set(own.drop_nulls()) == {"0"})
        for cell, own in shapes
    )
    return len(above_labels) > 1 and plain and not any(cell in own for cell, own in shapes)


def with_unnamed_raters(table: Table, options: ReadOptions, prefix: str) -> Table:
    """Where nobody's name is known, each of an item's rows gets a number in place of one.

    The `prefix` keeps those of several tables apart.
    """
    if options.rater != NO_RATER:
        return table
    if not (item := item_columns(table, options)):
        raise unknown("item", "item", table.frame.columns, "column", table.source)
    number = pl.lit(prefix) + pl.int_range(1, pl.len() + 1).over(item).cast(pl.String)
    return replace(table, frame=table.frame.with_columns(number.alias(NO_RATER)))


def likely_pair(table: Table) -> list[str]:
    """Two columns such as model_a and model_b that draw on one set of names, and never match."""
    frame = table.frame.head(_SAMPLE)
    stems = {
        name: match for name in frame.columns if (match := clues.PAIR_SIDE.fullmatch(fold(name)))
    }
    for left, right in combinations(() if table.export else stems, 2):
        a, b = frame[left], frame[right]
        if (
            stems[left][1] == stems[right][1]
            and len(frame) >= clues.FEW_ROWS
            and not (a.has_nulls() or b.has_nulls())
        ):
            names = not pl.concat([a, b.alias(left)]).str.contains(r"^[-\d.,]+$").all()
            if names and (a != b).all() and a.is_in(b.implode()).mean() > 0.5:  # type: ignore[operator]
                return [left, right]
    return []


def with_pairs_in_one_order(table: Table, options: ReadOptions) -> Table:
    """Sort each pair's two names, and turn each vote into a choice between those."""
    if not options.pair:
        return table
    left, right = _pair_columns(table, options)
    a, b = (required_column(table, name, "system").str.to_lowercase() for name in (left, right))
    if len(same := (a == b).arg_true()):
        raise ReliabilityError(
            f"{table.place(same[0])}: {quote(a[same[0]])} is on both sides of the pair. Correct "
            "it, or delete the row."
        )

    def chosen(for_left: pl.Series | bool) -> pl.Expr:
        return (
            pl.when((a < b) == for_left)
            .then(pl.lit(_CANDIDATES[0]))
            .otherwise(pl.lit(_CANDIDATES[1]))
        )

    frame = table.frame.with_columns(
        pl.min_horizontal(a, b).alias(left),
        pl.max_horizontal(a, b).alias(right),
        chosen(True).alias(SHOWN_FIRST),
    )
    label = options.label_column(frame.columns)
    keys = (*item_columns(table, options), *options.describing_items(), options.rater or "rater")
    for name in [label] if label else [name for name in frame.columns if not lookup(name, keys)]:
        side = _sides(frame[name], a, b, options)
        if not label and side.is_in([*_SIDES]).sum() <= frame[name].count() / 2:
            continue  # no votes, but a fact about the pair
        # A long reply without a vote is left to count as invalid.
        unknown_votes = ~side.is_in([*_SIDES, *GAPS]) & (side.str.len_chars() <= _LONGEST_VOTE)
        if len(odd := unknown_votes.arg_true()):
            raise ReliabilityError(
                f"{table.place(odd[0], name)}: {quote(vote := frame[name][odd[0]])} names no side, "
                "system or tie. Say what each such vote means with "
                f"{option_name('map', f'{vote}=A')}, or =B, or =tie, or = alone for no vote."
            )
        turned = pl.when(side.is_in(_SIDES[:2])).then(chosen(side == _SIDES[0]))
        frame = frame.with_columns(
            turned.when(side == TIE)
            .then(pl.lit(TIE))
            .when(side != "")
            .then(frame[name])
            .alias(name)
        )
    text = (
        f"{table.source}: a pair is one item, whichever of {left} and {right} each system is in. A "
        f"vote is for the system that is {_CANDIDATES[0]}, or {_CANDIDATES[1]}."
    )
    return replace(table, frame=frame).with_notes(Note(PAIRS_READ, text))


def _sides(votes: pl.Series, a: pl.Series, b: pl.Series, options: ReadOptions) -> pl.Series:
    """Each vote as one of `_SIDES`, or else as it stands. A reply's is its last in [[brackets]].

    Where systems are called A or 1, the reading that explains more of the votes comes first.
    """
    spelled = {fold(k): fold(v) for k, v in assignments("map", options.map, "SPELLING=LABEL")}
    votes = votes.str.to_lowercase().str.replace(r"(?s).*\[\[(.+?)\]\].*", "$1").replace(spelled)
    meanings = dict.fromkeys((*TIE_WORDS, *clues.ARENA_TIES), TIE)
    for side, column, words in zip(
        _SIDES, (a, b), (clues.LEFT_WORDS, clues.RIGHT_WORDS), strict=False
    ):
        meanings |= dict.fromkeys((fold(column.name), *words), side)
    bare = votes.str.replace(clues.SIDE_NOUN, "")
    by_side = pl.select(
        pl.coalesce(
            own.replace_strict(meanings, default=None, return_dtype=pl.String)
            for own in (votes, bare)
        )
    ).to_series()
    by_name = pl.select(
        pl.when(votes == a).then(pl.lit(_SIDES[0])).when(votes == b).then(pl.lit(_SIDES[1]))
    ).to_series()
    names_first = by_name.count() >= by_side.is_in(_SIDES[:2]).sum()
    return pl.select(
        pl.coalesce(*((by_name, by_side) if names_first else (by_side, by_name)), votes)
    ).to_series()


def _pair_columns(table: Table, options: ReadOptions) -> list[str]:
    names = as_names(options.pair)
    if len(set(names)) != 2:
        raise ReliabilityError(
            f"{option_name('pair')} takes two columns, as in model_a,model_b, not {listing(names)}."
        )
    found = [lookup(name, table.frame.columns) for name in names]
    if None in found:
        raise unknown("pair", names[found.index(None)], table.frame.columns, "column", table.source)
    return [str(name) for name in found]
