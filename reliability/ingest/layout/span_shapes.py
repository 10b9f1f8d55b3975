"""Tags on tokens, and lists of spans in cells, as a table with a row per span."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from reliability.core.errors import ReliabilityError, listing, option_name, plural, quote
from reliability.core.names import fold, lookup
from reliability.core.notes import Note, NoteKind
from reliability.ingest.layout.items import item_columns, required_column
from reliability.ingest.options import ReadOptions
from reliability.ingest.vocabulary import GAPS
from reliability.readers import clues
from reliability.readers.conll import SENTENCE_COLUMNS, TAG, TOKEN, holds_tags
from reliability.readers.exports.answers import decoded
from reliability.readers.exports.spans import END, START, TEXT, TEXT_LENGTH, HoldsSpans, Span
from reliability.readers.table import Table, text_frame

TAGS_AS_SPANS = NoteKind("tags_as_spans", "Tags on tokens were read as spans.")
UNOPENED_SPANS = NoteKind("unopened_spans", "A tag such as I-LOC began a span.")

UNLABELLED = "span"
_TOKEN_COLUMNS = (TOKEN, "tokens", "word", "words", "form", TEXT)
_SAMPLE = 200


class _Answer(NamedTuple):
    """What one column says of the document that begins at `row`."""

    row: int
    column: str
    spans: Sequence[Span]


def bio_columns(table: Table) -> list[str]:
    """The columns that hold tags such as B-PER, I-PER and O. None do unless one marks a span."""
    columns = [cells for cells in table.frame.iter_columns() if holds_tags(cells)]
    marked = any(cells.str.contains("^[BISU][-_].|^I$").any() for cells in columns)
    return [cells.name for cells in columns] if marked else []


def as_span_rows(table: Table, options: ReadOptions) -> Table:
    """If spans are asked for, a table that has them in another shape gets a row for each."""
    if table.export or (lookup(START, table.frame.columns) and lookup(END, table.frame.columns)):
        return table
    if not options.spans:
        _require_whole_items(table, options)
    elif columns := _chosen(table, _list_columns(table), options):
        answers = [
            _Answer(row, name, _listed(table, row, name))
            for name in columns
            for row in table.frame[name].is_not_null().arg_true()
        ]
        return _long(table, answers, columns, options)
    elif columns := _chosen(table, bio_columns(table), options):
        return _from_tags(table, columns, options)
    return table


def _require_whole_items(table: Table, options: ReadOptions) -> None:
    """Refuse lists of spans where labels are expected, lest they be read as sets of tags."""
    if not (lists := _list_columns(table)):
        return
    columns, request = table.frame.columns, options.request()
    jobs = (*clues.ITEM_COLUMNS, TEXT, "rater", *options.describing_items())
    free = [n for n in columns if not lookup(n, jobs) and not clues.ASIDE.fullmatch(fold(n))]
    label = options.label_column(columns)
    read = [label] if label else [name for name in free if request.names_a_rater([name])] or free
    if read and set(read) <= set(lists):
        raise HoldsSpans(table.source, table.format)


def _chosen(table: Table, columns: list[str], options: ReadOptions) -> list[str]:
    """The column that `label` names, or else all, each a rater's."""
    if (label := options.label_column(columns)) is not None:
        return [label]
    if len(columns) > 1 and _rater_column(table, options):
        raise ReliabilityError(
            f"{table.source} has a column of raters, and spans in {listing(columns)}. Choose one "
            f"with {option_name('label')}."
        )
    return columns


def _rater_column(table: Table, options: ReadOptions) -> str | None:
    columns = table.frame.columns
    usual = (name for name in columns if clues.RATER_COLUMN.fullmatch(fold(name)))
    people = (name for name in usual if not holds_tags(table.frame[name]))
    found = lookup(options.rater or "rater", columns) or next(people, None)
    return None if found in _list_columns(table) else found


def _long(
    table: Table, answers: Sequence[_Answer], columns: Sequence[str], options: ReadOptions
) -> Table:
    """A row for each span, or for an answer without one. A lone column is the file's rater."""
    marked = [(answer, span) for answer in answers for span in answer.spans or [Span()]]
    rows = np.array([answer.row for answer, _ in marked], dtype=int)
    label = options.label_column(columns) or "label"
    added = {name: [span[i] for _, span in marked] for i, name in enumerate((START, END, label))}
    if len(columns) > 1 or options.request().names_a_rater(columns):
        added["rater"] = [answer.column for answer, _ in marked]
    kept = table.frame.drop(
        *columns, *filter(None, (lookup(n, table.frame.columns) for n in added))
    )
    frame = pl.DataFrame([*(cells.gather(rows) for cells in kept), *text_frame(added)])
    ids = None if table.ids is None else table.ids.gather(rows)
    return replace(table, frame=frame, rows=table.row_numbers()[rows], ids=ids)


def _as_span(written: Any) -> Span | None:
    """[start, end, label], or an object with those keys."""
    if isinstance(written, dict):
        written = [written.get(key) for key in (START, END, "label")]
    if not isinstance(written, list | tuple) or len(written) != 3:
        return None
    *offsets, label = written
    whole = all(str(offset).removeprefix("-").removesuffix(".0").isdecimal() for offset in offsets)
    return Span(*written) if whole and isinstance(label, str) else None


def _list_columns(table: Table) -> list[str]:
    """The columns of lists of spans. Beside those, or alone, one may have only empty lists."""
    found, empty = [], []
    for cells in table.frame.head(100 * _SAMPLE).select(pl.col(pl.String)).iter_columns():
        if 2 * (starts := cells.str.starts_with("[")).sum() <= cells.count():
            continue
        lists = [decoded(cell) for cell in cells.filter(starts & (cells != "[]")).head(_SAMPLE)]
        if not lists:
            empty.append(cells.name)
        elif any(isinstance(each, list) and any(map(_as_span, each)) for each in lists):
            found.append(cells.name)
    return found + [name for name in empty if len(found) > 1 or fold(name) == "label"]


def _listed(table: Table, row: int, column: str) -> list[Span]:
    written = decoded(table.frame[column][row].strip())
    members = written if isinstance(written, list) else [written]
    spans = [span for member in members if (span := _as_span(member))]
    if len(spans) < len(members):
        fault = next(member for member in members if _as_span(member) is None)
        raise ReliabilityError(
            f"{table.place(row, column)}: {quote(fault)} is no span. Write a list such as "
            '[[0, 4, "PLACE"]], or [] if nothing was marked.'
        )
    return spans


def _from_tags(table: Table, columns: Sequence[str], options: ReadOptions) -> Table:
    """A document's text is its tokens, with a space between them."""
    known = [name for name in table.frame.columns if name not in columns]
    token = next(
        filter(None, (lookup(n, known) for n in (*options.needs.texts, *_TOKEN_COLUMNS))), None
    )
    usual = next(filter(None, (lookup(n, known) for n in ("item", *SENTENCE_COLUMNS))), None)
    item = [usual] if usual and not options.item else list(item_columns(table, options))
    if not item:
        raise ReliabilityError(
            f"{table.source} has tags in {listing(columns)}, but nothing says which sentence each "
            f"token is in. Name that column with {option_name('item')}."
        )
    rater = _rater_column(table, options)
    words = table.frame[token].fill_null("_").to_list() if token else None
    texts: dict[int, str | int] = {}
    answers: list[_Answer] = []
    unopened: list[str] = []
    tags = {name: _tags(table, name) for name in columns}
    for rows in _documents(table, item, rater):
        sizes = [len(words[row]) + 1 if words else 1 for row in rows]
        starts = [0, *accumulate(sizes)]
        texts[rows[0]] = " ".join(words[row] for row in rows) if words else len(rows)
        for name in columns:
            if len(blank := [row for row in rows if tags[name][row] is None]) == len(rows):
                continue
            if blank:
                raise ReliabilityError(
                    f"{table.place(blank[0], name)} has no tag, though other tokens of its "
                    "sentence have one. Write O for a token outside every span."
                )
            spans = []
            for first, last, label, opened in _runs([tags[name][row] for row in rows]):
                spans.append(Span(starts[first], starts[last + 1] - bool(words), label))
                unopened += [] if opened else [table.place(rows[first], name)]
            answers.append(_Answer(rows[0], name, spans))
    whole = {token or TEXT_LENGTH: map(texts.get, range(table.frame.height))}
    frame = table.frame.with_columns(text_frame(whole))
    if token and not lookup(token, (*options.needs.texts, TEXT)):
        frame = frame.drop(lookup(TEXT, known) or []).rename({token: TEXT})
    if not options.item:
        frame = frame.with_columns(item=frame[item[0]])
    counted = (
        "a space between tokens" if token else f"a character per token, lacking {quote(TOKEN)}"
    )
    text = f"{table.source}: read the tags in {listing(columns)} as spans, counting {counted}."
    notes = [Note(TAGS_AS_SPANS, text)]
    if unopened:
        text = (
            f"{unopened[0]}: a tag that continues no span was taken to begin one, as in IOB1 "
            f"({plural(len(unopened), 'time')} in all)."
        )
        notes.append(Note(UNOPENED_SPANS, text))
    return _long(replace(table, frame=frame), answers, columns, options).with_notes(*notes)


def _documents(table: Table, item: Sequence[str], rater: str | None) -> Iterator[list[int]]:
    """The rows of each document, and of each rater in a long table."""
    ids = list(zip(*(required_column(table, name, "item") for name in item), strict=True))
    raters = required_column(table, rater, "rater").to_list() if rater else [""] * len(ids)
    seen = set()
    for key, group in groupby(
        sorted(range(len(ids)), key=raters.__getitem__), lambda row: (raters[row], ids[row])
    ):
        rows = list(group)
        if key in seen:
            raise ReliabilityError(
                f"{table.place(rows[0])}: item {quote('/'.join(key[1]))} begins a second time. "
                "Keep a sentence's tokens together and in order, under an id of its own, and "
                f"name that column with {option_name('item')}."
            )
        seen.add(key)
        yield rows


def _tags(table: Table, column: str) -> list[Any]:
    """Each token's mark and label, or None for a gap."""
    cells = table.frame[column].str.strip_chars()
    given = ~cells.str.to_lowercase().is_in([*GAPS, "_"]).fill_null(True)
    if len(faulty := (given & ~cells.str.contains(TAG)).arg_true()):
        raise ReliabilityError(
            f"{table.place(faulty[0], column)}: {quote(cells[faulty[0]])} is no tag. Write O, or a "
            "letter and a label, as in B-PER and I-PER."
        )
    marks = cells.str.extract(TAG, 1).fill_null("O")
    labels = cells.str.extract(TAG, 2).fill_null(UNLABELLED)
    return [(m, label) if ok else None for m, label, ok in zip(marks, labels, given, strict=True)]


def _runs(tags: Sequence[tuple[str, str]]) -> list[tuple[int, int, str, bool]]:
    """Each span's first and last token, its label, and whether its first tag is one that opens."""
    runs: list[tuple[int, int, str, bool]] = []
    for i, (mark, label) in enumerate(tags):
        if mark in "IEL" and i and tags[i - 1][0] in "BI" and fold(tags[i - 1][1]) == fold(label):
            runs[-1] = (runs[-1][0], i, *runs[-1][2:])
        elif mark != "O":
            runs.append((i, i, label, mark in "BSU"))
    return runs
