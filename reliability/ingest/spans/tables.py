"""One table's rows of spans, under common names and checked against their texts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import polars as pl

from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import as_names, lookup, matching, unknown
from reliability.core.notes import Note, NoteKind
from reliability.core.spans import OFFSET_LIMIT
from reliability.ingest.layout.span_shapes import UNLABELLED
from reliability.ingest.layout.statuses import row_statuses, status_notes
from reliability.ingest.layout.table_layout import Layout
from reliability.ingest.options import ReadOptions
from reliability.readers.exports.spans import (
    END,
    SPAN_TEXT,
    START,
    TEXT,
    TEXT_LENGTH,
    UTF16_OFFSETS,
    from_utf16,
)
from reliability.readers.table import CRITERION, Table, blanks_as_null

SPANS_UNLABELLED = NoteKind("spans_unlabelled", "The spans have no labels.")
TEXT_IS_THE_SPAN = NoteKind("text_is_the_span", "The column of text holds each span's words.")

SPANS_TRIMMED = NoteKind("spans_trimmed", "Spaces at the edges of spans were left out.")
OFFSETS_MISMATCH = NoteKind(
    "offsets_mismatch",
    "Offsets and recorded words differ.",
    doubt="some spans' offsets do not give their words",
    blocks=True,
    misread=True,
)

# Where the row at some position of a frame stands in its source.
Place: TypeAlias = Callable[[pl.DataFrame, int], str]


@dataclass(frozen=True, eq=False)
class SpanTable:
    """`layout` finds items and raters, and has each row's position in place of its label.

    `rows` has the columns start, end, label, text, text_length, span_text, repeat and status.
    """

    layout: Layout
    rows: pl.DataFrame

    @property
    def only_marked(self) -> bool:
        """Whether nothing shows that the table would list a rater who marked nothing."""
        empty = self.rows[START].is_null() & (self.rows["status"] == "ok")
        return not self.layout.table.export and not empty.any()


def span_table(table: Table, options: ReadOptions, text: str | None) -> SpanTable:
    """Find and check a table's columns. `text` names the one that holds the documents."""
    table = _one_criterion(table, options)
    columns = table.frame.columns
    names = {name: lookup(name, columns) for name in (START, END, TEXT_LENGTH, SPAN_TEXT, "repeat")}
    names[TEXT] = lookup(TEXT if table.export else text or TEXT, columns) or lookup(TEXT, columns)
    names["label"] = lookup(options.label or "label", columns) or lookup("label", columns)
    if names[START] is None or names[END] is None:
        raise ReliabilityError(
            f"{option_name('spans', True)}: {table.source} needs a row per span, with the columns "
            f"item, rater, start, end and label, or else BIO tags or lists of [start, end, label]. "
            f"It has: {listing(columns)}."
        )
    verbatim = {names[TEXT], names[SPAN_TEXT]}
    others = table.frame.select(name for name in columns if name not in verbatim)
    table = replace(table, frame=table.frame.with_columns(blanks_as_null(others)))
    blank, statuses = pl.lit(None, pl.String), row_statuses(table)
    rows = table.frame.select(
        **{name: blank if column is None else pl.col(column) for name, column in names.items()},
        status=pl.lit("ok") if statuses is None else statuses,
    ).with_columns(
        *(_offsets(table, names[name]).alias(name) for name in (START, END, TEXT_LENGTH)),
        pl.col("repeat").cast(pl.Float64, strict=False).fill_null(0),
    )
    table = table.with_notes(*status_notes(table, str(names[START])))
    if names["label"] is None:
        rows = rows.with_columns(
            label=pl.when(pl.col(START).is_not_null()).then(pl.lit(UNLABELLED))
        )
        table = table.with_notes(
            Note(
                SPANS_UNLABELLED,
                f"{table.source} has no column label, so all its spans are of one kind. If they "
                f"have labels, name the column with {option_name('label')}.",
            )
        )
    _require_spans(table, rows)
    if not table.export and _quotes_spans(rows):
        rows = rows.with_columns(pl.col(TEXT).alias(SPAN_TEXT), blank.alias(TEXT))
        said = f"{table.source}: {quote(names[TEXT])} holds each span's words, not the whole text."
        table = table.with_notes(Note(TEXT_IS_THE_SPAN, said))
    # The layout needs none of these, and would take some of them for answers.
    used = {*names.values(), lookup("status", columns)} - {
        lookup(n, columns) for n in _ids(options)
    }
    frame = table.frame.drop(filter(None, used))
    numbers = pl.Series(np.arange(frame.height)).cast(pl.String)
    table = replace(table, frame=frame.with_columns(numbers.alias("label")))
    layout = replace(Layout.of(table, replace(options, label="label")), label="label")
    if not layout.item:
        raise unknown("item", "item", columns, "column", table.source)
    return SpanTable(layout, rows)


def _ids(options: ReadOptions) -> tuple[str, ...]:
    return (*as_names(options.item), *as_names(options.cluster), *as_names(options.by))


def _one_criterion(table: Table, options: ReadOptions) -> Table:
    """Spans that answer different questions may lie in different texts, so they are not pooled."""
    if (column := lookup(CRITERION, table.frame.columns)) is None:
        return table
    known = table.frame[column].drop_nulls().unique(maintain_order=True).to_list()
    if len(known) < 2:
        return table
    chosen = [name for pattern in as_names(options.criterion) for name in matching(pattern, known)]
    if len(chosen) != 1:
        raise ReliabilityError(
            f"{table.source} has spans for several questions: {listing(known)}. Choose one with "
            f"{option_name('criterion')}."
        )
    return table.where((table.frame[column] == chosen[0]).fill_null(False))


def _offsets(table: Table, column: str | None) -> pl.Series:
    if column is None:
        return pl.repeat(None, table.frame.height, dtype=pl.Int64, eager=True)
    written = table.frame[column].replace(["NA", "NaN", "nan"], None)
    numbers = written.cast(pl.Float64, strict=False)
    usable = ((numbers % 1 == 0) & (numbers.abs() < OFFSET_LIMIT)).fill_null(False)
    if len(faulty := (written.is_not_null() & ~usable).arg_true()):
        raise ReliabilityError(
            f"{table.place(faulty[0], column)}: {quote(written[faulty[0]])} is no count of "
            "characters. Give a whole number, counting from 0."
        )
    return numbers.cast(pl.Int64)


def _require_spans(table: Table, rows: pl.DataFrame) -> None:
    start, end = rows[START], rows[END]
    nothing = "If the rater marked nothing, leave start, end and label blank."
    for faulty, fault in (
        (start.is_null() != end.is_null(), f"has only one of its offsets. Give both. {nothing}"),
        (start < 0, "starts before its text. Offsets count from 0."),
        (end < start, "ends before it starts. Correct its offsets."),
        (end == start, f"covers no character, since the end is not included. {nothing}"),
        (start.is_not_null() & rows["label"].is_null(), "has no label. Give it one, or delete it."),
    ):
        if len(found := (faulty & (rows["status"] == "ok")).arg_true()):
            edges = (start[found[0]], end[found[0]])
            first, last = ("a blank" if edge is None else edge for edge in edges)
            raise ReliabilityError(
                f"{table.place(found[0])}: the span from {first} to {last} {fault}"
            )


def _quotes_spans(rows: pl.DataFrame) -> bool:
    """Whether the column of texts holds only what was marked, as many tools write it."""
    given = rows.drop_nulls([START, TEXT])
    as_long = given[TEXT].str.len_chars() == given[END] - given[START]
    return bool(2 * (as_long & (given[START] > 0)).sum() > (given[START] > 0).sum())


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


def trim_spaces(
    spans: pl.DataFrame, documents: pl.DataFrame, place: Place
) -> tuple[pl.DataFrame, list[Note]]:
    """The spans without the spaces at their edges, which a double click or a drag takes in."""
    texts, starts, ends = documents[TEXT].to_list(), spans[START].to_list(), spans[END].to_list()
    trimmed = []
    for row, (document, words) in enumerate(spans.select("document", SPAN_TEXT).iter_rows()):
        words = texts[document][starts[row] : ends[row]] if texts[document] else words or ""
        if 0 < len(words.strip()) < len(words) == ends[row] - starts[row]:
            starts[row] += len(words) - len(words.lstrip())
            ends[row] -= len(words) - len(words.rstrip())
            trimmed.append(row)
    if not trimmed:
        return spans, []
    said = (
        f"Trimmed the spaces at the edges of {plural(len(trimmed), 'span')}. The first is at "
        f"{place(spans, trimmed[0])}."
    )
    spans = spans.with_columns(pl.Series(START, starts), pl.Series(END, ends))
    return spans, [Note(SPANS_TRIMMED, said)]


def _letters(text: str) -> str:
    """Tools tidy the spaces in a span's words, and Label Studio spells out a line break."""
    return "".join(text.replace("\\n", "").split())
