"""Reads a second set of labels with the first one's settings, though it may hold only a judge."""

from dataclasses import replace
from typing import Any

from reliability.adapters.layout import Layout
from reliability.adapters.opening import open_sources
from reliability.adapters.options import ReadOptions
from reliability.adapters.roles import assign_roles
from reliability.adapters.tables import read_tables
from reliability.core.names import as_names, lookup, matching
from reliability.core.ratings import Ratings
from reliability.core.scale import Scale


def read_companion(sources: Any, options: ReadOptions, scale: Scale) -> Ratings:
    """Settings that name humans or columns which it lacks are dropped.

    With no humans to say what the labels are, they are those of `scale`.
    """
    opened = open_sources(sources, options)
    columns = [name for table, _ in opened for name in table.frame.columns]
    absent: dict[str, Any] = {
        flag: None
        for flag in ("cluster", "response", "by", "time", "rater", "label")
        if not any(lookup(name, columns) for name in as_names(getattr(options, flag)))
    }
    layouts = [Layout.of(table, replace(options, **absent)) for table, _ in opened]
    raters = [name for layout in layouts for name in layout.raters]
    for flag in ("humans", "gold"):
        if not any(matching(pattern, raters) for pattern in as_names(getattr(options, flag))):
            absent[flag] = None
    own = replace(options, **absent)
    if not (own.humans or own.gold or own.judges or any(layout.roles for layout in layouts)):
        own = replace(
            own, judges=[n for layout in layouts for n in layout.raters if not layout.aside(n)]
        )
    roles = {role for found in assign_roles(layouts, own)[0] for role in found.values()}
    if roles == {"judge"}:
        passing = None if scale.positive is None else scale.labels[scale.positive]
        own = replace(own, labels=scale.labels, level=scale.level, positive=passing)
    return read_tables(opened, own)
