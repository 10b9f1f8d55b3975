"""From files or data frames to `Ratings`."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from reliability.adapters.base import RaterAdapter
from reliability.adapters.combine import assemble
from reliability.adapters.human import GoldAdapter, HumanAdapter
from reliability.adapters.judge import JudgeAdapter
from reliability.adapters.layout import Layout
from reliability.adapters.options import ReadOptions
from reliability.adapters.roles import assign_roles
from reliability.adapters.sources import describe, require_columns
from reliability.core.errors import ReliabilityError, quote
from reliability.core.names import Names
from reliability.core.ratings import Ratings
from reliability.readers.files import read_file
from reliability.readers.frames import is_table, read_frame
from reliability.readers.table import Table

Opened = tuple[Table, Path | None]

_ADAPTERS = (HumanAdapter, GoldAdapter, RaterAdapter, JudgeAdapter)


def read(
    *sources: Any,
    humans: Names = None,
    judges: Names = None,
    gold: Names = None,
    raters: Names = None,
    item: Names = None,
    rater: str | None = None,
    label: str | None = None,
    response: Names = None,
    cluster: Names = None,
    by: Names = None,
    time: str | None = None,
    labels: Names = None,
    level: str | None = None,
    positive: Any = None,
    repeats: str | None = None,
) -> Ratings:
    """Read labels from files or data frames, joined on the item. Keywords mirror the flags.

    >>> import reliability as rel
    >>> rel.read(rel.dataset("toy"), humans="A,B,C", judges="J*")
    <Ratings: 10 items; raters A, B, C, J1, J2, J3; nominal labels 0, 1>
    """
    keywords = dict(locals())
    del keywords["sources"]
    options = ReadOptions(**keywords)
    return read_tables(open_sources(sources, options), options)


def open_sources(sources: Any, options: ReadOptions) -> list[Opened]:
    opened = [found for source in _flattened(sources) for found in _open(source)]
    if not opened:
        raise ReliabilityError("No labels were given. Name at least one file.")
    return opened


def read_tables(opened: list[Opened], options: ReadOptions) -> Ratings:
    layouts = [Layout.of(table, options) for table, _ in opened]
    require_columns(layouts, options)
    assigned, notes = assign_roles(layouts, options)
    adapters = []
    for layout, roles in zip(layouts, assigned, strict=True):
        raw = layout.extract(list(roles)) if roles else None
        for kind in _ADAPTERS:
            own = [i for i, role in enumerate(roles.values()) if role == kind.role]
            if own and raw is not None:
                adapters.append(kind.of(raw.of_raters(own), options))
    ratings = assemble(adapters, options)
    described = (describe(layout, path) for layout, (_, path) in zip(layouts, opened, strict=True))
    reading = replace(
        ratings.reading, sources=tuple(described), notes=(*notes, *ratings.reading.notes)
    )
    return replace(ratings, reading=reading)


def _flattened(sources: Any) -> list[Any]:
    return [
        source
        for given in sources
        for source in (
            given if isinstance(given, list | tuple) and not is_table(given) else [given]
        )
    ]


def _open(source: Any) -> list[Opened]:
    if isinstance(source, str | PathLike):
        return [(table, Path(source)) for table in read_file(Path(source))]
    if is_table(source):
        return [(read_frame(source, "the data frame"), None)]
    raise ReliabilityError(
        f"read() takes paths and data frames, not {quote(source)}. For a matrix, use "
        "combine(HumanAdapter(matrix), JudgeAdapter(matrix))."
    )
