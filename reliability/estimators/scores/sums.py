"""Scores summed per cluster and system. The estimators of this package need nothing else."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array


class Sums(NamedTuple):
    """For each cell, the total of some scores and how many there are."""

    total: Array
    size: Array


class JudgeSums(NamedTuple):
    """A judge's scores on `everything`, and on the units that are `labelled` by humans too.

    `error` sums the judge's score less the humans' on those.
    """

    everything: Sums
    labelled: Sums
    error: Sums


class Draw(NamedTuple):
    """How clusters were drawn for the humans: at random within strata.

    Attributes
    ----------
    stratum : int array of shape (clusters,)
        Each cluster's stratum, numbered from 0.
    probability : array of shape (clusters,)
        Each cluster's chance of being drawn. It is read only for clusters with human labels.
    """

    stratum: Array
    probability: Array


@dataclass(frozen=True, eq=False)
class ScoreSums:
    """A cell holds one system's units in one cluster. A unit is an item, or a response.

    Attributes
    ----------
    cluster, system : int arrays of shape (cells,)
        Where each cell lies. Both are numbered from 0, and every system has a cell.
    humans : Sums
        The humans' scores.
    judges : tuple of JudgeSums
        Each judge's scores.
    step : float
        How far one changed label typically moves a unit's score: 1 for a pass or a fail.
    bounds : tuple of float
        The lowest and the highest score possible.
    draw : Draw, optional
        By default, the humans labelled a simple random sample.
    """

    cluster: Array
    system: Array
    humans: Sums
    judges: tuple[JudgeSums, ...]
    step: float = 1.0
    bounds: tuple[float, float] = (0.0, 1.0)
    draw: Draw | None = None

    @cached_property
    def n_systems(self) -> int:
        return int(self.system.max()) + 1

    @cached_property
    def labelled_clusters(self) -> Array:
        """A mask of shape (clusters,): those in which the humans scored anything."""
        return np.bincount(self.cluster, self.humans.size) > 0

    @cached_property
    def weight(self) -> Array:
        """For each cluster that the humans labelled, how many it stands for. Otherwise 1."""
        if self.draw is None:
            return np.ones(len(self.labelled_clusters))
        return 1 / np.where(self.labelled_clusters, self.draw.probability, 1)

    def per_system(self, values: Array) -> Array:
        """Add up values of shape (cells,) within each system."""
        return np.bincount(self.system, values, self.n_systems)

    def means(self, sums: Sums) -> Array:
        """Each system's unweighted mean, or NaN where it has no score."""
        with np.errstate(invalid="ignore"):
            return self.per_system(sums.total) / self.per_system(sums.size)


def sum_by_cell(cell: Array, scores: Array, frequency: Array | None = None) -> Sums:
    """Sum the units' scores by cell. A NaN is no score."""
    size = ~np.isnan(scores) * (1.0 if frequency is None else frequency)
    return Sums(np.bincount(cell, np.nan_to_num(scores) * size), np.bincount(cell, size))


def per_cluster(draw: Draw, cluster: Array, labelled: Array) -> tuple[Draw, Array]:
    """Turn the units' draw into the clusters', and each unit's weight within its cluster.

    Those weights are 1 where whole clusters were drawn. If a cluster spans strata, the weights keep
    the estimate unbiased, and the variance forgoes the gain from stratifying.
    """
    weight = labelled / np.where(labelled, draw.probability, 1)
    mean = np.bincount(cluster, weight) / np.maximum(np.bincount(cluster, labelled), 1)
    mean[mean == 0] = 1
    stratum = draw.stratum[np.unique(cluster, return_index=True)[1]]
    if (stratum[cluster] != draw.stratum).any():
        stratum = np.zeros_like(stratum)
    return Draw(stratum, 1 / mean), weight / mean[cluster]
