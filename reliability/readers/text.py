"""A file's bytes as text."""

from pathlib import Path

from charset_normalizer import from_bytes

from reliability.core.errors import ReliabilityError


def read_text(path: Path) -> str:
    # Left to consider every encoding, the library misreads small files.
    match = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    if (best := match.best()) is None:
        raise ReliabilityError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8, or, if "
            "it is a workbook or Parquet, give it that extension."
        )
    if "\0" in (text := str(best)):
        raise ReliabilityError(
            f"{path} is not plain text. If it is a workbook or Parquet, give it that extension; "
            "otherwise save it again as UTF-8."
        )
    return text
