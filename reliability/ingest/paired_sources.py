"""Reads two sets of labels with the same settings, though one may lack raters or columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from reliability.core.errors import listing, option_name
from reliability.core.names import as_names, lookup, matching
from reliability.core.notes import Note, NoteKind
from reliability.core.options import names_of
from reliability.core.ratings import AUTO, Ratings
from reliability.core.scale import Scale
from reliability.ingest.entry import are_tables, as_ratings
from reliability.ingest.layout.opening import Opened, open_sources
from reliability.ingest.layout.role_names import by_their_names
from reliability.ingest.layout.roles import assign_roles
from reliability.ingest.layout.table_layout import Layout
from reliability.ingest.options import COLUMN_OPTIONS, ReadOptions, assignments

OPTION_UNUSED = NoteKind("option_unused", "An option names nothing in one of two sets.")

# These say which part of one particular file to read, or how.
_NOT_INHERITED = ("sheet", "stream", "raters")


def inherit_options(saved: Mapping[str, Any], given: Mapping[str, Any]) -> ReadOptions:
    """The reading settings of a saved result, overridden by those given.

    Its judges stay judges, lest choosing one of them turn the others into humans.
    """
    names = set(names_of(ReadOptions)) - set(_NOT_INHERITED)
    settings = {name: value for name, value in saved.items() if name in names} | dict(given)
    if saved.get("threshold") and AUTO in ReadOptions(**settings).thresholds().values():
        settings["threshold"] = saved["threshold"]  # the choice has been made
    judges = dict.fromkeys((*as_names(given.get("judges")), *as_names(saved.get("judges"))))
    return replace(ReadOptions(**settings), judges=list(judges) or None)


def excluding_from_both(options: ReadOptions, sets: Sequence[Sequence[Any]]) -> ReadOptions:
    """Options by which an item that is excluded from one set leaves the other too."""
    if not options.exclude or not all(map(are_tables, sets)):
        return options
    plain = replace(options, exclude=None)
    tables = (table for sources in sets for table, _ in open_sources(sources, plain))
    return options.needing(both_sets=tuple(tables))


def require_excluded_columns(
    sources: Sequence[Any], options: ReadOptions, saved: Mapping[str, Any]
) -> None:
    """Only a rule that a saved result has applied may name a column which the sources lack."""
    applied = assignments("exclude", saved.get("exclude"), "COLUMN=VALUE")
    rules = assignments("exclude", options.exclude, "COLUMN=VALUE")
    if new := dict(rule for rule in rules if rule not in applied):
        open_sources(sources, replace(inherit_options(saved, options.given()), exclude=new))


class RolesFound(NamedTuple):
    """The kinds of rater that some files hold, and those of the columns in `by`.

    `sources` stands for the files, so that to read them with the same options parses nothing again.
    """

    roles: set[str | None]
    groups: list[str]
    sources: Sequence[Any]


def inspect_roles(sources: Sequence[Any], options: ReadOptions) -> RolesFound:
    opened, layouts, fitted = _fitted(sources, options)
    known = _says_who_is_who(layouts, fitted)
    return RolesFound(
        _roles(layouts, fitted) if known else {None},
        list(as_names(fitted.by)),
        sources if options.exclude or options.stream else opened,
    )


def read_paired(sources: Sequence[Any], options: ReadOptions, scale: Scale | None) -> Ratings:
    """Settings that name raters or columns which it lacks are dropped.

    With no humans to say what the labels are, they are those of `scale`, if it is given. Scores
    that are open-ended may take other values.
    """
    opened, layouts, fitted = _fitted(sources, options)
    if not _says_who_is_who(layouts, fitted):
        judges = [name for layout in layouts for name in layout.raters if not layout.aside(name)]
        fitted = replace(fitted, judges=judges)
    if scale is not None and scale.open_ended:
        fitted = replace(fitted, level=fitted.level or scale.level)
    elif scale is not None and _roles(layouts, fitted) == {"judge"}:
        passing = None if scale.positive is None else scale.labels[scale.positive]
        fitted = replace(fitted, labels=scale.labels, level=scale.level, positive=passing)
    ratings = as_ratings(*opened, options=fitted)
    dropped = [f for f in ("cluster", "by", "threshold") if getattr(fitted, f) is None]
    flags = [option_name(flag) for flag in dropped if flag in options.given()]
    rules = (assignments("exclude", given.exclude, "COLUMN=VALUE") for given in (options, fitted))
    unused = sorted(set(next(rules)) - set(next(rules)))
    if flags := flags + [option_name("exclude", "=".join(rule)) for rule in unused]:
        ratings = ratings.with_notes(
            Note(OPTION_UNUSED, f"{ratings.source} has nothing that {listing(flags)} names.")
        )
    return replace(ratings, reading=replace(ratings.reading, settings=options.given()))


def _says_who_is_who(layouts: Sequence[Layout], options: ReadOptions) -> bool:
    if options.humans or options.gold or options.judges or any(own.roles for own in layouts):
        return True
    return "judge" in by_their_names(layouts)[0].values()


def _roles(layouts: Sequence[Layout], options: ReadOptions) -> set[str | None]:
    return {role for found in assign_roles(layouts, options)[0] for role in found.values()}


def _fitted(
    sources: Sequence[Any], options: ReadOptions
) -> tuple[list[Opened], list[Layout], ReadOptions]:
    """The tables, and the settings cut down to the columns and raters that they have."""
    opened = open_sources(sources, replace(options, exclude=None))
    columns = [name for table, _ in opened for name in table.frame.columns]
    absent: dict[str, Any] = {
        flag: None
        for flag in COLUMN_OPTIONS
        if not any(lookup(name, columns) for name in as_names(getattr(options, flag)))
    }
    absent["by"] = [name for name in as_names(options.by) if lookup(name, columns)] or None
    rules = assignments("exclude", options.exclude, "COLUMN=VALUE")
    columns += [name for table in options.needs.both_sets for name in table.frame.columns]
    exclude = [f"{name}={value}" for name, value in rules if lookup(name, columns)]
    fitted = replace(options, exclude=exclude or None, **absent)
    opened = open_sources(sources, fitted) if exclude else opened
    layouts = [Layout.of(table, fitted) for table, _ in opened]
    raters = [name for layout in layouts for name in layout.raters] + list(options.juries())
    present: dict[str, Any] = {
        flag: [name for name in as_names(getattr(fitted, flag)) if matching(name, raters)] or None
        for flag in ("humans", "gold", "adjudicator", "judges")
    }
    if options.humans and not present["humans"] and present["judges"]:
        # The humans were named, so no other column is guessed to be one.
        present["raters"] = [*as_names(fitted.raters), *present["judges"]]
    if any(not matching(name, raters) for name in fitted.thresholds()):
        kept = {
            name: value for name, value in fitted.thresholds().items() if matching(name, raters)
        }
        present["threshold"] = kept or None
    return opened, layouts, replace(fitted, **present)
