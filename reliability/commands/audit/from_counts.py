"""The part of an audit that counts allow: each annotator against the rest, and against gold."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reliability.commands.audit.annotator_labels import AnnotatorLabels, add_annotator, labels_of
from reliability.commands.audit.result import AnnotatorRow
from reliability.core.arrays import Array
from reliability.core.cells import Dense, Sparse
from reliability.core.notes import Note
from reliability.core.progress import Progress
from reliability.core.ratings import Ratings
from reliability.counts.matrices import dense
from reliability.estimators.agreement.panel import Panel
from reliability.evaluation.disputes import NEEDS_ROWS_NOTE
from reliability.ingest.panel_choice import agreed_codes
from reliability.pipeline.figures import Figures

NOT_TESTED = "not tested"
NEEDS_ROWS = Note(
    NEEDS_ROWS_NOTE,
    "Nobody was tested for flags. Flags, Dawid-Skene, consensus labels, islands and alpha without "
    "an annotator need the rows, and this table was only counted. For those, audit a part of it "
    "that fits in memory.",
)


def counted_annotators(
    figures: Figures, ratings: Ratings, panel: Panel, gold: Array | None, progress: Progress
) -> list[AnnotatorRow]:
    names, rows = ratings.raters if ratings.crowd is None else ratings.crowd.names, []
    for annotator in _each_annotator(ratings, panel, gold):
        progress("Annotators", annotator.rater + 1, len(names))
        if len(annotator.code):
            name, method = names[annotator.rater], panel.sample.method
            add_annotator(figures, name, annotator, panel.scale, panel.weights, method)
        assert annotator.frequency_weights is not None
        rows.append(
            AnnotatorRow(
                rater=names[annotator.rater],
                status=NOT_TESTED,
                reasons=[],
                labels=int(annotator.frequency_weights.sum()),
                repeats=0,
                skill=None,
                confusion=None,
                why="The table was only counted, and a test needs its rows.",
                seconds=None,
                relative_time=None,
            )
        )
    return rows


def _each_annotator(
    ratings: Ratings, panel: Panel, gold: Array | None
) -> Iterator[AnnotatorLabels]:
    if ratings.crowd is None:
        labels = ratings.cells.sparse()
        labels, votes = labels.where(labels.code >= 0), dense(panel.votes)[panel.patterns.of_item]
        cluster, frequency_weights = ratings.units(ratings.cluster), ratings.frequency_weights
    else:
        kinds = ratings.crowd.versus_rest()
        rows = len(kinds.code)
        labels = Sparse(np.arange(rows), kinds.rater, kinds.code, (rows, len(ratings.crowd.names)))
        # The panel's scale may have lost labels that only others used.
        onto = np.array([ratings.crowd.labels.index(label) for label in ratings.scale.labels])
        back = np.full(len(ratings.crowd.labels), -1)
        back[onto] = np.arange(len(onto))
        labels, votes, cluster, frequency_weights = (
            labels.recoded(back),
            kinds.votes[:, onto],
            kinds.cluster,
            kinds.frequency_weights,
        )
        gold = None if gold is None else agreed_codes(Dense(kinds.gold).recoded(back).grid())
    assert frequency_weights is not None
    for rater, entries in enumerate(labels.entries_by_rater()):
        annotator = labels_of(rater, labels.where(entries), votes, cluster, gold)
        yield replace(annotator, frequency_weights=frequency_weights[annotator.item])
