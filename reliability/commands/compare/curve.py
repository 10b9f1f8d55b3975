"""How agreement, kappa and AC1 would move if only the mix of true classes changed."""

from dataclasses import replace

import numpy as np

from reliability.commands.compare.result import CurvePoint, PrevalenceCurve
from reliability.core.arrays import Array
from reliability.core.ratings import Column, Ratings
from reliability.counts.consensus import consensus
from reliability.counts.matrices import dense
from reliability.counts.patterns import Patterns, Rows, count
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.agreement.registry import REGISTRY
from reliability.inference.options import IntervalOptions
from reliability.inference.sample import Sample
from reliability.pipeline.figures import finite

SHARES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
_MOST_LABELS = 30


def prevalence_curve(ratings: Ratings, panel: Panel, gold: Array | None) -> PrevalenceCurve | None:
    """Reweight the items of each class, so that raters keep their answers within a class.

    An item's class is its gold label; else, of two raters, the human's or the first one's label;
    else the panel's consensus. One class's share varies, and the others keep their proportions.
    """
    if len(panel.scale) > _MOST_LABELS:
        return None
    pair = len(panel.raters) == 2 and not panel.anonymous
    if gold is not None:
        patterns, classes = _by_gold(ratings, gold, pair)
        panel = replace(panel, patterns=patterns, raters=range(patterns.cells.shape[1]))
        basis = "the gold labels"
    elif pair:
        first = min(range(2), key=lambda rater: ratings.roles[rater] == "judge")
        codes = panel.patterns.column(first)
        classes = (codes == np.arange(len(panel.scale))[:, None]) * panel.sample.weight
        basis = f"the labels of {ratings.raters[first]}"
    else:
        classes = consensus(dense(panel.votes), panel.scale).T * panel.sample.weight
        basis = "the panel's consensus"
    sizes = classes.sum(axis=1)
    if np.count_nonzero(sizes) < 2:
        return None
    code = panel.scale.positive
    if code is None or not sizes[code]:
        code = int(np.argmin(np.where(sizes > 0, sizes, np.inf)))
    now, kappa = sizes[code] / sizes.sum(), "cohen_kappa" if pair else "fleiss_kappa"
    points = []
    for share in sorted({*SHARES, round(float(now), 12)}):
        factor = np.where(np.arange(len(sizes)) == code, share / now, (1 - share) / (1 - now))
        mixed = replace(panel, sample=Sample(Rows(factor @ classes), IntervalOptions()))
        agreement, its_kappa, gwet = (
            finite(REGISTRY[key].compute(mixed).value)
            for key in ("percent_agreement", kappa, "gwet_ac")
        )
        points.append(CurvePoint(share=share, agreement=agreement, kappa=its_kappa, gwet_ac=gwet))
    label = panel.scale.labels[code]
    return {
        "label": label,
        "basis": basis,
        "share": round(float(now), 12),
        "kappa": kappa,
        "points": points,
    }


def _by_gold(ratings: Ratings, gold: Array, named: bool) -> tuple[Patterns, Array]:
    """Counting with the gold label as the cluster gives each class's items per row."""
    known = np.flatnonzero(gold >= 0)
    column = Column(gold[known], ratings.scale.labels)
    patterns = count(
        replace(ratings.of_items(known), columns={"gold": column}, cluster=("gold",)), named=named
    )
    classes = np.zeros((len(ratings.scale), len(patterns)))
    classes[np.unique(column.codes)] = dense(patterns.rows.clusters)
    return patterns, classes
