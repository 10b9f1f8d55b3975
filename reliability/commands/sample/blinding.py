"""Refuses to show the humans a column from which they could tell what the judge said."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.errors import ReliabilityError, quote
from reliability.core.names import fold, matching
from reliability.core.ratings import Column, Ratings
from reliability.core.spelling import option_name
from reliability.readers.table import CRITERION

_OF_A_JUDGE = re.compile(
    "judge|judge?ment|verdict|grade|grader|score|rating|reason|reasoning|rationale|explanation"
    "|justification|critique|confidence|probability|stratum"
)
# A column predicts the verdict if it removes this share of the errors of guessing it (Goodman and
# Kruskal's lambda), or has a rank correlation as large. For two labels, that is an AUC of 0.9.
_PREDICTS = 0.8
# With this many items per value, or this many standard errors, that is no coincidence.
_PER_VALUE, _STANDARD_ERRORS = 10, 2.5
# The share of a column that must be numbers for it to count as one of numbers.
_NUMERIC = 0.8


def require_neutral_names(names: Sequence[str], *, judges: Sequence[str]) -> None:
    """Refuse a column that is named like a judge's output. `judges` are names or patterns."""
    for name in names:
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
        after_judge = any(
            matching(judge, [name]) or re.match(rf"{re.escape(fold(judge))}[\W_]", fold(name))
            for judge in judges
            if judge != "*"
        )
        if after_judge or any(map(_OF_A_JUDGE.fullmatch, words)):
            raise ReliabilityError(
                f"{option_name('text')}: by its name, {quote(name)} holds a rater's answer or "
                "reasoning, which would sway the humans. Leave it out, or rename it if it does not."
            )


def require_blind(ratings: Ratings, columns: Sequence[str]) -> None:
    """Refuse a column that predicts a judge's verdicts.

    What says which question an item answers is exempt: nobody can label without it.
    """
    cells = ratings.cells.sparse()
    exempt = (*ratings.cluster, *ratings.response)
    for name in (name for name in columns if name not in exempt and fold(name) != CRITERION):
        column = ratings.columns[name]
        numbers = _numbers(column)
        for judge in ratings.with_role("judge"):
            given = cells.where((cells.rater == judge) & (cells.code >= 0))
            if _values_predict(column.codes[given.item], given.code) or (
                numbers is not None
                and _order_predicts(numbers[given.item], given.code, ratings.scale.values)
            ):
                raise ReliabilityError(
                    f"{option_name('text')}: {quote(name)} predicts the verdict of "
                    f"{ratings.raters[judge]}, which would sway the humans. Leave it out."
                )


def _numbers(column: Column) -> Array | None:
    """A column's numbers, with NaN for the rest. None if it mostly holds words."""
    texts = column.texts()
    with_words = texts.str.extract(r"^[^\d]{1,20}?(-?\d*\.\d+)[^\d]{0,20}$")  # as in p=0.93
    plain = texts.str.strip_suffix("%").str.strip_chars().str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False).fill_null(with_words.cast(pl.Float64))
    return numbers.to_numpy() if numbers.count() > _NUMERIC * texts.count() else None


def _values_predict(value: Array, verdict: Array) -> bool:
    """Whether knowing the commonest verdict of each value leaves few errors."""
    counts = pl.DataFrame({"value": value, "verdict": verdict}).group_by(pl.all()).len()
    right = counts.group_by("value").agg(pl.max("len"))["len"]
    errors_without = len(verdict) - np.bincount(verdict, minlength=1).max()
    errors_with = len(verdict) - right.sum()
    repeated = len(verdict) >= _PER_VALUE * len(right)
    return bool(repeated and errors_without and errors_with <= (1 - _PREDICTS) * errors_without)


def _order_predicts(number: Array, verdict: Array, scores: Sequence[float] | None) -> bool:
    """Whether a number rises or falls with the judge's score, or sets one label apart."""
    known = np.isfinite(number)
    ranks, verdict = pl.Series(number[known]).rank().to_numpy(), verdict[known]
    size, uses = len(ranks), np.bincount(verdict, minlength=1)
    if np.count_nonzero(uses) < 2 or np.ptp(ranks) == 0:
        return False
    if scores is not None:
        score_ranks = pl.Series(np.array(scores)[verdict]).rank().to_numpy()
        correlation = abs(np.corrcoef(ranks, score_ranks)[0, 1])
        if correlation >= _PREDICTS and correlation * np.sqrt(size - 1) > _STANDARD_ERRORS:
            return True
    # The rank-biserial correlation of each common label with the rest is 2 AUC - 1.
    common = uses >= max(size / 100, 1)
    inside, outside = uses[common], size - uses[common]
    mean_rank = np.bincount(verdict, ranks)[common] / inside
    biserial = np.abs(2 * mean_rank - (size + 1)) / outside
    error = np.sqrt((size + 1) / (3 * inside * outside))
    needed = _STANDARD_ERRORS + np.log(max(len(inside) / 2, 1))  # more labels, more chances
    return bool(((biserial >= _PREDICTS) & (biserial > needed * error)).any())
