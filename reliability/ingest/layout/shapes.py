"""Tables that need a turn before they have items, raters and labels in the usual way."""

import re
from dataclasses import replace

import polars as pl

from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import as_names, fold, lookup, unknown
from reliability.core.notes import Note, NoteKind
from reliability.ingest.layout.items import item_columns, required_column
from reliability.ingest.layout.table_layout import Layout
from reliability.ingest.options import NO_RATER, SHOWN_FIRST, ReadOptions
from reliability.ingest.vocabulary import TIE_WORDS
from reliability.readers import clues
from reliability.readers.table import Table

INSTRUCTIONS_SKIPPED = NoteKind("instructions_skipped", "Rows under the header held no labels.")
PAIRS_READ = NoteKind("pairs_read", "A pair and its mirror image are one item.")
# The labels of a vote on a pair, which must not depend on the order in which it was shown.
_CANDIDATES = ("first by name", "second by name")
_SAMPLE = 2_000


def without_instructions(table: Table) -> Table:
    """Leave out a codebook's rows under the header: phrases, and nothing like the cells below."""
    most = clues.MOST_INSTRUCTIONS
    if table.export or table.frame.height < most + clues.FEW_ITEMS:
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
    return len(above_labels) > 1 and not any(cell in own for cell, own in shapes)


def with_unnamed_raters(table: Table, options: ReadOptions) -> Table:
    """Where nobody's name is known, each of an item's rows gets a number in place of one."""
    if options.rater != NO_RATER:
        return table
    if not (item := item_columns(table, options)):
        raise unknown("item", "item", table.frame.columns, "column", table.source)
    number = pl.int_range(1, pl.len() + 1).over(item).cast(pl.String)
    return replace(table, frame=table.frame.with_columns(number.alias(NO_RATER)))


def with_pairs_in_one_order(table: Table, options: ReadOptions) -> Table:
    """Sort each pair's two names, and turn each vote into a choice between those."""
    if not options.pair:
        return table
    frame, (left, right) = table.frame, _pair_columns(table, options)
    a, b = (required_column(table, name, "system") for name in (left, right))
    if len(same := (a == b).arg_true()):
        raise ReliabilityError(
            f"{table.place(same[0])}: {quote(a[same[0]])} is on both sides of the pair. Correct "
            "it, or delete the row."
        )
    first, second = (pl.lit(name) for name in _CANDIDATES)
    on_left, on_right = (
        pl.when(a < b).then(first).otherwise(second),
        pl.when(a < b).then(second).otherwise(first),
    )
    frame = frame.with_columns(
        pl.min_horizontal(a, b).alias(left),
        pl.max_horizontal(a, b).alias(right),
        on_left.alias(SHOWN_FIRST),
    )
    layout, votes = Layout.of(replace(table, frame=frame), options), []
    for name in layout.raters if layout.wide else [str(layout.label)]:
        vote = frame[name].str.to_lowercase()
        for_left = vote.is_in([fold(left), *clues.LEFT_WORDS]) | (vote == a.str.to_lowercase())
        for_right = vote.is_in([fold(right), *clues.RIGHT_WORDS]) | (vote == b.str.to_lowercase())
        tied = vote.is_in([*TIE_WORDS, *clues.ARENA_TIES])
        if (for_left | for_right | tied).sum() > vote.count() / 2 or not layout.wide:
            choice = pl.when(for_left).then(on_left).when(for_right).then(on_right)
            votes.append(choice.when(tied).then(pl.lit("tie")).otherwise(frame[name]).alias(name))
    text = (
        f"{table.source}: a pair is one item, whichever of {left} and {right} each system is in. A "
        f"vote is for the system that is {_CANDIDATES[0]}, or {_CANDIDATES[1]}."
    )
    return replace(table, frame=frame.with_columns(votes)).with_notes(Note(PAIRS_READ, text))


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
