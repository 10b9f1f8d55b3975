"""Single coefficients from matrices, data frames or ratings.

Matrices are items x raters, with None or NaN for gaps. All take `labels` (the scale, in order),
`clusters` (one id per item, or a column's name) and the interval settings `confidence`,
`interval`, `seed` and `draws`.
"""

from typing import Any, TypedDict, Unpack

from reliability.adapters.options import ReadOptions
from reliability.adapters.panel import as_pair
from reliability.api.panel import Counted
from reliability.core.errors import require_choice
from reliability.core.estimate import Estimate
from reliability.core.names import Names
from reliability.core.scale import LEVELS
from reliability.core.weights import default_weights, weights_for
from reliability.counts.pairs import Pairs
from reliability.estimators.cohen import cohen
from reliability.estimators.fleiss import fleiss
from reliability.estimators.krippendorff import krippendorff
from reliability.inference.method import Method


class Intervals(TypedDict, total=False):
    interval: str
    confidence: float
    seed: int
    draws: int


def cohen_kappa(
    a: Any,
    b: Any,
    weights: Any = None,
    labels: Names = None,
    clusters: Any = None,
    **method: Unpack[Intervals],
) -> Estimate:
    """How much better than chance do two raters agree? (Cohen 1960, 1968)

    (pa - pe) / (1 - pe), where chance keeps each rater's own label shares. Only items that both
    labelled count. Undefined if both give one and the same label throughout.

    >>> round(cohen_kappa([1] * 7 + [0] * 3, [1] * 8 + [0] * 2).value, 4)
    0.7368
    """
    ratings = as_pair(a, b, ("a", "b"), ReadOptions(labels=labels), clusters)
    counted = Counted.of(ratings, Method(**method))
    pairs = Pairs.of_codes(counted.patterns.column(0), counted.patterns.column(1))
    trace = cohen(counted.sample, pairs, weights_for(ratings.scale, weights))
    return counted.noted(trace.estimate())


def fleiss_kappa(
    matrix: Any,
    weights: Any = None,
    labels: Names = None,
    clusters: Any = None,
    **method: Unpack[Intervals],
) -> Estimate:
    """How much better than chance does a panel agree? (Fleiss 1971)

    (pa - pe) / (1 - pe), where chance draws every label from the pooled shares. Items may have
    unequal numbers of raters. Undefined if every label is the same.

    >>> round(fleiss_kappa([[1, 1, 1], [0, 0, 0], [1, 1, 0], [0, 0, None]]).value, 3)
    0.657
    """
    counted = Counted.panel(matrix, labels, None, clusters, Method(**method), named=False)
    chosen = default_weights(counted.ratings.scale, weights)
    return counted.noted(fleiss(counted.sample, counted.patterns.votes(), chosen).estimate())


def krippendorff_alpha(
    matrix: Any,
    level: str | None = None,
    labels: Names = None,
    clusters: Any = None,
    **method: Unpack[Intervals],
) -> Estimate:
    """How reliable are the labels, at any level and with any gaps? (Krippendorff 2004)

    1 - observed / expected disagreement, over items with at least two labels. `level` is nominal
    (the default for a matrix), ordinal, interval or ratio. Undefined if every label is the same.

    >>> round(krippendorff_alpha([[1, 1], [2, 3], [3, 3], [1, None]], level="interval").value, 3)
    0.828
    """
    require_choice("level", level or "nominal", LEVELS)
    counted = Counted.panel(matrix, labels, level, clusters, Method(**method), named=False)
    trace = krippendorff(counted.sample, counted.patterns.votes(), counted.ratings.scale)
    return counted.noted(trace.estimate())
