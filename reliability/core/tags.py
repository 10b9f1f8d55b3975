"""A scale on which each label is a set of tags."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from reliability.core import limits
from reliability.core.arrays import Array, Matrix
from reliability.core.errors import ReliabilityError, listing, option_name
from reliability.core.notes import Note, NoteKind
from reliability.core.scale import Scale

WHOLE_SETS = NoteKind(
    "sets_as_labels",
    "Each set of tags counts as one label.",
    doubt="sets of tags agree only if they are identical",
)

# The answers to one tag.
TICKED = Scale(("no", "yes"), positive=1)


@dataclass(frozen=True, kw_only=True)
class TagScale(Scale):
    """The labels are the sets that were given. `members` has each one's positions in `tags`.

    Code that knows nothing of tags sees a nominal scale, on which only equal sets agree.
    """

    tags: tuple[str, ...]
    members: Mapping[str, tuple[int, ...]] = field(compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.ordered or self.positive is not None:
            raise self.unsuited(f"which have no order and no passing label, so {_asked(self)}")

    @cached_property
    def membership(self) -> Matrix:
        """Which tags each label has, as a sparse matrix of shape (labels, tags)."""
        from scipy.sparse import csr_array

        sets = [self.members[label] for label in self.labels]
        tag = np.fromiter(chain.from_iterable(sets), np.int32)
        starts = np.cumsum([0, *map(len, sets)])
        return csr_array((np.ones(len(tag)), tag, starts), shape=(len(sets), len(self.tags)))

    def has_tag(self, position: int) -> Array:
        """Each label's code on `TICKED`, for the tag at this position."""
        return self.membership[:, [position]].toarray()[:, 0].astype(np.int8)

    def require_categories(self, most: int = limits.CATEGORIES) -> None:
        if len(self) > most:
            raise self.unsuited(f"of which {len(self):,} differ, and the limit here is {most:,}")

    def unsuited(self, why: str) -> ReliabilityError:
        """The refusal of something that sets do not allow."""
        return ReliabilityError(f"The answers are sets of tags, {why}. {self._remedy}")

    def whole_sets_note(self) -> Note:
        return Note(
            WHOLE_SETS,
            "The answers are sets of tags, and here two agree only if all their tags do. "
            f"{self._remedy} For part credit, use compare.",
        )

    @property
    def _remedy(self) -> str:
        return (
            f"To analyse one tag as yes or no, add {option_name('tag', 'NAME')} "
            f"({listing(self.tags, 5)})."
        )


def _asked(scale: Scale) -> str:
    return f"{option_name('level' if scale.ordered else 'positive')} does not apply"
