"""The consensus of labels that are categories, whether ordered or not."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import polars as pl

from reliability.commands.audit.consensus_accuracy import add_accuracy, gold_items
from reliability.commands.audit.consensus_ensemble import (
    DAWID_SKENE,
    EBCC,
    fit_ensemble,
    models_for,
)
from reliability.commands.audit.consensus_items import Consensus, least_sure
from reliability.commands.audit.consensus_order import Order
from reliability.commands.audit.consensus_rows import AdjudicateRow, ConsensusModel
from reliability.commands.audit.options import AuditOptions
from reliability.commands.audit.screening import Pool
from reliability.core.arrays import Array
from reliability.core.errors import plural
from reliability.core.notes import Note
from reliability.core.progress import Progress, silent
from reliability.counts.consensus import consensus
from reliability.estimators.models.calibration import Verdicts
from reliability.pipeline.figures import Figures
from reliability.pipeline.result import deferred

# From this many labels the models are fitted at once, while their progress can still be shown.
_SLOW = 100_000


def dawid_skene_consensus(pool: Pool, *, text: str | None) -> Consensus:
    """Each item's likeliest class under Dawid-Skene, with its posterior as the confidence."""

    def verdicts() -> Verdicts:
        posterior = pool.fit.posterior()
        return Verdicts(code=posterior.argmax(axis=1), confidence=posterior.max(axis=1))

    return Consensus(
        model=ConsensusModel(
            name="dawid-skene", weights={DAWID_SKENE: 1.0}, gold_items=0, tolerance=None
        ),
        table=lambda: _table(pool, verdicts()),
        adjudicate=deferred(lambda: _to_adjudicate(pool, verdicts(), text)),
        caveats=list(_caveats(pool, verdicts)),
    )


def calibrated_consensus(
    figures: Figures, pool: Pool, options: AuditOptions, *, text: str | None, progress: Progress
) -> Consensus:
    """The verdicts of several models together. A small pool without gold is fitted on demand."""
    known, names = gold_items(pool), models_for(pool)
    at_once = len(known) > 0 or len(pool.labels.item) >= _SLOW
    ensemble = cache(
        lambda: fit_ensemble(
            pool, _order(pool), seed=options.seed, progress=progress if at_once else silent
        )
    )
    weights = ensemble().weights if at_once else dict.fromkeys(names, 1 / len(names))
    if pool.gold is not None:
        right = ensemble().verdicts.code[known] == pool.gold[known]
        add_accuracy(figures, pool, options, variant="calibrated", credit=right)
    caveats = list(_caveats(pool, lambda: ensemble().verdicts))
    if EBCC not in names:
        caveats.append(
            Note(
                "simpler_consensus",
                "For a pool with this many items, annotators and classes the consensus uses a "
                "simpler model: Dawid-Skene and BWA, without EBCC.",
            )
        )
    return Consensus(
        model=ConsensusModel(
            name="calibrated", weights=weights, gold_items=len(known), tolerance=None
        ),
        table=lambda: _table(pool, ensemble().verdicts),
        adjudicate=deferred(lambda: _to_adjudicate(pool, ensemble().verdicts, text)),
        caveats=caveats,
    )


def _order(pool: Pool) -> Order:
    return Order.of(pool.ratings, pool.labels.item, pool.labels.rater, pool.labels.code)


def _caveats(pool: Pool, verdicts: Callable[[], Verdicts]) -> Iterator[Note]:
    votes, fit = pool.votes, pool.fit
    unanimous = np.flatnonzero((votes.max(axis=1) > 1) & (np.count_nonzero(votes, axis=1) == 1))

    def overruled(code: Array) -> int:
        return int((votes[unanimous, code[unanimous]] == 0).sum())

    # Dawid-Skene is fitted already. Where it overrules no vote, the other models need not be asked.
    count = overruled(fit.evidence.argmax(axis=0)) and overruled(verdicts().code)
    if count > len(unanimous) / 100:
        yield Note(
            "unanimity_overruled",
            f"The consensus overrules a unanimous vote on {plural(count, 'item')}. Compare it "
            "with the majority before relying on it.",
        )
    if not fit.converged:
        yield Note(
            "not_converged",
            f"Dawid-Skene had not converged after {fit.rounds} rounds, so "
            "its labels may still move.",
        )


def _table(pool: Pool, verdicts: Verdicts) -> pl.DataFrame:
    """`majority` is blank where the vote is tied. Items without a label are left out."""
    scale, items = pool.ratings.scale, np.flatnonzero(pool.votes.any(axis=1))
    vote, labels = consensus(pool.votes[items], scale), pl.Series([*scale.labels, None])
    return pl.DataFrame(
        {
            "item": pool.ratings.item_names(items),
            "label": labels.gather(verdicts.code[items]),
            "confidence": verdicts.confidence[items],
            "majority": labels.gather(
                np.where(vote.max(axis=1) == 1, vote.argmax(axis=1), len(scale))
            ),
            "labels": pool.votes[items].sum(axis=1).astype(int),
        }
    )


def _to_adjudicate(pool: Pool, verdicts: Verdicts, text: str | None) -> list[AdjudicateRow]:
    """The items without gold whose consensus is least sure, among those with a disagreement."""
    ratings, votes, labels = pool.ratings, pool.votes, pool.ratings.scale.labels
    is_open = np.count_nonzero(votes, axis=1) > 1
    if pool.gold is not None:
        is_open &= pool.gold < 0
    return [
        {
            "item": ratings.item_name(item),
            "label": labels[verdicts.code[item]],
            "confidence": float(verdicts.confidence[item]),
            "votes": {labels[code]: int(votes[item, code]) for code in np.flatnonzero(votes[item])},
            "text": None if text is None else ratings.columns[text].text(item),
        }
        for item in least_sure(verdicts.confidence, is_open, _order(pool))
    ]
