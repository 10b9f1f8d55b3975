"""Two ways to store who gave which code to which item."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reliability.core.arrays import Array, cached_slices

MISSING = -1
INVALID = -2
# Up to this many cells for each answer, marking a grid is quicker than sorting the answers.
_GRID_CELLS = 16


def code_type(size: int) -> type[np.signedinteger]:
    """The smallest integer type that holds the codes of `size` labels, with room to spare."""
    return np.int8 if size < 120 else np.int16 if size < 32_000 else np.int32


def _renumbering(kept: Array, size: int) -> Array:
    position = np.full(size, -1, dtype=np.int32)
    position[kept] = np.arange(len(kept))
    return position


class Details(NamedTuple):
    """What is known of each answer besides its label. NaN is a blank, and None an absent column.

    `shown_first` tells the orders of a pair apart. It is the answer's row until there is a scale,
    and then the code of the candidate shown first. `chose_first` is 1 for an answer that prefers
    that candidate, and 0 for one that prefers the other.
    """

    time: Array | None = None
    duration: Array | None = None
    shown_first: Array | None = None
    chose_first: Array | None = None

    def where(self, keep: Array) -> "Details":
        return Details(*(None if values is None else values[keep] for values in self))


@dataclass(frozen=True, eq=False)
class Sparse:
    """One entry per answer. A missing answer has no entry."""

    item: Array
    rater: Array
    code: Array
    shape: tuple[int, int]
    details: Details = field(default_factory=Details)

    def sparse(self) -> "Sparse":
        return self

    def grid(self) -> Array:
        codes = np.full(self.shape[0] * self.shape[1], MISSING, dtype=self.code.dtype)
        for part in cached_slices(len(self.code)):
            cell = self.rater[part].astype(np.intp) * self.shape[0] + self.item[part]
            codes[cell] = self.code[part]
        return codes.reshape(self.shape, order="F")

    def entries_by_rater(self) -> list[Array]:
        """The positions of each rater's entries, in order."""
        order = np.argsort(self.rater.astype(code_type(self.shape[1])), kind="stable")
        return np.split(order, np.bincount(self.rater, minlength=self.shape[1]).cumsum()[:-1])

    def answers_per_rater(self) -> Array:
        return np.bincount(self.rater, minlength=self.shape[1])

    def items_per_rater(self) -> Array:
        """How many different items each rater has an entry for."""
        items, raters = self.shape
        if items * raters > _GRID_CELLS * len(self.item):
            cells = np.sort(self.item.astype(np.int64) * raters + self.rater)
            return np.bincount(cells[np.diff(cells, prepend=-1) > 0] % raters, minlength=raters)
        marks = np.broadcast_to(np.int8(0), len(self.item))
        return Dense(replace(self, code=marks).grid()).answers_per_rater()

    def where(self, keep: Array) -> "Sparse":
        item, rater, code = self.item[keep], self.rater[keep], self.code[keep]
        return Sparse(item, rater, code, self.shape, self.details.where(keep))

    def of_raters(self, raters: Sequence[int]) -> "Sparse":
        position = _renumbering(np.array(raters, dtype=int), self.shape[1]).astype(self.rater.dtype)
        kept = self.where((position >= 0)[self.rater])
        rater = position[kept.rater]
        return replace(kept, rater=rater, shape=(self.shape[0], len(raters)))

    def of_items(self, items: Array) -> "Sparse":
        position = _renumbering(items, self.shape[0])
        kept = self.where(position[self.item] >= 0)
        return replace(kept, item=position[kept.item], shape=(len(items), self.shape[1]))

    def recoded(self, codes: Array) -> "Sparse":
        code = _translate(self.code, codes)
        recoded, given = replace(self, code=code), code != MISSING
        return recoded if given.all() else recoded.where(given)


@dataclass(frozen=True, eq=False)
class Dense:
    """An items x raters matrix. It stays one, since spreading it costs more than counting it."""

    code: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.code.shape[0], self.code.shape[1]

    def sparse(self) -> Sparse:
        given = self.code != MISSING
        items, raters = (np.arange(size, dtype=np.int32) for size in self.shape)
        return Sparse(
            item=np.repeat(items, np.count_nonzero(given, axis=1)),
            rater=np.broadcast_to(raters, self.shape)[given],
            code=self.code[given],
            shape=self.shape,
        )

    def grid(self) -> Array:
        return self.code

    def answers_per_rater(self) -> Array:
        return np.array([np.count_nonzero(codes != MISSING) for codes in self.code.T], dtype=int)

    def items_per_rater(self) -> Array:
        return self.answers_per_rater()

    def of_raters(self, raters: Sequence[int]) -> "Dense":
        return Dense(self.code[:, list(raters)])

    def of_items(self, items: Array) -> "Dense":
        return Dense(self.code[items])

    def recoded(self, codes: Array) -> "Dense":
        return Dense(_translate(self.code, codes))


Cells: TypeAlias = Dense | Sparse


def _translate(old: Array, codes: Array) -> Array:
    """`codes[old]`, leaving the missing and invalid marks as they are."""
    kind = code_type(int(codes.max(initial=0)))
    if np.array_equal(codes, np.arange(len(codes))):
        return old.astype(kind, copy=False)
    table, order = np.append(codes, [INVALID, MISSING]).astype(kind), _order_of(old)
    return table[old.ravel(order)].reshape(old.shape, order=order)


def _order_of(codes: Array) -> Literal["C", "F"]:
    return "F" if codes.flags.f_contiguous else "C"


def joined_details(parts: Sequence[Sparse]) -> Details:
    """The details of several sets of answers, one set after another."""

    def joined(columns: Sequence[Array | None]) -> Array | None:
        if all(values is None for values in columns):
            return None
        return np.concatenate(
            [
                np.full(len(part.code), np.nan) if values is None else values
                for part, values in zip(parts, columns, strict=True)
            ]
        )

    return Details(*map(joined, zip(*(part.details for part in parts), strict=True)))


def spread(votes: Array) -> Sparse:
    """Turn rows of votes per label into labels from numbered, interchangeable raters."""
    item, code = np.nonzero(votes)
    times = votes[item, code]
    item, code = np.repeat(item, times), np.repeat(code, times)
    slot = np.arange(len(item)) - np.searchsorted(item, item)
    return Sparse(item, slot, code, (len(votes), int(slot.max(initial=0)) + 1))
