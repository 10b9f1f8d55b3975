"""From files or data frames to `Ratings`."""

from dataclasses import replace
from typing import Any

from reliability.adapters.base import RaterAdapter
from reliability.adapters.combine import assemble
from reliability.adapters.criteria import settle_criteria
from reliability.adapters.human import GoldAdapter, HumanAdapter
from reliability.adapters.judge import JudgeAdapter
from reliability.adapters.layout import Layout
from reliability.adapters.opening import Opened, open_sources
from reliability.adapters.options import ReadOptions
from reliability.adapters.roles import assign_roles
from reliability.adapters.sources import describe, require_columns
from reliability.core.names import Names
from reliability.core.ratings import Ratings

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
    item_pattern: str | None = None,
    sheet: Names = None,
    criterion: Names = None,
    exclude: Any = None,
    map: Any = None,
    threshold: Any = None,
    verdict_key: str | None = None,
    verdict_pattern: str | None = None,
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


def read_tables(opened: list[Opened], options: ReadOptions) -> Ratings:
    tables = settle_criteria([table for table, _ in opened], options)
    layouts = [Layout.of(table, options) for table in tables]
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
