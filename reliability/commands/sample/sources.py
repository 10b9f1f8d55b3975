"""Reads the judge's verdicts, with the columns that the sheet is to show."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from reliability.commands.sample.blinding import require_neutral_names
from reliability.core.names import as_names, lookup
from reliability.core.ratings import Ratings
from reliability.core.reading import UNWEIGHTED
from reliability.core.variables import Sheet, unless_pooled
from reliability.ingest.entry import are_tables, as_ratings, sources_in
from reliability.ingest.layout.criteria import MixedScales
from reliability.ingest.sheet_options import SheetOptions
from reliability.ingest.sheets import read_variables


def read_verdicts(data: Any, options: SheetOptions, texts: Sequence[str]) -> Ratings | Sheet:
    """Take none of the `texts` for a rater, nor any other column if the judges are named.

    Criteria on one scale are items. Other variables come as a `Sheet`. Only the columns that the
    user gave as `by` are groups.
    """
    sources, narrowed = sources_in(data), options
    require_neutral_names(texts, judges=as_names(options.judges))
    if are_tables(sources):
        narrowed = replace(options.needing(texts=texts), raters=options.raters or options.judges)

    def as_given(ratings: Ratings) -> Ratings:
        by = tuple(name for name in ratings.by if lookup(name, as_names(options.by)))
        settings = {**ratings.reading.settings, "raters": None, "by": None}
        settings = {name: value for name, value in settings.items() if value is not None}
        reading = replace(ratings.reading, settings=settings | options.given())
        return replace(ratings, by=by, reading=reading).without_notes(UNWEIGHTED)

    ratings = _read(sources, narrowed)
    if isinstance(ratings, Sheet):
        variables = {name: as_given(part) for name, part in ratings.variables.items()}
        return Sheet(variables, ratings.reading)
    return as_given(ratings)


def _read(sources: Sequence[Any], options: SheetOptions) -> Ratings | Sheet:
    is_sheet = any(isinstance(source, Sheet) for source in sources)
    if not (is_sheet or (options.names_several_columns and not options.reads_sets)):
        with suppress(MixedScales):
            return as_ratings(*sources, options=options.of_variable(None, (), "the labels"))
    return unless_pooled(read_variables(sources, options))
