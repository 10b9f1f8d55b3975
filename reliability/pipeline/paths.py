"""A result without the folders that its files lie in, which can name a user or a client."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from reliability.core.notes import Note
from reliability.pipeline.findings import Findings

R = TypeVar("R", bound=Findings)
_USER_VARIABLES = ("USER", "LOGNAME", "USERNAME")


def from_here(path: str) -> str:
    """A path from the working folder if it lies within that, and otherwise as it is."""
    given, here = Path(path), Path.cwd()
    return str(given.relative_to(here)) if given.is_relative_to(here) else path


def shown_path(path: str) -> str:
    """The same, but only the file's name where the rest is absolute or names the user."""
    short = Path(from_here(path))
    user = {Path(os.path.expanduser("~")).name, *map(os.environ.get, _USER_VARIABLES)}
    return short.name if short.anchor or user & set(short.parent.parts) else from_here(path)


def with_shown_paths(result: R, *, numbered: bool = False) -> R:
    """The result with each path as it may be shown. It still knows its `input_files`.

    If `numbered`, the inputs are called input-1.csv and so on, since files are named after people.
    """
    record = result.protocol
    files = [path for source in record["inputs"] if (path := source["path"])]
    design = record["settings"].get("design")
    files += [design] if isinstance(design, str) and os.path.exists(design) else []
    shown: dict[str, str] = {}
    for number, path in enumerate(dict.fromkeys(files), 1):
        name = f"input-{number}{Path(path).suffix}" if numbered else shown_path(path)
        shown[path] = _unused(name, shown.values())
    changes: dict[str, Any] = {"input_files": tuple(files)}
    if changed := sorted((path for path in shown if shown[path] != path), key=len, reverse=True):
        paths = re.compile(rf"(?<![\w./\\-])(?:{'|'.join(map(re.escape, changed))})(?!\w)")
        changes |= {
            name: _edited(getattr(result, name), lambda t: paths.sub(lambda p: shown[p[0]], t))
            for name in result.naming_files
        }
    return result.replaced(**changes)


def _unused(name: str, taken: Iterable[str]) -> str:
    """Files from two folders may have one name."""
    names, path = set(taken), Path(name)
    numbered = (f"{path.stem} ({n}){path.suffix}" if n > 1 else name for n in count(1))
    return next(each for each in numbered if each not in names)


def _edited(value: Any, edit: Callable[[str], str]) -> Any:
    """A field with every text in it edited."""
    if isinstance(value, Note):
        return Note(value.kind, edit(value), value.remedy)
    if isinstance(value, str):
        return edit(value)
    if isinstance(value, dict):
        return {key: _edited(entry, edit) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_edited(entry, edit) for entry in value)
    return value
