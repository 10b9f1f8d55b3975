"""All-pass scoring: a response passes only if every one of its items does."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypedDict

import numpy as np

from reliability.core.arrays import Array
from reliability.core.cells import INVALID, MISSING, Sparse
from reliability.core.errors import ReliabilityError, listing, option_name, quote
from reliability.core.estimate import Estimate
from reliability.core.ratings import Column, Ratings
from reliability.core.scale import Scale
from reliability.estimators.judge.classifier import error_rates
from reliability.evaluation.judge_evaluation import SETTLED, JudgeEvaluation, OptionsT
from reliability.pipeline.figures import REFERENCE, Figures

_FAIL, _PASS = 0, 1


class Undetermined(TypedDict):
    """The responses on which the reference, or each judge, has no verdict."""

    reference: int
    judges: dict[str, int]


class LengthRow(TypedDict):
    """Of the responses of one length that the reference passed, how many a judge failed."""

    judge: str
    length: int
    perfect: int
    zeroed: int


class ResponseSummary(TypedDict):
    """`perfect` counts those that the reference passed, and `incomplete` each judge's gaps."""

    count: int
    mean_length: float
    longest: int
    perfect: int
    undetermined: Undetermined
    incomplete: dict[str, int]
    by_length: list[LengthRow]


def per_response(evaluation: JudgeEvaluation, whole: Sequence[int]) -> tuple[Ratings, Array]:
    """Every rater's verdict on every response, with the reference's last; and their lengths.

    One fail decides a response. With no fail, a missing or tied item leaves it undetermined, and
    an invalid answer that counts as wrong makes the whole verdict invalid. So a response with a
    missing label can fail, but cannot pass. To avoid that bias, the raters in `whole` have a
    verdict only on the responses that they labelled in full.
    """
    ratings, scale = evaluation.ratings, evaluation.scale
    if scale.positive is None:
        raise ReliabilityError(
            f"{option_name('response')} scores a response as passing if all its items do, but the "
            f"labels are {listing(scale.labels)}. Name the passing one with "
            f"{option_name('positive')}."
        )
    units = ratings.units(ratings.response)
    assert units is not None
    _, first, response = np.unique(units, return_index=True, return_inverse=True)
    frequency_weights = (
        np.ones(len(response)) if ratings.frequency_weights is None else ratings.frequency_weights
    )
    length = np.bincount(response, frequency_weights)
    states = _item_states(evaluation)
    width = states.shape[1]
    cells, cell = np.unique(response[states.item] * width + states.rater, return_inverse=True)
    fails, passes, invalid = (
        np.bincount(cell, frequency_weights[states.item] * (states.code == state))
        for state in (_FAIL, _PASS, INVALID)
    )
    row, rater = np.divmod(cells, width)
    code = np.select(
        [fails > 0, invalid > 0, passes == length[row]], [_FAIL, INVALID, _PASS], MISSING
    )
    code[np.isin(rater, whole) & (fails + passes + invalid < length[row])] = MISSING
    verdicts = Sparse(row, rater, code.astype(np.int8), (len(length), width)).where(code != MISSING)
    columns = {name: response_column(ratings, name, response, first) for name in ratings.cluster}
    return Ratings(
        verdicts,
        (*ratings.raters, REFERENCE),
        (*ratings.roles, SETTLED),
        _verdict_scale(scale),
        columns=columns,
        cluster=ratings.cluster,
        anonymous=ratings.anonymous,
        sampling_weights=None
        if ratings.sampling_weights is None
        else ratings.sampling_weights[first],
    ), length


def response_evaluation(
    evaluation: JudgeEvaluation[OptionsT], whole: Sequence[int]
) -> tuple[JudgeEvaluation[OptionsT], Array]:
    ratings, length = per_response(evaluation, whole)
    return JudgeEvaluation(
        ratings, replace(evaluation.options, weights=None, invalid="wrong", missing="drop")
    ), length


def expected_zeroed_share(rate: float, length: Any) -> Any:
    """The share of correct responses that lose an item, if false fails strike independently."""
    return 1 - (1 - rate) ** length


def add_zeroed(
    figures: Figures, items: JudgeEvaluation, responses: JudgeEvaluation, length: Array
) -> ResponseSummary:
    """Add the share of perfect responses that each judge zeroes; return it by rubric length too.

    Only the responses that a judge answered in full count.
    """
    gaps = any((items.answers(judge) < 0).any() for judge in items.judges)
    full = response_evaluation(items, items.judges)[0] if gaps else responses
    row = full.patterns.of_item
    perfect = full.reference[row, _PASS] == 1
    by_length: list[LengthRow] = []
    incomplete = {}
    for judge in items.judges:
        name, answers = items.name(judge), full.answers(judge)[row]
        incomplete[name] = int((answers < 0).sum())
        observed = error_rates(full.sample, full.table(judge), full.scale)
        figures.add("zeroed_observed", observed["false_fail_rate"], name, REFERENCE)
        rate = error_rates(items.sample, items.table(judge), items.scale)["false_fail_rate"]
        judged = perfect & (answers >= 0)
        figures.add("zeroed_projected", _projected(rate, length[judged]), name, REFERENCE)
        for k in np.unique(length[judged]):
            of_length = answers[judged & (length == k)]
            lost = int((of_length != _PASS).sum())
            by_length.append(
                {"judge": name, "length": int(k), "perfect": len(of_length), "zeroed": lost}
            )
    return {
        "count": len(length),
        "mean_length": float(length.mean()),
        "longest": int(length.max()),
        "perfect": int(perfect.sum()),
        "undetermined": {
            "reference": responses.items(~responses.referenced),
            "judges": {
                items.name(j): responses.items(responses.answers(j) < 0) for j in items.judges
            },
        },
        "incomplete": incomplete,
        "by_length": by_length,
    }


def _projected(rate: Estimate, length: Array) -> Estimate:
    if rate.undefined or not len(length):
        return Estimate(np.nan, undefined="the reference passed no whole response")
    value, low, high = (
        float(expected_zeroed_share(r, length).mean()) for r in (rate.value, rate.low, rate.high)
    )
    slope = float((length * (1 - rate.value) ** (length - 1)).mean())
    return Estimate(value, slope * rate.se, low, high, len(length))


def _item_states(evaluation: JudgeEvaluation) -> Sparse:
    """Pass, fail or invalid for each item and rater, with the reference as one more rater."""
    ratings, row, positive = (
        evaluation.ratings,
        evaluation.patterns.of_item,
        evaluation.scale.positive,
    )
    cells = ratings.cells.sparse()
    cells = cells.where(~np.isin(cells.rater, evaluation.judges) & (cells.code >= 0))
    item, rater, code = [cells.item], [cells.rater], [(cells.code == positive).astype(np.int8)]
    passed = evaluation.reference[:, positive]
    states = {
        len(ratings.raters): np.select(
            [passed == 1, (passed == 0) & evaluation.referenced], [_PASS, _FAIL], MISSING
        )
    }
    for judge in evaluation.judges:
        answers = evaluation.answers(judge)
        unusable = [answers < 0, answers == len(evaluation.scale)]
        states[judge] = np.select(unusable, [MISSING, INVALID], answers == positive)
    for who, state in states.items():
        item.append(np.arange(len(row)))
        rater.append(np.full(len(row), who))
        code.append(state.astype(np.int8)[row])
    shape = (len(row), len(ratings.raters) + 1)
    return Sparse(np.concatenate(item), np.concatenate(rater), np.concatenate(code), shape)


def _verdict_scale(scale: Scale) -> Scale:
    if scale.pass_fail and scale.positive is not None:
        labels = scale.labels[1 - scale.positive], scale.labels[scale.positive]
        return Scale(labels, positive=_PASS)
    return Scale(("fail", "pass"), positive=_PASS)


def response_column(ratings: Ratings, name: str, response: Array, first: Array) -> Column:
    """A cluster column per response, given each item's response and each response's first item."""
    column = ratings.columns[name]
    strays = np.flatnonzero(column.codes != column.codes[first][response])
    if len(strays):
        item, other = strays[0], first[response[strays[0]]]
        values = [quote(column.names[int(column.codes[i])]) for i in (other, item)]
        raise ReliabilityError(
            f"Items {quote(ratings.item_name(other))} and {quote(ratings.item_name(item))} have "
            f"the same {listing(ratings.response)} but {name} {values[0]} and {values[1]}. A "
            f"response must lie in one cluster. If its ids restart in each {name}, use "
            f"{option_name('response', ','.join((name, *ratings.response)))}."
        )
    return Column(column.codes[first], column.names)
