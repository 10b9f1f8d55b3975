"""Tells a judge that reads each item from one that only knows what its kind usually gets."""

from dataclasses import dataclass

import numpy as np

from reliability.commands.study.options import StudyEvaluation
from reliability.core.estimate import Estimate
from reliability.core.names import lookup
from reliability.core.ratings import Ratings
from reliability.counts.matrices import gather, row_maxima, row_shares, scaled
from reliability.counts.pairs import Pairs
from reliability.counts.patterns import Rows
from reliability.estimators.judge.within import Strata
from reliability.inference.sample import Sample
from reliability.readers.table import CRITERION

WITHIN = "within"
# A stratum counts if it has this many items, and this share of them lack its usual label.
FEWEST_ITEMS, LEAST_VARIATION = 5, 0.02
# The test needs this many such items in all.
FEWEST_UNUSUAL = 5


@dataclass(frozen=True)
class WithinTest:
    """A judge's kappa within strata, and its human gap there if the humans have a floor."""

    kappa: Estimate
    gap: Estimate | None

    def fails(self, margin: float) -> bool:
        """Whether the judge is shown to fall short of the humans, or not shown to beat chance.

        With humans to compare with, chance counts against a judge only if they do better.
        """
        beats_chance = self.kappa.low > 1e-9
        if self.gap is None or self.gap.undefined:
            return not beats_chance
        return self.gap.high < (-margin if beats_chance else 0)


def criterion_column(ratings: Ratings) -> str | None:
    """The column that says which criterion each item is judged on, if there are several."""
    name = lookup(CRITERION, set(ratings.columns) - set(ratings.reading.unusable))
    return name if name is not None and np.ptp(ratings.columns[name].codes) > 0 else None


def strata_of(evaluation: StudyEvaluation, column: str) -> Strata | None:
    """The items by the values of a column, leaving out those whose reference barely varies."""
    ratings, size = evaluation.ratings, len(evaluation.patterns)
    keys = (ratings.columns[column].codes.astype(np.int64) + 1) * size + evaluation.patterns.of_item
    keys, row = np.unique(keys, return_inverse=True)
    stratum, parent = np.divmod(keys, size)
    cluster = ratings.units(ratings.cluster)
    rows = Rows.of(len(keys), row, ratings.frequency_weights, cluster, ratings.sampling_weights)
    members = gather(stratum, parent, rows.items, (int(stratum.max()) + 1, size))
    counts = members @ evaluation.reference
    items = counts.sum(axis=1)
    unusual = items - row_maxima(counts)
    varies = (items >= FEWEST_ITEMS) & (unusual >= LEAST_VARIATION * items)
    if unusual[varies].sum() < FEWEST_UNUSUAL:
        return None
    return Strata(Sample(rows, evaluation.options), parent, np.where(varies[stratum], stratum, -1))


def within_test(evaluation: StudyEvaluation, strata: Strata, judge: int) -> WithinTest:
    """Score a judge, and the humans on the same items, with chance taken within the strata."""
    weights, answers = evaluation.weights, evaluation.answers(judge)
    kappa = strata.kappa(evaluation.table(judge), weights).estimate()
    if not evaluation.definitions:
        return WithinTest(kappa, None)
    humans = evaluation.humans_on(answers >= 0)
    panel = row_shares(humans.votes)
    if humans.gold is not None:
        panel = scaled(humans.gold, humans.compared)
    with_humans = strata.kappa(
        Pairs.mean([Pairs.of_shares(panel, a) for a in evaluation.orders(judge)]), weights
    )
    gap = with_humans - strata.kappa(humans.pooled_table("pairwise"), weights)
    return WithinTest(kappa, gap.estimate())
