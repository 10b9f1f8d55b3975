"""Whether a judge errs more in one system's favour than in another's."""

from collections.abc import Iterator, Sequence

import numpy as np

from reliability.commands.rank.board import Board, holm_among_defined
from reliability.commands.rank.result import FavouritismRow, ReversalRow
from reliability.estimators.scores.contrast import Contrasts
from reliability.estimators.scores.sums import ScoreSums, Sums
from reliability.estimators.scores.systems import Differences, differences, system_scores

_LEVEL = 1e-12


def judge_errors(sums: ScoreSums) -> list[tuple[Contrasts, Differences]]:
    """For each judge, its error on each system and the differences between those errors."""
    # Unlabelled clusters matter only for the sizes of strata.
    cells = sums.labelled_clusters[sums.cluster] | (sums.draw is not None)
    cells[np.unique(sums.system, return_index=True)[1]] = True
    errors = []
    for judge in sums.judges:
        part = ScoreSums(
            cluster=sums.cluster[cells],
            system=sums.system[cells],
            humans=Sums(judge.error.total[cells], judge.error.size[cells]),
            judges=(),
            step=sums.step,
            draw=sums.draw,
        )
        per_system = system_scores(part)
        errors.append((per_system, differences(part, None, per_system)))
    return errors


def favouritism(
    gaps: Sequence[Differences], judges: Sequence[str], systems: Sequence[str], confidence: float
) -> Iterator[FavouritismRow]:
    """Test every pair's difference in error, with Holm's correction over pairs and judges."""
    p_values = np.array([pairs.contrasts.p_values() for pairs in gaps])
    for judge, pairs, raw, corrected in zip(
        judges, gaps, p_values, holm_among_defined(p_values), strict=True
    ):
        if np.isnan(raw).all():
            continue
        clearest = np.nanargmin(raw)
        gap = float(pairs.contrasts.value[clearest])
        first, second = systems[pairs.first[clearest]], systems[pairs.second[clearest]]
        yield FavouritismRow(
            judge=judge,
            differs=bool(corrected[clearest] < 1 - confidence),
            p_adjusted=float(corrected[clearest]),
            favoured=first if gap > 0 else second,
            disfavoured=second if gap > 0 else first,
            gap=abs(gap),
        )


def reversals(board: Board, judges: Sequence[str], systems: Sequence[str]) -> list[ReversalRow]:
    """The pairs that a judge's own scores put in the other order, the settled ones first."""
    first, second, _, contrasts = board.pairs
    ahead = np.where(contrasts.value > 0, first, second)
    behind = first + second - ahead
    rows = [
        ReversalRow(
            judge=judge,
            judge_prefers=systems[behind[pair]],
            humans_prefer=systems[ahead[pair]],
            settled=bool(board.beats[ahead[pair], behind[pair]]),
        )
        for judge, scores in zip(judges, board.judge_scores, strict=True)
        for pair in np.flatnonzero(
            (scores[behind] - scores[ahead] > _LEVEL) & (np.abs(contrasts.value) > _LEVEL)
        )
    ]
    return sorted(rows, key=lambda row: not row["settled"])
