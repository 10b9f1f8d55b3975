"""What every analysis does so that its result can be passed on."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from reliability.core.names import Names, as_names, matching, unknown
from reliability.core.notes import Note
from reliability.core.options import Options, option
from reliability.core.ratings import Ratings
from reliability.core.spans import Spans
from reliability.core.variables import Sheet
from reliability.ingest.pseudonyms import Pseudonyms
from reliability.pipeline.findings import KEY, Findings

_USER_VARIABLES = ("USER", "LOGNAME", "USERNAME")
L = TypeVar("L", bound=Ratings | Sheet)
OptionSet = TypeVar("OptionSet", bound=Options)
R = TypeVar("R", bound=Findings)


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


@dataclass(frozen=True, kw_only=True)
class SharingOptions(Options):
    """Who may be named in the output."""

    anonymize: bool = option(
        False,
        "Replace the humans' names, and those of the input files, in every output. The key is "
        "written apart, as OUTPUT.key.csv.",
    )


class Sharing:
    """Takes the names out of some labels if that is asked for, and the folders out of a result.

    Parameters
    ----------
    options : SharingOptions
        Whether to replace names.
    *sets : Ratings, Sheet or None
        All the labels that the result will be made from.
    others : list of str
        Further people to be named in it.
    """

    def __init__(
        self, options: SharingOptions, *sets: Ratings | Sheet | None, others: Sequence[str] = ()
    ) -> None:
        given = (ratings for ratings in sets if ratings is not None)
        self._pseudonyms = Pseudonyms.of(given, others) if options.anonymize else None

    def labels(self, labels: L) -> L:
        """The labels to analyse."""
        return labels if self._pseudonyms is None else self._pseudonyms.applied(labels)

    def spans(self, spans: Spans) -> Spans:
        """The spans to analyse."""
        return spans if self._pseudonyms is None else self._pseudonyms.applied_to_spans(spans)

    def names(self, names: Names) -> Names:
        """An option's list of people, as they are called in those labels."""
        if self._pseudonyms is None or names is None:
            return names
        return [self._pseudonyms.key[name] for name in as_names(names)]

    def options(self, options: OptionSet, labels: Ratings | Sheet) -> OptionSet:
        """The same for the options that choose panels among the raters."""
        changes: dict[str, Any] = {}
        for keyword in ("raters", "versus"):
            if self._pseudonyms is not None and (patterns := getattr(options, keyword, None)):
                for pattern in as_names(patterns):
                    if not matching(pattern, labels.raters):
                        raise unknown(keyword, pattern, labels.raters, "rater", labels.source)
                changes[keyword] = self._pseudonyms.chosen(patterns, labels.raters)
        return replace(options, **changes)

    def findings(self, result: R) -> R:
        """The findings to hand out."""
        if self._pseudonyms is None:
            return with_shown_paths(result)
        shown = with_shown_paths(result, numbered=True)
        key = {new: name for name, new in self._pseudonyms.key.items()}
        before, after = (each.protocol["inputs"] for each in (result, shown))
        for old, new in zip(before, after, strict=True):
            key |= {new["path"]: shown_path(old["path"])} if old["path"] and new["path"] else {}
        frame = pl.DataFrame(
            [*key.items()], {"pseudonym": pl.String, "name": pl.String}, orient="row"
        )
        record = shown.protocol | {"settings": shown.protocol["settings"] | {"anonymize": True}}
        return shown.replaced(protocol=record, exports={**shown.exports, KEY: frame})
