"""Finds groups whose order a judge reverses, because it errs differently in them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from reliability.commands.study.groups import Groups
from reliability.core.arrays import Array
from reliability.core.notes import Note
from reliability.counts.matrices import batches, reciprocal
from reliability.inference.intervals import t_quantile
from reliability.inference.multiple import adjusted


class _Scores(NamedTuple):
    """Per group: the humans' and the judge's mean, and the error of their difference.

    The standard error is the delta method's, over that many `units`.
    """

    humans: Array
    judged: Array
    se: Array
    units: Array


def reversal_caveats(groups: Groups, judge: int) -> Iterator[Note]:
    """A caveat if the judge orders two groups of one column the other way than the humans do.

    The judge's error must differ significantly between the two, with Holm's correction over the
    pairs. The groups are taken as independent.
    """
    evaluation = groups.pooled
    if not evaluation.scale.graded and evaluation.scale.positive is None:
        return
    scores, confidence = _scores(groups, judge), evaluation.options.confidence
    humans, judged, _, units = scores
    if len(measured := np.flatnonzero(units > 1)) < 2:
        return
    first, second, t = _far_apart(scores, measured, least=t_quantile(units.max(), confidence))
    unadjusted = 2 * stdtr(np.minimum(units[first], units[second]) - 1, -t)
    p = adjusted(unadjusted, "holm", tests=len(measured) * (len(measured) - 1) // 2)
    lead, judged_lead = humans[first] - humans[second], judged[first] - judged[second]
    if not len(
        reversed_pairs := np.flatnonzero((lead * judged_lead < -1e-12) & (p < 1 - confidence))
    ):
        return
    worst, names = reversed_pairs[t[reversed_pairs].argmax()], groups.names
    a, b = first[worst], second[worst]
    form = ".2f" if evaluation.scale.graded else ".0%"
    more = f" It reverses {len(reversed_pairs):,} pairs in all." if len(reversed_pairs) > 1 else ""
    yield Note(
        "reverses_groups",
        f"{evaluation.name(judge)} reverses the order of two groups. The humans give {names[a]} "
        f"{humans[a]:{form}} and {names[b]} {humans[b]:{form}}, but it gives {judged[a]:{form}} "
        f"and {judged[b]:{form}}.{more} Do not compare these groups by its labels alone.",
    )


def _far_apart(scores: _Scores, groups: Array, least: float) -> list[Array]:
    """The pairs of groups in which the judge's errors differ by a t over `least`, and that t."""
    error, variance = (scores.judged - scores.humans)[groups], scores.se[groups] ** 2
    found = []
    for part in batches(len(groups), len(groups)):
        spread = np.maximum(np.sqrt(variance[part, None] + variance), 1e-12)
        t = np.triu(np.abs(error[part, None] - error) / spread, 1 + part.start)
        first, second = np.nonzero(t > least)
        found.append((groups[part][first], groups[second], t[first, second]))
    return [np.concatenate(values) for values in zip(*found, strict=True)]


def _scores(groups: Groups, judge: int) -> _Scores:
    evaluation, size = groups.pooled, len(groups.names)
    ratings, scale, answers = evaluation.ratings, evaluation.scale, evaluation.answers(judge)
    points: Array = scale.points() if scale.graded else np.arange(len(scale)) == scale.positive
    scored = evaluation.scored(judge) & (answers < len(scale))
    items = np.flatnonzero(scored[evaluation.patterns.of_item])
    row, group = evaluation.patterns.of_item[items], groups.of_item[items]
    copies, sampling = (
        np.ones(len(items)) if weights is None else weights[items]
        for weights in (ratings.frequency_weights, ratings.sampling_weights)
    )
    share = sampling * reciprocal(np.bincount(group, copies * sampling, size))[group]
    human, given = (evaluation.reference @ points)[row], points[answers[row]] * 1.0
    humans, judged = (np.bincount(group, copies * share * side, size) for side in (human, given))
    influence = share * (given - human - (judged - humans)[group])
    if (cluster := ratings.units(ratings.cluster)) is not None:
        units, unit = np.unique(cluster[items].astype(np.int64) * size + group, return_inverse=True)
        influence = np.bincount(unit, copies * influence)
        group, copies = units % size, np.ones(len(units))
    count = np.bincount(group, copies, size)
    variance = np.bincount(group, copies * influence**2, size) * count * reciprocal(count - 1)
    return _Scores(humans, judged, np.sqrt(variance), count)
