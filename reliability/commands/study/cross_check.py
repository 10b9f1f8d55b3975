"""Recomputes a study's figures with scikit-learn, statsmodels and krippendorff.

The libraries get the same labels and the same reference, and do their own counting.
"""

import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from reliability.commands.study.figures import named_humans
from reliability.commands.study.options import StudyEvaluation
from reliability.commands.study.result import CrossCheckRow
from reliability.commands.study.score_figures import judge_scores
from reliability.core.arrays import Array
from reliability.core.weights import ScoreWeights
from reliability.counts.matrices import dense
from reliability.counts.pairs import Pairs
from reliability.estimators.judge.classifier import class_variant, pass_or_not
from reliability.estimators.judge.correlation import dense_ranks
from reliability.pipeline.figures import HUMANS, JUDGES, REFERENCE, Figures, finite

TOLERANCE = 1e-9
_LARGEST_ARRAY = 50_000_000
# In place of a figure that no library can compute.
_UNCHECKED = np.inf

# statistic, rater, versus, variant, library, value
Check = tuple[str, str | None, str, str | None, str, float]


def cross_check(figures: Figures, evaluation: StudyEvaluation) -> list[CrossCheckRow]:
    """A row for each defined figure of this evaluation that one of the libraries can compute."""
    ours = {f.key: f for f in figures.rows if (f.unit, f.group) == (figures.unit, figures.group)}
    rows = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the libraries warn about each 0/0
        for statistic, rater, versus, variant, library, value in _checks(evaluation):
            figure = ours.get((statistic, figures.unit, rater, versus, figures.group, variant))
            if figure is not None and figure.estimate is not None and value != _UNCHECKED:
                rows.append(
                    CrossCheckRow(
                        statistic=statistic,
                        unit=figure.unit,
                        rater=rater,
                        versus=versus,
                        group=figure.group,
                        variant=variant,
                        estimate=figure.estimate,
                        library=library,
                        theirs=finite(value),
                        difference=finite(figure.estimate - value),
                    )
                )
    return rows


def _checks(evaluation: StudyEvaluation) -> Iterator[Check]:
    variant = evaluation.weights.variant
    yield from _panel(evaluation, evaluation.humans, HUMANS)
    yield from _panel(evaluation, evaluation.judges, JUDGES)
    if evaluation.scale.holds_scores and evaluation.ratings.sampling_weights is None:
        yield from _scores(evaluation)
    columns = {human: evaluation.patterns.column(human) for human in named_humans(evaluation)}
    columns |= {judge: evaluation.answers(judge) for judge in evaluation.judges}
    for rater, codes in columns.items():
        orders = evaluation.orders(rater) if rater in evaluation.judges else [codes]
        by_order, name = (
            [Pairs.of_shares(evaluation.reference, o) for o in orders],
            evaluation.name(rater),
        )
        if len(by_order[0].row):
            libraries, kappas = zip(*(_kappa(evaluation, table) for table in by_order), strict=True)
            yield "cohen_kappa", name, REFERENCE, variant, libraries[0], float(np.mean(kappas))
            if rater in evaluation.judges and evaluation.scale.has_classes:
                yield from _classifier(evaluation, Pairs.mean(by_order), name)
    for first, second in combinations(columns, 2):
        if len((pairs := Pairs.of_codes(columns[first], columns[second])).row):
            yield (
                "cohen_kappa",
                evaluation.name(first),
                evaluation.name(second),
                variant,
                *_kappa(evaluation, pairs),
            )
    for definition in evaluation.definitions:
        humans = evaluation.humans_on()
        pooled = not evaluation.floor(definition).per_human
        tables = (
            [[humans.pooled_table(definition)]]
            if pooled
            else humans.held_out_tables(definition).values()
        )
        results = [
            [_kappa(evaluation, pairs) for pairs in of_human if len(pairs.row)]
            for of_human in tables
        ]
        if all(results):
            each = [np.mean([kappa for _, kappa in of_human]) for of_human in results]
            value = min(each) if evaluation.options.floor_summary == "weakest" else np.mean(each)
            yield "floor_kappa", None, HUMANS, definition, results[0][0][0], float(value)


def _kappa(evaluation: StudyEvaluation, pairs: Pairs) -> tuple[str, float]:
    from sklearn.metrics import cohen_kappa_score, confusion_matrix
    from statsmodels.stats.inter_rater import cohens_kappa

    wrong, weight = len(evaluation.scale), pairs.share * evaluation.sample.weight[pairs.row]
    if isinstance(evaluation.weights, ScoreWeights):
        return "NumPy", _concordance(pairs, weight, evaluation.weights)
    second = pairs.second + (pairs.second == wrong)  # two invalid answers do not agree
    if evaluation.weights.variant is None:
        return "scikit-learn", cohen_kappa_score(pairs.first, second, sample_weight=weight)
    # scikit-learn weighs labels by position only, so statsmodels takes the table of distances.
    table = confusion_matrix(pairs.first, second, labels=range(wrong + 2), sample_weight=weight)
    distance = np.pad(evaluation.weights.distance, (0, 2), constant_values=evaluation.weights.wrong)
    return "statsmodels", cohens_kappa(table, weights=distance, return_results=False)


def _concordance(pairs: Pairs, weight: Array, weights: ScoreWeights) -> float:
    """No library has kappa without a table. It is Lin's coefficient, if every answer is a score."""
    (valid, x), (also_valid, y) = weights.place(pairs.first), weights.place(pairs.second)
    if not (valid & also_valid).all():
        return _UNCHECKED
    moments, bias = np.cov(x, y, aweights=weight, ddof=0), np.average(y - x, weights=weight)
    return float(2 * moments[0, 1] / (moments.trace() + bias**2))


def _scores(evaluation: StudyEvaluation) -> Iterator[Check]:
    from scipy import stats
    from sklearn.metrics import mean_absolute_error

    versus = REFERENCE if evaluation.against_gold else HUMANS
    for judge in evaluation.judges:
        pairs, name = judge_scores(evaluation, judge), evaluation.name(judge)
        times = pairs.amounts(evaluation.sample).astype(int)
        x, y = pairs.first.repeat(times), pairs.second.repeat(times)
        if len(x) < 2:
            continue
        yield "mean_absolute_error", name, versus, None, "scikit-learn", mean_absolute_error(x, y)
        yield "pearson", name, versus, None, "SciPy", stats.pearsonr(x, y).statistic
        ranks = [dense_ranks(side) for side in (x, y)]
        yield "spearman", name, versus, None, "SciPy", stats.spearmanr(*ranks).statistic
        yield "kendall_tau", name, versus, None, "SciPy", stats.kendalltau(*ranks).statistic


def _classifier(evaluation: StudyEvaluation, pairs: Pairs, name: str) -> Iterator[Check]:
    from sklearn import metrics

    sides, scale = (pairs.first, pairs.second), evaluation.scale
    weight = {"sample_weight": pairs.share * evaluation.sample.weight[pairs.row]}
    joined = pairs if scale.positive is None else pass_or_not(pairs, scale)
    plain = joined.first, joined.second
    found: dict[tuple[str, str | None], float] = {
        ("accuracy", None): metrics.accuracy_score(*sides, **weight),
        ("balanced_accuracy", None): metrics.balanced_accuracy_score(*plain, **weight),
        ("mcc", None): metrics.matthews_corrcoef(*plain, **weight),
    }
    in_use = [code for code in np.union1d(*sides) if code < len(scale)]
    for average in (None, "macro", "weighted"):
        scores = metrics.precision_recall_fscore_support(
            *sides,
            labels=in_use if average else range(len(scale)),
            average=average,
            zero_division=0,
            **weight,
        )
        for statistic, score in zip(("precision", "recall", "f1"), scores, strict=False):
            if average is not None:
                found[statistic, average] = score
                continue
            found |= {
                (statistic, class_variant(k)): s for k, s in zip(scale.labels, score, strict=True)
            }
            if scale.positive is not None:
                found[statistic, None] = score[scale.positive]
    for (statistic, variant), value in found.items():
        yield statistic, name, REFERENCE, variant, "scikit-learn", value


def _panel(evaluation: StudyEvaluation, raters: Sequence[int], panel: str) -> Iterator[Check]:
    import krippendorff
    from statsmodels.stats.inter_rater import fleiss_kappa

    scale = evaluation.scale
    if evaluation.ratings.sampling_weights is not None:
        return  # these two libraries take no weights
    if len(raters) < 2 or evaluation.ratings.n_items * len(scale) ** 2 > _LARGEST_ARRAY:
        return
    votes: Array = np.repeat(
        dense(evaluation.patterns.votes(raters)), evaluation.sample.weight.astype(int), 0
    )
    votes = votes[votes.any(axis=1)].astype(int)
    paired = votes[votes.sum(axis=1) >= 2]
    if np.count_nonzero(paired.sum(axis=0)) < 2:
        return
    if evaluation.weights.variant is None and np.ptp(votes.sum(axis=1)) == 0:
        yield "fleiss_kappa", None, panel, None, "statsmodels", fleiss_kappa(votes)
    domain = scale.points() if scale.ordered else np.arange(len(scale))
    level: Any = scale.level
    alpha = krippendorff.alpha(value_counts=paired, value_domain=domain, level_of_measurement=level)
    yield "krippendorff_alpha", None, panel, level, "krippendorff", alpha
