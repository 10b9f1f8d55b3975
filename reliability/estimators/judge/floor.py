"""The human floor: how well each human agrees with a panel of the others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, combinations, permutations
from typing import Literal, TypeAlias, get_args

import numpy as np

from reliability.core.arrays import Array, Matrix
from reliability.core.limits import NAMED_RATERS
from reliability.core.scale import Scale
from reliability.core.weights import PairWeights, ScoreWeights
from reliability.counts.groups import alike, by_group
from reliability.counts.matrices import row_shares, scaled
from reliability.counts.pairs import Pairs, PairTotals, pair_contributions
from reliability.counts.patterns import Patterns
from reliability.counts.votes import as_held, consensus, less_one
from reliability.estimators.agreement.cohen import cohen
from reliability.estimators.agreement.rater_pairs import RaterPairs
from reliability.inference.derivative import ratio
from reliability.inference.sample import Sample
from reliability.inference.statistic import SHARE, ResampledStatistic, mean_of

FloorDefinition: TypeAlias = Literal[
    "loo-split", "loo-fail", "loo-pass", "loo-drop", "pairwise", "inclusive"
]
FLOORS: tuple[str, ...] = get_args(FloorDefinition)
GOLD = "gold"
FloorSummary: TypeAlias = Literal["mean", "weakest"]

# On an incomplete design, a kappa from fewer items than this is too biased to average.
OWN_ITEMS = 30
# A kappa, and the exact agreement.
_Score: TypeAlias = tuple[ResampledStatistic, ResampledStatistic | None]


def floors_for(scale: Scale) -> tuple[str, ...]:
    """The definitions that apply. A tie can be a pass or a fail only on a pass/fail scale."""
    return tuple(f for f in FLOORS if scale.pass_fail or f not in ("loo-fail", "loo-pass"))


@dataclass(frozen=True, eq=False)
class Floor:
    """The humans' kappa and exact agreement against their panels.

    `per_human` holds the same two figures for each human. It is empty if the tables were pooled.
    Continuous scores have no exact agreement.
    """

    kappa: ResampledStatistic
    agreement: ResampledStatistic | None
    per_human: Mapping[int, _Score]


@dataclass(frozen=True, eq=False)
class HumanBaseline:
    """The humans of a sample, as the standard to which a judge is held.

    Attributes
    ----------
    sample : Sample
        The items, and the options of the interval.
    patterns : Patterns
        Everyone's labels, with one row for each row of the sample.
    raters : sequence of int
        The columns of `patterns` that are humans.
    scale : Scale
        The labels and their level of measurement.
    weights : Weights or ScoreWeights
        The distances between labels, for kappa.
    rows : bool array of shape (rows,)
        The rows to use, such as those on which a judge is scored.
    ties : str
        How the "inclusive" floor resolves a tie.
    gold : matrix of shape (rows, labels), or None
        The gold label's indicator, with zeros where there is none. It replaces every panel.
    anonymous : bool
        Whether nothing says which human gave which label.
    """

    sample: Sample
    patterns: Patterns
    raters: Sequence[int]
    scale: Scale
    weights: PairWeights
    rows: Array
    ties: str = "split"
    gold: Matrix | None = None
    anonymous: bool = False
    _floors: dict[tuple[str, str], Floor] = field(default_factory=dict)

    @cached_property
    def votes(self) -> Matrix:
        """Votes per label, on the rows where a human has someone to be compared with."""
        votes = as_held(self.patterns.votes(self.raters), self.scale)
        compared = votes.sum(axis=1) >= 2 if self.gold is None else self.gold.sum(axis=1) > 0
        return scaled(votes, compared & self.rows)

    @cached_property
    def compared(self) -> Array:
        """Which rows have a human label and something to compare it with, of shape (rows,)."""
        return self.votes.sum(axis=1) > 0

    @cached_property
    def any_compared(self) -> bool:
        return self.sample.rows.any(self.compared)

    @cached_property
    def columns(self) -> dict[int, Array]:
        """Each human's codes on the compared rows. Empty where humans are not scored alone."""
        if self.anonymous or len(self.raters) > NAMED_RATERS:
            return {}
        columns = {r: np.where(self.compared, self.patterns.column(r), -1) for r in self.raters}
        return {
            rater: codes for rater, codes in columns.items() if self.sample.rows.any(codes >= 0)
        }

    @cached_property
    def complete(self) -> bool:
        """Whether every human labelled every compared item."""
        lacking = self.compared & (self.votes.sum(axis=1) != len(self.columns))
        return bool(self.columns) and not self.sample.rows.any(lacking)

    @cached_property
    def among(self) -> ResampledStatistic:
        """The mean kappa of every two humans."""
        pairs = list(combinations(self.columns, 2))
        return RaterPairs(self.sample, self.columns).mean(self.kappa, pairs)

    def kappa(self, sample: Sample, pairs: Pairs) -> ResampledStatistic:
        return cohen(sample, pairs, self.weights)

    def floor(self, definition: str, summary: str = "mean") -> Floor:
        """Estimate how well a human agrees with a panel, by Cohen's kappa.

        Parameters
        ----------
        definition : str
            One of `FLOORS`, or `GOLD`. A "loo-" floor takes the consensus of the other humans, and
            its ending says what becomes of a tie. "pairwise" takes each other human in turn.
            "inclusive" takes the consensus of all, the human included.
        summary : {"mean", "weakest"}
            Whether to average the humans' kappas or to take the lowest.

        Returns
        -------
        Floor
            Its kappa is undefined if nothing can be compared, or if every label is the same.

        Notes
        -----
        Sometimes the humans cannot be scored one by one. All the held-out tables are then added up
        and give a single kappa, whatever the `summary`. That happens if the humans are anonymous or
        too many, or if someone's kappa is undefined. On an incomplete design it also happens if a
        table has fewer than `OWN_ITEMS` items or only one cluster.
        """
        if (definition, summary) not in self._floors:
            self._floors[definition, summary] = self._floor(definition, summary)
        return self._floors[definition, summary]

    def _floor(self, definition: str, summary: str) -> Floor:
        scores = self._scores(definition)
        if not scores or alike(np.isnan(sum(kappa.value for kappa, _ in scores.values()))):
            return Floor(*self._score(self.pooled_table(definition)), per_human={})
        if summary == "weakest":
            return Floor(*min(scores.values(), key=_strength), per_human=scores)
        agreements = [agreement for _, agreement in scores.values() if agreement is not None]
        kappa = mean_of([kappa for kappa, _ in scores.values()])
        return Floor(kappa, mean_of(agreements) if agreements else None, per_human=scores)

    def _scores(self, definition: str) -> dict[int, _Score]:
        """Each human's score. It is empty if their tables cannot stand alone."""
        if definition != "pairwise":
            tables = self.held_out_tables(definition)
            enough = self.complete or self._enough(chain(*tables.values()))
            return {rater: self._score(table) for rater, (table,) in tables.items() if enough}
        each = (Pairs.of_codes(*codes) for codes in combinations(self.columns.values(), 2))
        if not self.columns or not (self.complete or self._enough(each)):
            return {}
        pairs, scores = RaterPairs(self.sample, self.columns), {}
        for rater in self.columns:
            own = [(o, rater) for o in self.columns if o != rater and pairs.overlap((o, rater))]
            exact = (
                None if isinstance(self.weights, ScoreWeights) else pairs.mean(self._agreement, own)
            )
            scores[rater] = pairs.mean(self.kappa, own), exact
        return scores

    def _enough(self, tables: Iterable[Pairs]) -> bool:
        """Whether each table that has items can stand alone: enough, in more than one cluster."""
        sample, enough = self.sample, np.True_
        each = by_group(np.ones(len(sample.resampler.frequency_weights)), sample.resampler.group)
        for pairs in tables:
            items = sample.rows.count(rows := pairs.per_row(len(sample.weight)))
            spread = sample.independent or each @ (sample.resampler.per_unit(rows) > 0) > 1
            if not (enough := enough & ((items == 0) | spread & (items > OWN_ITEMS - 1e-6))).any():
                break
        return alike(enough)

    def pooled_table(self, definition: str) -> Pairs:
        """Every human against their panel in one table, in which each item weighs 1."""
        return Pairs.of_each_vote(self.votes, partial(self._panel, definition))

    def held_out_tables(self, definition: str) -> dict[int, list[Pairs]]:
        """Each human's table against their panel, or against each other human in turn."""
        if definition != "pairwise":
            return {
                rater: [Pairs.of_shares(self._panel(definition, held_out), held_out)]
                for rater, held_out in self.columns.items()
            }
        tables: dict[int, list[Pairs]] = {}
        for rater, other in permutations(self.columns, 2):
            pairs = Pairs.of_codes(self.columns[other], self.columns[rater])
            if len(pairs.row):
                tables.setdefault(rater, []).append(pairs)
        return tables

    def _panel(self, definition: str, held_out: Array) -> Matrix:
        """The panel's shares, of shape (rows, labels), for a human with the codes `held_out`."""
        if self.gold is not None:
            return self.gold
        if definition == "inclusive":
            return consensus(self.votes, self.scale, self.ties)
        others = less_one(self.votes, held_out)
        if definition == "pairwise":
            return row_shares(others)
        return consensus(others, self.scale, definition.removeprefix("loo-"))

    def _score(self, pairs: Pairs) -> _Score:
        kappa, scores = self.kappa(self.sample, pairs), isinstance(self.weights, ScoreWeights)
        return kappa, None if scores else self._agreement(self.sample, pairs)

    def _agreement(self, sample: Sample, pairs: Pairs) -> ResampledStatistic:
        """The share of a table that lies on its diagonal."""

        def same(totals: Array) -> Array:
            table = PairTotals.of(totals)
            return ratio(table.hits.sum(axis=0), table.n)

        contributions = pair_contributions(pairs, sample.weight, self.weights)
        return sample.statistics(contributions, same, ["no item is left to compare"], SHARE)[0]


def _strength(score: _Score) -> tuple[float, float]:
    """Order humans by kappa, and those with equal kappas by agreement."""
    kappa, agreement = score
    return round(kappa.value, 12), 0 if agreement is None else agreement.value
