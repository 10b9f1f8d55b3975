"""How close each judge's scores are to the humans' mean, and what keeps them apart."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan

import numpy as np

from reliability.commands.study.gates import weak_floor
from reliability.commands.study.options import StudyEvaluation, StudyOptions
from reliability.commands.study.result import DiagnosisRow, ScatterRow, Trouble
from reliability.core.arrays import Array, Matrix
from reliability.core.errors import ReliabilityError, listing
from reliability.core.estimate import Estimate
from reliability.core.ratings import Ratings
from reliability.core.spelling import option_name
from reliability.counts.matrices import entries
from reliability.counts.votes import less_one
from reliability.estimators.judge.correlation import (
    CORRELATIONS,
    ScorePairs,
    mean_absolute_error,
    mean_bias,
    of_systems,
)
from reliability.estimators.judge.recalibration import recalibration
from reliability.inference.statistic import ResampledStatistic, mean_of
from reliability.pipeline.figures import HUMANS, REFERENCE, Figures

HELD_OUT, SYSTEMS, BIAS = "held_out", "systems", "mean_bias"
# A scatter plot merges the items within each cell of a grid that is this many cells wide.
_GRID = 40
# A fault is named if it costs this much kappa, and the cost is significant.
COSTLY = 0.05
RECALIBRATED = "recalibrated_kappa"


def require_systems(ratings: Ratings, options: StudyOptions) -> None:
    """Refuse `system` where there are no scores to average, or an item has none."""
    if options.system is None:
        return
    if not ratings.scale.holds_scores:
        raise ReliabilityError(
            f"{option_name('system')} correlates the systems' mean scores, but the labels "
            f"{listing(ratings.scale.labels, 4)} are not read as scores. If they are, add "
            f"{option_name('level', 'interval')}. For pass rates, use `reliability rank`."
        )
    ratings.units([ratings.column_name("system", options.system)])


def add_closeness(figures: Figures, evaluation: StudyEvaluation) -> None:
    """Each judge against the humans' mean, or gold. The pooled items also get a held-out human."""
    if not evaluation.scale.holds_scores:
        return
    versus = REFERENCE if evaluation.against_gold else HUMANS
    for judge in evaluation.judges:
        pairs = judge_scores(evaluation, judge)
        for name, statistic in _statistics(evaluation, pairs):
            figures.add(name, statistic.estimate(), evaluation.name(judge), versus)
        if evaluation.options.system is not None and figures.group is None:
            means = _system_means(evaluation, pairs, evaluation.options.system)
            for name, estimate in of_systems(*means, evaluation.options.confidence).items():
                figures.add(name, estimate, evaluation.name(judge), versus, SYSTEMS)
    if figures.group is None and evaluation.definitions:
        _add_held_out(figures, evaluation, versus)


def judge_scores(evaluation: StudyEvaluation, judge: int) -> ScorePairs:
    """The humans' mean, or gold, and the judge's score. An answer that is no score is left out."""
    votes = evaluation.votes if evaluation.against_gold else evaluation.votes_of(evaluation.humans)
    points = evaluation.scale.points()
    return ScorePairs.of_scores(_means(votes, points), _scores(evaluation.answers(judge), points))


def scatters(evaluation: StudyEvaluation) -> Iterator[ScatterRow]:
    """What each judge's plots show, in a size that does not grow with the items."""
    for judge in evaluation.judges if evaluation.scale.holds_scores else ():
        if not len((pairs := judge_scores(evaluation, judge)).row):
            continue
        x, y, amount = pairs.first, pairs.second, pairs.amounts(evaluation.sample)
        across, up = (np.round((v - v.min()) / (np.ptp(v) or 1) * _GRID) for v in (x, y))
        _, cell = np.unique(across * (_GRID + 1) + up, return_inverse=True)
        items, bias = np.bincount(cell, amount), np.average(y - x, weights=amount)
        yield ScatterRow(
            judge=evaluation.name(judge),
            humans=(np.bincount(cell, amount * x) / items).tolist(),
            scores=(np.bincount(cell, amount * y) / items).tolist(),
            items=items.tolist(),
            difference_sd=float(np.sqrt(np.average((y - x - bias) ** 2, weights=amount))),
        )


def _statistics(
    evaluation: StudyEvaluation, pairs: ScorePairs
) -> Iterator[tuple[str, ResampledStatistic]]:
    span = float(np.ptp(evaluation.scale.points()))
    for name, correlation in CORRELATIONS.items():
        yield name, correlation(evaluation.sample, pairs)
    yield "mean_absolute_error", mean_absolute_error(evaluation.sample, pairs, span)
    yield BIAS, mean_bias(evaluation.sample, pairs, span)


def _add_held_out(figures: Figures, evaluation: StudyEvaluation, versus: str) -> None:
    """Each human against the others' mean, or gold, and then the mean of their figures.

    Where the floor pools the humans, so does this. Their biases against each other sum to 0, so
    that mean is left out.
    """
    humans, points = evaluation.humans_on(), evaluation.scale.points()
    typical: dict[str, list[ResampledStatistic]] = {}
    for human in evaluation.floor(evaluation.definition).per_human:
        codes = humans.columns[human]
        others = less_one(humans.votes, codes) if humans.gold is None else humans.gold
        pairs = ScorePairs.of_scores(_means(others, points), _scores(codes, points))
        for name, statistic in _statistics(evaluation, pairs):
            figures.add(name, statistic.estimate(), evaluation.name(human), versus, HELD_OUT)
            typical.setdefault(name, []).append(statistic)
    if not typical:
        row, code, given = entries(humans.votes)
        raters, score = humans.votes.sum(axis=1)[row], points[code]
        if humans.gold is None:
            others = ((humans.votes @ points)[row] - score) / (raters - 1)
        else:
            others = _means(humans.gold, points)[row]
        pairs = ScorePairs(row=row, first=others, second=score, share=given / raters)
        typical = {name: [statistic] for name, statistic in _statistics(evaluation, pairs)}
    for name, statistics in typical.items():
        if name != BIAS or evaluation.against_gold:
            figures.add(name, mean_of(statistics).estimate(), None, versus, HELD_OUT)


def _system_means(
    evaluation: StudyEvaluation, pairs: ScorePairs, column: str
) -> tuple[Array, Array]:
    """Each system's mean from the humans and from the judge, on the items that both scored."""
    ratings, row = evaluation.ratings, evaluation.patterns.of_item
    system = ratings.columns[ratings.column_name("system", column)].codes
    totals = pairs.contributions(evaluation.sample, pairs.first, pairs.second).rows[row]
    for weights in (ratings.frequency_weights, ratings.sampling_weights):
        totals = totals if weights is None else totals * weights[:, None]
    items, humans, judged = (np.bincount(system, amount) for amount in totals.T)
    scored = items > 0
    return humans[scored] / items[scored], judged[scored] / items[scored]


def _means(votes: Matrix, points: Array) -> Array:
    """Each row's mean score, and NaN where it has no vote."""
    raters = votes.sum(axis=1)
    return votes @ points / np.where(raters > 0, raters, np.nan)


def _scores(codes: Array, points: Array) -> Array:
    """Each code's score, and NaN for a missing or wrong answer."""
    return np.where((codes >= 0) & (codes < len(points)), points.take(codes, mode="clip"), np.nan)


def diagnoses(figures: Figures, evaluation: StudyEvaluation) -> list[DiagnosisRow]:
    """Add what recalibration would gain each judge. Only quadratic kappa splits up in this way."""
    if not evaluation.scale.holds_scores or evaluation.weights.name != "quadratic":
        return []
    rows = (_diagnosis(figures, evaluation, judge) for judge in evaluation.judges)
    return [row for row in rows if row is not None]


def _diagnosis(figures: Figures, evaluation: StudyEvaluation, judge: int) -> DiagnosisRow | None:
    points, name = evaluation.scale.points(), evaluation.name(judge)
    valid = evaluation.scored(judge) & (evaluation.answers(judge) < len(points))
    table = evaluation.table(judge, valid)
    pairs = ScorePairs(
        row=table.row, first=points[table.first], second=points[table.second], share=table.share
    )
    if (fit := recalibration(evaluation.sample, pairs)) is None:
        return None
    kappa, standard = fit.stretched.estimate(), _standard(evaluation, judge)
    gains: dict[Trouble, Estimate] = {
        "offset": (fit.shifted - fit.given).estimate(),
        "scale": (fit.stretched - fit.shifted).estimate(),
    }
    costs = {trouble: gain.value for trouble, gain in gains.items() if gain.low > 0}
    if standard is not None and kappa.high < standard:
        costs["noise"] = standard - max(kappa.value, fit.given.value)
    named = {RECALIBRATED: kappa, **{f"kappa_lost_to_{t}": gain for t, gain in gains.items()}}
    for statistic, estimate in named.items():
        counted = replace(estimate, n=evaluation.items(valid))
        figures.add(statistic, counted, name, REFERENCE, evaluation.weights.variant)
    return DiagnosisRow(
        judge=name,
        troubles=sorted((t for t in costs if costs[t] >= COSTLY), key=lambda t: -costs[t]),
        offset=fit.offset,
        intercept=fit.intercept,
        slope=fit.slope,
        kappa=fit.given.value,
        standard=standard,
    )


def _standard(evaluation: StudyEvaluation, judge: int) -> float | None:
    """The kappa that the judge is held to: the floor on its items, or else the fixed bar.

    Where the humans barely agree, the noise may be all theirs. Only a bar that was asked for holds.
    """
    options, definition = evaluation.options, evaluation.definition
    if not evaluation.definitions:
        return options.bar
    if weak_floor(evaluation, definition) is not None:
        return options.min_kappa
    floor = evaluation.floor(definition, evaluation.gated(judge)).kappa.value
    if isnan(floor):
        return options.bar
    return floor if options.min_kappa is None else max(floor, options.min_kappa)
