"""A figure together with how it moves when the data do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from reliability.core.arrays import Array
from reliability.core.estimate import Estimate, whole
from reliability.core.notes import Note, NoteKind
from reliability.counts.contributions import PSEUDO_ITEMS
from reliability.inference.intervals import (
    arcsine_interval,
    arcsine_standardized,
    effective_clusters,
    fisher_z_interval,
    kish,
    near_edge,
    percentile,
    t_quantile,
    t_to_reach,
)
from reliability.inference.resampling import Resampler, jackknife_variance

ONE_CLUSTER_NOTE = NoteKind("one_cluster", "One cluster or item gives no interval.")

KAPPA = (-1.0, 1.0)
SHARE = (0.0, 1.0)
# Pseudo-items give this share of two raters' disagreements when there are about five real ones.
_FEW_EVENTS = 0.15
ONE_CLUSTER = Note(
    ONE_CLUSTER_NOTE, "There is no interval, since the figure rests on a single cluster or item."
)


class _Spread(NamedTuple):
    """A standard error, and one more than its degrees of freedom."""

    se: float
    units: float


@dataclass(frozen=True, eq=False)
class ResampledStatistic:
    """A figure, with all that its standard error and interval need.

    Statistics from one `Sample` can be subtracted, or averaged with `mean_of`. They share their
    replicates, so the result has a paired interval. A unit is a cluster, or an item if there are no
    clusters.

    Attributes
    ----------
    resampler : Resampler
        The sample's units and interval options.
    value : float
        The figure on the real items. It is NaN if undefined.
    used : bool array of shape (rows,)
        The rows whose items count towards the figure's n.
    influence : array of shape (rows,)
        The change in the figure per extra item of each row.
    replicates : array of shape (replicates,)
        The figure in each bootstrap draw, or the smoothed figure without each unit.
    smooth, smooth_influence
        `value` and `influence` with the pseudo-items added. The bootstrap adds none.
    pseudo_mean, pseudo_variance : float
        The mean and variance of one pseudo-item's influence.
    why : str
        The reason to give if the figure is undefined.
    bounds : (float, float)
        The figure's range.
    observed, chance : float or None
        The observed and chance agreement behind a coefficient.
    divide_by_n : bool
        Whether the variance on independent items divides by n and not n - 1. That is the convention
        for two-rater tables.
    both_centres : bool
        Whether the interval must also hold one of the same width around `value`. On an ordered
        scale the pseudo-items pull a figure down by about its standard error.
    from_counts : bool
        Whether the figure nears an end of its range only as some count nears 0, as a kappa does
        with the count of disagreements. A difference does not.
    least_variance : float
        A variance from a model of the scores, below which the interval's may not fall.
    exact_interval : (float, float) or None
        An interval from such a model. It replaces the general one in `estimate` alone.
    p : float or None
        The p-value of the statistic's own textbook test.
    effective_units : float or None
        One more than Student's degrees of freedom, where few of the units carry the variance.
    """

    resampler: Resampler
    value: float
    used: Array
    influence: Array
    replicates: Array
    smooth: float
    smooth_influence: Array
    pseudo_mean: float
    pseudo_variance: float
    why: str
    bounds: tuple[float, float] = KAPPA
    observed: float | None = None
    chance: float | None = None
    divide_by_n: bool = False
    both_centres: bool = False
    from_counts: bool = False
    least_variance: float = 0.0
    exact_interval: tuple[float, float] | None = None
    p: float | None = None
    effective_units: float | None = None

    @property
    def defined(self) -> bool:
        return not isnan(self.value)

    def __sub__(self, other: "ResampledStatistic") -> "ResampledStatistic":
        """The paired difference between two figures from the same sample."""
        width = self.bounds[1] - self.bounds[0]
        difference = weighted_sum([self, other], [1, -1])
        return replace(difference, bounds=(-width, width), from_counts=False)

    def estimate(self) -> Estimate:
        """Compute the figure's standard error and interval.

        The standard error is the delta method's. Let u be the total influence of each of G units.
        Then se^2 = G / (G - 1) * sum(u^2). With fewer than two units there is no standard error and
        no interval. An interval is widened if it would not hold the figure. So where nobody
        disagreed, a coefficient's upper limit is 1.
        """
        resampler = self.resampler
        n = whole(resampler.rows.items @ self.used)
        if not self.defined:
            why = self.why if n else "no item has the labels that this figure needs"
            return Estimate(nan, n=n, observed=self.observed, chance=self.chance, undefined=why)
        # Rounding can leave a perfect figure just above its range.
        value = self.bounds[1] if 0 < self.value - self.bounds[1] < 1e-12 else self.value
        se, low, high, units = nan, nan, nan, self._units
        if units >= 2:
            plain = self.divide_by_n and resampler.rows.clusters is None
            variance = self._unit_weights @ resampler.per_unit(self.influence) ** 2
            se = sqrt(variance * (1 if plain else units / (units - 1)))
            low, high = self._in_range(np.array(self.exact_interval or self._interval())).tolist()
            low, high = min(low, value), max(high, value)
        notes = (ONE_CLUSTER,) if units < 2 else ()
        return Estimate(
            value=value,
            se=se,
            low=low,
            high=high,
            n=n,
            observed=self.observed,
            chance=self.chance,
            clusters=units,
            notes=notes,
            p=self.p,
        )

    def in_two_strata(self, rows: Array) -> "ResampledStatistic":
        """Set the degrees of freedom for a figure that rests mostly on a few of its units.

        The units that hold any of `rows`, a mask of shape (rows,), form one stratum. The rest form
        the other. If a stratum has G effective units and adds v to the variance, the degrees of
        freedom are sum(v)^2 / sum(v^2 / (G - 1)) (Satterthwaite 1946).
        """
        inside = self.resampler.per_unit(rows) > 0
        squares = self._unit_weights * self.resampler.per_unit(self.smooth_influence) ** 2
        strata = [
            (squares @ inside, self._effective(rows & self.used, inside)),
            (squares @ ~inside, self._effective(self.used, ~inside)),
        ]
        spread = sum(variance**2 / max(units - 1, 1) for variance, units in strata)
        freedom = sum(variance for variance, _ in strata) ** 2 / spread if spread > 0 else 1
        return replace(self, effective_units=1 + float(freedom))

    def below(self, limits: Array) -> Array:
        """How confident the intervals are that the true figure is at most each limit.

        It is (1 - c) / 2 at the lower end of the interval of confidence c, and (1 + c) / 2 at its
        upper end. Every interval holds the figure, so it passes one half there.
        """
        if self.resampler.method.bootstrap:
            draws = np.sort(self._in_range(self.replicates[~np.isnan(self.replicates)]))
            shares = np.searchsorted(draws, limits, side="right") / max(len(draws), 1)
        else:
            each = np.array([stdtr(units - 1, self._t(limits, se)) for se, units in self._spreads])
            # The widest interval is the one that is least sure of each limit.
            shares = np.clip(0.5, each.min(axis=0), each.max(axis=0))
            shares = np.where(limits >= self.bounds[1], 1.0, shares)
        return np.where(limits < self.value, np.minimum(shares, 0.5), np.maximum(shares, 0.5))

    def p_value(self) -> float:
        """Two-sided, against a true figure of 0: the level at which the interval reaches 0."""
        if not self.defined or self._units < 2:
            return nan
        under, at_most = self.below(np.array([-1e-12, 1e-12]))
        return min(1.0, 2 * float(min(at_most, 1 - under)))

    @cached_property
    def jackknife_units(self) -> float:
        """One more than the jackknife's degrees of freedom. Very unequal clusters give fewer."""
        units = self._effective(self.used, self._unit_weights > 0)
        return min(units, self.effective_units or units)

    @cached_property
    def counts_independent_events(self) -> bool:
        """Whether the figure is `from_counts`, and no two of its items share a cluster."""
        return self.from_counts and (
            self.resampler.rows.clusters is None
            or self._units == whole(self.resampler.rows.items @ self.used)
        )

    @property
    def _few_events(self) -> bool:
        """Whether pseudo-items make up much of the smoothed figure's distance from the edge."""
        if not (self.from_counts and near_edge(self.smooth, self.bounds)):
            return False
        edge = min(self.bounds, key=lambda end: abs(end - self.smooth))
        return (self.value - self.smooth) / (edge - self.smooth) > _FEW_EVENTS

    @property
    def _on_arcsine_scale(self) -> bool:
        """Whether rare events, such as disagreements, set the figure.

        A Fisher-z interval then lies too far from the edge. It is kept for many clustered events,
        whose count has heavier tails.
        """
        independent = self.counts_independent_events and near_edge(self.smooth, self.bounds)
        return independent or self._few_events

    @property
    def _around(self) -> tuple[float, ...]:
        """The real figure, if pseudo-items pull so hard that the interval must allow for both."""
        return (self.value,) if self.both_centres or self._few_events else ()

    @cached_property
    def _unit_weights(self) -> Array:
        """Each unit's frequency weight, or 0 if it holds no item that the figure uses."""
        present = self.resampler.per_unit(self.used) > 0
        return (
            self.resampler.frequency_weights
            if present.all()
            else self.resampler.frequency_weights * present
        )

    @cached_property
    def _units(self) -> int:
        return round(self._unit_weights.sum())

    def _effective(self, rows: Array, units: Array) -> float:
        """The effective number of the `units`, by their items among `rows`. Both are masks."""
        if self.resampler.rows.clusters is None:
            if (sampling := self.resampler.rows.sampling) is not None:
                return max(kish(sampling, self._unit_weights * units), 2.0)
            return float(self._unit_weights @ units)
        return effective_clusters(self.resampler.per_unit(rows) * units)

    @cached_property
    def _spreads(self) -> tuple[_Spread, _Spread]:
        """The jackknife's standard error, and that for independent items.

        The interval takes whichever reaches further. The second is not estimated from the clusters'
        scatter, so unequal clusters cost it no degrees of freedom.
        """
        independent = self.resampler.rows.squares @ self.smooth_influence**2
        independent += PSEUDO_ITEMS * (self.pseudo_variance + self.pseudo_mean**2)
        jackknife = jackknife_variance(self.replicates, self._unit_weights)
        return (
            _Spread(sqrt(jackknife), self.jackknife_units),
            _Spread(
                sqrt(max(independent, self.least_variance)),
                min(self._units, self.effective_units or self._units),
            ),
        )

    def _t(self, limits: Array, se: float) -> Array:
        """The critical value at which an interval with this standard error reaches each limit."""
        inverse = arcsine_standardized if self._on_arcsine_scale else t_to_reach
        return inverse(limits, self.smooth, se, self.bounds, self._around)

    def _in_range(self, values: Array) -> Array:
        """Cut values to the figure's range. A figure that is below it is its own lower end."""
        return values.clip(min(self.bounds[0], self.value), self.bounds[1])

    def _interval(self) -> tuple[float, float]:
        """The percentile interval, or a t interval on the Fisher-z or the arcsine scale."""
        method = self.resampler.method
        if method.bootstrap:
            return percentile(self._in_range(self.replicates), method.confidence)
        critical = [(se, t_quantile(units, method.confidence)) for se, units in self._spreads]
        se, t = max(critical, key=lambda pair: pair[0] * pair[1])
        interval = arcsine_interval if self._on_arcsine_scale else fisher_z_interval
        return interval(self.smooth, se, t, self.bounds, self._around)


def mean_of(statistics: Sequence[ResampledStatistic]) -> ResampledStatistic:
    """The mean of several figures. It is undefined if any of them is."""
    if len(statistics) == 1:
        return statistics[0]
    mean = weighted_sum(statistics, [1 / len(statistics)] * len(statistics))
    observed = [term.observed for term in statistics if term.observed is not None]
    chance = [term.chance for term in statistics if term.chance is not None]
    return replace(
        mean,
        observed=sum(observed) / len(statistics) if len(observed) == len(statistics) else None,
        chance=sum(chance) / len(statistics) if len(chance) == len(statistics) else None,
    )


def weighted_sum(
    statistics: Sequence[ResampledStatistic], factors: Sequence[float]
) -> ResampledStatistic:
    """A linear combination of figures, taken replicate by replicate."""
    terms = list(zip(statistics, factors, strict=True))
    linear = ("value", "influence", "replicates", "smooth", "smooth_influence", "pseudo_mean")
    sums: dict[str, Any] = {
        n: sum(factor * getattr(term, n) for term, factor in terms) for n in linear
    }
    used = statistics[0].used
    for resampled in statistics[1:]:
        used = used | resampled.used
    return replace(
        statistics[0],
        **sums,
        used=used,
        # Pseudo-items answer at random, so their effects on different tables are uncorrelated.
        pseudo_variance=sum(factor**2 * term.pseudo_variance for term, factor in terms),
        why=next((term.why for term in statistics if not term.defined), statistics[0].why),
        observed=None,
        chance=None,
        divide_by_n=False,
        from_counts=all(term.from_counts for term in statistics),
        least_variance=0.0,
        effective_units=min(filter(None, (t.effective_units for t in statistics)), default=None),
        exact_interval=None,
        p=None,
        both_centres=any(term.both_centres for term in statistics),
    )
