"""The pool as a whole: its agreement, its labels and its design."""

import numpy as np

from reliability.commands.audit.result import PoolSummary
from reliability.core.arrays import Array
from reliability.core.cells import Sparse
from reliability.core.ratings import Ratings
from reliability.counts.matrices import dense
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.judge.classifier import class_variant
from reliability.evaluation.agreement import add_agreement
from reliability.evaluation.confusions import most_confused
from reliability.pipeline.figures import Figures
from reliability.pipeline.protocol import label_counts


def describe_pool(figures: Figures, panel: Panel, name: str) -> PoolSummary:
    """Add the figures of the pool or of one group, and return the counts that go with them."""
    add_agreement(figures, panel, name)
    weight, labels, scale = panel.sample.weight, panel.labels_per_row, panel.scale
    categories = scale.in_categories
    for code, label in enumerate(scale.labels if categories else ()):
        share = panel.sample.rate(
            dense(panel.votes[:, [code]])[:, 0], labels, "there are no labels"
        )
        figures.add("label_share", share, None, name, class_variant(label))
    sizes = np.bincount(labels.astype(int), weight)
    return {
        "group": figures.group,
        "items": round(sizes[1:].sum()),
        "labels": round(float(weight @ labels)),
        "counts": label_counts(scale, weight @ panel.votes) if categories else None,
        "labels_per_item": {str(size): round(n) for size, n in enumerate(sizes.tolist()) if n},
        "confused": most_confused(panel) if categories else [],
    }


def island_numbers(labels: Sparse) -> tuple[Array, Array]:
    """The island of each annotator and of each item. No chain of shared items joins two islands."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    items, raters = labels.shape
    someone = np.full(items, labels.rater[0], dtype=np.int32)
    someone[labels.item] = labels.rater
    links = (np.ones(len(labels.item), dtype=bool), (labels.rater, someone[labels.item]))
    _, island = connected_components(csr_array(links, shape=(raters, raters)), directed=False)
    return island, np.unique(island[someone], return_inverse=True)[1]


def islands(ratings: Ratings, labels: Sparse, island: Array) -> list[list[str]]:
    """The annotators of each island, largest first."""
    members: dict[int, list[str]] = {}
    for rater in np.flatnonzero(np.bincount(labels.rater)):
        members.setdefault(island[rater], []).append(ratings.raters[rater])
    return sorted(members.values(), key=len, reverse=True)
