"""The design before a round is drawn: a new one, or an earlier one that fits these ratings."""

from dataclasses import replace

import numpy as np
import polars as pl

from reliability.commands.sample.draw import FEWEST_UNITS
from reliability.commands.sample.strata import stratifications
from reliability.core.errors import ReliabilityError, listing, plural, quote
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name
from reliability.evaluation.design import item_ids
from reliability.evaluation.saved_design import Design


def new_design(ratings: Ratings, size: int) -> Design:
    """Nothing drawn yet, in the finest strata of which `size` items can hold two units each.

    Each group of `by` has strata of its own.
    Items are sorted by id, and units numbered by their first item, so the rows' order is no matter.
    """
    ids, cluster = item_ids(ratings), ratings.units(ratings.cluster or ratings.response)
    first = ids.to_frame().with_columns(cluster=ids if cluster is None else pl.Series(cluster))
    ranks = first.select(pl.col("item").min().over("cluster").rank("dense")).to_series()
    unit = ranks.to_numpy().astype(int) - 1
    for strata in stratifications(ratings, unit):
        units, items = np.bincount(strata.of_unit), np.bincount(strata.of_unit[unit])
        if (least := np.minimum(units, FEWEST_UNITS) @ (items / units)) <= size:
            break
    if ratings.by and least > size:
        raise ReliabilityError(
            f"{option_name('by')}: to draw two from each of {plural(len(units), 'group')} of "
            f"{listing(ratings.by)} takes {np.ceil(least):,.0f} items. Raise "
            f"{option_name('size')}, or choose a column with fewer values."
        )
    frame = pl.DataFrame({"item": ids, "unit": unit, "stratum": strata.of_unit[unit]})
    frame = frame.with_columns(round=pl.lit(0, pl.Int64), holdout=False).sort("item")
    return Design(path=None, strata=strata.names, frame=frame, settings={})


def continued(earlier: Design, ratings: Ratings) -> Design:
    """An earlier design, whose strata and clusters stay even if the judge has changed since."""
    if not all(f"{column}=" in stratum for column in ratings.by for stratum in earlier.strata):
        raise ReliabilityError(
            f"{option_name('by')}: a further round keeps the strata of {earlier.name}. Leave this "
            "out, or draw a new sample."
        )
    ids, known = item_ids(ratings), earlier.frame["item"]
    for odd, where in (
        (ids.filter(~ids.is_in(known.implode())), f"{ratings.source} but not in {earlier.name}"),
        (known.filter(~known.is_in(ids.implode())), f"{earlier.name} but not in {ratings.source}"),
    ):
        if len(odd):
            raise ReliabilityError(
                f"{option_name('design')}: a further round draws from the same items, yet there "
                f"are some in {where}: {listing(map(quote, odd), 3)}. Give the same items, or "
                "draw a new sample."
            )
    if (earlier.frame["round"] > 0).all():
        raise ReliabilityError(
            f"{option_name('design')}: {earlier.name} has drawn all {plural(len(known), 'item')}."
        )
    # Numbered from 0 without gaps, as the draw needs them.
    return replace(earlier, frame=earlier.frame.with_columns(pl.col("unit").rank("dense") - 1))
