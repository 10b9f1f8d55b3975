"""The calibrated consensus of labels: which models a pool gets, and what they conclude together."""

from typing import NamedTuple

import numpy as np

from reliability.commands.audit.consensus_order import Order
from reliability.commands.audit.pool import island_numbers
from reliability.commands.audit.screening import Pool
from reliability.core.arrays import Array
from reliability.core.progress import Progress
from reliability.estimators.models.bwa import bwa
from reliability.estimators.models.calibration import Verdicts, cross_fitted
from reliability.estimators.models.ebcc import SUBTYPES, ebcc

DAWID_SKENE, BWA, EBCC = "dawid_skene", "bwa", "ebcc"
# EBCC is left out if it has more parameters than this, for the sake of time and memory.
MOST_PARAMETERS = 4_000_000
# It gets as many starts as have this many parameters in all, from 1 to MOST_STARTS.
START_PARAMETERS, MOST_STARTS = 1_000_000, 10


class Ensemble(NamedTuple):
    """Each item's verdict, and each model's weight in those of the items without gold."""

    verdicts: Verdicts
    weights: dict[str, float]


def models_for(pool: Pool) -> list[str]:
    """The names of the models that a pool of this size gets."""
    if _ebcc_parameters(pool) > MOST_PARAMETERS:
        return [DAWID_SKENE, BWA]
    return [DAWID_SKENE, BWA, EBCC]


def fit_ensemble(pool: Pool, order: Order, *, seed: int, progress: Progress) -> Ensemble:
    """Fit the models without gold, then weigh and calibrate them on whatever gold there is."""
    labels, (items, size) = order.labels(pool.labels), pool.votes.shape
    names, votes = models_for(pool), order.arranged(pool.votes)
    posteriors = [order.arranged(pool.fit.posterior()), bwa(labels, size)]
    if EBCC in names:
        starts = min(max(START_PARAMETERS // _ebcc_parameters(pool), 1), MOST_STARTS)
        island = island_numbers(labels)[1] if len(pool.islands) > 1 else None
        posteriors.append(
            ebcc(labels, size, starts=starts, seed=seed, island=island, progress=progress)
        )
    gold = np.full(items, -1) if pool.gold is None else order.arranged(pool.gold)
    verdicts, calibration = cross_fitted(
        np.stack(posteriors),
        allowed=_within_votes(votes) if pool.ratings.scale.ordered else np.ones(votes.shape, bool),
        gold=np.where(votes.any(axis=1), gold, -1),
        unit=np.arange(items) if pool.cluster is None else _first(order.arranged(pool.cluster)),
    )
    return Ensemble(
        Verdicts(verdicts.code[order.item_rank], verdicts.confidence[order.item_rank]),
        weights=dict(zip(names, calibration.weights.tolist(), strict=True)),
    )


def _ebcc_parameters(pool: Pool) -> int:
    """Each subtype has a chance per item, and one per annotator and label."""
    (items, raters), size = pool.labels.shape, pool.votes.shape[1]
    return size * SUBTYPES * (items + raters * size)


def _within_votes(votes: Array) -> Array:
    """Mark the labels from each item's lowest vote to its highest."""
    up_to = votes.cumsum(axis=1)
    return (up_to > 0) & (up_to - votes < up_to[:, -1:])


def _first(cluster: Array) -> Array:
    """Number each cluster by its first item, so that the folds depend on the fixed order alone."""
    _, first, inverse = np.unique(cluster, return_index=True, return_inverse=True)
    return first[inverse]
