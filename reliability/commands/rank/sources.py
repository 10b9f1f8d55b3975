"""Reads the labels of a ranking, in which there may well be no human."""

from typing import Any

import numpy as np

from reliability.commands.rank.options import SYSTEM, RankOptions
from reliability.core.errors import ReliabilityError
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name
from reliability.ingest.described import read_described
from reliability.ingest.entry import are_tables, sources_in
from reliability.ingest.layout.roles import ROLE_ASSUMED
from reliability.ingest.options import ReadOptions


def read_systems(data: Any, reading: ReadOptions, options: RankOptions) -> Ratings:
    """The labels, with the columns of systems and points kept as facts about the items.

    If only the judges are named, other columns are taken for humans, as in any analysis. Here that
    excludes a column that is filled in throughout, mostly with values that no judge gave.
    """
    if reading.by is not None:
        raise ReliabilityError(
            f"A ranking has no {option_name('by')}. Name the systems' column with "
            f"{option_name('system')}, and leave other groups out with {option_name('exclude')}."
        )
    columns = {"system": options.system, "points": options.points}
    usual = SYSTEM if options.system is None else None
    ratings = read_described(data, reading, columns, usual)
    guessed = any(note.code == ROLE_ASSUMED for note in ratings.reading.notes)
    if not (guessed and reading.judges and are_tables(sources_in(data))):
        return ratings
    cells = ratings.cells.sparse()
    judges_labels = np.unique(cells.of_raters(ratings.with_role("judge")).code)

    def is_fact(human: int) -> bool:
        codes = cells.code[cells.rater == human]
        return len(codes) == ratings.n_items and bool(np.isin(codes, judges_labels).mean() < 0.5)

    humans = [ratings.raters[i] for i in ratings.with_role("human") if not is_fact(i)]
    if len(humans) == len(ratings.with_role("human")):
        return ratings
    named = {"humans": humans} if humans else {"raters": reading.judges}
    return read_described(data, reading.only(ReadOptions, **named), columns, usual)
