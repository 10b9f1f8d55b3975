"""A rater scored as a classifier against a reference.

An answer that is no label lies in a column of its own: it is wrong whatever the reference says,
and it is never a class.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reliability.core.arrays import Array
from reliability.core.estimate import Estimate
from reliability.core.scale import Scale
from reliability.core.tags import TagScale
from reliability.core.weights import weights_for
from reliability.counts.pairs import Pairs, PairTotals, pair_contributions
from reliability.estimators.agreement.cohen import exact_agreement
from reliability.inference.derivative import ratio
from reliability.inference.sample import Sample
from reliability.inference.statistic import KAPPA, SHARE

# A statistic's name, and the class or average it is for (None for the plain figure).
Key = tuple[str, str | None]

AVERAGES = ("macro", "weighted")
_AVERAGED = ("precision", "recall", "f1")
PASS_OR_NOT = Scale(("other", "pass"), positive=1)
NO_ITEMS = "no item has a label from both sides"


def class_variant(label: str) -> str:
    """A class as a figure's variant, kept apart from the averages whatever it is called."""
    return f"class={label}" if label in AVERAGES or label.startswith("class=") else label


def classifier(sample: Sample, pairs: Pairs, scale: Scale) -> dict[Key, Estimate]:
    """Estimate every classifier metric for a rater against a reference.

    Parameters
    ----------
    sample : Sample
        The items, and the options of the interval.
    pairs : Pairs
        The reference as the first side, and the rater as the second.
    scale : Scale
        The classes. If one is the passing label, the error rates are added.

    Returns
    -------
    dict of Key to Estimate
        A key is a statistic and its variant: a class, "macro", "weighted" or None. The plain
        figures, apart from accuracy, set the passing label against all the others.

    Notes
    -----
    A class's figure is undefined if its denominator is 0, and then stays out of the averages. The
    weighted average weighs classes by the reference's counts. Without a passing label,
    balanced accuracy is macro recall.

    References
    ----------
    Gorodkin 2004, for Matthews' correlation on more than two classes.
    """
    figures: dict[Key, Estimate] = {("accuracy", None): exact_agreement(sample, pairs)}
    figures |= _summaries(sample, pairs, scale)
    for label, recall in recalls(sample, pairs, Scale(scale.labels)).items():
        figures["recall", class_variant(label)] = recall
    for code, label in enumerate(scale.labels):
        for name, estimate in _class_rates(sample, pairs, scale, code):
            figures[name, class_variant(label)] = estimate
    if scale.positive is not None:
        passing = class_variant(scale.labels[scale.positive])
        for name in ("precision", "recall", "specificity", "f1"):
            figures[name, None] = figures[name, passing]
        for name, estimate in error_rates(sample, pairs, scale).items():
            figures[name, None] = estimate
        if len(scale) > 2:
            of_two = _summaries(sample, pass_or_not(pairs, scale), PASS_OR_NOT)
            figures |= {(name, None): of_two[name, None] for name in ("balanced_accuracy", "mcc")}
    return figures


def recalls(sample: Sample, pairs: Pairs, scale: Scale) -> dict[str, Estimate]:
    """Estimate the recall of each class, or of each tag if the labels are sets of tags."""
    rows, found = len(sample.weight), {}
    for code, name in enumerate(scale.tags if isinstance(scale, TagScale) else scale.labels):
        has = scale.has_tag(code) if isinstance(scale, TagScale) else np.arange(len(scale)) == code
        true, said = has[pairs.first] > 0, np.append(has, 0)[pairs.second] > 0
        hits, trials = pairs.per_row(rows, true & said), pairs.per_row(rows, true)
        found[name] = sample.rate(hits, trials, f"the reference never gave {name}")
    return found


def pass_or_not(pairs: Pairs, scale: Scale) -> Pairs:
    """A table on `PASS_OR_NOT`, in which all the labels that do not pass are one."""
    codes = np.append(np.arange(len(scale)) == scale.positive, len(PASS_OR_NOT))
    return replace(pairs, first=codes[pairs.first], second=codes[pairs.second])


def errors(pairs: Pairs, rows: int, scale: Scale) -> tuple[Array, Array]:
    """Each row's false passes and false fails. An answer that is no label is one or the other."""
    should, does = pairs.first == scale.positive, pairs.second == scale.positive
    false_pass = ~should & (does | (pairs.second == len(scale)))
    return pairs.per_row(rows, false_pass), pairs.per_row(rows, should & ~does)


def error_rates(sample: Sample, pairs: Pairs, scale: Scale) -> dict[str, Estimate]:
    """Estimate the pass rate, and the share and the rate of each kind of error.

    A share is out of all items. The false-pass rate is out of the items that the reference failed.
    The false-fail rate is out of those that it passed.
    """
    rows = len(sample.weight)
    should, does = pairs.first == scale.positive, pairs.second == scale.positive
    false_pass, false_fail = errors(pairs, rows, scale)
    items = pairs.per_row(rows)
    passed, failed = pairs.per_row(rows, should), pairs.per_row(rows, ~should)
    return {
        "pass_rate": sample.rate(pairs.per_row(rows, does), items, NO_ITEMS),
        "false_pass_share": sample.rate(false_pass, items, NO_ITEMS),
        "false_fail_share": sample.rate(false_fail, items, NO_ITEMS),
        "false_pass_rate": sample.rate(false_pass, failed, "the reference failed no item"),
        "false_fail_rate": sample.rate(false_fail, passed, "the reference passed no item"),
    }


def _class_rates(
    sample: Sample, pairs: Pairs, scale: Scale, code: int
) -> Iterator[tuple[str, Estimate]]:
    """Yield one class's precision and specificity."""
    rows, label = len(sample.weight), scale.labels[code]
    true, said = pairs.first == code, pairs.second == code
    hits = pairs.per_row(rows, true & said)
    rejected = pairs.per_row(rows, ~true & ~said & (pairs.second < len(scale)))
    for name, top, bottom, why in (
        ("precision", hits, said, f"the rater never gave {label}"),
        ("specificity", rejected, ~true, f"the reference gave only {label}"),
    ):
        yield name, sample.rate(top, pairs.per_row(rows, bottom), why, by_verdict=bottom is said)


def _per_class(table: PairTotals) -> dict[str, Array]:
    """Precision, recall and F1, each of shape (labels, replicates)."""
    said = table.second[:-1]
    return {
        "precision": ratio(table.hits, said),
        "recall": ratio(table.hits, table.first),
        "f1": ratio(2 * table.hits, table.first + said),
    }


def _mean(values: Array, weight: Array) -> Array:
    """A weighted mean over the classes. One that a side never gave has no hit, so scores 0."""
    return ratio((np.where(np.isnan(values), 0, values) * weight).sum(axis=0), weight.sum(axis=0))


def _mcc(table: PairTotals) -> Array:
    """Matthews' correlation for any number of classes (Gorodkin 2004)."""
    first, second = ratio(table.first, table.n), ratio(table.second, table.n)
    covariance = ratio(table.hits.sum(axis=0), table.n) - (first * second[:-1]).sum(axis=0)
    spreads = [(shares * (1 - shares)).sum(axis=0) for shares in (first, second)]
    spreads = [np.where(spread.real > 1e-13, spread, np.nan) for spread in spreads]
    return covariance / np.sqrt(spreads[0] * spreads[1])


def _summaries(sample: Sample, pairs: Pairs, scale: Scale) -> dict[Key, Estimate]:
    """The metrics that are not simple shares."""
    contributions = pair_contributions(pairs, sample.weight, weights_for(scale))
    # The classes that count are those of the real items, whatever the pseudo-items add.
    real = PairTotals.of(sample.totals(contributions))
    counted = np.concatenate([real.first, real.first + real.second[:-1]]) > 0

    def formula(totals: Array, counted: Array) -> Array:
        table, in_reference, in_use = PairTotals.of(totals), *counted.reshape(2, len(scale), -1)
        classes = _per_class(table)
        present = table.first.real + table.second[:-1].real > 1e-9  # a replicate may lack a class
        balanced = _mean(classes["recall"], in_reference & (table.first.real > 1e-9))
        macro = [_mean(classes[name], in_use & present) for name in _AVERAGED]
        weighted = [_mean(classes[name], in_reference * table.first) for name in _AVERAGED]
        return np.array([balanced, *macro, *weighted, *classes["f1"], _mcc(table)])

    why: dict[Key, str] = {("balanced_accuracy", None): NO_ITEMS}
    why |= {(name, average): NO_ITEMS for average in AVERAGES for name in _AVERAGED}
    why |= {("f1", class_variant(label)): f"neither side gave {label}" for label in scale.labels}
    why["mcc", None] = "one side gave the same label throughout, so it has no variance"
    *statistics, mcc = sample.statistics(
        contributions, formula, list(why.values()), SHARE, given=counted
    )
    estimates = [resampled.estimate() for resampled in (*statistics, replace(mcc, bounds=KAPPA))]
    return dict(zip(why, estimates, strict=True))
