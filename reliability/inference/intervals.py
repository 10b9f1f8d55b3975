"""Interval formulas."""

from functools import lru_cache
from math import atanh, nan, sqrt, tanh

import numpy as np
from scipy.special import stdtrit

from reliability.core.arrays import Array


@lru_cache(maxsize=4096)
def t_quantile(clusters: float, confidence: float) -> float:
    """Student's two-sided quantile on one degree of freedom fewer than there are clusters."""
    return float(stdtrit(clusters - 1, (1 + confidence) / 2))


def bounded(centre: float, se: float, t: float, bounds: tuple[float, float]) -> tuple[float, float]:
    """centre -/+ t * se, on the Fisher-z scale of the figure's range so as to stay inside it."""
    middle, radius = (bounds[0] + bounds[1]) / 2, (bounds[1] - bounds[0]) / 2
    u = (centre - middle) / radius
    if not abs(u) < 1 - 1e-12:  # on the edge, or below it as some weighted figures can be
        return centre - t * se, min(centre + t * se, bounds[1])
    half = t * se / (radius * (1 - u * u))
    return middle + radius * tanh(atanh(u) - half), middle + radius * tanh(atanh(u) + half)


def wilson(share: float, n: float, t: float) -> tuple[float, float]:
    """Wilson's score interval for a share of `n`."""
    pull = t * t / n
    centre = (share + pull / 2) / (1 + pull)
    half = sqrt(pull * max(share * (1 - share), 0) + pull * pull / 4) / (1 + pull)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def percentile(draws: Array, confidence: float) -> tuple[float, float]:
    """The central range of the bootstrap draws in which the figure is defined."""
    ordered = np.sort(draws)
    last = int(np.searchsorted(ordered, nan)) - 1
    if last < 1:
        return nan, nan
    below, part = divmod(last * (1 - confidence) / 2, 1)
    low, high = int(below), last - int(below)
    return (
        float(ordered[low] + part * (ordered[low + 1] - ordered[low])),
        float(ordered[high] - part * (ordered[high] - ordered[high - 1])),
    )
