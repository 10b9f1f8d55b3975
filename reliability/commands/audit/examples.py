"""The items that show a flag best."""

from collections.abc import Sequence

import numpy as np

from reliability.commands.audit.annotator_labels import AnnotatorLabels
from reliability.commands.audit.result import ExampleItem, FlagRow
from reliability.commands.audit.screening import Pool
from reliability.commands.audit.signals import points_of
from reliability.core.arrays import Array
from reliability.core.scale import Scale
from reliability.evaluation.teams import named_votes

EXAMPLES = 5


def with_examples(pool: Pool, flags: Sequence[FlagRow], text: str | None) -> list[FlagRow]:
    """The flags, each with the items on which its annotator is furthest from the others."""
    ratings, flagged = pool.ratings, {flag["rater"] for flag in flags}
    annotators = {
        name: annotator
        for annotator in (pool.each_annotator() if flags else ())
        if (name := ratings.raters[annotator.rater]) in flagged
    }

    def example(annotator: AnnotatorLabels, row: int) -> ExampleItem:
        assert annotator.item is not None
        item, gold = annotator.item[row], -1 if annotator.gold is None else annotator.gold[row]
        return ExampleItem(
            item=ratings.item_name(item),
            label=ratings.scale.labels[annotator.code[row]],
            other_votes=named_votes(ratings, annotator.others[row]),
            gold=ratings.scale.labels[gold] if gold >= 0 else None,
            text=None if text is None else ratings.columns[text].text(item),
        )

    rows = []
    for flag in flags:
        annotator = annotators[flag["rater"]]
        distance = pool.panel.weights.distance[annotator.code]
        apart = (distance * annotator.others).sum(axis=1) / (annotator.peers + 1)
        fitting = np.flatnonzero(_shows(annotator, flag["reason_code"], ratings.scale, apart))
        best = fitting[np.argsort(-apart[fitting].round(9), kind="stable")[:EXAMPLES]]
        rows.append(flag | {"examples": [example(annotator, row) for row in best]})
    return rows


def _shows(annotator: AnnotatorLabels, reason: str, scale: Scale, apart: Array) -> Array:
    """A mask of the annotator's labels that can illustrate a reason."""
    gold = np.full(len(apart), -1) if annotator.gold is None else annotator.gold
    if reason == "fails_gold":
        return (gold >= 0) & (gold != annotator.code)
    differs = (apart > 0) & (gold != annotator.code)
    if reason in ("harsh", "lenient") and (points := points_of(scale)) is not None:
        above = points[annotator.code] > annotator.shares @ points
        return differs & (above == (reason == "lenient"))
    if reason == "drift" and annotator.time is not None:
        return differs & (annotator.time >= np.nanmedian(annotator.time))
    return differs
