"""Span F1: within a panel, and of one rater against a panel."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array
from reliability.counts.contributions import Pseudo, RowContributions
from reliability.estimators.spans.matching import VARIANTS, Matching
from reliability.inference.derivative import ratio
from reliability.inference.intervals import effective_clusters
from reliability.inference.sample import Sample
from reliability.inference.statistic import SHARE, ResampledStatistic

_NO_SPAN = "nobody marked such a span in a document that two of these raters did"


class Tally(NamedTuple):
    """F1's numerator and denominator, each of shape (documents, variants)."""

    matched: Array
    marked: Array

    def of(self, documents: Array) -> "Tally":
        return Tally(self.matched[documents], self.marked[documents])


class Versus(NamedTuple):
    """One rater against a panel, with a row for each document that they share with it.

    `own` is what the rater marked, once for each of their `partners`. `peers` is the tally of the
    partners among themselves.
    """

    documents: Array
    partners: Array
    tally: Tally
    own: Array
    peers: Tally

    def in_place(self) -> Tally:
        """The partners' pairs, with the rater put in the place of each member in turn.

        m partners make m (m - 1) / 2 pairs, and m with the rater. Weighting the rater's by
        (m - 1) / 2 makes each document count as much as it does for the partners.
        """
        weight = (self.partners[:, None] - 1) / 2
        return Tally(weight * self.tally.matched, weight * self.tally.marked)


@dataclass(frozen=True, eq=False)
class Tallies:
    """Adds up a matching by document."""

    matching: Matching

    def panel(self, label: int | None = None) -> Tally:
        """Every pair of the panel's members who both did a document, on one label or all."""
        matching, spans = self.matching, self.matching.spans
        kept = matching.panel[spans.rater]
        kept = np.flatnonzero(kept if label is None else kept & (spans.label == label))
        documents = spans.ratings.n_items
        size = sum_by(spans.document[kept], matching.size[kept], documents)
        matched = sum_by(spans.document[kept], matching.matched[kept], documents)
        return Tally(matched, size * (matching.members[:, None] - 1).clip(0))

    def versus(self, rater: int, label: int | None = None) -> Versus:
        """Every pair of one rater and another member of the panel, on one label or all."""
        matching, spans = self.matching, self.matching.spans
        sums = self._all_labels if label is None else self._sums(spans.label == label)
        answers = self.answers(rater)
        documents, partners = spans.answer_document[answers], matching.partners[answers]
        size, matched = sums.size[answers], 2 * sums.matched[answers]
        inside = matching.panel[rater]
        theirs = sums.panel_size[documents] - inside * size
        own = size * partners[:, None]
        peers = Tally(
            sums.panel_matched[documents] - inside * matched, theirs * (partners[:, None] - 1)
        )
        return Versus(documents, partners, Tally(matched, own + theirs), own, peers)

    def silent_elsewhere(self, rater: int) -> Versus:
        """`versus` for an outsider, had they marked nothing in the documents they left out."""
        versus, sums, members = self.versus(rater), self._all_labels, self.matching.members
        matched, own = np.zeros((2, *sums.panel_size.shape))
        matched[versus.documents], own[versus.documents] = versus.tally.matched, versus.own
        tally = Tally(matched, own + sums.panel_size)
        return Versus(np.arange(len(members)), members, tally, own, self.panel())

    def alone_elsewhere(self, rater: int) -> Versus:
        """`versus` for an outsider, had the panel marked nothing where only they have an answer.

        Such a document is given as many members as the others have on average, and at least two.
        """
        versus, answers = self.versus(rater), self._by_rater[rater]
        alone = answers[self.matching.partners[answers] == 0]
        partners = np.full(len(alone), max(versus.partners.mean(), 2))
        own = self._all_labels.size[alone] * partners[:, None]

        def extended(tally: Tally, marked: Array) -> Tally:
            return Tally(np.r_[tally.matched, 0 * marked], np.r_[tally.marked, marked])

        return Versus(
            documents=np.r_[versus.documents, self.matching.spans.answer_document[alone]],
            partners=np.r_[versus.partners, partners],
            tally=extended(versus.tally, own),
            own=np.r_[versus.own, own],
            peers=extended(versus.peers, 0 * own),
        )

    def answers(self, rater: int) -> Array:
        """The rater's answers that have a partner."""
        answers = self._by_rater[rater]
        return answers[self.matching.partners[answers] > 0]

    @cached_property
    def _by_rater(self) -> list[Array]:
        raters = self.matching.spans.answer_rater
        counts = np.bincount(raters, minlength=len(self.matching.panel))
        return np.split(np.argsort(raters, kind="stable"), np.cumsum(counts)[:-1])

    @cached_property
    def _all_labels(self) -> "_Sums":
        return self._sums(np.ones(len(self.matching.size), bool))

    def _sums(self, kept: Array) -> "_Sums":
        matching, spans = self.matching, self.matching.spans
        size, matched = (
            sum_by(spans.answer[kept], values[kept], len(spans.answer_rater))
            for values in (matching.size, matching.matched)
        )
        inside = matching.panel[spans.answer_rater]
        panel_size, panel_matched = (
            sum_by(spans.answer_document[inside], values[inside], spans.ratings.n_items)
            for values in (size, matched)
        )
        return _Sums(size, matched, panel_size, panel_matched)


class _Sums(NamedTuple):
    """A matching's `size` and `matched` per answer, and the panel's per document."""

    size: Array
    matched: Array
    panel_size: Array
    panel_matched: Array


def sum_by(group: Array, values: Array, groups: int) -> Array:
    """Add up the rows of `values` within each group."""
    sums = [np.bincount(group, column, groups) for column in values.T]
    return np.column_stack(sums).astype(float)


def span_f1(sample: Sample, tally: Tally, pairs: Array) -> dict[str, ResampledStatistic]:
    """Estimate span F1 in each variant.

    Parameters
    ----------
    sample : Sample
        A row per document, and the options of the interval.
    tally : Tally
        What each document adds.
    pairs : array of shape (documents,)
        The pairs of raters behind each document's tally.

    Returns
    -------
    dict of ResampledStatistic
        By variant. It is undefined if nobody marked anything.

    Notes
    -----
    F1 = 2 x matches / (spans of one + spans of the other), with both sums taken over every
    document and every pair of raters who did it. A pseudo-item is one passage of the usual length
    that all of a document's raters mark, and on which they agree half the time.
    """
    used = tally.marked[:, 0] > 0
    spans = tally.marked[:, 0].sum()
    passage = tally.marked.sum(axis=0) / spans * 2 * pairs[used].mean() if spans else np.zeros(3)
    cells = np.array([np.r_[agree * passage, passage] for agree in (1, 0, 0, 1)])
    statistics = sample.statistics(
        RowContributions(np.hstack(tally), used, Pseudo(cells, np.full(2, 0.5))),
        lambda totals: ratio(totals[: len(VARIANTS)], totals[len(VARIANTS) :]),
        [_NO_SPAN] * len(VARIANTS),
        SHARE,
    )
    return {
        variant: by_size(statistic, tally.marked[:, i])
        for i, (variant, statistic) in enumerate(zip(VARIANTS, statistics, strict=True))
    }


def by_size(statistic: ResampledStatistic, sizes: Array) -> ResampledStatistic:
    """Documents count by how much is marked in them, so very unequal ones count as fewer."""
    units = effective_clusters(statistic.resampler.per_unit(sizes))
    return replace(statistic, effective_units=units or None)
