"""The groups of `by`. One pass ranks them all, and each is studied in full only when asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from reliability.commands.study.decide import Outcome
from reliability.commands.study.excerpts import InGroup
from reliability.commands.study.figures import in_group
from reliability.commands.study.options import StudyEvaluation
from reliability.core.arrays import Array
from reliability.core.errors import listing, plural
from reliability.core.notes import Note
from reliability.counts.matrices import gather
from reliability.estimators.agreement.cohen import cohen
from reliability.estimators.agreement.fleiss import fleiss
from reliability.estimators.agreement.panel import Panel
from reliability.evaluation.pooling import THE_HUMANS, inflation_caveats
from reliability.inference.sample import GroupedSample

# Among more than twice this many groups, the pick is held to the gate where its kappa is lowest:
# in this many, and then in one after another until it falls short.
TRIED_AT_ONCE = 40


@dataclass(frozen=True, eq=False)
class Group:
    """Some of a study's items: those with one value in a column, or one part of a design."""

    name: str
    evaluate: Callable[[], StudyEvaluation]
    decide: Callable[[StudyEvaluation], Outcome]

    @cached_property
    def evaluation(self) -> StudyEvaluation:
        return self.evaluate()

    @cached_property
    def outcome(self) -> Outcome:
        return self.decide(self.evaluation)

    def admits(self, judge: int) -> bool:
        return self.outcome.verdict(judge, self.outcome.evaluation.definition).admitted

    def excerpt(self, judge: int) -> InGroup:
        return in_group(self.name, self.evaluation, judge, admitted=self.admits(judge))


class Groups:
    """The groups of one column. `decide` holds a group's own evaluation to the gate."""

    def __init__(
        self, pooled: StudyEvaluation, column: str, decide: Callable[[StudyEvaluation], Outcome]
    ) -> None:
        self.pooled, self.column = pooled, column
        self._items = dict(replace(pooled.ratings, by=(column,)).groups())
        self.names = list(self._items)
        self.each = [Group(name, partial(self._evaluation, name), decide) for name in self.names]

    def _evaluation(self, name: str) -> StudyEvaluation:
        members = replace(self.pooled.ratings.of_items(self._items[name]), by=())
        return StudyEvaluation(members, self.pooled.options, self.pooled.weights)

    @cached_property
    def of_item(self) -> Array:
        """Each item's group, as a position in `names`."""
        group = np.empty(self.pooled.ratings.cells.shape[0], dtype=np.int32)
        for position, items in enumerate(self._items.values()):
            group[items] = position
        return group

    @cached_property
    def _sample(self) -> GroupedSample:
        ratings, rows = self.pooled.ratings, self.pooled.sample.rows
        row, shape = self.pooled.patterns.of_item, (len(self.names), len(rows.weight))
        amount = ratings.frequency_weights if rows.sampling is None else rows.sampling[row]
        return GroupedSample(rows, gather(self.of_item, row, amount, shape))

    @cached_property
    def kappas(self) -> dict[int, Array]:
        """Each judge's kappa in every group, or NaN."""
        pooled = self.pooled
        return {
            judge: cohen(self._sample, pooled.table(judge), pooled.weights).replicates
            for judge in pooled.judges
        }

    def pooling_caveats(self) -> Iterator[Note]:
        """Warns if the humans or a judge have a higher kappa on all items than in any group."""
        pooled, kappas = self.pooled, {}
        if len(pooled.humans) > 1 and pooled.scale.in_categories:
            weighting = pooled.options.weights
            panel = Panel(pooled.sample, pooled.patterns, pooled.humans, pooled.scale, weighting)
            humans = fleiss(self._sample, panel.votes, panel.weights)
            kappas[THE_HUMANS] = humans.value, humans.replicates
        for judge, in_groups in self.kappas.items():
            kappas[pooled.name(judge)] = pooled.kappa(judge).value, in_groups
        return inflation_caveats(self.column, kappas)


def kappas_by_group(columns: Sequence[Groups]) -> dict[str, dict[str, float]]:
    """Each judge's kappa in each group, by their names."""
    found: dict[str, dict[str, float]] = {}
    for groups in columns:
        for judge, kappas in groups.kappas.items():
            of_judge = found.setdefault(groups.pooled.name(judge), {})
            of_judge |= zip(groups.names, kappas.tolist(), strict=True)
    return found


def shortfall_caveats(
    columns: Sequence[Groups], parts: Sequence[Group], judge: int, name: str
) -> Iterator[Note]:
    """The groups, and the `parts` of a design, in which a judge is not admitted."""
    everywhere = [group for groups in columns for group in groups.each]
    tried = len(everywhere)
    if tried > 2 * TRIED_AT_ONCE:
        kappas = np.concatenate([groups.kappas[judge] for groups in columns])
        everywhere = [everywhere[i] for i in np.argsort(kappas.round(12), kind="stable")]
        first = next((i for i, group in enumerate(everywhere) if not group.admits(judge)), tried)
        tried = min(max(first + 1, TRIED_AT_ONCE), tried)
    if not (short := [g.name for g in (*everywhere[:tried], *parts) if not g.admits(judge)]):
        return
    found = f"{plural(len(short), 'group')}: {listing(short, 6)}."
    if tried < len(everywhere):
        found = (
            f"at least {found} That counts only the {tried:,} of {len(everywhere):,} groups in "
            "which its kappa is lowest. The JSON has a verdict for each."
        )
    yield Note("short_in_groups", f"{name} falls short in {found}")
