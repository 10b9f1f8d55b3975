"""Turns several models' posteriors into one label per item, with the chance that it is right."""

from itertools import product
from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array

# The assumed share of items on which the raters err together. Their labels cannot reveal it.
SHARED_ERROR = 0.03
# The candidate weights are multiples of 1 / WEIGHT_STEPS. Each is tried at all of these powers.
WEIGHT_STEPS, POWERS = 3, (0.35, 0.5, 0.7, 1.0, 1.4, 2.0)
# The prior of the intercept and the slope on the logit scale. Its mean changes nothing.
PRIOR_MEAN, PRIOR_SD = np.array([0.0, 1.0]), np.array([1.0, 0.5])
FOLDS, MOST_GOLD = 10, 5_000
_NEWTON_ROUNDS = 50


class CalibratedLabels(NamedTuple):
    """Each item's label and the chance that it is right, both of shape (items,)."""

    code: Array
    confidence: Array


class Calibration(NamedTuple):
    """What gold has taught.

    Attributes
    ----------
    weights : array of shape (models,)
        Each model's weight in the mean of the posteriors.
    line : array of shape (2,)
        The intercept and the slope that correct the logit of the confidence.
    covariance : array of shape (2, 2)
        The posterior covariance of those two.
    """

    weights: Array
    line: Array
    covariance: Array

    @classmethod
    def without_gold(cls, models: int) -> "Calibration":
        """Equal weights, and no correction."""
        return cls(np.full(models, 1 / models), line=PRIOR_MEAN, covariance=np.zeros((2, 2)))

    def verdicts(self, posteriors: Array, allowed: Array) -> CalibratedLabels:
        """Choose each item's likeliest label among those allowed. A tie goes to the first.

        `posteriors` has shape (models, items, classes), and the mask `allowed` (items, classes).
        The label has a probability p in the weighted mean of the posteriors. With e as
        `SHARED_ERROR` and K classes, its confidence before correction is

            c = (1 - e) p + e (1 - p) / (K - 1).

        The corrected logit is z = intercept + slope logit(c). The line is itself uncertain, so the
        confidence is expit(z / sqrt(1 + pi var(z) / 8)).

        References
        ----------
        MacKay 1992.
        """
        from scipy.special import expit

        code, terms = _labels_and_terms(self.weights, posteriors, allowed)
        variance = ((terms @ self.covariance) * terms).sum(axis=1)
        return CalibratedLabels(code, expit(terms @ self.line / np.sqrt(1 + np.pi * variance / 8)))


def calibrate(posteriors: Array, allowed: Array, gold: Array) -> Calibration:
    """Learn the models' weights and the correction of the confidence from gold items.

    `posteriors` has shape (models, items, classes), `allowed` (items, classes) and `gold` (items,).
    Both parts have priors, so a few gold items change little.

    References
    ----------
    Platt 1999.
    """
    if not len(gold):
        return Calibration.without_gold(len(posteriors))
    weights = _weights(posteriors, gold)
    code, terms = _labels_and_terms(weights, posteriors, allowed)
    line, covariance = _logistic(terms, right=code == gold)
    return Calibration(weights=weights, line=line, covariance=covariance)


def cross_fitted(
    posteriors: Array, allowed: Array, gold: Array, unit: Array
) -> tuple[CalibratedLabels, Calibration]:
    """Give every item a verdict in which its own gold label played no part.

    Parameters
    ----------
    posteriors : array of shape (models, items, classes)
        Each model's posterior, fitted without gold.
    allowed : bool array of shape (items, classes)
        The labels that each item may get.
    gold : int array of shape (items,)
        Each item's gold label, or a negative number.
    unit : int array of shape (items,)
        Each item's cluster. The clusters with gold are dealt in this order into `FOLDS` folds.

    Returns
    -------
    Verdicts
        A gold item's comes from the gold of the other folds. Any other item's comes from all gold.
    Calibration
        What all gold teaches. Past `MOST_GOLD` items, an evenly spaced part of it is used.
    """
    known = np.flatnonzero(gold >= 0)
    fold = np.unique(unit[known], return_inverse=True)[1] % FOLDS
    spaced = np.linspace(0, len(known) - 1, min(len(known), MOST_GOLD)).round().astype(int)

    def taught_by(items: Array) -> Calibration:
        return calibrate(posteriors[:, items], allowed[items], gold[items])

    overall = taught_by(known[spaced])
    verdicts = overall.verdicts(posteriors, allowed)
    for number in np.unique(fold):
        held_out, rest = known[fold == number], known[spaced][fold[spaced] != number]
        verdicts.code[held_out], verdicts.confidence[held_out] = taught_by(rest).verdicts(
            posteriors[:, held_out], allowed[held_out]
        )
    return verdicts, overall


def _with_shared_error(chance: Array, size: int) -> Array:
    return (1 - SHARED_ERROR) * chance + SHARED_ERROR * (1 - chance) / max(size - 1, 1)


def _labels_and_terms(weights: Array, posteriors: Array, allowed: Array) -> tuple[Array, Array]:
    """Each item's label, and the columns 1 and logit(c), of shape (items, 2)."""
    mean = np.tensordot(weights, posteriors, axes=1)
    code = np.where(allowed, mean.round(9), -1).argmax(axis=1)
    chance = _with_shared_error(mean[np.arange(len(code)), code], size=mean.shape[1])
    return code, np.column_stack([np.ones(len(code)), np.log(chance / (1 - chance))])


def _weights(posteriors: Array, gold: Array) -> Array:
    """The posterior mean of the weights, given a flat prior on the candidates and the powers.

    Raising a mixture to a power tempers it. So a model does not lose for mere overconfidence.
    """
    models, items, size = posteriors.shape
    steps = product(range(WEIGHT_STEPS + 1), repeat=models)
    candidates = np.array([step for step in steps if sum(step) == WEIGHT_STEPS]) / WEIGHT_STEPS
    log_likelihood = np.empty((len(candidates), len(POWERS)))
    for row, weights in enumerate(candidates):
        mean = np.tensordot(weights, posteriors, axes=1)
        for column, power in enumerate(POWERS):
            tempered = mean**power
            chance = tempered[np.arange(items), gold] / tempered.sum(axis=1)
            log_likelihood[row, column] = np.log(_with_shared_error(chance, size)).sum()
    support = np.exp(log_likelihood - log_likelihood.max()).sum(axis=1)
    return support @ candidates / support.sum()


def _logistic(terms: Array, right: Array) -> tuple[Array, Array]:
    """The posterior mode of a logistic regression by Newton's method, and its covariance."""
    from scipy.special import expit

    # From 0 the curvature is at its highest, so the first step cannot overshoot.
    line, precision = np.zeros(2), np.diag(PRIOR_SD**-2)
    for _ in range(_NEWTON_ROUNDS):
        chance = expit(terms @ line)
        covariance = np.linalg.inv(precision + (terms.T * (chance * (1 - chance))) @ terms)
        step = covariance @ (terms.T @ (right - chance) - precision @ (line - PRIOR_MEAN))
        line = line + step
        if np.abs(step).max() < 1e-9:
            break
    return line, covariance
