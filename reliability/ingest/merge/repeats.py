"""One rater, one item, several answers: which of them counts."""

from dataclasses import replace

import numpy as np

from reliability.core.arrays import Array
from reliability.core.cells import INVALID, Sparse
from reliability.core.errors import plural
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings

IDENTICAL_REPEATS = NoteKind("identical_repeats", "Identical rows count once.")


def _cell_keys(cells: Sparse) -> Array:
    """Equal for the answers of one rater to one item, if it was shown in the same order."""
    keys = cells.item.astype(np.int64) * cells.shape[1] + cells.rater
    if (first := cells.details.shown_first) is None:
        return keys
    order = np.nan_to_num(first + 1).astype(np.int64)
    return keys * (order.max(initial=0) + 1) + order


def runs(cells: Sparse) -> tuple[Array, Array]:
    """An order that puts each rater's answers to an item together, and where each run starts."""
    keys = _cell_keys(cells)
    order = np.argsort(keys, kind="stable")
    return order, np.flatnonzero(np.diff(keys[order], prepend=-1))


def settle_repeats(cells: Sparse, policy: str) -> tuple[Sparse, Sparse | None, int]:
    """One answer per rater and item, all the repeated answers, and the number of tied majorities.

    `first` and `last` take the answer as it is, even an invalid one. A `majority` is among the
    usable answers; a tie leaves the cell invalid.
    """
    if cells.items_per_rater().sum() == len(cells.item):
        return cells, None, 0
    order, starts = runs(cells)
    lengths = np.diff(starts, append=len(order))
    if lengths.max() == 1:  # the second answers are those in the other order
        return cells, None, 0
    repeats = cells.where(order[np.repeat(lengths > 1, lengths)])
    settled = cells.where(order[starts + (lengths - 1) * (policy == "last")])
    if policy != "majority":
        return settled, repeats, 0
    run = np.repeat(np.arange((lengths > 1).sum()), lengths[lengths > 1])
    usable = repeats.code >= 0
    pairs, votes = np.unique(np.array([run, repeats.code])[:, usable], axis=1, return_counts=True)
    most = np.zeros(run[-1] + 1, dtype=int)
    np.maximum.at(most, pairs[0], votes)
    lead = pairs[:, votes == most[pairs[0]]]
    winner = np.full(len(most), INVALID)
    winner[lead[0]] = lead[1]
    tied = np.bincount(lead[0], minlength=len(most)) > 1
    settled.code[lengths > 1] = np.where(tied, INVALID, winner)
    return settled, repeats, int(tied.sum())


def without_copies(ratings: Ratings) -> Ratings:
    """Accept repeats that all agree, as when one set of items is part of another."""
    if (repeats := ratings.repeats) is None:
        return ratings
    keys = _cell_keys(repeats)
    if np.unique([keys, repeats.code], axis=1).shape[1] > len(np.unique(keys)):
        return ratings
    note = Note(
        IDENTICAL_REPEATS,
        f"{plural(len(keys) - len(np.unique(keys)), 'answer')} stood twice and counted once.",
    )
    return replace(ratings, repeats=None, repeats_error=None).with_notes(note)
