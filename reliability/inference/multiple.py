"""Corrections for testing many things at once."""

from collections.abc import Sequence

import numpy as np

from reliability.core.arrays import Array


def adjusted(p_values: Sequence[float] | Array, method: str) -> Array:
    """Adjusted p-values, by statsmodels' name for the method. A NaN counts as a test with p = 1."""
    values = np.nan_to_num(np.asarray(p_values, dtype=float), nan=1.0)
    if len(values) < 2:
        return values
    from statsmodels.stats.multitest import multipletests

    return multipletests(values, method=method)[1]
