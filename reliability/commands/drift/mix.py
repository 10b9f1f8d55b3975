"""The classes whose shares make up the reference's mix: its labels, or bands of its scores."""

from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array, Matrix
from reliability.counts.matrices import dense, entries, gather
from reliability.counts.scores import mid_ranks
from reliability.evaluation.scored_items import ScoredItems

# A reference with more values than `_OWN_CLASSES` is cut into `_BANDS`.
_OWN_CLASSES, _BANDS = 10, 5


class Classes(NamedTuple):
    """`of_label` gives each label's position in `names`."""

    names: tuple[str, ...]
    of_label: Array

    @classmethod
    def of(cls, sides: tuple[ScoredItems, ScoredItems], *, banded: bool) -> "Classes":
        """Each label, or if `banded` just the reference's scores, in bands if they are many."""
        labels = sides[0].scale.labels
        if not banded:
            return cls(labels, np.arange(len(labels)))
        counts = sides[0].reference.sum(axis=0) + sides[1].reference.sum(axis=0)
        used = np.flatnonzero(counts) if np.any(counts) else np.arange(1)
        band = np.arange(len(used))
        if len(used) > _OWN_CLASSES:
            band = (_BANDS * mid_ranks(counts)[used] / np.sum(counts)).astype(int)
        starts = np.unique(band, return_index=True)[1]
        first, last = used[starts], used[np.append(starts[1:], len(used)) - 1]
        points = sides[0].scale.points()
        names = tuple(
            labels[low] if low == high else f"{points[low]:g} to {points[high]:g}"
            for low, high in zip(first, last, strict=True)
        )
        return cls(names, (np.searchsorted(first, np.arange(len(labels)), "right") - 1).clip(0))

    def shares(self, reference: Matrix) -> Array:
        """A reference of shape (rows, labels), as (rows, classes)."""
        row, label, share = entries(reference)
        shape = reference.shape[0], len(self.names)
        return dense(gather(row, self.of_label[label], share, shape))
