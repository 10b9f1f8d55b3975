"""The table of items where a design chose the calibration set."""

import numpy as np
import polars as pl

from reliability.commands.correct.sets import WEIGHT
from reliability.core.arrays import Array
from reliability.counts.matrices import reciprocal
from reliability.evaluation.design import Selection

ASSUMPTION = "the humans labelled the items that the design drew, and skipped none for its content"


def calibrated_on(items: pl.DataFrame, chosen: Selection, part: Array) -> pl.DataFrame:
    """The items with one part of the sample as the calibration set, and its weights.

    The items for which no label of that part can stand are left out of both sets.
    """
    probability = chosen.probability_in(part)
    return items.with_columns(
        pl.when(pl.Series(part)).then(pl.col("truth")),
        pl.Series(WEIGHT, np.where(part, reciprocal(probability), np.nan), nan_to_null=True),
    ).filter(probability > 0)
