"""Disagreements on spans, shown in their text."""

from collections.abc import Iterator, Sequence

from reliability.core.errors import listing
from reliability.estimators.spans.matching import KINDS
from reliability.evaluation.report import words
from reliability.evaluation.report.listings import IN_JSON, rows_of
from reliability.evaluation.spans.disagreements import around
from reliability.evaluation.spans.report.answer import KIND_WORDS
from reliability.evaluation.spans.result import PassageRow, SpanFindings, SpanRow
from reliability.render.document import (
    NONE,
    Block,
    Cell,
    Listing,
    ListingColumn,
    ListingRows,
    Marked,
    Paragraph,
    Section,
    TextTable,
    shortened,
)

_SHOWN, _VERSIONS, _NAMES = 10, 6, 6
_COLUMNS = (
    ListingColumn("item"),
    ListingColumn("kind", "category"),
    ListingColumn("start", "number"),
    ListingColumn("end", "number"),
    ListingColumn("passage", "prose"),
    ListingColumn("spans", "prose", detail=True),
)


def disagreement_sections(result: SpanFindings) -> list[Section]:
    counts = result.disagreement_counts
    if not (total := sum(counts.values())):
        return []
    rows = [
        [kind, words.count(counts[kind]), words.percent(counts[kind] / total), KIND_WORDS[kind]]
        for kind in KINDS
    ]
    note = "A span counts once for each other rater who differs from it."
    everything = Listing("passages", lambda: _rows(result.disagreements), IN_JSON, printed=10)
    return [
        Section(
            "Disagreements", [TextTable(["kind", "count", "share", "meaning"], rows, note, (0, 3))]
        ),
        Section("Disagreements in their text", [], "report", lambda: [*_tables(result)]),
        Section("Every disputed passage", [everything], "report"),
    ]


def _tables(result: SpanFindings) -> Iterator[Block]:
    for kind in KINDS:
        if passages := [row for row in result.disagreements if row["kind"] == kind]:
            yield Paragraph(f"{kind.capitalize()}: {KIND_WORDS[kind]}.")
            yield TextTable(
                ["item", "raters", "label", "offsets", "text"],
                [cells for passage in passages[:_SHOWN] for cells in _versions(passage)],
                words.more_rows(len(passages), _SHOWN, "such passages"),
                left=range(5),
            ).without_empty_columns()


def _versions(passage: PassageRow) -> Iterator[list[str]]:
    """A row for each way in which the passage was marked."""
    for i, span in enumerate(passage["spans"][:_VERSIONS]):
        text = Marked.of(*around(passage, span["start"], span["end"]))
        yield [
            "" if i else passage["item"],
            listing(span["raters"], _NAMES),
            span["label"],
            f"{span['start']}-{span['end']}",
            NONE if passage["context"] is None else text,
        ]
    if (more := len(passage["spans"]) - _VERSIONS) > 0:
        yield ["", "others", f"{more:,} more", NONE, NONE]
    if passage["unmarked"]:
        yield ["", _unmarked(passage), "(not marked)", NONE, NONE]


def _unmarked(passage: PassageRow) -> str:
    named = passage["unmarked_raters"][:_NAMES]
    more = passage["unmarked"] - len(named)
    return listing(named) + (f" and {more:,} more" if more else "")


def _rows(passages: Sequence[PassageRow]) -> ListingRows:
    return rows_of(_COLUMNS, map(_cells, passages), len(passages))


def _cells(passage: PassageRow) -> list[Cell]:
    lines = [_line(passage, span) for span in passage["spans"]]
    if passage["unmarked"]:
        lines.append(f"{_unmarked(passage)}: not marked")
    start, end = passage["start"], passage["end"]
    text = None if passage["context"] is None else Marked.of(*around(passage, start, end))
    return [passage["item"], passage["kind"], start, end, text, "\n".join(lines)]


def _line(passage: PassageRow, span: SpanRow) -> str:
    marked = shortened(around(passage, span["start"], span["end"])[1], 120)
    place = f"{span['start']}-{span['end']}"
    return f"{listing(span['raters'], _NAMES)}: {span['label']}, {place} {marked}".rstrip()
