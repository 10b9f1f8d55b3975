"""What a judge does to a benchmark's mean or weighted score."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

import numpy as np

from reliability.commands.study.core import Found, Study, Topic
from reliability.commands.study.options import StudyOptions
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.estimators.scores.systems import system_scores
from reliability.evaluation.score_checks import as_estimates, gap_notes
from reliability.evaluation.scoring import unit_scores
from reliability.pipeline.figures import REFERENCE, Figures

SCORE_DISTORTED = NoteKind(
    "score_distorted",
    "The pick moves the benchmark's score.",
    headline="it distorts the score",
    blocks=True,
)

# An error counts if it is significant, and at least this share of the scale.
_LARGE = 0.05


class BenchmarkScores(Topic):
    def find(self, study: Study) -> Found:
        return Found(
            caveats=score_findings(study.figures, study.ratings, study.options, study.pick)
        )


def with_score(options: StudyOptions, ratings: Ratings) -> StudyOptions:
    """The options with `score` settled, if there is anything to score."""
    asked = ratings.response or options.score or options.points
    return options.settled_for(ratings) if asked else options


def score_findings(
    figures: Figures, ratings: Ratings, options: StudyOptions, pick: str | None
) -> Iterator[Note]:
    """Add the reference's score, each judge's, and their difference. Yield the caveats.

    Each judge is compared on the units that both it and the reference scored.
    """
    if options.score not in ("mean", "weighted"):
        return
    scores = unit_scores(ratings, options, options.ties)
    cluster = scores.clusters(ratings)
    sums, view = scores.sums(cluster, np.zeros_like(cluster)), figures.within(scores.unit)
    span = float(np.ptp(ratings.scale.points())) if options.score == "mean" else 1.0
    yield from scores.notes
    yield from gap_notes(scores)
    for name, judge in zip(scores.judges, sums.judges, strict=True):
        reference = judge.labelled._replace(total=judge.labelled.total - judge.error.total)
        humans, judge_score, error = (
            as_estimates(
                system_scores(replace(sums, humans=part)),
                options.confidence,
                bounds,
                [float(part.size.sum())],
            )[0]
            for part, bounds in (
                (reference, sums.bounds),
                (judge.labelled, sums.bounds),
                (judge.error, (-inf, inf)),
            )
        )
        view.add("human_score", humans, name, REFERENCE, options.score)
        view.add("judge_score", judge_score, name, REFERENCE, options.score)
        view.add("judge_error", error, name, REFERENCE, options.score)
        if name == pick and error.low * error.high > 0 and abs(error.value) >= _LARGE * span:
            yield Note(
                SCORE_DISTORTED,
                f"{name} turns the humans' {options.score} score of {humans.value:.2f} into "
                f"{judge_score.value:.2f}. The gate is on agreement per item, and misses that. Do "
                "not report its score uncorrected: use `reliability rank`.",
            )
