"""Takes each rater's answers out of some tables, with the rater's role."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from reliability.core.errors import ReliabilityError, listing
from reliability.core.names import as_names, lookup, matching, unknown
from reliability.core.notes import Note
from reliability.core.reading import Source
from reliability.ingest.layout.criteria import criteria_of, settle_criteria
from reliability.ingest.layout.filled_sheets import Rulings, on_known_items
from reliability.ingest.layout.opening import Opened
from reliability.ingest.layout.roles import assign_roles
from reliability.ingest.layout.sources import describe, require_columns
from reliability.ingest.layout.table_layout import Layout
from reliability.ingest.options import ReadOptions
from reliability.ingest.raw import RawLabels

# None stands for a rater whose role nobody has stated.
EVERY_ROLE = ("human", "gold", "adjudicator", None, "judge")


class Extracted(NamedTuple):
    """The answers, in a part per table and role. `notes` says what was assumed about roles."""

    parts: list[RawLabels]
    sources: list[Source]
    notes: list[Note]


def extract(
    opened: Sequence[Opened],
    options: ReadOptions,
    wanted: Collection[str | None] = EVERY_ROLE,
    *,
    pack: bool = False,
) -> Extracted:
    """The answers of the raters who have one of the `wanted` roles.

    With `pack`, those of a lone table may come as a matrix. A join would only spread it again.
    """
    sheets = [(table, path) for table, path in opened if isinstance(table, Rulings)]
    if not sheets:
        return _extract(opened, options, wanted, pack=pack and len(opened) == 1)
    originals = [source for source in opened if not isinstance(source.table, Rulings)]
    if not originals:
        raise ReliabilityError(
            f"{sheets[0][0].source} is an adjudication sheet. Give it beside the files that it was "
            "made from."
        )
    # A sheet's labels are an adjudicator's whatever the flags say, so no pattern is tried on it.
    names = [sheet.name for sheet, _ in sheets]
    others = [name for name in as_names(options.adjudicator) if lookup(name, names) is None]
    for name in others:
        raters = [rater for table, _ in originals for rater in Layout.of(table, options).raters]
        if not matching(name, raters):
            where = listing(source.table.source for source in opened)
            raise unknown("adjudicator", name, [*names, *raters], "rater", where)
    parts, sources, notes = _extract(
        originals, replace(options, adjudicator=others or None), wanted, pack=False
    )
    rulings = []
    for sheet, path in sheets:
        sources.append(describe(Layout.of(sheet, options), path))
        if "adjudicator" not in wanted:
            continue
        known, parts, left_out = on_known_items(sheet, parts)
        notes += left_out
        if known.frame.height:
            raw = Layout.of(known, options).extract([sheet.name])
            raw = replace(raw, columns={}, assigned={sheet.name: known.frame.height})
            rulings.append(replace(raw, role="adjudicator", rulings=True))
    return Extracted([*parts, *rulings], sources, notes)


def _extract(
    opened: Sequence[Opened], options: ReadOptions, wanted: Collection[str | None], *, pack: bool
) -> Extracted:
    tables = settle_criteria([source.table for source in opened], options)
    layouts = [Layout.of(table, options) for table in tables]
    require_columns(layouts, options)
    sources = [
        describe(layout, source.path, criteria_of(source.table))
        for layout, source in zip(layouts, opened, strict=True)
    ]
    assigned, notes = assign_roles(layouts, options)
    parts = []
    for layout, roles in zip(layouts, assigned, strict=True):
        if not (raters := [name for name, role in roles.items() if role in wanted]):
            continue
        columns = raters if layout.wide else [str(layout.label)]
        orders = [layout.table.orders.get(name, ()) for name in columns]
        raw = replace(layout.extract(raters, pack=pack), orders=orders)
        for role in EVERY_ROLE:
            if members := [i for i, name in enumerate(raters) if roles[name] == role]:
                parts.append(replace(raw.of_raters(members), role=role))
    return Extracted(parts, sources, notes)
