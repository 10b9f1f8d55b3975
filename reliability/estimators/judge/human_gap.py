"""The human gap: does a judge agree with the humans as well as they agree with each other?"""

from dataclasses import replace

import numpy as np

from reliability.core.arrays import Array
from reliability.counts.contributions import PSEUDO_ITEMS, RowContributions
from reliability.counts.matrices import gather, row_shares
from reliability.counts.pairs import Pairs
from reliability.counts.patterns import Rows
from reliability.estimators.agreement.cohen import cohen
from reliability.estimators.agreement.rater_pairs import RaterPairs
from reliability.estimators.judge.floor import GOLD, HumanBaseline
from reliability.estimators.judge.guesses import RandomAnswer
from reliability.inference.derivative import ratio
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic

# With fewer items of a class, a difference in recall has no usable standard error.
FEWEST_ITEMS = 5
# A draw by verdict has no more strata than this.
_MOST_LABELS = 12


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


def recall_gaps(humans: HumanBaseline, judge: Array) -> dict[int, ResampledStatistic]:
    """The judge's recall less a human's, by the code of each class that has enough items.

    Each human is left out in turn. An item's class is then its gold label, or else the clear
    majority of the other humans. The judge and the human left out are scored on those same items,
    so a judge who is as good has a gap of 0. `judge` has a code per row of the sample.
    """
    pairs, size = humans.pooled_table("loo-drop"), len(humans.scale)
    lead = (judge[pairs.row] == pairs.first) * 1.0 - (pairs.second == pairs.first)
    rows = gather(
        row=np.tile(pairs.row, 2),
        column=np.concatenate([pairs.first, size + pairs.first]),
        amount=np.concatenate([pairs.share * lead, pairs.share]),
        shape=(len(judge), 2 * size),
    )
    contributions = RowContributions(rows, pairs.per_row(len(judge)) > 0)
    gaps = humans.sample.statistics(
        contributions, lambda totals: ratio(totals[:size], totals[size:]), ["no item has it"] * size
    )
    items = (humans.sample.rows.items @ rows)[size:]
    return {int(code): gaps[code] for code in np.flatnonzero(items >= FEWEST_ITEMS)}


def allowing_for_unseen(
    gap: ResampledStatistic, humans: HumanBaseline, judge: Array
) -> ResampledStatistic:
    """Widen a gap's interval for errors that a sample with unequal weights may have missed.

    Where the judge's usual verdict is thinly sampled, one item on which every human opposes it can
    move the gap by more than the margin. The pseudo-items answer at random, and so lower both
    kappas alike. So each such verdict gets one more, of its excess weight and the worst such kind.
    """
    sample, size = humans.sample, len(humans.scale)
    if sample.rows.sampling is None or not gap.defined or size > _MOST_LABELS:
        return gap
    judge = np.where(humans.compared & (judge <= size), judge, -1)
    panel = row_shares(humans.votes) if humans.gold is None else humans.gold
    tables = [
        pairs.table(sample.weight, size)
        for pairs in (Pairs.of_shares(panel, judge), humans.pooled_table("pairwise"))
    ]
    cells = Pairs.of_codes(*np.divmod(np.arange(tables[0].size), size + 1))

    def gap_with(label: int, verdict: int, weight: float) -> float:
        kappas = []
        for table, second in zip(tables, (verdict, label), strict=True):
            counts = table.copy()
            counts[label, second] += weight
            kappas.append(cohen(Sample(Rows(counts.ravel()), sample.method), cells, humans.weights))
        return kappas[0].value - kappas[1].value

    usual, falls = sample.weight @ (judge >= 0) / sample.rows.count(judge >= 0), []
    for verdict in range(size):
        if (excess := sample.rows.item_weight(judge == verdict) - usual) > 0:
            worst = min(
                gap_with(label, verdict, excess) for label in range(size) if label != verdict
            )
            falls.append(min(worst - gap_with(0, 0, 0), 0))
    return replace(
        gap,
        smooth=gap.smooth + sum(falls),
        replicates=gap.replicates + sum(falls),
        pseudo_variance=gap.pseudo_variance + sum(fall**2 for fall in falls) / PSEUDO_ITEMS,
        both_centres=True,
    )
