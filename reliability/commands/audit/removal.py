"""The pool's alpha with one annotator's labels taken out."""

import numpy as np

from reliability.commands.audit.annotator_labels import AnnotatorLabels
from reliability.core.estimate import Estimate
from reliability.counts.matrices import dense
from reliability.counts.patterns import Rows
from reliability.estimators.agreement.krippendorff import krippendorff
from reliability.estimators.agreement.panel import Panel
from reliability.inference.sample import Sample

_BUDGET = 1_000_000_000


def affordable(panel: Panel) -> int:
    """Say for how many annotators `alpha_without` can run in about a minute.

    Each annotator costs one pass over the rows and clusters.
    """
    clusters = panel.sample.rows.clusters
    units = len(panel.patterns) + (0 if clusters is None else clusters.size)
    return _BUDGET // (units * (len(panel.scale) + 3))


def alpha_without(panel: Panel, annotator: AnnotatorLabels) -> Estimate:
    """Estimate the pool's Krippendorff's alpha without one annotator's labels.

    The labels are not counted again. Each of the annotator's items leaves its row, and joins a new
    row that has only the others' votes. Items that had the same row and the same label from the
    annotator share a new row. The clusters' counts move in the same way.

    Parameters
    ----------
    panel : Panel
        The whole pool.
    annotator : AnnotatorLabels
        The labels to take out. It must say which item each belongs to.

    Returns
    -------
    Estimate
        Alpha at the scale's level. It is undefined if no item keeps two labels, or if the paired
        labels that remain are all the same.
    """
    size, rows = len(panel.scale), panel.sample.rows
    row = panel.patterns.of_item[annotator.item]
    _, first, new_row = np.unique(
        row * size + annotator.code, return_index=True, return_inverse=True
    )
    before = len(panel.patterns)
    column, change = np.concatenate([row, before + new_row]), np.repeat([-1.0, 1.0], len(row))
    weight = np.pad(rows.weight, (0, len(first))) + np.bincount(column, change, before + len(first))
    clusters = None
    if rows.clusters is not None and annotator.cluster is not None:
        from scipy.sparse import csr_array

        shape = (rows.clusters.shape[0], len(weight))
        clusters = csr_array(rows.clusters, copy=True)
        clusters.resize(shape)
        clusters = clusters + csr_array(
            (change, (np.tile(annotator.cluster, 2), column)), shape=shape
        )
    votes = np.vstack([dense(panel.votes), annotator.others[first]])
    return krippendorff(
        Sample(Rows(weight, clusters), panel.sample.method), votes, panel.scale
    ).estimate()
