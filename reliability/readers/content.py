"""The one way to get a source's bytes: from a file, a pipe or standard input."""

import hashlib
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from io import BufferedIOBase, BytesIO
from math import ceil
from pathlib import Path, PurePath
from typing import IO

from reliability.core import limits
from reliability.core.errors import ReliabilityError, suggestion
from reliability.core.notes import Note, NoteKind
from reliability.core.threads import submit
from reliability.readers.text import as_utf8

ENCODING_ASSUMED = NoteKind(
    "encoding_assumed", "A file that is not UTF-8 was read as Windows-1252."
)

STDIN = Path("-")
_CHUNK = 1 << 20


@dataclass
class _Loaded:
    """What is kept of the sources that were loaded."""

    pipes: dict[Path, bytes] = field(default_factory=dict)
    checksums: dict[Path, Future[str]] = field(default_factory=dict)


_loaded: ContextVar[_Loaded | None] = ContextVar("loaded", default=None)


@dataclass(frozen=True)
class Content:
    """A file's bytes. Messages call it `source`, and `name` is its name once unpacked."""

    source: str
    name: PurePath
    data: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.source

    @property
    def stem(self) -> str:
        return self.name.with_suffix("").as_posix()

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def stream(self) -> BytesIO:
        return BytesIO(self.data)

    def text(self) -> str:
        return self.utf8().decode()

    def utf8(self) -> bytes:
        return self._decoded[0]

    def encoding_notes(self) -> list[Note]:
        if (encoding := self._decoded[1]).startswith("utf"):
            return []
        text = (
            f"{self.source} is not UTF-8, and was read as {encoding}. If names or labels look "
            'garbled, save it as UTF-8 (in Excel, as "CSV UTF-8").'
        )
        return [Note(ENCODING_ASSUMED, text)]

    @cached_property
    def _decoded(self) -> tuple[bytes, str]:
        return as_utf8(self.data, self.source)


@contextmanager
def reading_once() -> Iterator[None]:
    """Within this block a pipe can be opened again, and a checksum needs no second reading."""
    token = _loaded.set(_kept())
    try:
        yield
    finally:
        _loaded.reset(token)


def _kept() -> _Loaded:
    """Outside `reading_once`, nothing lasts."""
    return _loaded.get() or _Loaded()


def load(path: Path) -> Content:
    """The bytes at a path, as they are stored. The path `-` is standard input."""
    source, name = ("standard input", "stdin") if path == STDIN else (str(path), path.name)
    try:
        data = _pipe_bytes(path, source) if is_pipe(path) else _file_bytes(path)
    except OSError as error:
        raise ReliabilityError(f"{source} cannot be read: {error.strerror or error}.") from None
    _kept().checksums[path] = submit(lambda: hashlib.sha256(data).hexdigest())
    return Content(source, PurePath(name), data)


def is_pipe(path: Path) -> bool:
    """Whether a source can be read only once."""
    return path == STDIN or (path.exists() and not path.is_file() and not path.is_dir())


def read_at_most(stream: IO[bytes] | BufferedIOBase, most: int, source: str) -> bytes:
    """All of a stream whose size is not known beforehand. Reading stops once it is too large."""
    kept = BytesIO()
    while chunk := stream.read(_CHUNK):
        if kept.tell() + len(chunk) > most:
            raise ReliabilityError(
                f"{source} holds more than the limit of {limits.FILE_BYTES / 1e6:,.0f} MB. Save it "
                "as a Parquet file, and name that."
            )
        kept.write(chunk)
    return kept.getvalue()


def checksum(path: Path) -> str:
    """SHA-256 of the bytes as they came. A folder's is that of its files' checksums, in order."""
    if (taken := _kept().checksums.get(path)) is not None:
        return taken.result()
    if is_pipe(path):
        return hashlib.sha256(load(path).data).hexdigest()
    if path.is_dir():
        files = sorted(path.rglob("*.parquet")) or sorted(
            [*path.rglob("*.ann"), *path.rglob("*.txt")]
        )
        parts = "".join(checksum(file) for file in files if file.is_file())
        return hashlib.sha256(parts.encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _file_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise ReliabilityError(f"{path} is a folder. Name the files in it, as in {path / '*.csv'}.")
    if not path.is_file():
        beside = [str(other) for other in path.parent.glob("*") if other.suffix == path.suffix]
        raise ReliabilityError(f"There is no file {path}.{suggestion(str(path), beside)}")
    if (size := path.stat().st_size) > limits.FILE_BYTES:
        raise ReliabilityError(
            f"{path} has {ceil(size / 1e6):,} MB, and the limit is "
            f"{limits.FILE_BYTES / 1e6:,.0f} MB. Convert it to Parquet."
        )
    return path.read_bytes()


def _pipe_bytes(path: Path, source: str) -> bytes:
    if path in (kept := _kept().pipes):
        return kept[path]
    if path != STDIN:
        with path.open("rb") as pipe:
            data = read_at_most(pipe, limits.FILE_BYTES, source)
    elif hasattr(sys.stdin, "buffer"):
        data = read_at_most(sys.stdin.buffer, limits.FILE_BYTES, source)
    else:
        raise ReliabilityError("There is no standard input to read. Name a file in place of -.")
    kept[path] = data
    return data
