"""Opens a file with the reader for its format."""

import hashlib
from pathlib import Path

from reliability.core.errors import ReliabilityError, suggestion
from reliability.readers.delimited import read_delimited
from reliability.readers.table import Table


def read_file(path: Path) -> list[Table]:
    """The tables in a file."""
    require_file(path)
    try:
        return [read_delimited(path)]
    except OSError as error:
        raise ReliabilityError(f"{path} cannot be read: {error.strerror}.") from None


def require_file(path: Path) -> None:
    if path.is_dir():
        raise ReliabilityError(f"{path} is a folder. Name the files in it, as in {path / '*.csv'}.")
    if not path.is_file():
        beside = [str(other) for other in path.parent.glob(f"*{path.suffix}")]
        raise ReliabilityError(f"There is no file {path}.{suggestion(str(path), beside)}")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
