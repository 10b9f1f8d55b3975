"""CoNLL: a token and its tags on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import StringIO
from itertools import islice

import polars as pl

from reliability.core.errors import ReliabilityError, plural, quote
from reliability.core.names import lookup
from reliability.readers.content import Content
from reliability.readers.rows import column_numbers, named, no_header
from reliability.readers.table import Request, Table, blanks_as_null, column_names, require_room

# BIO, and its forms with marks for a span's last or only token: BIOES and BILOU.
TAG = r"^(?:O|([BIESLU])(?:[-_](.+))?)$"
TOKEN = "token"
SENTENCE_COLUMNS = ("sentence", "sentence_id", "sent_id", "sentence #", "doc_id", "document")

_TAG = re.compile(TAG)
_NAMED = re.compile(r"#\s*sent_id\s*=\s*(.*\S)")
_HEAD_BYTES, _HEAD_LINES = 50_000, 1_000


def are_tags(cells: Sequence[str]) -> bool:
    """Whether nearly all cells are tags. Grades and blood types lack either the O or a label."""
    tags = [found for cell in cells if (found := _TAG.match(cell))]
    marks = {found[1] for found in tags}
    plain = marks <= {None, "B", "I"} or any(found[2] for found in tags)
    return len(tags) > 0.8 * len(cells) and None in marks and plain


def read_conll(content: Content, request: Request) -> Table | None:
    """None unless the text is CoNLL. Quotes are tokens like any other."""
    head = content.utf8()[:_HEAD_BYTES].decode(errors="ignore")
    separator = "\t" if "\t" in head else None
    top = list(islice(_tokens(head, separator), _HEAD_LINES))
    if len(top) < 2 or len(first := top[0][2]) < 2:
        return None
    below = {"O", *(cell for _, _, cells in top[1:] for cell in cells[1:])}
    # A rater may be called B.
    header = not any(tag[2] or tag[0] in below for tag in map(_TAG.match, first[1:]) if tag)
    last = [cell for _, _, cells in top[header:] for cell in cells[1:][-1:] if cell.strip("_ ")]
    if not are_tags(last) or (header and top[0][1] == top[-1][1]):
        return None
    numbers, sentences, rows = zip(*_tokens(content.text(), separator), strict=True)
    require_room(content.source, len(rows) * len(first))
    for number, cells in zip(numbers, rows, strict=True):
        if len(cells) != len(first):
            raise ReliabilityError(
                f"{content}, row {number}: {quote(' '.join(cells))} has "
                f"{plural(len(cells), 'cell')}, and the first row has {len(first)}. Give each "
                "token a tag from each rater, with _ for none."
            )
    names = column_names(content.source, first) if header else column_numbers(len(first))
    frame = pl.DataFrame(rows[header:], dict.fromkeys(names, pl.String), orient="row")
    rows_at = pl.Series(numbers[header:]).to_numpy()
    table = Table(content.source, content.stem, "CoNLL", blanks_as_null(frame), rows_at)
    if not header:
        if not (request.columns or request.spans):
            raise no_header(table)
        table = named(table, request.columns or _usual_names(table.frame), is_data=True)
    if not request.spans or any(
        lookup(n, table.frame.columns) for n in ("item", *SENTENCE_COLUMNS)
    ):
        return table
    return replace(table, frame=table.frame.with_columns(item=pl.Series(sentences[header:])))


def _usual_names(frame: pl.DataFrame) -> list[str]:
    """The tokens are in the first column that is no counter, and each column of tags is a rater."""
    tags = [name for name in frame.columns[1:] if holds_tags(frame[name])]
    counted = frame.width > len(tags) + 1 and frame["1"].str.contains(r"^\d+$").all()
    names = {name: f"rater{i}" if len(tags) > 1 else "label" for i, name in enumerate(tags, 1)}
    return [TOKEN if n == ("2" if counted else "1") else names.get(n, "_") for n in frame.columns]


def holds_tags(column: pl.Series) -> bool:
    cells = column.drop_nulls().str.strip_chars()
    return are_tags(cells.filter(cells != "_").head(_HEAD_LINES).to_list())


def _tokens(text: str, separator: str | None) -> Iterator[tuple[int, str, list[str]]]:
    """Each token's line number, sentence and cells. A sentence has its `sent_id`, or a number."""
    count, name, sentence = 0, None, None
    for number, line in enumerate(StringIO(text, newline=None), 1):
        cells = line.rstrip("\n").split(separator)
        comment = line.startswith("#") and not (len(cells) > 1 and _TAG.match(cells[-1].strip()))
        if comment and (len(cells) == 1 or separator is None):
            if found := _NAMED.match(line):
                name, sentence = found[1], None
        elif not line.strip() or line.startswith("-DOCSTART-"):
            sentence = None
        else:
            if sentence is None:
                count += 1
                sentence, name = name or str(count), None
            yield number, sentence, cells
