"""Functions that return several estimates at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np

from reliability.api.arguments import (
    ClassifierArguments,
    FloorArguments,
    PairwiseArguments,
    UnweightedArguments,
)
from reliability.api.single_estimate import CountedRatings, everyone_in, pair_in, panel_in
from reliability.core.errors import ReliabilityError, require_choice
from reliability.core.estimate import Estimate, whole
from reliability.core.notes import Note, NoteKind
from reliability.estimators.agreement.category import per_category
from reliability.estimators.agreement.cohen import cohen, overlapping_pairs
from reliability.estimators.agreement.registry import NAMED
from reliability.estimators.judge.classifier import Key, classifier
from reliability.estimators.judge.floor import HumanBaseline, floors_for
from reliability.ingest.panel_choice import select_panel
from reliability.pipeline.keywords import takes

GOLD_LEFT_OUT = NoteKind("gold_left_out", "Gold plays no part in a floor outside a study.")


@takes(PairwiseArguments)
def pairwise_kappa(arguments: PairwiseArguments) -> dict[tuple[str, str], Estimate]:
    """Cohen's kappa for every two raters, each on the items that they share.

    Returns
    -------
    dict
        An `Estimate` by the two raters' names. Pairs that share no item are left out.

    References
    ----------
    Cohen 1960; Cohen 1968.

    Examples
    --------
    >>> import reliability as rel
    >>> round(rel.pairwise_kappa(rel.dataset("toy"))["A", "J1"].value, 4)
    0.7368
    """
    counts = CountedRatings.of(
        everyone_in(arguments.ratings, arguments), arguments, arguments.weights
    )
    if obstacle := NAMED(panel := counts.panel):
        raise ReliabilityError(f"Pairwise kappa cannot be computed here: {obstacle}.")
    names = counts.ratings.raters
    return {
        (names[first], names[second]): counts.noted(
            cohen(panel.sample, pairs, panel.weights).estimate()
        )
        for first, second, pairs in overlapping_pairs(panel.patterns, panel.raters)
    }


class LabelAgreement(TypedDict):
    """The agreement on one label."""

    specific_agreement: Estimate
    category_kappa: Estimate


@takes(UnweightedArguments)
def category_agreement(arguments: UnweightedArguments) -> dict[str, LabelAgreement]:
    """Show on which labels the raters agree.

    Returns
    -------
    dict
        Two estimates for each label. `specific_agreement` is the chance that a second rater gives
        the label, given that one did. `category_kappa` is Fleiss' kappa for the label against all
        the others. Both are undefined for a label that nobody used.

    References
    ----------
    Fleiss 1971; Cicchetti and Feinstein 1990.

    Examples
    --------
    >>> import reliability as rel
    >>> rel.category_agreement([[1, 1], [1, 0], [0, 0], [0, 0]])["0"]["specific_agreement"].value
    0.8
    """
    counts = CountedRatings.of(panel_in(arguments.matrix, arguments), arguments, named=False)
    counts.ratings.scale.require_categories()
    return {
        label: LabelAgreement(
            specific_agreement=specific, category_kappa=counts.noted(kappa, weighable=False)
        )
        for label, specific, kappa in per_category(counts.panel)
    }


@takes(FloorArguments)
def human_floor(arguments: FloorArguments) -> Estimate:
    """The bar for a judge: how well a human agrees with a panel of the other humans.

    Gold plays no part here. With gold, `study` holds a judge to the humans' kappa against that.

    Returns
    -------
    Estimate
        The mean, or the weakest, of the humans' kappas. Undefined if every label is the same.

    References
    ----------
    Legal Research Bench; Cohen 1960.

    Examples
    --------
    >>> import reliability as rel
    >>> round(rel.human_floor(rel.read(rel.dataset("toy"), raters="A,B,C")).value, 4)
    0.552
    """
    everyone = everyone_in(arguments.ratings, arguments)
    counts = CountedRatings.of(select_panel(everyone)[0], arguments, arguments.weights)
    panel = counts.panel
    require_choice("floor", arguments.floor, floors_for(panel.scale))
    humans = HumanBaseline(
        sample=panel.sample,
        patterns=panel.patterns,
        raters=panel.raters,
        scale=panel.scale,
        weights=panel.weights,
        rows=np.ones(len(panel.patterns), dtype=bool),
        anonymous=panel.anonymous,
    )
    floor = counts.noted(humans.floor(arguments.floor, arguments.floor_summary).kappa.estimate())
    if everyone.with_role("gold"):
        text = "Gold was left out. In a study, the floor is the humans' kappa against it."
        return replace(floor, notes=(*floor.notes, Note(GOLD_LEFT_OUT, text)))
    return floor


@dataclass(frozen=True, eq=False)
class ClassifierMetrics(Mapping[str | Key, Estimate]):
    """Estimates by statistic, as in `metrics["f1"]`, or by statistic and class or average, as in
    `metrics["f1", "macro"]`. `confusion` has a row per label of the reference."""

    labels: tuple[str, ...]
    confusion: tuple[tuple[float, ...], ...]
    _figures: Mapping[str | Key, Estimate]

    def __getitem__(self, key: str | Key) -> Estimate:
        return self._figures[key]

    def __iter__(self) -> Iterator[str | Key]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)


@takes(ClassifierArguments)
def classifier_metrics(arguments: ClassifierArguments) -> ClassifierMetrics:
    """Score one rater as a classifier, taking another as the truth.

    Returns
    -------
    mapping of Estimate
        `accuracy`, `balanced_accuracy` and `mcc`. `precision`, `recall`, `specificity` and `f1`,
        by class or average, as in `metrics["f1", "macro"]`. With a passing label, also the false
        passes and false fails. A figure that is 0/0 is undefined. Averages are over the classes
        that either side gave, and a class that one side never gave scores 0 in them.
        Its attribute `confusion` has a row per label of the reference.

    References
    ----------
    Gorodkin 2004.

    Examples
    --------
    >>> import reliability as rel
    >>> metrics = rel.classifier_metrics([1, 1, 0, 0], [1, 0, 0, 0])
    >>> metrics["false_fail_share"].value, metrics["false_fail_rate"].value, metrics.confusion
    (0.25, 0.5, ((2, 0), (1, 1)))
    """
    ratings = pair_in(arguments, reference=arguments.reference, predicted=arguments.predicted)
    counts = CountedRatings.of(ratings, arguments)
    if obstacle := NAMED(counts.panel):
        raise ReliabilityError(f"A classifier cannot be scored here: {obstacle}.")
    sample, pairs = counts.panel.sample, counts.panel.pair()
    figures = classifier(sample, pairs, ratings.scale)
    notes = counts.noted(figures["accuracy", None], weighable=False).notes
    table = pairs.table(sample.weight, len(ratings.scale))[:, :-1]
    return ClassifierMetrics(
        ratings.scale.labels,
        tuple(tuple(whole(cell) for cell in row) for row in table.tolist()),
        {
            (key[0] if key[1] is None else key): replace(e, notes=notes)
            for key, e in figures.items()
        },
    )
