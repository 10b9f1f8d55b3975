"""How long each annotator takes, beside the others on the same items. It never makes a flag."""

from typing import NamedTuple

import numpy as np
import polars as pl

from reliability.core.cells import Sparse

# Far faster: at most this share of the others' time, on at least this many items.
FAST, FEWEST_ITEMS = 1 / 3, 10


class Pace(NamedTuple):
    """An annotator's median seconds, and their median ratio to the others' on `items` items."""

    seconds: float
    relative: float | None
    items: int

    @property
    def fast(self) -> bool:
        return self.relative is not None and self.relative <= FAST and self.items >= FEWEST_ITEMS


def paces(labels: Sparse) -> dict[int, Pace]:
    """The pace of each annotator who has times.

    The others' time on an item is their median, so one who left a task open does not make the rest
    look fast. Comparing item by item allows for someone who drew short ones.
    """
    if labels.details.duration is None:
        return {}
    timed = labels.where(np.isfinite(labels.details.duration))
    seconds = timed.details.duration
    assert seconds is not None
    order = np.lexsort((seconds, timed.item))
    item, seconds = timed.item[order], seconds[order]
    start, others = np.searchsorted(item, item), np.bincount(item)[item] - 1
    position = np.arange(len(item))
    middles = (start + (others - 1) // 2, start + others // 2)
    # Stepping over an answer's own position leaves it out of the median.
    usual = sum(seconds[(at + (at >= position)).clip(0, len(item) - 1)] for at in middles) / 2
    comparable = (others > 0) & (usual > 0)
    ratio = np.divide(seconds, usual, out=np.full(len(item), np.nan), where=comparable)
    frame = pl.DataFrame({"rater": timed.rater[order], "seconds": seconds, "ratio": ratio})
    medians = (
        frame.fill_nan(None)
        .group_by("rater")
        .agg(pl.col("seconds", "ratio").median(), items=pl.col("ratio").count())
    )
    return {rater: Pace(*rest) for rater, *rest in medians.iter_rows()}
