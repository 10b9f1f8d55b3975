"""Writes files whole or not at all, and never over someone's work unless that is asked for."""

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex

from reliability.core.errors import ReliabilityError, option_name
from reliability.render.sheets import SheetFile, is_sheet, is_untouched

# A saved result names its command first.
_COMMAND = re.compile(rb'\W*(?:"schema":\s*\d+,\s*)?"command":\s*"(\w+)"')
_BASELINES = ("study", "reproduce")
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
# The name under which a page's choices are kept in a browser.
_STORE = re.compile(rb'"name":"([0-9a-f]{64})"')


def write_files(
    files: Mapping[Path, str | bytes], inputs: Iterable[str | Path] = (), *, overwrite: bool = False
) -> list[str]:
    """Write some files. If one is refused or does not fit on the disk, none is replaced.

    Parameters
    ----------
    files
        The content of each path. Text is written as UTF-8.
    inputs
        Files that are never replaced.
    overwrite
        Whether to replace a sheet that someone has changed, or a different design.

    Returns
    -------
    list of str
        A sentence for each baseline that was replaced.
    """
    inputs, notices = list(inputs), []
    encoded = {
        path: content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
        for path, content in files.items()
    }
    for path, new in encoded.items():
        with _reporting_failure(path):
            require_writable(path, inputs)
            if not path.is_file() or (old := path.read_bytes()) in (b"", new):
                continue
        if not overwrite:
            _require_no_work_lost(path, old, new)
        if _command(old) in _BASELINES:
            notices.append(f"{path} held an earlier study. That baseline has been replaced.")
    with ExitStack() as cleaning:
        drafts = {}
        for path, new in encoded.items():
            with _reporting_failure(path):
                if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
                    path.write_bytes(new)
                else:
                    drafts[path] = cleaning.enter_context(_draft(path.resolve(), new))
        for path, draft in drafts.items():
            with _reporting_failure(path):
                draft.replace(path.resolve())
    return notices


def require_writable(path: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse a path that is in no folder, or is one of the inputs."""
    if not os.path.isdir(path.parent) or os.path.isdir(path):
        raise ReliabilityError(f"{path} cannot be written. Name a file in a folder that exists.")
    if os.path.exists(path) and any(os.path.exists(s) and path.samefile(s) for s in inputs):
        raise ReliabilityError(f"{path} is one of the inputs. Choose another name for the output.")


def _require_no_work_lost(path: Path, old: bytes, new: bytes) -> None:
    on_purpose = f"To replace it on purpose, add {option_name('overwrite', True)}."
    if _command(old) == "sample":
        if _command(new) != "sample" or _draws(old) != _draws(new):
            raise ReliabilityError(
                f"{path} is the design of another draw, whose labels cannot be analysed without "
                f"it. Nothing was written. Choose another name; and for a further round of that "
                f"sample, also give {option_name('design', str(path))}. {on_purpose}"
            )
    elif is_untouched(old) and _STORE.findall(old) not in ([], _STORE.findall(new)):
        raise ReliabilityError(
            f"{path} is a page to label in, made from other files or for another draw. Only it "
            "can download what was labelled there. Nothing was written. Choose another name. "
            f"{on_purpose}"
        )
    elif not is_untouched(old) and (
        isinstance(new, SheetFile) or (path.suffix.lower() in _TABLES and is_sheet(path))
    ):
        raise ReliabilityError(
            f"{path} is no blank sheet as it was written, so it may hold someone's work. Nothing "
            "was written. To use what is filled in, give it beside the other files, and choose "
            f"another name for the new one. {on_purpose}"
        )


def _command(content: bytes) -> str | None:
    """The command that saved a JSON result."""
    found = _COMMAND.match(content)
    return found[1].decode() if found else None


def _draws(design: bytes) -> object:
    try:
        saved = json.loads(design)
        return saved["population"], saved["strata"]
    except (ValueError, KeyError):
        return None


@contextmanager
def _reporting_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ReliabilityError(
            f"{path} was not written: {error.strerror}. Any earlier file there is unchanged."
        ) from None


@contextmanager
def _draft(target: Path, data: bytes) -> Iterator[Path]:
    """A file to rename over the target. It has the target's mode, or else the usual one.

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
        yield draft
    finally:
        if draft.exists():
            draft.chmod(0o600)  # Windows does not delete a read-only file
            draft.unlink()
