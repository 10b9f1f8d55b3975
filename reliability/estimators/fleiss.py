"""Fleiss' kappa, for equal or unequal numbers of raters per item."""

from reliability.core.arrays import Array, Matrix
from reliability.core.weights import Weights
from reliability.counts.panel import PanelTotals, panel_tally
from reliability.estimators.chance import chance_corrected, expected_distance
from reliability.inference.derivative import ratio
from reliability.inference.sample import Sample
from reliability.inference.trace import Trace


def fleiss(sample: Sample, votes: Matrix, weights: Weights) -> Trace:
    """Do raters agree more than labels drawn from their pooled shares would? (Fleiss 1971)

    Every item counts equally, however many labels it has (Gwet 2014).
    """

    def disagreements(totals: Array) -> tuple[Array, Array]:
        panel = PanelTotals.of(totals)
        shares = ratio(panel.shares, panel.n)
        expected = expected_distance(shares, weights.distance, shares)
        return ratio(panel.disagreement, panel.paired), expected

    return chance_corrected(sample, panel_tally(votes, sample.weight, weights), disagreements)
