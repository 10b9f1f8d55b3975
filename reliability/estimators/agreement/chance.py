"""The form that all chance-corrected coefficients share."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reliability.core.arrays import Array, Matrix
from reliability.core.weights import Weights
from reliability.counts.contributions import RowContributions
from reliability.counts.groups import alike
from reliability.counts.votes import PanelTotals, panel_contributions
from reliability.inference.derivative import Formula, evaluate, ratio
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic

CONSTANT = "every label is the same, so chance agreement is 1 and the ratio is 0/0"

ONE_LABEL = "the scale has one label, so chance agreement is 1; declare the others"

Disagreements = Callable[[Array], tuple[Array, Array]]


def kappa_from_disagreement(observed: Array, expected: Array) -> Array:
    """Compute 1 - observed / expected disagreement, which equals (pa - pe) / (1 - pe).

    In this form constant labels give an exact 0/0 rather than a ratio of rounding errors.
    """
    return 1 - ratio(observed, expected)


def chance_corrected(
    sample: Sample,
    contributions: RowContributions,
    disagreements: Disagreements,
    why: str = CONSTANT,
) -> ResampledStatistic:
    """Estimate a chance-corrected coefficient, and record its observed and chance agreement.

    `disagreements` maps totals to the observed and the expected disagreement. `why` is the reason
    to give if the expected disagreement is 0.
    """
    (resampled,) = sample.statistics(
        contributions, lambda totals: kappa_from_disagreement(*disagreements(totals)), [why]
    )
    resampled = with_agreements(resampled, disagreements, sample.totals(contributions))
    return (
        replace(resampled, why="no item has two labels")
        if resampled.observed is None
        else resampled
    )


def with_agreements(
    resampled: ResampledStatistic,
    disagreements: Callable[[Array], tuple[Array, ...]],
    totals: Array,
) -> ResampledStatistic:
    """Record the observed and chance agreement, if any item has two labels."""
    found = 1 - evaluate(lambda t: np.array(disagreements(t)[:2]), totals)
    observed, chance = found[:, 0].tolist() if resampled.resampler.group is None else found
    return (
        resampled
        if alike(np.isnan(observed))
        else replace(resampled, observed=observed, chance=chance)
    )


def panel_disagreements(totals: Array, expected: Formula) -> tuple[Array, Array]:
    """A panel's observed disagreement, and `expected` applied to its pooled label shares."""
    panel = PanelTotals.of(totals)
    return ratio(panel.disagreement, panel.paired), expected(ratio(panel.shares, panel.n))


def panel_coefficient(
    sample: Sample, votes: Matrix, weights: Weights, expected: Formula, why: str = CONSTANT
) -> ResampledStatistic:
    """Estimate a coefficient whose chance agreement depends only on the pooled label shares.

    `expected` maps shares of shape (labels, replicates) to the expected disagreement.
    """
    contributions = panel_contributions(votes, sample.weight, weights)
    return chance_corrected(sample, contributions, lambda t: panel_disagreements(t, expected), why)
