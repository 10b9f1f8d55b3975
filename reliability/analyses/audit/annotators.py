"""Goes through the annotators one at a time: their figures, their signals, and their table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from reliability.analyses.audit import flags as rules
from reliability.analyses.audit.removal import affordable, alpha_without
from reliability.analyses.audit.shared_mistakes import shared_mistakes
from reliability.analyses.audit.signals import Mean, Signals, against_gold, signals
from reliability.analyses.audit.work import OTHERS, add_work, works
from reliability.analyses.findings import REFERENCE, Figures, Findings
from reliability.core.arrays import Array
from reliability.core.cells import Sparse
from reliability.core.progress import Progress
from reliability.core.ratings import Ratings
from reliability.counts.matrices import dense, gather
from reliability.estimators.dawid_skene import DawidSkene
from reliability.estimators.panel import Panel

FLAGGED, TOO_LITTLE, NOT_FLAGGED = "flagged", "too little data", "not flagged"
_SYSTEMATIC = 0.7


@dataclass(frozen=True, eq=False)
class Pool:
    """The usable labels of an audit, with what has been worked out per item."""

    ratings: Ratings
    panel: Panel
    labels: Sparse
    votes: Array
    cluster: Array | None
    gold: Array | None
    fit: DawidSkene


@dataclass
class Screening:
    """The signals of the annotators who have enough labels to be tested."""

    compared: dict[int, Signals] = field(default_factory=dict)
    gold: dict[int, Mean] = field(default_factory=dict)
    without_alpha: int = 0

    @property
    def tested(self) -> list[int]:
        return sorted({*self.compared, *self.gold})


def screen(out: Figures, pool: Pool, min_labels: int, progress: Progress) -> Screening:
    ratings, panel, labels, found = pool.ratings, pool.panel, pool.labels, Screening()
    volume = np.bincount(labels.rater, minlength=len(ratings.raters))
    busiest = set(np.argsort(-volume, kind="stable")[: affordable(panel)].tolist())
    found.without_alpha = len(volume) - len(busiest)
    sound, sound_votes = _sound(pool)
    accuracy = 0.0
    if pool.gold is not None and (known := pool.gold[labels.item] >= 0).any():
        accuracy = float(np.mean(labels.code[known] == pool.gold[labels.item[known]]))
    for work in works(labels, pool.votes, pool.cluster, pool.gold):
        progress("Annotators", work.rater + 1, len(volume))
        if not len(work.code):
            continue
        name = ratings.raters[work.rater]
        add_work(out, name, work, panel.scale, panel.weights, panel.sample.method)
        if work.rater in busiest:
            out.add("alpha_without", alpha_without(panel, work), name, OTHERS, panel.scale.level)
        shared = work.where(work.peers > 0)
        if len(shared.code) >= min_labels and shared.item is not None:
            peers = sound_votes[shared.item] - sound[work.rater] * shared.given
            truth = pool.fit.without(work.rater, shared.item, shared.code)
            found.compared[work.rater] = signals(shared, truth, peers, panel.scale)
        if len(work.code) >= min_labels and (on_gold := against_gold(work, accuracy)).n:
            found.gold[work.rater] = on_gold
    return found


def _sound(pool: Pool) -> tuple[Array, Array]:
    """The annotators who mistake no class for another nearly always, and their votes.

    The rest disagree with everyone on easy items too, which would make those look hard.
    """
    size = len(pool.ratings.scale)
    sound = (pool.fit.confusion * (1 - np.eye(size))).max(axis=(1, 2)) < _SYSTEMATIC
    if sound.mean() < 2 / 3 or sound.sum() < 3:
        return np.ones_like(sound), pool.votes
    rest = pool.labels.where(~sound[pool.labels.rater])
    return sound, pool.votes - dense(gather(rest.item, rest.code, None, (len(pool.votes), size)))


def find_flags(pool: Pool, found: Screening, fdr: float) -> list[dict[str, Any]]:
    scale, names = pool.ratings.scale, pool.ratings.raters
    lopsided = bool(pool.fit.prevalence.max() > 1 / len(scale) + 0.15)
    pairs = shared_mistakes(pool.labels, pool.fit.evidence.argmax(axis=0), len(scale))
    candidates = [
        *rules.label_candidates(found.compared, scale),
        *rules.skill_candidates(found.compared, lopsided),
        *rules.lean_candidates(found.compared, scale),
        *rules.gold_candidates(found.gold),
        *rules.pair_candidates(pairs, names),
    ]
    standing = [own for own in candidates if not rules.vindicated(own, found.gold)]
    possible = {"gold": pool.gold is not None, "drift": pool.labels.time is not None}
    return rules.flags(
        standing, found.tested, names, fdr, [test for test, own in possible.items() if not own]
    )


def annotator_rows(
    pool: Pool,
    found: Screening,
    flags: Sequence[Mapping[str, Any]],
    repeats: Sequence[Mapping[str, Any]],
) -> list[dict[str, Any]]:
    reasons: dict[str, list[str]] = {}
    for flag in flags:
        reasons.setdefault(flag["rater"], []).append(flag["reason"])
    extra, tested = {own["rater"]: own["repeats"] for own in repeats}, set(found.tested)
    volume = np.bincount(pool.labels.rater, minlength=len(pool.ratings.raters))
    return [
        {
            "rater": name,
            "status": FLAGGED if name in reasons else NOT_FLAGGED if i in tested else TOO_LITTLE,
            "reasons": reasons.get(name, []),
            "labels": int(volume[i]),
            "repeats": extra.get(name, 0),
            "skill": found.compared[i].skill.value if i in found.compared else None,
            "confusion": pool.fit.confusion[i].tolist() if volume[i] else None,
        }
        for i, name in enumerate(pool.ratings.raters)
    ]


def annotator_table(found: Findings) -> pl.DataFrame:
    """One row per annotator, with their main figures and intervals."""
    weights, level = found.protocol["weights"], found.protocol["scale"]["level"]
    rows = []
    for own in found["annotators"]:
        name = own["rater"]
        row = {key: value for key, value in own.items() if key != "confusion"}
        row["reasons"] = "; ".join(own["reasons"])
        for column, figure in {
            "agreement": found.find("percent_agreement", name, OTHERS),
            "kappa": found.find(
                "cohen_kappa", name, OTHERS, None if weights == "identity" else weights
            ),
            "alpha_without": found.find("alpha_without", name, OTHERS, level),
            "gold_accuracy": found.find("accuracy", name, REFERENCE),
            "self_agreement": found.find("self_agreement", name, name),
        }.items():
            for suffix, part in (("", "estimate"), ("_low", "low"), ("_high", "high")):
                row[column + suffix] = getattr(figure, part, None)
        rows.append(row)
    return pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})
