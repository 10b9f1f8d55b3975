"""The leaderboard: every estimate, and the order that they support."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reliability.checks.who_labelled import Offsets
from reliability.core.arrays import Array
from reliability.estimators.scores.combination import average_judges, combine_judges
from reliability.estimators.scores.contrast import FEWEST_CLUSTERS, Contrasts
from reliability.estimators.scores.sums import ScoreSums
from reliability.estimators.scores.systems import Differences, differences, system_scores
from reliability.inference.multiple import adjust_p_values


@dataclass(frozen=True, eq=False)
class Board:
    """Systems are numbered as in `sums`. Unless `corrected`, the scores are the judges' own."""

    sums: ScoreSums
    corrected: bool
    scores: Contrasts
    pairs: Differences
    confidence: float

    @classmethod
    def of(cls, sums: ScoreSums, confidence: float) -> "Board":
        corrected = bool(sums.per_system(sums.humans.size > 0).max() >= FEWEST_CLUSTERS)
        corrected = corrected or not sums.judges
        basis = sums if corrected else replace(sums, humans=average_judges(sums), draw=None)
        judge = combine_judges(sums) if corrected and sums.judges else None
        scores = system_scores(basis, judge)
        return cls(sums, corrected, scores, differences(basis, judge, scores), confidence)

    def allowing_for(self, offsets: Offsets | None) -> "Board":
        """With the variance of the humans' offsets. Unlinked systems could differ by anything."""
        if offsets is None or not self.corrected:
            return self
        (first, second, _, pairs), own = self.pairs, offsets.covariance.diagonal()
        added = own[first] + own[second] - 2 * offsets.covariance[first, second]
        anything = (self.sums.step + np.abs(np.nan_to_num(pairs.value))) ** 2
        added = np.where(offsets.linked[first, second], added, anything)
        return replace(
            self,
            scores=self.scores._replace(variance=self.scores.variance + own),
            pairs=self.pairs._replace(contrasts=pairs._replace(variance=pairs.variance + added)),
        )

    @cached_property
    def judge_scores(self) -> Array:
        """Each judge's own score for each system: (judges, systems)."""
        scores = [self.sums.means(judge.everything) for judge in self.sums.judges]
        return np.reshape(scores, (-1, self.sums.n_systems))

    @cached_property
    def pooled_judge_scores(self) -> Array:
        """The judges' score for each system, taken together."""
        if not self.sums.judges:
            return np.full(self.sums.n_systems, np.nan)
        return self.sums.means(average_judges(self.sums))

    @cached_property
    def order(self) -> list[int]:
        """The systems, best first. Those with no estimate follow, in the judges' order."""
        return np.lexsort((-self.pooled_judge_scores, -self.scores.value.round(12))).tolist()

    @cached_property
    def p_adjusted(self) -> Array:
        """Holm's p-value for each pair, or NaN where there is no difference to test."""
        return holm_among_defined(self.pairs.contrasts.p_values())

    @cached_property
    def beats(self) -> Array:
        """A mask of shape (systems, systems): the row is shown to be better than the column."""
        first, second, _, contrasts = self.pairs
        settled = self.p_adjusted < 1 - self.confidence
        beats = np.zeros((self.sums.n_systems,) * 2, dtype=bool)
        beats[first, second] = settled & (contrasts.value > 0)
        beats[second, first] = settled & (contrasts.value < 0)
        return beats

    def pair(self, one: int, other: int) -> int:
        """The position in `pairs` of two systems, given in either order."""
        low, high = sorted((one, other))
        return low * self.sums.n_systems - low * (low + 1) // 2 + high - low - 1

    def rank_range(self, system: int) -> tuple[int, int]:
        """The best and the worst rank that the settled pairs leave open."""
        above, below = self.beats[:, system].sum(), self.beats[system].sum()
        return 1 + int(above), self.sums.n_systems - int(below)


def holm_among_defined(p_values: Array) -> Array:
    """Holm's correction, in which a NaN is no test."""
    corrected, tested = np.full(p_values.shape, np.nan), ~np.isnan(p_values)
    corrected[tested] = adjust_p_values(p_values[tested], "holm")
    return corrected
