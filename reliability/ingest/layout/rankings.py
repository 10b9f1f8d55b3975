"""Refuses wide tables whose columns are ranks or best-worst choices, and not raters."""

from collections.abc import Sequence
from itertools import combinations

import polars as pl

from reliability.core.errors import ReliabilityError, listing, option_name, quote
from reliability.core.names import fold
from reliability.readers import clues
from reliability.readers.table import Table

_ROWS, _FEWEST_ROWS, _MOST_COLUMNS = 500, 4, 40


def require_raters(table: Table, columns: Sequence[str], *, guessed: bool) -> None:
    """Columns that the user named, and that were not `guessed`, are never taken for ranks."""
    frame = table.frame.head(_ROWS).select(columns)
    best, worst = (
        [n for n in columns if kind.search(fold(n))] for kind in (clues.BEST_NAME, clues.WORST_NAME)
    )
    for first, second in zip(best, worst, strict=False):
        same = (frame[first] == frame[second]).drop_nulls()
        options = set(frame[first].drop_nulls()) & set(frame[second].drop_nulls())
        # A few respondents give one option as both, by mistake.
        if len(same) >= _FEWEST_ROWS and same.sum() <= len(same) / 50 and (options or guessed):
            raise ReliabilityError(
                f"{table.source}: {quote(first)} and {quote(second)} hold best-worst choices, so "
                "the columns are no raters. Best-worst scaling is not supported. To measure "
                "agreement on the best option alone, give a row per tuple and rater, and name its "
                f"columns with {option_name('item')}, {option_name('rater')} and "
                f"{option_name('label', first)}."
            )
    if guessed and 2 < len(columns) <= _MOST_COLUMNS and _never_agree(frame):
        raise ReliabilityError(
            f"{table.source}: no row has the same value in two of {listing(columns, 4)}, so each "
            f"row is a ranking and the columns are no raters. {no_rankings()} If they are raters, "
            f"name them with {option_name('raters')}."
        )


def _never_agree(frame: pl.DataFrame) -> bool:
    """Whether no two columns match in any row, though three or more share their values."""
    expected, sharing = 0.0, set()
    for first, second in combinations(frame.get_columns(), 2):
        if (same := first == second).any():
            return False
        shares = [dict(c.drop_nulls().value_counts(normalize=True).rows()) for c in (first, second)]
        if chance := sum(share * shares[1].get(value, 0) for value, share in shares[0].items()):
            expected += same.count() * chance
            sharing |= {first.name, second.name}
    return len(sharing) > 2 and expected >= clues.CHANCE_MATCHES


def no_rankings() -> str:
    """The remedy for labels that are rankings."""
    return (
        "Rankings are not supported. Give a row per option with its rank as the label, and "
        f"{option_name('level', 'ordinal')}."
    )
