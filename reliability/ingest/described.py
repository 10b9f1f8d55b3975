"""Reads labels together with columns that an analysis names, such as each item's points."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reliability.core.errors import ReliabilityError
from reliability.core.names import Names, as_names, lookup
from reliability.core.ratings import Ratings
from reliability.ingest.entry import are_tables, are_unread, as_ratings, sources_in
from reliability.ingest.options import ReadOptions
from reliability.ingest.paired_sources import inspect_roles


def read_described(
    data: Any,
    options: ReadOptions,
    columns: Mapping[str, Names],
    usual: str | None = None,
) -> Ratings:
    """Read labels, keeping some columns as facts about the items and never as raters.

    `columns` has their names, by the keyword that gave each. The column `usual` is treated so
    too, if there is one.
    """
    grouping = as_names(options.by)
    named = [
        (keyword, str(name))
        for keyword, names in columns.items()
        for name in ([names] if isinstance(names, str) else as_names(names))
    ]
    extra = [name for _, name in named if lookup(name, grouping) is None]
    sources = sources_in(data)
    if usual is not None and are_tables(sources):
        found = inspect_roles(sources, options.only(ReadOptions, by=[*grouping, *extra, usual]))
        if lookup(usual, found.groups) and lookup(usual, grouping) is None:
            extra.append(usual)
        data = list(found.sources)
    if not extra or not are_unread(sources):
        return as_ratings(data, options=options)
    try:
        described = options.only(ReadOptions, by=[*grouping, *extra])
        ratings = as_ratings(data, options=described)
    except ReliabilityError as error:
        # If one of these columns is at fault, the message should name its own keyword.
        try:
            plain = as_ratings(data, options=options)
        except ReliabilityError:
            raise error from None
        for keyword, name in named:
            plain.column_name(keyword, name)
        raise
    settings = {name: value for name, value in ratings.reading.settings.items() if name != "by"}
    return replace(
        ratings,
        by=tuple(name for name in ratings.by if lookup(name, extra) is None),
        reading=replace(ratings.reading, settings=settings),
    )
