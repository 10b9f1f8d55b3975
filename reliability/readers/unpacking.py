"""The files within gzip and zip."""

import gzip
import re
import zlib
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import PurePath, PurePosixPath

from reliability.core import limits
from reliability.core.errors import ReliabilityError, listing, quote
from reliability.core.names import natural
from reliability.core.notes import Note, NoteKind
from reliability.readers.archive import open_archive, read_member
from reliability.readers.content import Content, read_at_most
from reliability.readers.kinds import kind_of

MEMBERS_LEFT_OUT = NoteKind("members_left_out", "Some files of an archive were not read.")

_GZIP = b"\x1f\x8b"
# Endings that follow a file's own extension. Bedrock adds `.out` to its results.
_OUTER_SUFFIXES = (".gz", ".gzip", ".out")
_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|\._|~\$|\.DS_Store$|Thumbs\.db$|desktop\.ini$)")
# What pandas writes for a table with no rows, as doccano does for a member who approved nothing.
_EMPTY = re.compile(rb'\s*+(\[\]|"")?\s*+')
_DOCUMENT = re.compile(
    r"(^|/)(readme|licen[cs]e)(\.\w+)?$|\.(md|pdf|docx?|html?|png|jpe?g|py|r|ipynb)$", re.IGNORECASE
)


@dataclass
class Unpacked:
    """The files that a source holds. Their `size` counts against one limit."""

    files: list[Content] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    size: int = 0

    def add(self, content: Content, layers: int = 0) -> None:
        if layers > limits.PACKING:
            raise ReliabilityError(
                f"{content} is packed more than {limits.PACKING} times over. Unpack it first."
            )
        while content.suffix in _OUTER_SUFFIXES:
            content = replace(content, name=content.name.with_suffix(""))
        if content.data.startswith(_GZIP):
            self.add(self._gunzipped(content), layers + 1)
        elif kind_of(content) == "zip":
            for member in self._members(content):
                self.add(member, layers + 1)
        else:
            self.files.append(content)

    def _gunzipped(self, content: Content) -> Content:
        try:
            with gzip.GzipFile(fileobj=content.stream()) as stream:
                data = read_at_most(stream, limits.FILE_BYTES - self.size, f"{content}, unpacked,")
        except (OSError, EOFError, zlib.error) as error:
            raise ReliabilityError(
                f"{content} cannot be unpacked ({error}). Download or compress it again."
            ) from None
        self.size += len(data)
        return replace(content, data=data)

    def _members(self, content: Content) -> list[Content]:
        with open_archive(content, "a zip archive", limits.FILE_BYTES, self.size) as archive:
            files = [
                member
                for member in sorted(archive.infolist(), key=lambda m: natural(m.filename))
                if member.file_size and not _SYSTEM_FILE.search(member.filename)
            ]
            tables = {
                member: data
                for member in files
                if not _DOCUMENT.search(member.filename)
                and not _EMPTY.fullmatch(data := read_member(content, archive, member))
            }
            if not tables:
                raise ReliabilityError(f"{content} holds no file of labels. Export it again.")
            left = [m.filename for m in files if m not in tables] + [
                m.filename for m in archive.infolist() if not m.file_size and not m.is_dir()
            ]
            if left:
                text = f"{content}: files left out, being empty or no tables: {listing(left)}."
                self.notes.append(Note(MEMBERS_LEFT_OUT, text))
            self.size += sum(member.file_size for member in tables)
            names = _short_names([member.filename for member in tables])
            return [
                Content(f"{content}, file {quote(member.filename, 200)}", name, data)
                for (member, data), name in zip(tables.items(), names, strict=True)
            ]


def unpack(content: Content) -> Unpacked:
    """A source's files: itself, unless it is compressed."""
    unpacked = Unpacked()
    unpacked.add(content)
    return unpacked


def _short_names(members: list[str]) -> list[PurePath]:
    """Folders stay in a name only where they tell two files apart."""
    paths = [PurePosixPath(member) for member in members]
    uses = Counter(path.name for path in paths)
    return [path if uses[path.name] > 1 else PurePosixPath(path.name or "file") for path in paths]
