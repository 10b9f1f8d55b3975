"""How one judge's figures moved. Both sides are in one sample, so shared items pair up."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reliability.analyses.scored import Scored
from reliability.core.arrays import Array
from reliability.core.scale import Scale
from reliability.core.weights import Weights, weights_for
from reliability.counts.distinct import distinct_rows
from reliability.counts.matrices import reciprocal
from reliability.counts.pairs import Pairs, PairTotals, pair_tally
from reliability.estimators.classifier import NO_ITEMS, errors
from reliability.estimators.cohen import cohen
from reliability.inference.derivative import ratio
from reliability.inference.method import Method
from reliability.inference.sample import Sample
from reliability.inference.trace import SHARE, Trace

_YES_NO = weights_for(Scale(("no", "yes")))


@dataclass(frozen=True, eq=False)
class Change:
    """`references` and `answers` each hold the old side and the new, per row."""

    sample: Sample
    references: tuple[Array, ...]
    answers: tuple[Array, ...]
    scale: Scale
    weights: Weights

    @classmethod
    def of(
        cls,
        sides: tuple[Scored, Scored],
        names: tuple[str, str],
        items: Array,
        weights: Weights,
        method: Method,
    ) -> "Change":
        references = [side.reference[items] for side in sides]
        answers = [side.answers[name][items] for side, name in zip(sides, names, strict=True)]
        rows, first = distinct_rows(
            np.column_stack([*references, *answers]), sides[0].frame["cluster"].gather(items)
        )
        return cls(
            Sample(rows, method),
            tuple(own[first] for own in references),
            tuple(own[first] for own in answers),
            sides[0].scale,
            weights,
        )

    @cached_property
    def tables(self) -> list[Pairs]:
        return [Pairs.of_shares(*own) for own in zip(self.references, self.answers, strict=True)]

    @cached_property
    def kappas(self) -> list[Trace]:
        return [cohen(self.sample, table, self.weights) for table in self.tables]

    @cached_property
    def at_old_mix(self) -> Trace:
        """The new kappa, had the reference's labels been as common as before."""
        old, new = (
            own.table(self.sample.weight, len(self.scale)).sum(axis=1) for own in self.tables
        )
        factor, table = old / (old.sum() or 1) * new.sum() * reciprocal(new), self.tables[1]
        trace = cohen(
            self.sample, replace(table, share=table.share * factor[table.first]), self.weights
        )
        if new.any() and np.any((old > 0) & (new == 0)):
            return replace(trace, value=np.nan, why="the new reference lacks a label of the old")
        return trace

    def rates(self) -> dict[tuple[str, str | None], list[Trace]]:
        """Each rate on both sides, by statistic and class."""
        rows, scale = len(self.sample.weight), self.scale
        found: dict[tuple[str, str | None], list[Trace]] = {}
        for table, answers in zip(self.tables, self.answers, strict=True):
            shares = {
                ("percent_agreement", None): (
                    table.per_row(rows, table.first == table.second),
                    table.per_row(rows),
                )
            }
            if scale.positive is not None:
                passed = table.first == scale.positive
                false_pass, false_fail = errors(table, rows, scale)
                shares["false_pass_rate", None] = false_pass, table.per_row(rows, ~passed)
                shares["false_fail_rate", None] = false_fail, table.per_row(rows, passed)
                shares["pass_rate", None] = answers == scale.positive, answers >= 0
            for key, (hits, trials) in shares.items():
                found.setdefault(key, []).append(self.share(hits, trials))
        return found

    def mix(self) -> list[list[Trace]]:
        """For each label, its share of the old reference and of the new."""
        return [
            [self.share(own[:, code], own.sum(axis=1)) for own in self.references]
            for code in range(len(self.scale))
        ]

    def share(self, hits: Array, trials: Array) -> Trace:
        """Counted as a two-way table, whose pseudo-items keep 0 of 20 from seeming certain."""
        row = np.flatnonzero(trials)
        side = np.repeat([0, 1], len(row))
        pairs = Pairs(
            np.tile(row, 2), side, side, np.concatenate([1.0 * trials[row] - hits[row], hits[row]])
        )

        def formula(totals: Array) -> Array:
            table = PairTotals.of(totals)
            return ratio(table.first[1], table.n)

        return self.sample.traces(
            pair_tally(pairs, self.sample.weight, _YES_NO), formula, [NO_ITEMS], SHARE
        )[0]
