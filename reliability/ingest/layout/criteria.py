"""A `criterion` column: several questions about each item, chosen among or made into groups."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from reliability.core.errors import NeedsOptions, ReliabilityError, listing, option_name
from reliability.core.names import as_names, fold, lookup, matching, unknown
from reliability.core.sheet import ITEM
from reliability.ingest.layout.filled_sheets import FilledSheet
from reliability.ingest.layout.table_layout import Layout
from reliability.ingest.options import ReadOptions
from reliability.ingest.vocabulary import GAPS, PASSES, label_key
from reliability.readers.table import CRITERION, Table

_SAMPLE = 200


class MixedScales(NeedsOptions):
    """The criteria cannot be pooled. The remedy chooses one from each table."""


def criteria_of(table: Table) -> list[str]:
    column = lookup(CRITERION, table.frame.columns)
    return (
        []
        if column is None
        else table.frame[column].drop_nulls().unique(maintain_order=True).to_list()
    )


def ends_ids_with(table: Table, criteria: Collection[str]) -> bool:
    """Whether a table is a sheet that has some of these criteria only at the end of its ids."""
    if not isinstance(table, FilledSheet) or criteria_of(table):
        return False
    endings = tuple(f"/{fold(name)}" for name in criteria)
    return any(fold(item).endswith(endings) for item in table.frame[ITEM])


def chosen_criteria(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """The tables with only the criteria that were asked for."""
    wanted = as_names(options.criterion)
    known = list(dict.fromkeys(name for table in tables for name in criteria_of(table)))
    for pattern in wanted:
        if not matching(pattern, known):
            raise unknown(
                "criterion", pattern, known, "criterion", listing(t.source for t in tables)
            )
    return [_chosen(table, wanted) for table in tables]


def settle_criteria(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """If any table asks several things about one item, the criterion becomes part of every item."""
    tables = chosen_criteria(tables, options)
    several = [table for table in tables if _several_per_item(table, options)]
    if not several:
        return tables
    # A sample is too small to show a criterion's scale, where the files that it came from do.
    for table in [table for table in several if not isinstance(table, FilledSheet)] or several:
        _require_one_scale(table, options, tables)
    names = {fold(name) for name in criteria_of(several[0])}
    for table in tables:
        if not names & set(map(fold, criteria_of(table))) and not ends_ids_with(table, names):
            if not any(_asks_twice(other, options) for other in several):
                return tables
            raise MixedScales(
                f"{several[0].source} has several criteria ({listing(criteria_of(several[0]))}), "
                f"and {table.source} has none of them. Choose one from each file with "
                f"{option_name('criterion')}.",
                {"criterion": _first_criteria(tables)},
            )
    return [replace(table, by_criterion=True) for table in tables]


def _chosen(table: Table, wanted: Sequence[str]) -> Table:
    """A table with a single criterion is kept whatever its tool calls it."""
    criteria = criteria_of(table)
    if not wanted or len(criteria) < 2:
        return table
    if not (kept := [name for pattern in wanted for name in matching(pattern, criteria)]):
        raise ReliabilityError(
            f"{option_name('criterion')} names none of the criteria of {table.source}. Add one of: "
            f"{listing(criteria)}."
        )
    column = table.frame[str(lookup(CRITERION, table.frame.columns))]
    return table.where(column.is_in(kept).fill_null(False))


def _several_per_item(table: Table, options: ReadOptions) -> bool:
    if len(criteria_of(table)) < 2:
        return False
    item, column = Layout.of(table, options).item, lookup(CRITERION, table.frame.columns)
    if not item or column in item:
        return False
    return table.export or _asks_twice(table, options)


def _asks_twice(table: Table, options: ReadOptions) -> bool:
    """Whether some item has answers on more than one criterion."""
    item, column = Layout.of(table, options).item, lookup(CRITERION, table.frame.columns)
    return table.frame.n_unique([*item, str(column)]) > table.frame.n_unique(list(item))


def _require_one_scale(table: Table, options: ReadOptions, tables: Sequence[Table]) -> None:
    """Pooled over unlike scales, raters would seem to agree merely by telling criteria apart."""
    layout = Layout.of(table, options)
    if layout.label is None or options.labels is not None or options.map or options.threshold:
        return
    kinds = {}
    for (name,), rows in table.frame.group_by(
        lookup(CRITERION, table.frame.columns), maintain_order=True
    ):
        spellings = rows[layout.label].drop_nulls().unique(maintain_order=True).head(_SAMPLE)
        if keys := {key for key in map(label_key, spellings) if key not in GAPS}:
            words = {
                "pass or fail" if key in PASSES else key for key in keys if isinstance(key, str)
            }
            kinds[name] = (words or {"number"}, spellings.sort().to_list())
    if "judge" in layout.roles.values() and not table.export:
        return  # replies in prose have nothing in common
    first = next(iter(kinds.values()), (set(), []))[0]
    if any(not kind & first for kind, _ in kinds.values()):
        shown = "; ".join(
            f"{name} ({listing(labels, 3)})" for name, (_, labels) in list(kinds.items())[:6]
        )
        raise MixedScales(
            f"{table.source} has criteria on different scales: {shown}. Choose those that share "
            f"one with {option_name('criterion')}, or declare their common scale with "
            f"{option_name('labels')}.",
            {"criterion": _first_criteria(tables)},
        )


def _first_criteria(tables: Sequence[Table]) -> list[str]:
    """One criterion from each table: the same where they share one."""
    choices = [criteria for table in tables if len(criteria := criteria_of(table)) > 1]
    shared = [name for name in choices[0] if all(name in criteria_of(table) for table in tables)]
    first = next(iter(shared), "verdict" if "verdict" in choices[0] else choices[0][0])
    return list(dict.fromkeys(first if first in criteria else criteria[0] for criteria in choices))
