"""The steps that every public coefficient shares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from reliability.adapters.base import RaterAdapter
from reliability.core.errors import ReliabilityError
from reliability.core.estimate import Estimate
from reliability.core.notes import Note, NoteKind
from reliability.core.ratings import Ratings
from reliability.core.weights import Weighting
from reliability.estimators.agreement.null_test import with_null_test
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.agreement.registry import NAMED, REGISTRY, TWO
from reliability.evaluation.agreement import build_panel, invalid_notes, require_pairs
from reliability.inference.options import IntervalOptions
from reliability.inference.statistic import ResampledStatistic
from reliability.ingest.entry import as_ratings
from reliability.ingest.merge.join import Joined, given_column
from reliability.ingest.options import ReadOptions
from reliability.ingest.panel_choice import select_panel
from reliability.ingest.raw import RawLabels
from reliability.pipeline.protocol import scale_notes
from reliability.readers.lazy import as_lazy

ITEMS_UNUSED = NoteKind("items_unused", "Items without enough labels were not used.")


@dataclass(frozen=True, eq=False)
class CountedRatings:
    """Ratings, and their counts."""

    ratings: Ratings
    panel: Panel

    @classmethod
    def of(
        cls,
        ratings: Ratings,
        options: IntervalOptions,
        weights: Weighting = None,
        *,
        named: bool = True,
    ) -> "CountedRatings":
        """Unless `named`, counting may forget who gave which label."""
        ratings.require_settled()
        panel = build_panel(ratings, options, weights, named=named)
        require_pairs(ratings, panel)
        return cls(ratings, panel)

    def noted(self, estimate: Estimate, *, weighable: bool = True) -> Estimate:
        """The estimate with the notes on how its input was read."""
        ratings = self.ratings
        settled = self.panel.weighting is not None or not weighable
        notes = (
            *ratings.reading.notes,
            *scale_notes(ratings, settled),
            *invalid_notes(ratings),
        )
        return with_unused(replace(estimate, notes=(*estimate.notes, *notes)), ratings.n_items)


def with_unused(estimate: Estimate, items: int) -> Estimate:
    """The estimate, with a note if it rests on fewer than all the items."""
    if estimate.n >= items:
        return estimate
    note = Note(ITEMS_UNUSED, f"Used {estimate.n:,} of {items:,} items; the rest lack labels.")
    return replace(estimate, notes=(*estimate.notes, note))


def everyone_in(data: Any, arguments: IntervalOptions, **scale: Any) -> Ratings:
    """All the raters' labels, read by the `labels` and `clusters` among a function's arguments."""
    reading = arguments.only(ReadOptions, **scale)
    return clustered_ratings(data, options=reading, clusters=vars(arguments)["clusters"])


def panel_in(data: Any, arguments: IntervalOptions, **scale: Any) -> Ratings:
    """The same for the humans, or for everyone but gold if there are fewer than two."""
    return select_panel(everyone_in(data, arguments, **scale))[0]


def pair_in(arguments: IntervalOptions, **raters: Any) -> Ratings:
    """Two raters' labels, each by the name of its argument. The first may hold both."""
    first, second = raters.values()
    if second is not None:
        return pair_ratings(raters, arguments.only(ReadOptions), vars(arguments)["clusters"])
    ratings = everyone_in(first, arguments)
    if len(ratings.raters) != 2:
        raise ReliabilityError(
            f"This needs exactly two raters, but got {len(ratings.raters)}. Pass each one's "
            "labels, or for a contingency table from_table(table)."
        )
    return ratings


def coefficient(
    key: str,
    ratings: Ratings,
    options: IntervalOptions,
    weights: Weighting = None,
    compute: Callable[[Panel], ResampledStatistic] | None = None,
) -> Estimate:
    """A coefficient of the registry. Unlike `compare`, this refuses only what is impossible."""
    entry = REGISTRY[key]
    named = NAMED in entry.needs or entry.statistic == "icc"
    counts = CountedRatings.of(ratings, options, weights, named=named)
    for need in (NAMED, TWO):
        if need in entry.needs and (obstacle := need(counts.panel)):
            raise ReliabilityError(f"{entry.title} cannot be computed here: {obstacle}.")
    estimate = (compute or entry.compute)(counts.panel).estimate()
    return counts.noted(with_null_test(estimate, key, counts.panel))


def clustered_ratings(*data: Any, options: ReadOptions, clusters: Any) -> Ratings:
    """The labels of a single coefficient. `clusters` names a column, or has an id per item."""
    if clusters is None or isinstance(clusters, str) or as_lazy(data[0]) is not None:
        return as_ratings(*data, options=replace(options, cluster=clusters), refuse_typos=False)
    ratings = as_ratings(*data, options=options, refuse_typos=False)
    if ratings.frequency_weights is not None:
        raise ReliabilityError("A table of counts does not say which cluster each item is in.")
    size, ids = ratings.cells.shape[0], ratings.items
    if len(data) > 1:  # the clusters follow the first rater, whose items come first
        first = data[0].parts[0]
        size, ids = first.cells.shape[0], first.items
    everything = Joined(ratings.cells.shape[0], ratings.items, [slice(size)], [])
    column = given_column("clusters", clusters, size, ids, everything)
    return replace(ratings, columns={**ratings.columns, "cluster": column}, cluster=("cluster",))


def pair_ratings(raters: Mapping[str, Any], options: ReadOptions, clusters: Any) -> Ratings:
    """Two raters' labels, by the names of their arguments and in that order."""
    adapters = []
    for name, data in raters.items():
        parts = RaterAdapter(data).parts
        if (columns := sum(len(part.raters) for part in parts)) != 1:
            raise ReliabilityError(f"`{name}` must hold one label per item, not {columns}.")
        places = partial(_places, parts[0])
        raw = replace(parts[0], source=f"`{name}`", raters=(name,), places=places, role=None)
        adapters.append(RaterAdapter.of([raw], options))
    ratings = clustered_ratings(*adapters, options=options, clusters=clusters)
    return ratings.of_raters([ratings.raters.index(name) for name in raters])


def _places(raw: RawLabels, item: int, _renamed: str) -> list[str]:
    return raw.places(item, raw.raters[0])
