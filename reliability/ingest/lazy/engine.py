"""Counts a lazy long table where it lies. Each step is a group-by that any engine can run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from math import log2
from typing import Any

import numpy as np
import polars as pl

from reliability.core.arrays import Array
from reliability.core.cells import INVALID, MISSING
from reliability.core.progress import Progress
from reliability.readers.any_frame import nw
from reliability.readers.lazy import LazyTable

# A sum of this many bits is exact in every engine, with room for a faulty table's duplicates.
_BITS = 50
# Added to a code to make it a digit. No answer is 0.
OFFSET = 1 - INVALID


@dataclass(frozen=True)
class Packing:
    """`digits` numbers below `base`, spread over columns whose names start with `prefix`."""

    prefix: str
    digits: int
    base: int

    @property
    def _per_word(self) -> int:
        return max(int(_BITS / log2(max(self.base, 2))), 1)

    @property
    def words(self) -> list[str]:
        return [f"{self.prefix}{i}" for i in range(-(-self.digits // self._per_word))]

    def unit(self, digit: int, word: str) -> int:
        """What raising a digit by one adds to a word."""
        position, place = divmod(digit, self._per_word)
        return self.base**place if self.words[position] == word else 0

    def unpacked(self, words: Sequence[Array], rows: int) -> Array:
        """Rows x digits."""
        digits = np.zeros((rows, self.digits), np.int32)
        for digit in range(self.digits):
            position, place = divmod(digit, self._per_word)
            digits[:, digit] = words[position] // self.base**place % self.base
        return digits


@dataclass(frozen=True)
class Coding:
    """What the labels of some raters mean. Keys are values as the table holds them."""

    raters: Sequence[Any]
    codes: Mapping[Any, int]


@dataclass(frozen=True, eq=False)
class Engine:
    """`named` gives the digit of each rater who keeps one. The others' labels count as votes.

    The last of `codings` is for every rater that no other names and that is not `unread`.
    `people` gives each spelling of a rater's name that rater's number.
    """

    lazy: LazyTable
    rows: int
    item: Sequence[str]
    rater: str
    label: str
    columns: Sequence[str]
    # The columns that must have one value per item: `columns`, and then any others.
    uniform: Sequence[str]
    codings: Sequence[Coding]
    unread: Sequence[Any]
    people: Mapping[Any, int]
    named: Mapping[Any, int]
    answers: Packing
    votes: Packing
    progress: Progress

    def patterns(self) -> pl.DataFrame:
        """Items by their labels and `columns` (as c0, c1, ...), and by any fault that they have."""
        keys = [*self._words, *self._columns, "fault"]
        return self._summed("Counting items", lambda labels: self._items(labels), keys)

    def against_rest(self, clusters: Sequence[int]) -> pl.DataFrame:
        """The votes by rater, own code, the item's labels, and some of the columns."""

        def beside(labels: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
            voted = labels.filter(nw.col("votes")).select(*self._item, "rater", "code")
            return voted.join(self._items(labels), on=self._item)

        return self._summed(
            "Counting annotators",
            beside,
            ["rater", "code", *self._words, *(f"c{i}" for i in clusters)],
        )

    @property
    def _words(self) -> list[str]:
        return [*self.answers.words, *self.votes.words]

    @property
    def _item(self) -> list[str]:
        return [f"i{i}" for i in range(len(self.item))]

    @property
    def _columns(self) -> list[str]:
        return [f"c{i}" for i in range(len(self.columns))]

    @property
    def _uniform(self) -> list[str]:
        return [f"c{i}" for i in range(len(self.uniform))]

    @cached_property
    def _schema(self) -> Any:
        return self.lazy.frame.collect_schema()

    def _summed(self, step: str, query: Callable[[Any], Any], keys: list[str]) -> pl.DataFrame:
        parts, found = self.lazy.parts(self.item, self.rows), []
        for done, part in enumerate(parts, 1):
            found.append(self.lazy.counts(query(self._labels(part)), keys))
            found = [pl.concat(found).group_by(keys).agg(pl.col("copies").sum())]
            self.progress(step, done, len(parts))
        return found[0].sort(keys)

    def _labels(self, frame: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
        """A row per label, with what it adds to each word."""
        names = dict(zip([*self._item, *self._uniform], [*self.item, *self.uniform], strict=True))
        frame = frame.select(
            **{short: cleaned(name, self._schema, strip=True) for short, name in names.items()},
            rater=cleaned(self.rater, self._schema),
            label=cleaned(self.label, self._schema),
        )
        rater, code = nw.col("rater"), nw.col("code")
        coded = _mapped("label", self.codings[-1].codes, MISSING)
        for coding in (*self.codings[:-1], Coding(self.unread, {})):
            if coding.raters:
                coded = (
                    nw.when(rater.is_in(coding.raters))
                    .then(_mapped("label", coding.codes, MISSING))
                    .otherwise(coded)
                )
        frame = frame.with_columns(code=coded)
        votes = (code >= 0) & ~rater.is_in(list(self.named)) if self.named else code >= 0
        digit = nw.when(code == MISSING).then(0).otherwise(code + OFFSET)
        respelled = len(set(self.people.values())) < len(self.people)
        person = _mapped("rater", self.people, -1) if respelled else rater
        frame = frame.with_columns(votes=votes, answered=nw.when(code != MISSING).then(person))
        return frame.with_columns(
            *(
                (
                    digit
                    * _mapped(
                        "rater", {r: self.answers.unit(d, word) for r, d in self.named.items()}, 0
                    )
                ).alias(word)
                for word in self.answers.words
            ),
            *(
                (
                    nw.col("votes").cast(nw.Int64)
                    * _mapped(
                        "code", {k: self.votes.unit(k, word) for k in range(self.votes.digits)}, 0
                    )
                ).alias(word)
                for word in self.votes.words
            ),
        )

    def _items(self, labels: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
        """A row per item. `fault` is 1 for no id, 2 for a repeat, and 3 + i if column i varies."""
        answered = nw.col("answered")
        items = labels.group_by(self._item).agg(
            *(nw.col(word).sum() for word in self._words),
            *(nw.col(name).min() for name in self._uniform),
            *(nw.col(name).max().alias(f"last_{name}") for name in self._uniform),
            raters=answered.n_unique(),  # a null counts as one
            answers=answered.count(),
            rows=nw.len(),
        )
        faults = [
            reduce(lambda a, b: a | b, (nw.col(name).is_null() for name in self._item)),
            nw.col("raters") - (nw.col("rows") > nw.col("answers")).cast(nw.Int64)
            < nw.col("answers"),
            *((nw.col(name) != nw.col(f"last_{name}")).fill_null(False) for name in self._uniform),
        ]
        fault = nw.max_horizontal(found.cast(nw.Int64) * i for i, found in enumerate(faults, 1))
        return items.select(
            *self._item,
            *self._columns,
            *(nw.col(w).cast(nw.Int64) for w in self._words),
            fault=fault,
        )


def cleaned(name: str, schema: Any, strip: bool = False) -> nw.Expr:
    """A column with every kind of gap as null. Ids lose their outer spaces, as in a file."""
    column, kind = nw.col(name), schema[name]
    if kind.is_float():
        return column.fill_nan(None).cast(nw.Float64)
    if kind.is_integer():
        return column
    text = column.cast(nw.String)
    if not strip:
        return text
    return nw.when(text.str.strip_chars() != "").then(text.str.strip_chars())


def _mapped(name: str, values: Mapping[Any, int], default: int) -> nw.Expr:
    if not (values := {key: code for key, code in values.items() if code != default}):
        return nw.col(name).is_null().cast(nw.Int64) * 0 + default
    return (
        nw.col(name)
        .replace_strict(values, default=default, return_dtype=nw.Int64)
        .fill_null(default)
    )
