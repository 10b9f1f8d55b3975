"""The figures of a panel, and of single raters against it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from reliability.core.arrays import Array
from reliability.core.ratings import Group
from reliability.core.spans import Spans
from reliability.counts.patterns import Rows
from reliability.estimators.spans.alpha import character_alpha
from reliability.estimators.spans.f1 import Tallies, Tally, Versus, span_f1
from reliability.estimators.spans.matching import VARIANTS, Matching, match
from reliability.inference.options import IntervalOptions
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic
from reliability.pipeline.figures import Figures

ByVariant: TypeAlias = dict[str, ResampledStatistic]


class InPlace(NamedTuple):
    """A rater's F1 in a partner's place, and the partners' own, on the same `documents`."""

    documents: int
    rater: ByVariant
    floor: ByVariant

    @property
    def gap(self) -> ByVariant:
        return {variant: self.rater[variant] - self.floor[variant] for variant in VARIANTS}


@dataclass(frozen=True, eq=False)
class SpanPanel:
    """Some raters, whom the figures call `name`, with everyone's spans matched against theirs."""

    spans: Spans
    raters: list[int]
    name: str
    options: IntervalOptions

    @cached_property
    def matching(self) -> Matching:
        return match(self.spans, self.spans.mask(self.raters))

    @cached_property
    def tallies(self) -> Tallies:
        return Tallies(self.matching)

    @cached_property
    def alpha(self) -> ResampledStatistic | None:
        """The panel's agreement beyond chance, if the length of any shared text is known."""
        known = (self.spans.lengths >= 0) & (self.matching.members > 1)
        return character_alpha(self._whole, self.matching) if known.any() else None

    def add_own(self, figures: Figures) -> None:
        """The panel's agreement: overall, per label and per group."""
        ratings, members = self.spans.ratings, self.matching.members
        pairs, tally = members * (members - 1) / 2, self.tallies.panel()
        self._add(figures, "span_f1", span_f1(self._whole, tally, pairs))
        if self.alpha is not None:
            self._add(figures, "krippendorff_alpha", {"character": self.alpha})
        for code, label in enumerate(ratings.scale.labels):
            within = figures.within(group=Group("label", label))
            self._add(within, "span_f1", span_f1(self._whole, self.tallies.panel(code), pairs))
            if self.alpha is not None:
                alpha = character_alpha(self._whole, self.matching, code)
                self._add(within, "krippendorff_alpha", {"character": alpha})
        for group, documents in ratings.groups():
            f1 = span_f1(self._sample(documents), tally.of(documents), pairs[documents])
            self._add(figures.within(group=group), "span_f1", f1)

    def add_rater(self, figures: Figures, rater: int, *, in_full: bool) -> InPlace | None:
        """One rater's F1 and gap. `in_full` adds precision and recall, labels and groups."""
        ratings, versus = self.spans.ratings, self.tallies.versus(rater)
        if not len(versus.documents):
            return None
        sample, name = self._sample(versus.documents), ratings.raters[rater]
        self._add(figures, "span_f1", span_f1(sample, versus.tally, versus.partners), name)
        if (in_place := self.in_place(versus)) is not None:
            self._add(figures, "held_out_span_f1", in_place.rater, name)
            self._add(figures, "floor_span_f1", in_place.floor, name)
            self._add(figures, "span_f1_gap", in_place.gap, name)
        if not in_full:
            return in_place
        matches, theirs = versus.tally.matched / 2, versus.tally.marked - versus.own
        for statistic, marked in (("span_precision", versus.own), ("span_recall", theirs)):
            share = span_f1(sample, Tally(matches, marked), versus.partners / 2)
            self._add(figures, statistic, share, name)
        gaps = self.label_gaps(rater)
        for code, label in enumerate(ratings.scale.labels):
            within = figures.within(group=Group("label", label))
            f1 = span_f1(sample, self.tallies.versus(rater, code).tally, versus.partners)
            self._add(within, "span_f1", f1, name)
            if label in gaps:
                self._add(within, "span_f1_gap", {"exact": gaps[label]}, name)
        for group, documents in ratings.groups():
            if (kept := np.isin(versus.documents, documents)).any():
                part = self._sample(versus.documents[kept])
                f1 = span_f1(part, versus.tally.of(kept), versus.partners[kept])
                self._add(figures.within(group=group), "span_f1", f1, name)
        return in_place

    def label_gaps(self, rater: int) -> dict[str, ResampledStatistic]:
        """A rater's gap in exact F1 on each label that the panel gave."""
        labels = enumerate(self.spans.ratings.scale.labels)
        each = {label: self.in_place(self.tallies.versus(rater, code)) for code, label in labels}
        return {label: own.gap["exact"] for label, own in each.items() if own is not None}

    def in_place(self, versus: Versus) -> InPlace | None:
        """None unless, in a document with two partners, one of them marked something."""
        kept = versus.partners > 1
        if not versus.peers.marked[kept].any():
            return None
        sample = self._sample(versus.documents[kept])
        pairs = (versus.partners * (versus.partners - 1) / 2)[kept]
        return InPlace(
            documents=int(kept.sum()),
            rater=span_f1(sample, versus.in_place().of(kept), pairs),
            floor=span_f1(sample, versus.peers.of(kept), pairs),
        )

    def _sample(self, documents: Array) -> Sample:
        clusters = None if self._clusters is None else self._clusters[documents]
        ranks = self.spans.ratings.item_ranks
        return Sample(
            Rows.singly(len(documents), lambda: ranks()[documents], clusters), self.options
        )

    @cached_property
    def _whole(self) -> Sample:
        return self._sample(np.arange(self.spans.ratings.n_items))

    @cached_property
    def _clusters(self) -> Array | None:
        return self.spans.ratings.units(self.spans.ratings.cluster)

    def _add(
        self, figures: Figures, statistic: str, found: ByVariant, rater: str | None = None
    ) -> None:
        for variant, resampled in found.items():
            figures.add(statistic, resampled.estimate(), rater, self.name, variant)
