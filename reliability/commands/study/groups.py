"""The groups of `by`. One pass ranks them all. Their other figures wait until asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtr

from reliability.commands.study.decide import Assessment
from reliability.commands.study.figures import add_figures, in_group
from reliability.commands.study.options import StudyEvaluation
from reliability.commands.study.result import InGroup, OtherVerdictRow
from reliability.core.arrays import Array
from reliability.core.errors import listing, plural
from reliability.core.estimate import Estimate, unstacked
from reliability.core.notes import Note, NoteKind
from reliability.counts.groups import GroupsDiffer
from reliability.counts.matrices import batches, gather, reciprocal
from reliability.estimators.agreement.cohen import cohen
from reliability.estimators.agreement.fleiss import fleiss
from reliability.estimators.agreement.panel import Panel
from reliability.evaluation.pooling import THE_HUMANS, inflation_caveats
from reliability.inference.intervals import t_quantile
from reliability.inference.multiple import adjust_p_values
from reliability.inference.sample import GroupedSample
from reliability.pipeline.figures import Figures

SHORT_IN_GROUPS = NoteKind("short_in_groups", "The pick falls short in some groups.")
REVERSES_GROUPS = NoteKind(
    "reverses_groups",
    "The pick reverses the order of two groups.",
    headline="reverses the order of groups",
)

# Among more than twice this many groups, the pick is held to the gate where its kappa is lowest:
# in this many, and then in one after another until it falls short.
TRIED_AT_ONCE = 40
# Groups are stacked up to about this many rows, if they are this many, and have so few labels.
_STACKED_ROWS, _FEWEST_STACKED, _STACKED_LABELS = 20_000, 3, 16


class _Stack(Figures):
    """The figures and verdicts of some stacked groups."""

    def __init__(
        self, names: Sequence[str], evaluation: StudyEvaluation, assessment: Assessment
    ) -> None:
        self.added: list[tuple[str, Sequence[Estimate], Any, Any]] = []
        self.verdicts = {
            name: [*assessment.under_each_floor("item", name, i)] for i, name in enumerate(names)
        }
        self.positions: dict[str | None, int] = {name: i for i, name in enumerate(names)}
        add_figures(self, evaluation, assessment.gaps)

    def add(self, statistic: str, estimate: Estimate, *keys: Any, **named: Any) -> None:
        self.added.append((statistic, unstacked(estimate), keys, named))

    def copy_to(self, figures: Figures) -> None:
        """Add the figures of the group that `figures` is for."""
        position = self.positions[figures.group]
        for statistic, estimates, keys, named in self.added:
            figures.add(statistic, estimates[position], *keys, **named)


@dataclass(frozen=True, eq=False)
class StudiedGroup:
    """Some of a study's items: those with one value in a column, or one part of a design."""

    name: str
    evaluate: Callable[[], StudyEvaluation]
    decide: Callable[[StudyEvaluation], Assessment]
    # Computes a number of groups at once, and gives each one's stack. It may leave this one out.
    stacks: Callable[[], dict[str, _Stack]] = dict

    @cached_property
    def evaluation(self) -> StudyEvaluation:
        return self.evaluate()

    @cached_property
    def assessment(self) -> Assessment:
        return self.decide(self.evaluation)

    @property
    def stack(self) -> _Stack | None:
        return self.stacks().get(self.name)

    def verdicts(self) -> Iterator[OtherVerdictRow]:
        if self.stack is None:
            return self.assessment.under_each_floor("item", self.name)
        return iter(self.stack.verdicts[self.name])

    def admits(self, judge: int) -> bool:
        return self.assessment.verdict(judge, self.assessment.evaluation.definition).admitted

    def excerpt(self, judge: int) -> InGroup:
        return in_group(self.name, self.evaluation, judge, admitted=self.admits(judge))


class Groups:
    """The groups of one column. `decide` holds a group's own evaluation to the gate."""

    def __init__(
        self, pooled: StudyEvaluation, column: str, decide: Callable[[StudyEvaluation], Assessment]
    ) -> None:
        self.pooled, self.column, self._decide = pooled, column, decide
        self._items: dict[str, Array] = dict(replace(pooled.ratings, by=(column,)).groups())
        self.names, self.each = list(self._items), []
        rows = min(len(pooled.patterns), pooled.ratings.cells.shape[0] // len(self.names))
        for start in range(0, len(self.names), step := _STACKED_ROWS // rows + 1):
            names = self.names[start : start + step]
            stacks = cache(partial(self._stacks, names if _stackable(pooled) else []))
            self.each += [
                StudiedGroup(n, partial(self._evaluation, [n]), decide, stacks) for n in names
            ]

    def _evaluation(self, names: Sequence[str]) -> StudyEvaluation:
        items = [self._items[name] for name in names]
        members = replace(self.pooled.ratings.of_items(np.concatenate(items)), by=())
        group = np.arange(len(names)).repeat([*map(len, items)]) if len(names) > 1 else None
        return StudyEvaluation(members, self.pooled.options, self.pooled.weights, group)

    def _stacks(self, names: Sequence[str]) -> dict[str, _Stack]:
        """Study groups at once, and part them wherever they need different steps."""
        if len(names) < _FEWEST_STACKED:
            return {}
        try:
            evaluation = self._evaluation(names)
            return dict.fromkeys(names, _Stack(names, evaluation, self._decide(evaluation)))
        except GroupsDiffer as differing:
            marked = differing.marked
        return self._stacks([*compress(names, marked)]) | self._stacks([*compress(names, ~marked)])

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


def _stackable(pooled: StudyEvaluation) -> bool:
    """Ranks, draws, sampling weights and the tests that confirm a judge take a group at a time."""
    options, scale = pooled.options, pooled.scale
    return (
        not (scale.ordered or options.bootstrap)
        and len(scale) <= _STACKED_LABELS
        and pooled.ratings.sampling_weights is None
        and options.floor_summary == "mean"
        and options.gate != "confirmed"
        and pooled.ratings.by_order is None
    )


def kappas_by_group(columns: Sequence[Groups]) -> dict[str, dict[str, float]]:
    """Each judge's kappa in each group, by their names."""
    found: dict[str, dict[str, float]] = {}
    for groups in columns:
        for judge, kappas in groups.kappas.items():
            of_judge = found.setdefault(groups.pooled.name(judge), {})
            of_judge |= zip(groups.names, kappas.tolist(), strict=True)
    return found


def shortfall_caveats(
    columns: Sequence[Groups], parts: Sequence[StudiedGroup], judge: int, name: str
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
    yield Note(SHORT_IN_GROUPS, f"{name} falls short in {found}")


class _Scores(NamedTuple):
    """Per group: the humans' and the judge's mean, and the error of their difference.

    The standard error is the delta method's, over that many `units`.
    """

    humans: Array
    judged: Array
    se: Array
    units: Array


def reversal_caveats(groups: Groups, judge: int) -> Iterator[Note]:
    """A caveat if the judge orders two groups of one column the other way than the humans do.

    The judge's error must differ significantly between the two, with Holm's correction over the
    pairs. The groups are taken as independent.
    """
    evaluation = groups.pooled
    if not evaluation.scale.graded and evaluation.scale.positive is None:
        return
    scores, confidence = _scores(groups, judge), evaluation.options.confidence
    humans, judged, _, units = scores
    if len(measured := np.flatnonzero(units > 1)) < 2:
        return
    first, second, t = _far_apart(scores, measured, least=t_quantile(units.max(), confidence))
    unadjusted = 2 * stdtr(np.minimum(units[first], units[second]) - 1, -t)
    p = adjust_p_values(unadjusted, "holm", tests=len(measured) * (len(measured) - 1) // 2)
    lead, judged_lead = humans[first] - humans[second], judged[first] - judged[second]
    if not len(
        reversed_pairs := np.flatnonzero((lead * judged_lead < -1e-12) & (p < 1 - confidence))
    ):
        return
    worst, names = reversed_pairs[t[reversed_pairs].argmax()], groups.names
    a, b = first[worst], second[worst]
    form = ".2f" if evaluation.scale.graded else ".0%"
    more = f" It reverses {len(reversed_pairs):,} pairs in all." if len(reversed_pairs) > 1 else ""
    yield Note(
        REVERSES_GROUPS,
        f"{evaluation.name(judge)} reverses the order of two groups. The humans give {names[a]} "
        f"{humans[a]:{form}} and {names[b]} {humans[b]:{form}}, but it gives {judged[a]:{form}} "
        f"and {judged[b]:{form}}.{more} Do not compare these groups by its labels alone.",
    )


def _far_apart(scores: _Scores, groups: Array, least: float) -> list[Array]:
    """The pairs of groups in which the judge's errors differ by a t over `least`, and that t."""
    error, variance = (scores.judged - scores.humans)[groups], scores.se[groups] ** 2
    found = []
    for part in batches(len(groups), len(groups)):
        spread = np.maximum(np.sqrt(variance[part, None] + variance), 1e-12)
        t = np.triu(np.abs(error[part, None] - error) / spread, 1 + part.start)
        first, second = np.nonzero(t > least)
        found.append((groups[part][first], groups[second], t[first, second]))
    return [np.concatenate(values) for values in zip(*found, strict=True)]


def _scores(groups: Groups, judge: int) -> _Scores:
    evaluation, size = groups.pooled, len(groups.names)
    ratings, scale, answers = evaluation.ratings, evaluation.scale, evaluation.answers(judge)
    points: Array = scale.points() if scale.graded else np.arange(len(scale)) == scale.positive
    scored = evaluation.scored(judge) & (answers < len(scale))
    items = np.flatnonzero(scored[evaluation.patterns.of_item])
    row, group = evaluation.patterns.of_item[items], groups.of_item[items]
    copies, sampling = (
        np.ones(len(items)) if weights is None else weights[items]
        for weights in (ratings.frequency_weights, ratings.sampling_weights)
    )
    share = sampling * reciprocal(np.bincount(group, copies * sampling, size))[group]
    human, given = (evaluation.reference @ points)[row], points[answers[row]] * 1.0
    humans, judged = (np.bincount(group, copies * share * side, size) for side in (human, given))
    influence = share * (given - human - (judged - humans)[group])
    if (cluster := ratings.units(ratings.cluster)) is not None:
        units, unit = np.unique(cluster[items].astype(np.int64) * size + group, return_inverse=True)
        influence = np.bincount(unit, copies * influence)
        group, copies = units % size, np.ones(len(units))
    count = np.bincount(group, copies, size)
    variance = np.bincount(group, copies * influence**2, size) * count * reciprocal(count - 1)
    return _Scores(humans, judged, np.sqrt(variance), count)
