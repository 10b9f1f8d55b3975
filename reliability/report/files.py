"""Writes files whole or not at all."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from secrets import token_hex

import polars as pl

from reliability.core.errors import ReliabilityError
from reliability.report.spreadsheet import as_csv, as_xlsx
from reliability.results.protocol import Protocol


def require_writable(path: Path, inputs: Iterable[str | Path]) -> None:
    if not path.parent.is_dir() or path.is_dir():
        raise ReliabilityError(f"{path} cannot be written. Name a file in a folder that exists.")
    if path.exists() and any(os.path.exists(source) and path.samefile(source) for source in inputs):
        raise ReliabilityError(f"{path} is one of the inputs. Choose another name for the output.")


def input_paths(protocol: Protocol) -> list[str]:
    """The files that a result was read from."""
    return [path for source in protocol["inputs"] if (path := source["path"])]


def write(path: Path, content: str | bytes, inputs: Iterable[str | Path] = ()) -> None:
    """Write a file whole or not at all."""
    require_writable(path, inputs)
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_bytes(data)
            return
        _replace(path.resolve(), data)
    except OSError as error:
        raise ReliabilityError(
            f"{path} was not written: {error.strerror}. Any earlier file there is unchanged."
        ) from None


def write_table(path: Path, frame: pl.DataFrame, inputs: Iterable[str | Path] = ()) -> None:
    """Write a table as xlsx if the path ends so, and otherwise as CSV."""
    write(path, as_xlsx(frame) if path.suffix.lower() == ".xlsx" else as_csv(frame), inputs)


def _replace(target: Path, data: bytes) -> None:
    """Rename a draft over the target. A new file gets the usual mode, and an old one keeps its own.

    The draft is an ordinary file beside the target. What `tempfile` makes is private to its owner,
    and on Windows a file stays so after it leaves a private folder.
    """
    draft = target.with_name(f".reliability-{token_hex(8)}")
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    draft.touch(0o666 if mode is None else 0o600, exist_ok=False)
    try:
        draft.write_bytes(data)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(target)
    finally:
        if draft.exists():
            draft.chmod(0o600)  # Windows does not delete a read-only file
            draft.unlink()
