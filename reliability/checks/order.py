"""Labels that were given no level, but that behave like scores or grades."""

from dataclasses import replace
from math import factorial

import numpy as np
from scipy.special import betainc

from reliability.core.arrays import Array
from reliability.core.cells import INVALID
from reliability.core.errors import listing, option_name
from reliability.core.names import as_list
from reliability.core.notes import Note, NoteKind
from reliability.core.scale import Scale
from reliability.core.tags import TagScale
from reliability.counts.matrices import dense, reciprocal, scaled
from reliability.evaluation.requirements import giving_probabilities
from reliability.ingest.labels.scales import tie_code
from reliability.pipeline.checks import (
    FALSE_ALARM,
    Check,
    CheckResult,
    OtherReading,
    Passed,
    Skipped,
    Subject,
)

READ_AS_SCORES = NoteKind("read_as_scores", "Numbers with fractions were read as scores.")
MAYBE_ORDERED = NoteKind("maybe_ordered", "The humans' confusions suggest an order of the labels.")

_MOST_LABELS = 30


def _level_is_open(subject: Subject) -> bool:
    ratings, scale = subject.ratings, subject.ratings.scale
    settled = scale.ordered or subject.weighted_kappa or ratings.reading.settings.get("level")
    pairs = ratings.by_order is not None or tie_code(scale) is not None
    return not (settled or pairs or isinstance(scale, TagScale) or len(scale) < 3)


def _fractions(subject: Subject) -> CheckResult | None:
    ratings, scale = subject.ratings, subject.ratings.scale
    fractions = any(value % 1 for value in scale.values or ())
    if not (fractions and _level_is_open(subject)) or giving_probabilities(ratings):
        return None
    scores = replace(ratings, scale=replace(scale, level="interval"))
    settings = {**ratings.reading.settings, "level": "interval"}
    return CheckResult(as_scores_note(), scores.with_reading(settings=settings))


def as_scores_note() -> Note:
    text = (
        "The labels are numbers with fractions, so they were read as scores. If they are names of "
        f"classes, add {option_name('level', 'nominal')}."
    )
    return Note(READ_AS_SCORES, text)


def _order(subject: Subject) -> CheckResult | Passed | Skipped | None:
    ratings, scale = subject.ratings, subject.ratings.scale
    if not _level_is_open(subject):
        return Passed("The labels leave no question of order.")
    if len(subject.humans) < 2 or len(scale) > _MOST_LABELS:
        return Skipped(f"It takes two humans, and at most {_MOST_LABELS} labels.")
    votes, weight = subject.patterns.votes(subject.humans), subject.patterns.rows.weight
    panel = votes.sum(axis=1)
    # Each item's pairs of labels weigh one item in all.
    confusions = dense(scaled(votes, weight * reciprocal(panel * (panel - 1))).T @ votes)
    used = np.flatnonzero(confusions.sum(axis=1))
    if (
        len(used) < 3
        or (order := _grades(confusions[np.ix_(used, used)], weight @ votes[:, used])) is None
    ):
        return None
    order = used[order if order[0] < order[-1] else order[::-1]]
    labels = tuple(scale.labels[code] for code in order)
    codes = np.full(len(scale), INVALID)
    codes[order] = np.arange(len(order))
    passing = (
        None if scale.positive is None or codes[scale.positive] < 0 else int(codes[scale.positive])
    )
    graded = ratings.recoded(codes, Scale(labels, level="ordinal", positive=passing, declared=True))
    flags = (
        f"add {option_name('level', 'ordinal')} with {option_name('labels', as_list(labels))} if "
        f"they are grades, or else {option_name('level', 'nominal')}."
    )
    text = (
        f"The humans mostly confuse neighbours in the order {listing(labels)}. Grades look like "
        "that, and so do nested codes. So a verdict must also hold where a far miss costs more. To "
        f"settle it, {flags}"
    )
    other = OtherReading("as_grades", "with the labels as grades", graded)
    return CheckResult(Note(MAYBE_ORDERED, text), also=[other], remedy=flags)


def _grades(confusions: Array, counts: Array) -> Array | None:
    """The order in which distant labels are seldom confused, if there is one.

    It is that of the Fiedler vector of the confusions over the product of the labels' shares. The
    distant ones must be under half of those expected, and rare allowing for every possible order.
    """
    size = len(counts)
    differ = 1 - np.eye(size)
    confusions, expected = confusions * differ, np.outer(counts, counts) * differ
    affinity = confusions * reciprocal(expected.ravel()).reshape(size, size)
    order = np.argsort(
        np.linalg.eigh(np.diag(affinity.sum(axis=1)) - affinity)[1][:, 1], kind="stable"
    )
    place = np.argsort(order)
    distant = abs(place[:, None] - place) > max(1, size // 4)
    total, seen = confusions.sum(), confusions[distant].sum()
    share = expected[distant].sum() / expected.sum()
    if not seen < share * total / 2:
        return None
    p = betainc(total - seen, seen + 1, 1 - share)
    return order if p * factorial(size) / 2 < FALSE_ALARM else None


FRACTIONS = Check(
    code="fractions",
    commands=("study", "plan"),
    passed="No numbers with fractions were taken for classes.",
    run=_fractions,
)
ORDER = Check(
    code="order",
    commands=("study",),
    passed="The humans' confusions suggest no order of the labels.",
    run=_order,
    question="are the labels ordered?",
)
