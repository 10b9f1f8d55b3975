"""Runs a drift check from two sets of labels to findings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from reliability.commands.drift.caveats import POLICIES, caveats
from reliability.commands.drift.change import Change, Classes
from reliability.commands.drift.flips import Flips, summary
from reliability.commands.drift.options import DriftOptions
from reliability.commands.drift.result import DriftFindings, DriftRow, GroupChangeRow
from reliability.commands.drift.rows import add_judge
from reliability.commands.drift.sides import (
    Side,
    lined_up,
    reference_kind,
    shared_judges,
    side_of,
    trusted_labels,
)
from reliability.commands.drift.verdicts import EXIT_STATUS, overall
from reliability.core import limits
from reliability.core.arrays import Array
from reliability.core.lazy import deferred
from reliability.core.names import Names, as_names, natural
from reliability.core.options import names_of
from reliability.core.ratings import Group, Ratings
from reliability.core.version import __version__
from reliability.core.weights import PairWeights, pair_weights
from reliability.evaluation.options import EvaluationOptions
from reliability.evaluation.scored_items import ScoredItems
from reliability.ingest.options import ReadOptions
from reliability.pipeline.figures import Figures
from reliability.pipeline.protocol import Protocol, interval_notes
from reliability.pipeline.rerun import given_files


def run_drift(
    old: Side | Ratings, new: Side | Ratings, options: DriftOptions, *, judges: Names
) -> DriftFindings:
    """Compare the `judges` on two sides. A saved side says how the other is scored."""
    settled = _settled_scoring(options, old, new)
    scoring = options.only(EvaluationOptions, **settled)
    before, after = side_of(old, scoring), side_of(new, scoring)
    names = shared_judges(before, after, judges)
    sides = lined_up(before, after)
    scale, frame = sides[0].scale, sides[0].frame
    weights = pair_weights(scale, scoring.weights)
    if scale.graded and not any(side.protocol["scale"]["declared"] for side in (before, after)):
        weights = weights.spanning(trusted_labels(sides, before, after))
    # Where each side has scores that the other lacks, single values are no classes to compare.
    joined = len(scale) > max(len(side.scored.scale) for side in (before, after))
    classes = Classes.of(sides, banded=scale.continuous or joined)

    figures, reference = Figures(), reference_kind(before, after)
    verdicts: list[DriftRow] = []
    groups: list[GroupChangeRow] = []
    for pair in names.items():
        change = Change.of(sides, pair, np.arange(frame.height), weights, classes, options)
        by = {
            column: {
                group: Change.of(sides, pair, items, weights, classes, options)
                for group, items in _groups(frame, column).items()
            }
            for column in sides[0].by
        }
        row, group_rows = add_judge(
            figures, pair[0], change, by, reference=reference, margin=options.margin
        )
        verdicts.append(row)
        groups += group_rows
    flips = [Flips.of(sides, pair, weights) for pair in names.items()]
    settings = {
        **_reading_settings(after),
        **_reading_settings(before),
        **({"judges": list(as_names(judges))} if judges else {}),
        **_files(before, after),
        **options.values(DriftOptions),
        **settled,
    }
    record = _protocol(before, after, sides, weights, settings, relisted=joined or scale.continuous)
    verdict = overall(verdicts)
    return DriftFindings(
        protocol=record,
        figure_table=figures.table(),
        caveats=(
            *caveats(before, after, sides, verdicts),
            *interval_notes(record["items"], record["clusters"], options),
        ),
        remarks=tuple(dict.fromkeys((*before.notes, *after.notes))),
        exit_status=EXIT_STATUS[verdict],
        verdict=verdict,
        verdicts=verdicts,
        groups=groups,
        flips=deferred(lambda: [row for of_judge in flips for row in of_judge.rows()]),
        flip_summary=summary(flips),
    )


def _protocol(
    before: Side,
    after: Side,
    sides: Sequence[ScoredItems],
    weights: PairWeights,
    settings: dict[str, Any],
    *,
    relisted: bool,
) -> Protocol:
    """Its scale is the longer of the two, unless the joint one's labels are to be `relisted`."""
    frame, labels = sides[0].frame, sides[0].scale.labels
    referenced = sides[0].referenced | sides[1].referenced
    clusters = frame["cluster"].filter(np.asarray(referenced | ~referenced.any()))
    scale = max(
        before.protocol["scale"], after.protocol["scale"], key=lambda s: len(s["labels"] or ())
    )
    if relisted:
        scale = scale | {"labels": list(labels) if len(labels) <= limits.CATEGORIES else None}
    return Protocol(
        version=__version__,
        inputs=[*before.protocol["inputs"], *after.protocol["inputs"]],
        settings=settings | {"weights": weights.setting()},
        scale=scale,
        weights=weights.name,
        items=frame.height,
        clusters=clusters.n_unique() if clusters.count() else None,
        old=before.name,
        new=after.name,
    )


def _settled_scoring(options: DriftOptions, *sides: Side | Ratings) -> dict[str, Any]:
    """Each option of scoring as it was given, or else as it was saved, or else its default."""
    saved = next((side.protocol["settings"] for side in sides if isinstance(side, Side)), {})
    settled = {}
    for name in ("weights", *POLICIES):
        choices = (getattr(options, name), saved.get(name), getattr(EvaluationOptions, name))
        settled[name] = next((value for value in choices if value is not None), None)
    return settled


def _groups(frame: pl.DataFrame, column: str) -> dict[str, Array]:
    """The positions of each group's items."""
    values = frame[f"by:{column}"].fill_null("(blank)")
    return {
        Group(column, value): (values == value).arg_true().to_numpy()
        for value in sorted(values.unique(), key=natural)
    }


def _reading_settings(side: Side) -> dict[str, Any]:
    """How a side's labels were read. A saved result needs no settings to be read again."""
    if any(source["layout"] == "result" for source in side.protocol["inputs"]):
        return {}
    reading = names_of(ReadOptions)
    return {name: value for name, value in side.protocol["settings"].items() if name in reading}


def _files(before: Side, after: Side) -> dict[str, list[str]]:
    old, new = (given_files(side.protocol["inputs"]) for side in (before, after))
    return {"files": old[:1] + new[:1], "reference": old[1:] or new[1:]}
