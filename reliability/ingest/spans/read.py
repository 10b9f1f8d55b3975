"""The way in for spans: files and frames, joined on the document."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from reliability.core import limits
from reliability.core.cells import Sparse
from reliability.core.errors import (
    ReliabilityError,
    listing,
    option_name,
    plural,
    quote,
    suggestion,
)
from reliability.core.names import as_names, fold, lookup, natural, tidy, unknown
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Column, Ratings
from reliability.core.reading import Reading, Respelled
from reliability.core.scale import Scale
from reliability.core.spans import Spans
from reliability.ingest.codes import encode
from reliability.ingest.entry import are_tables
from reliability.ingest.layout.extract import describe, describe_facts
from reliability.ingest.layout.opening import open_sources
from reliability.ingest.layout.roles import assign_roles
from reliability.ingest.merge.combine import REPEATS_SETTLED
from reliability.ingest.merge.join import NO_SHARED_ITEM
from reliability.ingest.merge.rater_names import similar_rater_notes
from reliability.ingest.merge.vocabularies import NO_SHARED_LABEL
from reliability.ingest.options import ReadOptions, assignments
from reliability.ingest.spans.tables import (
    Place,
    SpanTable,
    align_offsets,
    documents_of,
    span_table,
    trim_spaces,
)
from reliability.readers.exports.spans import END, START, TEXT, TEXT_LENGTH
from reliability.readers.table import CRITERION

SKIPPED_ANSWERS = NoteKind("skipped_answers", "Answers marked as skipped were left out.")
REPEATED_SPANS = NoteKind("repeated_spans", "A rater's repeated spans count once.")
NO_EMPTY_ANSWERS = NoteKind(
    "no_empty_answers",
    "No row says that a rater marked nothing.",
    doubt="a rater with no row for a text is taken not to have read it",
)

# The reading options that mean something for spans.
HONOURED = (
    *("spans", "humans", "judges", "gold", "raters", "item", "item_pattern", "rater", "label"),
    *("labels", "map", "repeats", "cluster", "by", "columns", "sheet", "criterion", "exclude"),
    "progress",
)
# A rater with fewer spans may share no label with the others by chance.
_FEW_SPANS = 5


def read_spans(sources: Sequence[Any], options: ReadOptions, text: str | None = None) -> Spans:
    """Read and join tables of spans.

    Parameters
    ----------
    sources
        Paths and data frames.
    options
        How to read them. Only those in `HONOURED` are looked at.
    text
        The column that holds the documents, if it is not called text.
    """
    if not are_tables(sources):
        raise ReliabilityError(
            f"{option_name('spans', True)} reads files and data frames in memory, with the columns "
            "item, rater, start, end and label. Collect a lazy table first."
        )
    opened = open_sources(sources, options.needing(texts=as_names(text and [text])))
    _require_columns([source.table.frame.columns for source in opened], options, text)
    tables = [span_table(source.table, options, text) for source in opened]
    assigned, notes = assign_roles([table.layout for table in tables], options)
    parts = [_rows(i, table, assigned[i], options) for i, table in enumerate(tables) if assigned[i]]
    rows = pl.concat(parts, how="diagonal")
    notes += [note for table in tables for note in table.layout.table.notes]

    def place(frame: pl.DataFrame, row: int) -> str:
        return tables[frame["table"][row]].layout.table.place(frame["row"][row])

    roles = _roles(assigned)
    document, items = encode(rows["item"])
    position = {fold(name): i for i, name in enumerate(roles)}
    rater = rows["rater"].replace_strict({n: position[fold(n)] for n in rows["rater"].unique()})
    rows = rows.with_columns(document=document, number=rater)
    documents = documents_of(rows, place)
    columns = {name: _column(rows, name, len(items), place) for name in _design(options)}
    if skipped := rows.filter(pl.col("status") != "ok").n_unique(["document", "number"]):
        said = f"Left out {plural(skipped, 'answer')} marked as skipped, missing or invalid."
        notes.append(Note(SKIPPED_ANSWERS, said))
    rows = _settled(rows.filter(status="ok"), options, place, notes)
    keys, answer = np.unique(
        rows["document"].to_numpy().astype(np.int64) * len(roles) + rows["number"].to_numpy(),
        return_inverse=True,
    )
    rows, scale, mapped = _labelled(rows.with_columns(answer=answer), options, place)
    marked, misplaced = align_offsets(rows.drop_nulls("code"), documents, place)
    marked, trimmed = trim_spaces(marked, documents, place)
    distinct = marked.select("document", START, END, "code", "answer").unique().sort(pl.all())
    if twice := marked.height - distinct.height:
        said = f"{plural(twice, 'span')} repeated another of the same rater's, and counted once."
        notes.append(Note(REPEATED_SPANS, said))
    shape = (len(items), len(roles))
    ratings = Ratings(
        cells=Sparse(*np.divmod(keys, len(roles)), np.zeros(len(keys), np.int8), shape),
        raters=tuple(roles),
        roles=tuple(roles.values()),
        scale=scale,
        items=items,
        columns=columns,
        reading=Reading(
            sources=tuple(
                describe(table.layout, source.path) | {"layout": "spans"}
                for table, source in zip(tables, opened, strict=True)
            )
            + tuple(describe_facts(opened, options)),
            settings=options.given(),
            mapped=mapped,
        ),
    ).with_design(cluster=options.cluster, by=options.by)
    terse = rows.filter(pl.col("table").is_in([i for i, t in enumerate(tables) if t.only_marked]))
    spans = Spans(
        ratings=ratings,
        answer=distinct["answer"].to_numpy(),
        start=distinct[START].to_numpy(),
        end=distinct[END].to_numpy(),
        label=distinct["code"].to_numpy(),
        lengths=documents[TEXT_LENGTH].fill_null(-1).to_numpy(),
        texts=documents[TEXT].to_list(),
        only_marked=np.isin(np.arange(len(roles)), terse["number"].to_numpy()),
    )
    notes += [*misplaced, *trimmed, *similar_rater_notes(ratings), *isolation_notes(spans)]
    notes += absence_notes(rows, tables, spans)
    return replace(spans, ratings=ratings.with_notes(*dict.fromkeys(notes)))


def _design(options: ReadOptions) -> list[str]:
    return list(dict.fromkeys((*as_names(options.cluster), *as_names(options.by))))


def _require_columns(
    headers: Sequence[Sequence[str]], options: ReadOptions, text: str | None
) -> None:
    """A column that an option names must be in at least one of the tables."""
    columns = list(dict.fromkeys(name for header in headers for name in header))
    named = {flag: getattr(options, flag) for flag in ("item", "rater", "label", "cluster", "by")}
    named |= {"text": text, "criterion": options.criterion and CRITERION}
    for flag, names in named.items():
        for name in as_names(names):
            if lookup(name, columns) is None:
                raise unknown(flag, name, columns, "column", "the tables of spans")


def _rows(
    number: int, table: SpanTable, roles: dict[str, str | None], options: ReadOptions
) -> pl.DataFrame:
    """The rows of the raters who are read, each with its item, rater and place."""
    raw = table.layout.extract(list(roles))
    cells, frame = raw.cells.sparse(), table.layout.table.frame
    row = np.array(raw.spellings, dtype=int)[cells.code]
    design = {
        f"design {name}": frame[column].gather(row)
        for name in _design(options)
        if (column := lookup(name, frame.columns))
    }
    return table.rows[row].with_columns(
        item=pl.Series(raw.items).gather(cells.item),
        rater=pl.Series(raw.raters).gather(cells.rater),
        table=number,
        row=row,
        **design,
    )


def _roles(assigned: Sequence[dict[str, str | None]]) -> dict[str, str | None]:
    """Everyone's role, by name. Names that differ only in form are one rater's."""
    names: dict[str, str] = {}
    roles: dict[str, str | None] = {}
    for spelled, role in (pair for table in assigned for pair in table.items()):
        name = names.setdefault(fold(spelled), spelled)
        if role and roles.get(name) not in (None, role):
            raise ReliabilityError(
                f"{quote(name)} is a {roles[name]} in one file and a {role} in another. Give each "
                "rater one role."
            )
        roles[name] = role or roles.get(name)
    return {name: roles[name] for name in sorted(roles, key=natural)}


def _column(rows: pl.DataFrame, name: str, documents: int, place: Place) -> Column:
    """A cluster's or a group's column, which must have one value per document."""
    codes, values = encode(rows[f"design {name}"], sort=True)
    document, given = rows["document"].to_numpy(), np.flatnonzero(codes >= 0)
    found = np.full(documents, -1)
    found[document[given[::-1]]] = codes[given[::-1]]
    if len(clashes := given[found[document[given]] != codes[given]]):
        row = int(clashes[0])
        raise ReliabilityError(
            f"{place(rows, row)}: {name} is {quote(values[int(codes[row])])}, but an earlier row "
            f"of the item has {quote(values[int(found[document[row]])])}. Give it one value."
        )
    return Column(found, values.to_list())


def _settled(
    rows: pl.DataFrame, options: ReadOptions, place: Place, notes: list[Note]
) -> pl.DataFrame:
    """One answer per rater and document. Another file or another `repeat` is another answer."""
    if options.repeats in ("majority", "keep"):
        raise ReliabilityError(
            f"{option_name('repeats', options.repeats)} is not for spans. Give first or last."
        )
    rows = rows.with_columns(turn=pl.struct("table", "repeat").rank("dense"))
    kept = pl.col("turn").max() if options.repeats == "last" else pl.col("turn").min()
    counts = pl.col("turn") == kept.over("document", "number")
    if (others := rows.filter(~counts)).is_empty():
        return rows
    if options.repeats in (None, "error"):
        raise ReliabilityError(
            f"{place(others, 0)}: {quote(others['rater'][0])} marked item "
            f"{quote(others['item'][0])} more than once. Say which answer counts, with "
            f"{option_name('repeats', 'first')} or {option_name('repeats', 'last')}."
        )
    repeated = plural(others.n_unique(["document", "number"]), "time")
    said = f"A rater did a document again {repeated}. Their {options.repeats} answer counts."
    notes.append(Note(REPEATS_SETTLED, said))
    return rows.filter(counts)


def _labelled(
    rows: pl.DataFrame, options: ReadOptions, place: Place
) -> tuple[pl.DataFrame, Scale, tuple[Respelled, ...]]:
    """The rows with each span's `code`, which is null where there is none or `map` drops it."""
    renamed = {fold(old): new for old, new in assignments("map", options.map, "OLD=NEW")}
    declared = as_names(options.labels)
    names = {fold(name): name for name in declared}
    uses = (
        rows["label"].drop_nulls().value_counts().sort("count", "label", descending=[True, False])
    )
    meant, mapped = {}, []
    for spelled, count in uses.iter_rows():
        wanted = tidy(renamed.get(fold(spelled), spelled))
        its_rows = rows.filter(label=spelled) if wanted else rows.clear()
        if len(placeless := its_rows[START].is_null().arg_true()):
            raise ReliabilityError(
                f"{place(its_rows, placeless[0])}: the label {quote(spelled)} has no start and "
                "end. Give them. If it means that nothing was marked, add "
                f"{option_name('map', f'{spelled}=')}."
            )
        if wanted and declared and fold(wanted) not in names:
            raise ReliabilityError(
                f"{place(its_rows, 0)}: {quote(spelled)} is not among {option_name('labels')}."
                f"{suggestion(spelled, declared)} Add it, or rename it with {option_name('map')}."
            )
        meant[spelled] = names.setdefault(fold(wanted), wanted) if wanted else None
        if meant[spelled] != spelled:
            mapped.append(
                Respelled(
                    {"from": spelled, "to": meant[spelled], "count": count, "described": False}
                )
            )
        if len(names) > limits.CATEGORIES:
            raise ReliabilityError(
                f"The spans have more than {limits.CATEGORIES:,} labels, such as {quote(spelled)}. "
                f"Name the column of labels with {option_name('label')}."
            )
    if not any(meant.values()):
        raise ReliabilityError("Nobody marked a span, so there is nothing to compare.")
    labels = tuple(names.values() if declared else sorted(names.values(), key=natural))
    codes = {spelled: labels.index(name) for spelled, name in meant.items() if name}
    code = rows["label"].replace_strict(codes, default=None, return_dtype=pl.Int64)
    return rows.with_columns(code=code), Scale(labels, declared=bool(declared)), tuple(mapped)


def isolation_notes(spans: Spans) -> Iterator[Note]:
    """Raters who share no document or no label with anyone, as when files spell them otherwise."""
    ratings, size = spans.ratings, len(spans.ratings.raters)
    if size < 2:
        return
    names = np.array(ratings.raters, dtype=object)
    shared = np.bincount(spans.answer_document)[spans.answer_document] > 1
    met = np.bincount(spans.answer_rater, shared, size) > 0
    if (alone := ~met & (np.bincount(spans.answer_rater, minlength=size) > 0)).any():
        yield Note(
            NO_SHARED_ITEM,
            f"Nobody else did any of the documents of {listing(names[alone], 5)}, so they are "
            f"compared with no one. Make the ids match, or use {option_name('item_pattern')}.",
        )
    rater, label = np.unique(np.stack([spans.rater, spans.label]), axis=1)
    in_common = np.bincount(rater, np.bincount(label)[label] > 1, size) > 0
    apart = ~in_common & (np.bincount(spans.rater, minlength=size) >= _FEW_SPANS)
    if apart.any() and len(set(rater)) > 1:
        theirs = [ratings.scale.labels[code] for code in label[apart[rater]]]
        yield Note(
            NO_SHARED_LABEL,
            f"Nobody else uses the labels of {listing(names[apart], 5)} ({listing(theirs, 5)}). "
            f"If they are other names for the same labels, use {option_name('map')}.",
        )


def absence_notes(rows: pl.DataFrame, tables: Sequence[SpanTable], spans: Spans) -> list[Note]:
    """A table that lists only spans cannot tell an empty answer from none."""
    ratings = spans.ratings
    done = np.bincount(spans.answer_rater, minlength=len(ratings.raters))
    lacking = rows.filter(done[rows["number"].to_numpy()] < ratings.n_items)["table"].unique()
    silent = [
        tables[number].layout.table.source
        for number in lacking.sort()
        if tables[number].only_marked
    ]
    said = (
        f"No row of {listing(silent, 3)} says that a rater marked nothing, so a rater without a "
        "row for a document is taken not to have seen it. If they saw it, the figures may be too "
        "high: add a row with start, end and label blank."
    )
    return [Note(NO_EMPTY_ANSWERS, said)] if silent else []
