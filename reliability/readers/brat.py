"""brat's standoff files: NAME.ann beside NAME.txt, in a folder for each rater."""

import re
from dataclasses import dataclass, fields, replace
from pathlib import Path

from reliability.core.errors import ReliabilityError, quote
from reliability.core.notes import NoteKind
from reliability.readers.content import load
from reliability.readers.exports.answers import OTHER_ANSWERS_LEFT_OUT, Answer, ExportTable
from reliability.readers.exports.spans import EMPTY_TAKEN_AS_READ, HoldsSpans, Span, SpanExport
from reliability.readers.table import Request, Table, text_frame

FRAGMENTS_AS_SPANS = NoteKind("fragments_as_spans", "Each fragment of a span counts as a span.")

FORMAT = "brat"
_TEXT_BOUND = re.compile(r"T[^\t]*\t(\S+) (-?\d+ -?\d+(?:;-?\d+ -?\d+)*)(?:\t(.*))?")
# Relations, events, attributes, normalizations, notes and equivalences.
_OTHER = re.compile(r"[REAMN#*][^\t]*\t.*")
_FILE, _LINE = "brat file", "brat line"


@dataclass(frozen=True, eq=False)
class _Standoff(ExportTable):
    """Its rows come from several files."""

    def place(self, row: int, column: str | None = None) -> str:
        return f"{self.frame[_FILE][int(row)]}, row {self.frame[_LINE][int(row)]}"


def is_brat(path: Path) -> bool:
    """Whether a path is an annotation file, or a folder with some."""
    if path.is_dir():
        return next(path.rglob("*.ann"), None) is not None
    return path.suffix == ".ann" and path.is_file()


def read_brat(path: Path, request: Request) -> Table:
    """The folder names the rater, and a file's path within it the item."""
    if not request.spans:
        raise HoldsSpans(str(path), FORMAT)
    folder = path if path.is_dir() else path.parent
    export, lines = SpanExport(FORMAT), []
    files = sorted(path.rglob("*.ann")) if path.is_dir() else [path]
    for number, file in enumerate(files, 1):
        spans = _spans(file, export)
        lines += [line for line, _ in spans] or [1]
        if not spans:
            export.note(
                EMPTY_TAKEN_AS_READ,
                "a file without a span was taken to mean that the rater read the text and marked "
                "nothing. brat also keeps one for a text that they never opened: delete those.",
            )
        answer = Answer(
            row=number,
            item=file.relative_to(folder).with_suffix("").as_posix(),
            rater=folder.resolve().name,
            criterion="spans",
            value=[span for _, span in spans],
            role=None,
            data={_FILE: str(file)},
        )
        text = file.with_suffix(".txt")
        export.add(answer, _utf8(text) if text.is_file() else None)
    table = export.table(str(path), folder.resolve().name)
    values = {entry.name: getattr(table, entry.name) for entry in fields(table)}
    return replace(_Standoff(**values), frame=table.frame.with_columns(text_frame({_LINE: lines})))


def _spans(file: Path, export: SpanExport) -> list[tuple[int, Span]]:
    """A file's text-bound annotations, each after its line's number."""
    spans = []
    for number, line in enumerate(re.split(r"\r?\n", _utf8(file).removeprefix("\ufeff")), 1):
        if found := _TEXT_BOUND.fullmatch(line):
            label, offsets, words = found.groups()
            if len(fragments := [part.split() for part in offsets.split(";")]) > 1:
                words = None
                export.note(FRAGMENTS_AS_SPANS, "each fragment of a broken span counts as a span.")
            spans += [(number, Span(start, end, label, words)) for start, end in fragments]
        elif _OTHER.fullmatch(line):
            export.note(OTHER_ANSWERS_LEFT_OUT, "left out relations, events, attributes and notes.")
        elif line.strip():
            raise ReliabilityError(
                f"{file}, row {number}: {quote(line)} is no brat annotation. A span is an id, a "
                "tab, its label and offsets, a tab, and its words. Correct the line, or delete it."
            )
    return spans


def _utf8(file: Path) -> str:
    """Line ends stay as they are, since the offsets count them."""
    try:
        return load(file).data.decode()
    except UnicodeDecodeError:
        raise ReliabilityError(f"{file} is not UTF-8, as brat's files are. Convert it.") from None
