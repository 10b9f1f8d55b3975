"""Exact gradients of formulas, so that no statistic needs a variance formula of its own."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from reliability.core.arrays import Array
from reliability.counts.matrices import batches

# Maps totals x replicates to statistics x replicates (or to one statistic's replicates).
# It is also called with complex totals, so it may compare only their real parts.
Formula: TypeAlias = Callable[[Array], Array]

_STEP = 1e-30


def ratio(top: Array, bottom: Array) -> Array:
    """top / bottom, and NaN where the bottom is zero or the rounding error of zero."""
    if bottom.size and bottom.real.min() > 1e-13:
        return top / bottom
    return top / np.where(np.abs(bottom.real) > 1e-13, bottom, np.nan)


def evaluate(formula: Formula, totals: Array) -> Array:
    """Apply a formula to (totals, replicates), giving (statistics, replicates). 0/0 is NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.atleast_2d(formula(totals))


def gradient(formula: Formula, totals: Array) -> Array:
    """Differentiate a formula at a vector of totals, giving shape (statistics, totals).

    The complex step takes f'(x) = Im f(x + ih) / h for a tiny h. It has no subtraction, so it loses
    no digits. Stacked groups are a first axis of both, and take turns in the formula's replicates.
    """
    size, parts = totals.shape[-1], []
    for part in batches(size, totals.size):
        steps = 1j * _STEP * np.eye(size, part.stop - part.start, -part.start)
        nudged = totals.T.reshape(size, 1, -1) + steps[..., None]
        slopes = evaluate(formula, nudged.reshape(size, -1)).imag / _STEP
        parts.append(slopes.reshape(len(slopes), -1, *totals.shape[:-1]))
    slopes = np.concatenate(parts, axis=1)
    return slopes if totals.ndim == 1 else slopes.transpose(2, 0, 1)
