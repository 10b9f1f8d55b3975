"""Standard output and error that take any text and hide no verdict, and progress on the second."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from io import TextIOWrapper
from threading import Event, Thread
from time import monotonic
from typing import Any, Self, TextIO, cast

from reliability.core.errors import ReliabilityError
from reliability.core.shell import on_windows

_QUIET_SECONDS = 2.0


class _Guarded:
    """A stream that discards all that follows a failed write. None is one closed from the start.

    Losing an `essential` stream is an error, unless its reader, such as `head`, chose to leave.
    """

    def __init__(self, stream: TextIO | None, *, essential: bool) -> None:
        self._stream, self._essential = stream, essential

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, text: str) -> int:
        """Flushes at once, so that nothing is left to fail when the interpreter exits."""
        try:
            if self._stream is None:
                raise OSError(errno.EBADF, "it is closed")
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            self._discard()
            if self._essential and not _reader_left(error):
                raise ReliabilityError(
                    f"Standard output was not written: {error.strerror or error}. Send it "
                    "elsewhere, or name a file with --output."
                ) from None
        return len(text)

    def flush(self) -> None:
        """Every write is flushed already."""

    def _discard(self) -> None:
        """Python flushes the unwritten text again at exit, and exits with 120 if that fails."""
        if self._stream is not None:
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def _reader_left(error: OSError) -> bool:
    """Windows reports a pipe with no reader as an invalid argument."""
    return isinstance(error, BrokenPipeError) or (on_windows() and error.errno == errno.EINVAL)


def _set_encoding(stream: TextIO | None) -> None:
    """A file or a pipe gets UTF-8. A terminal keeps its encoding, and spells out what it lacks."""
    if isinstance(stream, TextIOWrapper):
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def shows_styles() -> bool:
    """Whether standard output is a terminal that obeys escape codes. A legacy console does not."""
    from rich.console import Console

    return sys.stdout.isatty() and not Console().legacy_windows


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Guard all that is printed within: reports, help, warnings and progress."""
    _set_encoding(sys.stdout)
    _set_encoding(sys.stderr)
    with (
        redirect_stdout(cast(TextIO, _Guarded(sys.stdout, essential=True))),
        redirect_stderr(cast(TextIO, _Guarded(sys.stderr, essential=False))),
    ):
        yield


class Ticker:
    """Says now and then how far a command is, in lines that read as well in a log as on a terminal.

    A terminal gets a line every two seconds, even from a step that counts nothing. A log gets one
    only when a step reports.
    """

    def __init__(self, command: str) -> None:
        self._command = self._step = command
        self._start = self._last = monotonic()
        self._ended = Event()
        self._clock = Thread(target=self._tick, daemon=True) if sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self._clock is not None:
            self._clock.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._clock is not None:
            self._clock.join()

    def __call__(self, step: str, done: int, total: int) -> None:
        self._step = f"{step}: {done:,} of {total:,}" if done < total else self._command
        if self._clock is None and done < total and monotonic() - self._last >= _QUIET_SECONDS:
            self._tell()

    def _tick(self) -> None:
        while not self._ended.wait(_QUIET_SECONDS):
            self._tell()

    def _tell(self) -> None:
        self._last = monotonic()
        seconds = self._last - self._start
        print(f"progress: {self._step} ({seconds:.0f} s)", file=sys.stderr, flush=True)
