"""The raters two at a time: their kappas and their confusion matrices."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reliability.commands.compare.result import LabelTable, PairRow
from reliability.core.arrays import Array
from reliability.core.estimate import Estimate
from reliability.core.limits import NAMED_RATERS
from reliability.core.ratings import Ratings
from reliability.counts.matrices import dense
from reliability.estimators.agreement.cohen import cohen, exact_agreement
from reliability.estimators.agreement.panel import Panel
from reliability.evaluation.agreement import build_panel
from reliability.pipeline.figures import Figures, finite

MATRIX_LABELS = 20


class RaterPair(NamedTuple):
    """Two raters' names, figures and table of counts, on the items that they share."""

    first: str
    second: str
    kappa: Estimate
    agreement: Estimate
    counts: Array | None


def rater_pairs(ratings: Ratings, panel: Panel) -> Iterator[RaterPair]:
    """Every two raters who share an item. Counted afresh, a pair has only a few patterns."""
    if panel.anonymous or panel.continuous or len(panel.raters) > NAMED_RATERS:
        return
    size = len(panel.scale)
    for first, second in combinations(panel.raters, 2):
        pair = build_panel(ratings.of_raters([first, second]), panel.sample.method, panel.weighting)
        table = pair.pair()
        if len(table.row):
            yield RaterPair(
                first=ratings.raters[first],
                second=ratings.raters[second],
                kappa=cohen(pair.sample, table, pair.weights).estimate(),
                agreement=exact_agreement(pair.sample, table),
                counts=table.table(pair.sample.weight, size) if size <= MATRIX_LABELS else None,
            )


def pairwise(figures: Figures, pairs: list[RaterPair], variant: str | None) -> list[PairRow]:
    """Each pair's agreement. Its kappa is also added to the figures, as `pairwise_kappa`."""
    for pair in pairs:
        figures.add("pairwise_kappa", pair.kappa, pair.first, pair.second, variant)
    return [
        PairRow(
            first=pair.first,
            second=pair.second,
            n=pair.kappa.n,
            agreement=finite(pair.agreement.value),
            kappa=finite(pair.kappa.value),
            low=finite(pair.kappa.low),
            high=finite(pair.kappa.high),
            undefined=pair.kappa.undefined and str(pair.kappa.undefined),
        )
        for pair in pairs
    ]


def confusion(panel: Panel, pairs: list[RaterPair]) -> list[LabelTable]:
    """Each pair's matrix, and then the whole panel's unless the panel is that one pair."""
    size, labels, weight = len(panel.scale), list(panel.scale.labels), panel.sample.weight
    if panel.continuous or size > MATRIX_LABELS:
        return []
    tables = [
        LabelTable(
            first=pair.first,
            second=pair.second,
            labels=labels,
            counts=pair.counts[:, :size].tolist(),
        )
        for pair in pairs
        if pair.counts is not None
    ]
    if len(tables) != 1:
        votes = dense(panel.votes)
        # No label is paired with itself.
        counts = (votes.T * weight) @ votes - np.diag(weight @ votes)
        tables.append(LabelTable(first=None, second=None, labels=labels, counts=counts.tolist()))
    return tables
