"""The one way in: from anything that holds labels to `Ratings`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import repeat
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from reliability.adapters.base import RaterAdapter
from reliability.core.errors import ReliabilityError, listing, option_name
from reliability.core.names import as_names
from reliability.core.options import names_of
from reliability.core.ratings import Ratings
from reliability.core.variables import Sheet
from reliability.ingest.labels.scales import declared_range, label_code, out_of_range, settle_scale
from reliability.ingest.layout.opening import Opened, open_sources
from reliability.ingest.lazy.streamed import read_lazy, table_to_stream
from reliability.ingest.merge.combine import assemble, read_tables
from reliability.ingest.options import MergeOptions, ReadOptions, ScaleOptions
from reliability.readers.frames import is_series, is_table
from reliability.readers.lazy import as_lazy

_DESIGN = ("cluster", "response", "by")
# Anything that holds labels. The paths are spelled out, so that the command line takes a list.
MoreLabels: TypeAlias = str | PathLike[str] | list[Any] | Any


LABELS = (
    "A path, data frame, lazy table, matrix or `Ratings`, or a list of paths, frames or adapters."
)


SOURCES = (
    "Paths or data frames, which are joined on the item; `NAME=FILE` names a file's rater. Or one "
    "lazy table, matrix or `Ratings`, or adapters."
)


def as_ratings(*data: Any, options: ReadOptions, refuse_typos: bool = True) -> Ratings:
    """Read, join and normalize labels, in whatever form they come.

    Every public function and command gets its labels here, so they all mean the same by them.

    Parameters
    ----------
    *data
        Paths and data frames, or a list of them; or adapters; or one lazy table, matrix or
        `Ratings`.
    options
        How to read them. An option that does not apply to this kind of data is refused.
    refuse_typos
        Whether a label that looks like a slip is an error. Otherwise it gets a note.
    """
    sources = sources_in(*data)
    options = _with_needs(options, sources)
    if options.needs.panels is not None:
        paths = (source.path if isinstance(source, Opened) else source for source in sources)
        refuse_typos = any(isinstance(path, str | PathLike) for path in paths)
    _require_one_variable(sources, options)
    if sources and all(isinstance(source, Opened) for source in sources):
        return read_tables(sources, options, refuse_typos=refuse_typos)
    if all(map(_is_source, sources)):
        if (lazy := table_to_stream(sources, options)) is not None:
            return read_lazy(lazy, options, refuse_typos=refuse_typos)
        opened = open_sources(sources, options)
        return read_tables(opened, options, refuse_typos=refuse_typos)
    if len(sources) == 1 and isinstance(sources[0], Ratings):
        _require_only(options, names_of(ScaleOptions), "ratings, which have been read already")
        ratings = _rescaled(sources[0], options)
        return ratings.with_design(options.cluster, options.response, options.by)
    if len(sources) == 1 and not isinstance(sources[0], RaterAdapter):
        sources = [RaterAdapter(sources[0], raters_in_rows=options.raters_in_rows)]
        options = replace(options, raters_in_rows=None)
    if not all(isinstance(source, RaterAdapter) for source in sources):
        raise ReliabilityError(
            "These kinds of labels cannot be joined. Give paths and data frames, or else adapters, "
            "as in [HumanAdapter(matrix), JudgeAdapter(path)]."
        )
    _require_only(options, names_of(MergeOptions), "a matrix or an adapter")
    return assemble(sources, options, refuse_typos=refuse_typos)


def sources_in(*data: Any, series_too: bool = False) -> list[Any]:
    """The separate sources among some arguments. A list is several sources, or else a matrix.

    A list of series is the rows of a matrix, unless `series_too` makes each a source.
    """
    sources: list[Any] = []
    for given in data:
        several = type(given) in (list, tuple) and not is_table(given) and len(given) > 0
        several = several and all(_stands_alone(member, series_too) for member in given)
        sources += given if several else [given]
    return sources


def are_tables(sources: Sequence[Any]) -> bool:
    """Whether all the sources are paths or frames in memory, whose columns can be looked at."""
    return all(isinstance(source, str | PathLike) or is_table(source) for source in sources)


def are_unread(sources: Sequence[Any]) -> bool:
    """Whether all the sources are tables, lazy or not, to which every reading option applies."""
    return all(map(_is_source, sources))


def _with_needs(options: ReadOptions, sources: Sequence[Any]) -> ReadOptions:
    """The plain reading options, with those that the command's needs imply."""
    needs, changes = options.needs, dict[str, Any]()
    if needs.keep_repeats and not any(isinstance(source, Ratings) for source in sources):
        changes["repeats"] = options.repeats or "keep"
    if needs.panels is not None:
        wanted = as_names(options.raters) if are_unread(sources) else ()
        changes["raters"] = [*wanted, *needs.panels] if wanted else None
    return options.only(ReadOptions, **changes)


def _require_one_variable(sources: Sequence[Any], options: ReadOptions) -> None:
    sheet = next((source for source in sources if isinstance(source, Sheet)), None)
    columns = () if options.reads_sets else as_names(options.label)  # tick boxes are one set
    if len(names := columns if sheet is None else list(sheet.variables)) > 1:
        raise ReliabilityError(
            f"There are several variables ({listing(names, 6)}). Only compare, audit and study "
            f"take a whole sheet, and it cannot be joined to other labels. Read one variable, with "
            f"{option_name('label')} or {option_name('criterion')}."
        )


def _is_source(source: Any) -> bool:
    return isinstance(source, Opened) or are_tables([source]) or as_lazy(source) is not None


def _stands_alone(member: Any, series_too: bool) -> bool:
    if isinstance(member, str | PathLike):
        return True
    if is_series(member):
        return series_too
    return isinstance(member, RaterAdapter | Opened) or _is_source(member)


def _require_only(options: ReadOptions, allowed: Collection[str], kind: str) -> None:
    if idle := [name for name in options.given() if name not in (*allowed, *_DESIGN)]:
        raise ReliabilityError(
            f"{listing(map(option_name, idle))} cannot be applied to {kind}. Give it to read() "
            "with the file or data frame. For matrices, say who is who with HumanAdapter and "
            "JudgeAdapter."
        )


def _rescaled(ratings: Ratings, options: ReadOptions) -> Ratings:
    """Ratings on the scale that the options declare, keeping what they leave unsaid."""
    scale = ratings.scale
    if bounds := declared_range(options):
        for label, value in zip(scale.labels, scale.values or repeat(np.nan), strict=False):
            if not bounds[0] <= value <= bounds[1]:
                raise ReliabilityError(
                    f"{ratings.source}: {out_of_range(label, bounds)} Widen the range, or give "
                    f"{option_name('labels')} to read(), which names the row."
                )
        level = options.level or (scale.level if scale.ordered else "interval")
        scale = replace(scale, level=level, bounds=bounds)
    elif options.labels is not None:
        passing = None if scale.positive is None else scale.labels[scale.positive]
        declared = replace(options, level=options.level or scale.level, positive=passing)
        scale = settle_scale({}, {}, declared)
        codes = [label_code("labels", label, scale) for label in ratings.scale.labels]
        ratings = ratings.recoded(np.array(codes), scale)
    elif options.level is not None:
        scale = replace(scale, level=options.level)
    if options.positive is not None:
        scale = replace(scale, positive=label_code("positive", options.positive, scale))
    if options.level is not None:
        settings = {**ratings.reading.settings, "level": options.level}
        ratings = replace(ratings, reading=replace(ratings.reading, settings=settings))
    return ratings if scale is ratings.scale else replace(ratings, scale=scale)
