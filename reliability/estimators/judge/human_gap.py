"""The human gap: does a judge agree with the humans as well as they agree with each other?"""

import numpy as np

from reliability.core.arrays import Array
from reliability.counts.matrices import row_shares
from reliability.counts.pairs import Pairs
from reliability.estimators.agreement.cohen import cohen
from reliability.estimators.agreement.rater_pairs import RaterPairs
from reliability.estimators.judge.floor import GOLD, HumanBaseline
from reliability.estimators.judge.guesses import RandomAnswer
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic


def human_gap(
    humans: HumanBaseline, judge: Array, guess: RandomAnswer | None = None
) -> ResampledStatistic:
    """Estimate mean kappa(judge, human) - mean kappa(human, other human), on the same items.

    Parameters
    ----------
    humans : HumanBaseline
        The humans, restricted to the rows on which the judge is scored.
    judge : int array of shape (rows,)
        The judge's label codes. A negative code leaves the row out.
    guess : Guess, optional
        What one further code stands for, if unanswered items are scored as guesses.

    Returns
    -------
    ResampledStatistic
        The paired difference, which is negative if the judge does worse. It is undefined if either
        side is undefined even when pooled.

    Notes
    -----
    On an incomplete design each side is one pooled table, since kappas of pairs that share a few
    items are badly biased. The same is done if any pair's kappa is undefined. Against gold, the gap
    is the judge's kappa less the humans' mean kappa.
    """
    sample, weights = humans.sample, humans.weights
    judge = np.where(humans.compared, judge, -1)

    def judged(sample: Sample, pairs: Pairs) -> ResampledStatistic:
        return cohen(sample, pairs if guess is None else guess.spread(pairs), weights)

    if humans.gold is not None:
        judge_kappa = judged(sample, Pairs.of_shares(humans.gold, judge))
        return judge_kappa - humans.floor(GOLD).kappa
    if humans.complete:
        pairs = RaterPairs(sample, {**humans.columns, -1: judge})
        gap = pairs.mean(judged, [(human, -1) for human in humans.columns]) - humans.among
        if gap.defined:
            return gap
    judge_kappa = judged(sample, Pairs.of_shares(row_shares(humans.votes), judge))
    return judge_kappa - cohen(sample, humans.pooled_table("pairwise"), weights)
