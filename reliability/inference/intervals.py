"""Student's t, Fisher-z, arcsine, Wilson and percentile intervals."""

from collections.abc import Sequence
from functools import lru_cache
from math import asin, atanh, cos, nan, pi, sin, sqrt, tanh

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from reliability.core.arrays import Array, Matrix
from reliability.core.estimate import Estimate
from reliability.counts.groups import PerGroup, by_group

# Above this share of their count, the clusters' effective number would move t by a few percent.
_NEARLY_EQUAL = 0.8


@lru_cache(maxsize=4096)
def t_quantile(clusters: float, confidence: float) -> float:
    """Student's two-sided quantile on one degree of freedom fewer than there are clusters."""
    return float(stdtrit(clusters - 1, (1 + confidence) / 2))


def kish(sizes: Array, frequency_weights: Matrix) -> PerGroup:
    """Compute Kish's effective number of units, sum(size)^2 / sum(size^2).

    Both arrays have shape (units,). It is 0 if every size is.
    """
    squares = frequency_weights @ sizes**2
    return (frequency_weights @ sizes) ** 2 / (squares + (squares == 0))


def effective_clusters(sizes: Array, group: Array | None = None) -> PerGroup:
    """How many clusters Student's t should count, given the items in each.

    That is Kish's effective number if the sizes are very unequal, and otherwise the number of
    clusters that are not empty. Unequal sizes never bring it below 2.
    """
    each = by_group(np.ones(len(sizes)), group)
    count, effective = each @ (sizes != 0), kish(sizes, each)
    return np.where(effective >= _NEARLY_EQUAL * count, count, np.maximum(effective, 2.0))[()]


def _fisher_z(centre: float, se: float, bounds: tuple[float, float]) -> tuple[float, float] | None:
    """A figure and its standard error on the Fisher-z scale of its range.

    None on the edge of the range, or below it, as some weighted figures can be.
    """
    middle, radius = (bounds[0] + bounds[1]) / 2, (bounds[1] - bounds[0]) / 2
    u = (centre - middle) / radius
    return (atanh(u), se / (radius * (1 - u * u))) if abs(u) < 1 - 1e-12 else None


def fisher_z_interval(
    centre: float, se: float, t: float, bounds: tuple[float, float], around: Sequence[float] = ()
) -> tuple[float, float]:
    """Compute centre -/+ t * se on the Fisher-z scale, which keeps it within `bounds`.

    Let u be the figure with its range mapped onto -1 to 1. Then z = atanh(u), and the standard
    error of z is se(u) / (1 - u^2). The interval also spans the same distance in z from each value
    in `around`.

    A figure on or beyond the edge of its range has no z. It gets a plain t interval, capped at the
    upper bound.
    """
    if (z := _fisher_z(centre, se, bounds)) is None:
        return centre - t * se, min(centre + t * se, bounds[1])
    lowest, highest = _centres(centre, bounds, around)
    middle, radius = (bounds[0] + bounds[1]) / 2, (bounds[1] - bounds[0]) / 2
    low, high = lowest - t * z[1], highest + t * z[1]
    return middle + radius * tanh(low), middle + radius * tanh(high)


def t_to_reach(
    limits: Array,
    centre: float,
    se: float,
    bounds: tuple[float, float],
    around: Sequence[float] = (),
) -> Array:
    """The inverse of `fisher_z_interval`: the t at which one of its ends reaches each limit."""
    if (z := _fisher_z(centre, se, bounds)) is None:
        return (limits - centre) / max(se, 1e-100)
    u = np.clip(2 * (limits - bounds[0]) / (bounds[1] - bounds[0]) - 1, -1, 1)
    with np.errstate(divide="ignore"):
        reached = np.arctanh(u)
    return (reached - reached.clip(*_centres(centre, bounds, around))) / max(z[1], 1e-100)


def _centres(
    centre: float, bounds: tuple[float, float], around: Sequence[float]
) -> tuple[float, float]:
    """The lowest and the highest z among the centre and the values in `around`."""
    scaled = [z[0] for value in (centre, *around) if (z := _fisher_z(value, 0, bounds))]
    return min(scaled), max(scaled)


def near_edge(centre: float, bounds: tuple[float, float]) -> bool:
    """Whether a figure lies in an outer quarter of its range, as a kappa above 0.5 does.

    There, an arcsine interval is narrower than a Fisher-z one. Rounding never decides a tie.
    """
    return 0.5 + 1e-12 < abs(2 * (centre - bounds[0]) / (bounds[1] - bounds[0]) - 1) < 1 - 1e-12


def _angle(value: float, bounds: tuple[float, float]) -> float:
    """A value on the arcsine scale of its range."""
    return asin(min(max(2 * (value - bounds[0]) / (bounds[1] - bounds[0]) - 1, -1), 1))


def _arcsine(
    centre: float, se: float, bounds: tuple[float, float], around: Sequence[float]
) -> tuple[float, float, float]:
    """The lowest and highest angle among the centre and `around`, and the centre's error."""
    angles = [_angle(value, bounds) for value in (centre, *around)]
    return min(angles), max(angles), 2 * se / ((bounds[1] - bounds[0]) * cos(angles[0]))


def arcsine_interval(
    centre: float, se: float, t: float, bounds: tuple[float, float], around: Sequence[float] = ()
) -> tuple[float, float]:
    """Compute centre -/+ t * se on the arcsine scale, for a figure strictly within `bounds`.

    Let u be the figure with its range mapped onto -1 to 1. The angle asin(u) has the standard error
    se(u) / sqrt(1 - u^2). The interval also spans the same angle from each value in `around`.

    This scale steadies the variance of a count of rare events, such as disagreements. The limits
    come close to those of Jeffreys' posterior, without any draws.
    """
    lowest, highest, error = _arcsine(centre, se, bounds, around)
    middle, radius = (bounds[0] + bounds[1]) / 2, (bounds[1] - bounds[0]) / 2
    low, high = max(lowest - t * error, -pi / 2), min(highest + t * error, pi / 2)
    return middle + radius * sin(low), middle + radius * sin(high)


def arcsine_standardized(
    limits: Array,
    centre: float,
    se: float,
    bounds: tuple[float, float],
    around: Sequence[float] = (),
) -> Array:
    """The inverse of `arcsine_interval`: the t at which one of its ends reaches each limit."""
    lowest, highest, error = _arcsine(centre, se, bounds, around)
    reached = np.array([_angle(limit, bounds) for limit in limits.tolist()])
    return (reached - reached.clip(lowest, highest)) / max(error, 1e-100)


def wilson(share: float, n: float, t: float) -> tuple[float, float]:
    """Compute Wilson's score interval for a share of `n` trials, with the critical value `t`.

    It holds every p for which (share - p)^2 <= t^2 p (1 - p) / n.
    """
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


def share_at_most(share: Estimate, limit: float, confidence: float) -> float:
    """The confidence that a share is at most `limit`. NaN if it has no interval.

    It inverts Wilson's interval, so it is (1 - confidence) / 2 just where that starts at `limit`.
    """
    end = share.low if limit < share.value else share.high
    if np.isnan(end):
        return np.nan
    if end == share.value:
        return float(limit >= share.value)
    distance, reach = ((x - share.value) / sqrt(max(x * (1 - x), 1e-12)) for x in (limit, end))
    return float(ndtr(ndtri((1 + confidence) / 2) * distance / abs(reach)))
