"""Every figure of one evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from reliability.commands.study.base_rates import WITHIN
from reliability.commands.study.decide import Assessment
from reliability.commands.study.gates import gap_of
from reliability.commands.study.options import StudyEvaluation
from reliability.commands.study.pick import kappa_difference
from reliability.commands.study.result import InGroup
from reliability.core.estimate import Estimate
from reliability.core.limits import NAMED_RATERS
from reliability.core.weights import ScoreWeights
from reliability.counts.pairs import Pairs
from reliability.estimators.agreement.cohen import cohen, exact_agreement
from reliability.estimators.agreement.panel import Panel
from reliability.estimators.agreement.rater_pairs import RaterPairs
from reliability.estimators.judge.balance import distance_estimate, free_shares, label_distance
from reliability.estimators.judge.classifier import NO_ITEMS, Key, classifier
from reliability.estimators.judge.floor import Floor
from reliability.estimators.judge.selection import held_out_best
from reliability.evaluation.agreement import add_agreement
from reliability.inference.sample import Sample
from reliability.inference.statistic import ResampledStatistic
from reliability.pipeline.checks import OtherReading
from reliability.pipeline.figures import HUMANS, JUDGES, REFERENCE, Figures

WITHOUT_SUSPECTS = "without_suspects"


def add_figures(
    figures: Figures, evaluation: StudyEvaluation, gaps: dict[int, Estimate | None]
) -> None:
    _add_panel(figures, evaluation, evaluation.humans, HUMANS)
    _add_panel(figures, evaluation, evaluation.judges, JUDGES)
    if evaluation.scale.positive is not None:
        passed = evaluation.reference[:, evaluation.scale.positive]
        rate = evaluation.sample.rate(passed, evaluation.referenced, NO_ITEMS)
        figures.add("pass_rate", rate, versus=REFERENCE)
    for definition in evaluation.definitions:
        _add_floor(figures, evaluation.floor(definition), None, definition)
    _add_humans(figures, evaluation)
    for judge, gap in gaps.items():
        _add_judge(figures, evaluation, judge, gap)
    _add_pairs(figures, evaluation)


def add_differences(figures: Figures, evaluation: StudyEvaluation) -> None:
    for first, second in combinations(evaluation.judges, 2):
        difference = kappa_difference(evaluation, first, second)
        figures.add(
            "kappa_difference",
            difference,
            evaluation.name(first),
            evaluation.name(second),
            evaluation.weights.variant,
        )


def add_checks(
    figures: Figures,
    assessment: Assessment,
    peer_gaps: Mapping[int, ResampledStatistic],
    pick: str | None,
) -> None:
    """The figures behind the further checks on a verdict. Only the pooled items have them."""
    evaluation, variant = assessment.evaluation, assessment.evaluation.weights.variant
    for human, peer_gap in peer_gaps.items():
        figures.add("peer_gap", peer_gap.estimate(), evaluation.name(human), HUMANS)
    for judge in evaluation.judges:
        name = evaluation.name(judge)
        if assessment.suspects and (gap := gap_of(assessment.trusted, judge)) is not None:
            figures.add("human_gap", gap, name, REFERENCE, WITHOUT_SUSPECTS)
        if (within := assessment.within.get(judge)) is not None:
            figures.add("cohen_kappa", within.kappa, name, REFERENCE, WITHIN)
            if within.gap is not None:
                figures.add("human_gap", within.gap, name, REFERENCE, WITHIN)
    if pick is not None and len(evaluation.judges) > 1:
        figures.add("adjusted_kappa", _adjusted_kappa(assessment, pick), pick, REFERENCE, variant)


def add_other_readings(figures: Figures, others: Mapping[OtherReading, StudyEvaluation]) -> None:
    """Each judge's kappa and gap under each further reading, as variants."""
    for reading, evaluation in others.items():
        for judge in evaluation.judges:
            names = evaluation.name(judge), REFERENCE, reading.variant
            figures.add("cohen_kappa", evaluation.kappa(judge).estimate(), *names)
            if (gap := gap_of(evaluation, judge)) is not None:
                figures.add("human_gap", gap, *names)


def _adjusted_kappa(assessment: Assessment, pick: str) -> Estimate:
    """The pick's kappa, lowered to what the best-looking judge scores on clusters held out."""
    evaluation = assessment.evaluation
    kappa = evaluation.kappa(evaluation.ratings.raters.index(pick)).estimate()
    tables = [evaluation.table(judge) for judge in evaluation.judges]
    luck = float(
        np.fmax(kappa.value - held_out_best(evaluation.sample, tables, evaluation.weights), 0)
    )
    return Estimate(
        value=kappa.value - luck,
        se=kappa.se,
        low=max(kappa.low - luck, -1),
        high=kappa.high - luck,
        n=kappa.n,
    )


def in_group(group: str, evaluation: StudyEvaluation, judge: int, *, admitted: bool) -> InGroup:
    """Those few of a group's figures that the report shows."""
    figures, name = Figures(group=group), evaluation.name(judge)
    _add_panel(figures, evaluation, evaluation.humans, HUMANS)
    if evaluation.definition in evaluation.definitions:
        floor = evaluation.floor(evaluation.definition, evaluation.gated(judge))
        figures.add("floor_kappa", floor.kappa.estimate(), None, HUMANS)
    figures.add("cohen_kappa", evaluation.kappa(judge).estimate(), name, REFERENCE)
    if not evaluation.scale.continuous:
        agreement = exact_agreement(evaluation.sample, evaluation.table(judge))
        figures.add("percent_agreement", agreement, name, REFERENCE)
    found = {(figure.statistic, figure.versus): figure for figure in figures.rows}
    return InGroup(
        group=group,
        kappa=found["cohen_kappa", REFERENCE],
        agreement=found.get(("percent_agreement", REFERENCE)),
        floor=found.get(("floor_kappa", HUMANS)),
        alpha=found.get(("krippendorff_alpha", HUMANS)),
        admitted=admitted,
    )


def named_humans(evaluation: StudyEvaluation) -> list[int]:
    """The humans who get figures of their own."""
    return (
        []
        if evaluation.ratings.anonymous or len(evaluation.humans) > NAMED_RATERS
        else evaluation.humans
    )


def _add_panel(
    figures: Figures, evaluation: StudyEvaluation, raters: Sequence[int], panel: str
) -> None:
    if len(raters) > 1:
        add_agreement(
            figures,
            Panel(
                evaluation.sample,
                evaluation.patterns,
                raters,
                evaluation.scale,
                evaluation.options.weights,
            ),
            panel,
        )


def _add_floor(figures: Figures, floor: Floor, judge: str | None, definition: str) -> None:
    figures.add("floor_kappa", floor.kappa.estimate(), judge, HUMANS, definition)
    if floor.agreement is not None:
        figures.add("floor_agreement", floor.agreement.estimate(), judge, HUMANS, definition)


def _add_humans(figures: Figures, evaluation: StudyEvaluation) -> None:
    if evaluation.definition in evaluation.definitions:
        for human, (kappa, _) in evaluation.floor(evaluation.definition).per_human.items():
            figures.add(
                "held_out_kappa",
                kappa.estimate(),
                evaluation.name(human),
                HUMANS,
                evaluation.definition,
            )
    for human in named_humans(evaluation) if evaluation.definitions else ():
        pairs = Pairs.of_shares(evaluation.reference, evaluation.patterns.column(human))
        if (sample := evaluation.sample).rows.any(pairs.per_row(len(sample.weight)) > 0):
            names, weights = (evaluation.name(human), REFERENCE), evaluation.weights
            figures.add(
                "cohen_kappa", cohen(sample, pairs, weights).estimate(), *names, weights.variant
            )
            if not evaluation.scale.continuous:
                figures.add("percent_agreement", exact_agreement(sample, pairs), *names)


def _add_judge(
    figures: Figures, evaluation: StudyEvaluation, judge: int, gap: Estimate | None
) -> None:
    name, scored = evaluation.name(judge), evaluation.gated(judge)
    figures.add(
        "cohen_kappa",
        evaluation.kappa(judge).estimate(),
        name,
        REFERENCE,
        evaluation.weights.variant,
    )
    if not evaluation.scale.continuous:
        _add_classes(figures, evaluation, judge)
    if gap is not None:
        figures.add("human_gap", gap, name, REFERENCE)
    if evaluation.humans_on(scored) is not evaluation.humans_on():
        for definition in evaluation.definitions:
            _add_floor(figures, evaluation.floor(definition, scored), name, definition)


def _add_classes(figures: Figures, evaluation: StudyEvaluation, judge: int) -> None:
    """The figures that take each label as a class."""
    name, table, scale = evaluation.name(judge), evaluation.table(judge), evaluation.scale
    metrics: dict[Key, Estimate] = (
        classifier(evaluation.sample, table, scale)
        if scale.has_classes
        else {("accuracy", None): exact_agreement(evaluation.sample, table)}
    )
    figures.add("percent_agreement", metrics["accuracy", None], name, REFERENCE)
    for (statistic, variant), estimate in metrics.items():
        figures.add(statistic, estimate, name, REFERENCE, variant)
    distance = label_distance(evaluation.sample, table, scale)
    figures.add("label_distance", distance_estimate(distance, free_shares(scale)), name, REFERENCE)


def _add_pairs(figures: Figures, evaluation: StudyEvaluation) -> None:
    """Kappa for every two raters. An invalid answer agrees with nothing, not even with another."""
    columns = {human: evaluation.patterns.column(human) for human in named_humans(evaluation)}
    columns |= {judge: evaluation.answers(judge) for judge in evaluation.judges}
    tables, weights = RaterPairs(evaluation.sample, columns), evaluation.weights
    every, wrong = [*filter(tables.overlap, combinations(columns, 2))], len(evaluation.scale)

    def kappa(sample: Sample, pairs: Pairs) -> Estimate:
        invalid = pairs.per_row(len(sample.weight), pairs.first == wrong) > 0
        if isinstance(weights, ScoreWeights) or not sample.rows.any(invalid):
            return cohen(sample, pairs, weights).estimate()
        # The first side's invalid answers become a label of their own, far from all the others.
        distance = np.pad(weights.distance, (0, 1), constant_values=weights.wrong)
        distance[wrong, wrong] = 0
        return cohen(sample, apart(pairs), replace(weights, distance=distance)).estimate()

    def apart(pairs: Pairs) -> Pairs:
        return replace(pairs, second=pairs.second + (pairs.second == wrong))

    kappas, exact = tables.estimates(kappa, every), [] if evaluation.scale.continuous else every
    agreements = tables.estimates(lambda sample, t: exact_agreement(sample, apart(t)), exact)
    for i, pair in enumerate(every):
        first, second = map(evaluation.name, pair)
        if second in (REFERENCE, HUMANS, JUDGES):  # as `versus`, the name would mean a panel
            first, second = second, first
        figures.add("cohen_kappa", kappas[i], first, second, weights.variant)
        if agreements:
            figures.add("percent_agreement", agreements[i], first, second)
