"""Counts the ratings of one panel, and refuses those that have no agreement to measure."""

from collections.abc import Iterator
from typing import Any

from reliability.core.cells import INVALID
from reliability.core.errors import ReliabilityError, plural
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.core.weights import weights_for
from reliability.counts.patterns import count
from reliability.estimators.agreement.fleiss import fleiss
from reliability.estimators.agreement.krippendorff import krippendorff
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.agreement.percent import percent
from reliability.inference.options import IntervalOptions
from reliability.inference.sample import Sample
from reliability.ingest.merge.join import NO_SHARED_ITEM
from reliability.pipeline.figures import Figures
from reliability.readers.exports.answers import SCORERS_AS_CRITERIA, TOOL_IDS

SINGLE_LABELS = NoteKind("single_labels", "Some items have only one label.")
INVALID_LEFT_OUT = NoteKind("invalid_left_out", "Invalid answers were left out.")


def build_panel(
    ratings: Ratings, method: IntervalOptions, weights: Any = None, *, named: bool = True
) -> Panel:
    """Unless `named`, counting may forget who gave which label, which is faster."""
    patterns = count(ratings, named=named)
    raters = range(patterns.cells.shape[1])
    sample = Sample(patterns.rows, method)
    return Panel(sample, patterns, raters, ratings.scale, weights, ratings.anonymous or not named)


def require_pairs(ratings: Ratings, panel: Panel) -> None:
    if len(ratings.raters) < 2:
        raise ReliabilityError(
            f"{ratings.source}: agreement needs at least two raters, but there is one. Give one "
            "row per item and one column per rater."
        )
    if panel.labels_per_row.max(initial=0) < 2:
        kinds = (NO_SHARED_ITEM, SCORERS_AS_CRITERIA, TOOL_IDS)
        causes = {note.code: note for note in reversed(ratings.reading.notes)}
        raise ReliabilityError(
            f"{ratings.source}: no item has two ratings, so there is no overlap to measure. "
            + (
                " ".join(causes[kind] for kind in kinds if kind in causes)
                or "Check that the raters' item ids match."
            )
        )


def invalid_notes(ratings: Ratings) -> Iterator[Note]:
    """Outside a study there is no reference for an invalid answer to be wrong against."""
    if not (ratings.reading.invalid or ratings.repeats):
        return
    cells = ratings.cells.sparse()
    rows = cells.item[cells.code == INVALID]
    if len(rows):
        number = (
            len(rows)
            if ratings.frequency_weights is None
            else ratings.frequency_weights[rows].sum()
        )
        yield Note(INVALID_LEFT_OUT, f"Left out: {plural(number, 'invalid answer')}.")


def add_agreement(figures: Figures, panel: Panel, name: str) -> None:
    """Raw agreement, Fleiss' kappa and alpha. Scores too many to be categories get alpha alone."""
    sample, votes, scale = panel.sample, panel.votes, panel.scale
    if scale.in_categories:
        agreement = percent(sample, votes, weights_for(scale)).estimate()
        figures.add("percent_agreement", agreement, None, name)
        kappa = fleiss(sample, votes, panel.weights).estimate()
        figures.add("fleiss_kappa", kappa, None, name, panel.weights.variant)
    figures.add(
        "krippendorff_alpha", krippendorff(sample, votes, scale).estimate(), None, name, scale.level
    )
