"""Corrections for testing many things at once."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from reliability.core.arrays import Array


def adjust_p_values(
    p_values: Sequence[float] | Array,
    method: Literal["holm", "fdr_bh", "fdr_by"],
    tests: int | None = None,
) -> Array:
    """Adjust a family of p-values for the number of tests in it.

    Parameters
    ----------
    p_values : array of shape (tests,)
        A NaN counts as a test with p = 1.
    method : {"holm", "fdr_bh", "fdr_by"}
        "holm" controls the chance of any false rejection. "fdr_bh" controls the false discovery
        rate of independent or positively dependent tests. "fdr_by" controls it under any
        dependence.
    tests : int, optional
        The size of the family, if only its smallest p-values are given. The rest count as 1.

    Returns
    -------
    array of shape (tests,)
        The adjusted p-values, in the order given and capped at 1.

    Notes
    -----
    Sort the m p-values upwards. The i-th then becomes::

        holm   = the largest (m - j + 1) p_j over j <= i
        fdr_bh = the smallest m p_j / j over j >= i
        fdr_by = fdr_bh * (1 + 1/2 + ... + 1/m)

    statsmodels has the same methods, but is slow to import.

    References
    ----------
    Holm 1979; Benjamini and Hochberg 1995; Benjamini and Yekutieli 2001.
    """
    values = np.nan_to_num(np.asarray(p_values, dtype=float), nan=1.0)
    tests, order = tests or len(values), np.argsort(values)
    rank = np.arange(1, len(values) + 1)
    if method == "holm":
        ascending = np.maximum.accumulate(values[order] * (tests + 1 - rank))
    else:
        dependence = 1.0 if method == "fdr_bh" else np.sum(1 / np.arange(1, tests + 1))
        stepped = values[order] / (rank / tests / dependence)
        ascending = np.minimum.accumulate(stepped[::-1])[::-1]
    corrected = np.empty(len(values))
    corrected[order] = np.minimum(ascending, 1)
    return corrected
