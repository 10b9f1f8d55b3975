"""The humans' and the judges' score for each item or response."""

from dataclasses import dataclass

import numpy as np

from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, quote
from reliability.core.notes import Note
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name
from reliability.estimators.scores.sums import Draw, JudgeSums, ScoreSums, per_cluster, sum_by_cell


@dataclass(frozen=True, eq=False)
class UnitScores:
    """A unit is an item, or a response. NaN is no score: a response needs all its items.

    Attributes
    ----------
    unit : {"item", "response"}
        What is scored.
    first_item : int array of shape (units,)
        The row of each unit's first item.
    of_item : int array of shape (items,)
        Each item's unit.
    humans : array of shape (units,)
        The reference's scores.
    judges : dict of arrays of shape (units,)
        Each judge's scores, by name.
    step, bounds
        As in `ScoreSums`.
    labelled_items : float
        The items behind the reference's scores.
    notes : tuple of Note
        The humans' labels that gave no score.
    frequency : array of shape (units,), optional
        How many identical units each stands for.
    """

    unit: str
    first_item: Array
    of_item: Array
    humans: Array
    judges: dict[str, Array]
    step: float
    bounds: tuple[float, float]
    labelled_items: float
    notes: tuple[Note, ...] = ()
    frequency: Array | None = None

    def sums(self, cluster: Array, system: Array, draw: Draw | None = None) -> ScoreSums:
        """Sum the scores, given each unit's cluster and system as numbers from 0, and its draw."""
        systems = int(system.max()) + 1
        cells, cell = np.unique(cluster.astype(np.int64) * systems + system, return_inverse=True)
        unlabelled = np.isnan(self.humans)
        sampled = self.frequency
        if draw is not None:
            draw, sampled = per_cluster(draw, cluster, ~unlabelled)
        judges = tuple(
            JudgeSums(
                everything=sum_by_cell(cell, scores, self.frequency),
                labelled=sum_by_cell(cell, np.where(unlabelled, np.nan, scores), sampled),
                error=sum_by_cell(cell, scores - self.humans, sampled),
            )
            for scores in self.judges.values()
        )
        return ScoreSums(
            cluster=cells // systems,
            system=cells % systems,
            humans=sum_by_cell(cell, self.humans, sampled),
            judges=judges,
            step=self.step,
            bounds=self.bounds,
            draw=draw,
        )

    def drawn(self, ratings: Ratings, draw: Draw) -> Draw:
        """Each unit's stratum and chance of selection, from those of the items."""
        if self.unit == "response":
            split = np.flatnonzero(draw.stratum != draw.stratum[self.first_item][self.of_item])
            if len(split):
                raise ReliabilityError(
                    f"The sample did not draw whole responses (see item "
                    f"{quote(ratings.item_name(split[0]))}), so it cannot score them. Leave out "
                    f"{option_name('response')}, or draw a sample with {option_name('cluster')}."
                )
        return Draw(draw.stratum[self.first_item], draw.probability[self.first_item])

    def clusters(self, ratings: Ratings) -> Array:
        """Each unit's cluster. Without any, a response is one, or else an item."""
        cluster = ratings.units(ratings.cluster or ratings.response)
        if cluster is None:
            return np.arange(len(self.first_item))
        return np.unique(cluster[self.first_item], return_inverse=True)[1]
