"""Light's kappa."""

from dataclasses import replace

from reliability.counts.pairs import Pairs
from reliability.estimators.agreement.chance import CONSTANT
from reliability.estimators.agreement.cohen import cohen, overlapping_pairs
from reliability.estimators.agreement.panel import Panel
from reliability.inference.statistic import ResampledStatistic, mean_of


def light(panel: Panel) -> ResampledStatistic:
    """Estimate Light's kappa: the mean of Cohen's kappa over pairs of raters.

    Parameters
    ----------
    panel : Panel
        The raters, who must be identified.

    Returns
    -------
    ResampledStatistic
        Each pair is scored on the items that it shares, and a pair with none is left out. The mean
        is undefined if any pair's kappa is, or if no pair shares an item.

    References
    ----------
    Light 1971.
    """
    tables = [pairs for *_, pairs in overlapping_pairs(panel.patterns, panel.raters)]
    if not tables:
        empty = Pairs.of_codes(*(panel.patterns.column(rater) for rater in panel.raters[:2]))
        return cohen(panel.sample, empty, panel.weights)
    mean = mean_of([cohen(panel.sample, pairs, panel.weights) for pairs in tables])
    return replace(mean, why=f"for at least one pair of raters {CONSTANT}")
