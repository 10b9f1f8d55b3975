"""Checks spans against the texts that they were made in."""

from collections.abc import Callable
from typing import TypeAlias

import polars as pl

from reliability.core.errors import ReliabilityError, plural, quote
from reliability.core.notes import Note, NoteKind
from reliability.readers.exports.spans import (
    END,
    SPAN_TEXT,
    START,
    TEXT,
    TEXT_LENGTH,
    UTF16_OFFSETS,
    from_utf16,
)

OFFSETS_MISMATCH = NoteKind(
    "offsets_mismatch",
    "Offsets and recorded words differ.",
    doubt="some spans' offsets do not give their words",
    blocks=True,
)

# Where the row at some position of a frame stands in its source.
Place: TypeAlias = Callable[[pl.DataFrame, int], str]


def documents_of(rows: pl.DataFrame, place: Place) -> pl.DataFrame:
    """Each document's text and text_length, in order. One row of a document may give them."""
    found = rows.select(pl.col("document").unique().sort())
    for column in (TEXT, TEXT_LENGTH):
        if column == TEXT_LENGTH:
            measured = pl.col(TEXT).str.len_chars()
            wrong = rows.filter(pl.col(TEXT_LENGTH) != measured)
            _refuse_first(wrong, place, "text_length is not the length of the text")
            rows = rows.with_columns(pl.col(TEXT_LENGTH).fill_null(measured))
        given = rows.drop_nulls(column)
        first = given.unique("document", keep="first").select("document", column)
        found = found.join(first, on="document", how="left", maintain_order="left")
        other = given.filter(given[column] != found[column].gather(given["document"]))
        _refuse_first(other, place, f"an earlier row gives this item another {column}")
    return found


def _refuse_first(rows: pl.DataFrame, place: Place, fault: str) -> None:
    if rows.height:
        raise ReliabilityError(
            f"{place(rows, 0)}, item {quote(rows['item'][0])}: {fault}. Offsets can be compared "
            "only within one text. Correct it, or give different texts different ids."
        )


def align_offsets(
    spans: pl.DataFrame, documents: pl.DataFrame, place: Place
) -> tuple[pl.DataFrame, list[Note]]:
    """The spans with offsets in code points, all within their texts.

    A span that records its own words shows how its offsets were counted.
    """
    texts = documents[TEXT].to_list()
    starts, ends = spans[START].to_list(), spans[END].to_list()
    converted: list[int] = []
    astray: list[int] = []
    for row, (document, words) in enumerate(spans.select("document", SPAN_TEXT).iter_rows()):
        text = texts[document]
        if text is None or words is None or text[starts[row] : ends[row]] == words:
            continue
        start, end = from_utf16(text, starts[row]), from_utf16(text, ends[row])
        moved = None not in (start, end) and (start, end) != (starts[row], ends[row])
        if moved and text[start:end] == words:
            fits = True
        elif _letters(text[starts[row] : ends[row]]) == _letters(words):
            continue
        else:
            fits = moved and _letters(text[start:end]) == _letters(words)
        if fits:
            starts[row], ends[row] = start, end
        (converted if fits else astray).append(row)
    spans = spans.with_columns(pl.Series(START, starts, pl.Int64), pl.Series(END, ends, pl.Int64))
    lengths = documents[TEXT_LENGTH].gather(spans["document"])
    if len(outside := (spans[END] > lengths).arg_true()):
        row = outside[0]
        raise ReliabilityError(
            f"{place(spans, row)}: the span from {starts[row]} to {ends[row]} lies outside the "
            f"text of item {quote(spans['item'][row])}, which has "
            f"{plural(lengths[row], 'character')}. Count code points from 0, so that an emoji is "
            "one and not two, and give the text as it was marked."
        )
    notes = []
    if converted:
        said = (
            f"Converted the offsets of {plural(len(converted), 'span')} from UTF-16 units, as "
            f"their words showed. The first is at {place(spans, converted[0])}."
        )
        notes.append(Note(UTF16_OFFSETS, said))
    if astray:
        row = astray[0]
        there = texts[spans["document"][row]][starts[row] : ends[row]]
        said = (
            f"The offsets of {plural(len(astray), 'span')} do not give the words recorded with "
            f"them. At {place(spans, row)} they give {quote(there)}, not "
            f"{quote(spans[SPAN_TEXT][row])}. The offsets were used. Check that the text has not "
            "changed since it was marked, line ends included."
        )
        notes.append(Note(OFFSETS_MISMATCH, said))
    return spans, notes


def _letters(text: str) -> str:
    """Tools tidy the spaces in a span's words, and Label Studio spells out a line break."""
    return "".join(text.replace("\\n", "").split())
