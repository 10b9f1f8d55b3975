"""Reads the two sides of a drift check in the same way."""

from dataclasses import replace
from typing import Any

from reliability.commands.drift.sides import Side, saved_result
from reliability.core.ratings import Ratings
from reliability.ingest.entry import are_tables, as_ratings, sources_in
from reliability.ingest.options import ReadOptions
from reliability.ingest.paired_sources import inherit_options, inspect_roles, read_paired

_PANEL = {"human", "gold"}


def read_sides(old: Any, new: Any, reference: Any, options: ReadOptions) -> list[Side | Ratings]:
    """Each side as a saved result or as ratings. `reference` holds labels that both sides share.

    One side says how the other is read: a saved result, or else ratings that were read already,
    or else the first that has humans.
    """
    humans = [] if reference is None else sources_in(reference)
    sources = [[*sources_in(side), *humans] for side in (old, new)]
    sides: list[Side | Ratings | None] = []
    for given, its_sources in zip((old, new), sources, strict=True):
        side: Side | Ratings | None = saved_result(given)
        if side is None and not are_tables(its_sources):
            # Here `judges` chooses among the judges, and says nothing of how to read.
            side = as_ratings(*its_sources, options=replace(options, judges=None))
        sides.append(side)
    if (saved := next((side for side in sides if isinstance(side, Side)), None)) is not None:
        options, scale = (
            inherit_options(saved.protocol["settings"], options.given()),
            saved.scored.scale,
        )
    elif (ready := next((side for side in sides if isinstance(side, Ratings)), None)) is not None:
        options, scale = inherit_options(ready.reading.settings, options.given()), ready.scale
    else:
        lead, found = 0, inspect_roles(sources[0], options)
        if (
            not found.roles & _PANEL
            and (other := inspect_roles(sources[1], options)).roles & _PANEL
        ):
            lead, found = 1, other
        sides[lead] = first = as_ratings(*found.sources, options=options)
        scale = first.scale
    return [
        side or read_paired(files, options, scale)
        for side, files in zip(sides, sources, strict=True)
    ]
