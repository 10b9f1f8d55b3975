"""Dawid and Skene's (1979) model: each item has a true class, and each rater a confusion matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reliability.core.arrays import Array, Matrix
from reliability.core.cells import Sparse
from reliability.core.progress import Progress, silent
from reliability.estimators.models.answers import answer_matrix, vote_counts

# Each row of a confusion matrix starts with this many imaginary labels, so that a rater with a
# handful of real ones is never taken to be infallible.
PRIOR_LABELS, PRIOR_ACCURACY = 1.0, 0.7
# Below this many labels the likelihood often has several peaks, so several starts are tried.
SMALL, STARTS = 5_000, 20
ROUNDS, TOLERANCE = 300, 1e-8


@dataclass(frozen=True, eq=False)
class DawidSkene:
    """A fitted Dawid-Skene model.

    Attributes
    ----------
    prevalence : array of shape (classes,)
        Each class's share of all items.
    confusion : array of shape (raters, classes, labels)
        The chance that a rater gives a label to an item of a class.
    evidence : array of shape (classes, items)
        The log of each class's prior times the likelihood of the item's labels.
    objective : float
        The log posterior, up to a constant.
    rounds : int
        The number of EM rounds that this fit took.
    converged : bool
        Whether it met the tolerance.
    starts : int
        The number of starts tried.
    """

    prevalence: Array
    confusion: Array
    evidence: Array
    objective: float
    rounds: int
    converged: bool
    starts: int = 1

    def posterior(self) -> Array:
        """The probability of each class, of shape (items, classes)."""
        return _normalized(self.evidence)[0].T

    def without(self, items: Array, given: Mapping[int, Array]) -> Array:
        """Compute the posterior of some items without some raters' labels. Nothing is refitted.

        `given` maps each such rater to their labels as indicators, of shape (len(items), labels).
        """
        theirs = sum(np.log(self.confusion[rater]) @ labels.T for rater, labels in given.items())
        return _normalized(self.evidence.take(items, axis=1) - theirs)[0].T


def dawid_skene(
    labels: Sparse,
    size: int,
    seed: int = 0,
    rounds: int = ROUNDS,
    tolerance: float = TOLERANCE,
    progress: Progress = silent,
    island: Array | None = None,
) -> DawidSkene:
    """Fit each item's class and each rater's confusion matrix by EM.

    Parameters
    ----------
    labels : Sparse of shape (items, raters)
        The usable labels.
    size : int
        The number of labels on the scale, which is also the number of classes.
    seed : int
        The seed of the extra starts.
    rounds : int
        The most EM rounds for one start.
    tolerance : float
        EM stops when the objective gains less than this per label.
    progress : Progress
        Is told of each round of the first start.
    island : int array of shape (items,), optional
        Each item's island: a set of items whose raters label no others.

    Returns
    -------
    DawidSkene
        The highest posterior mode found that keeps the classes' meaning.

    Notes
    -----
    The model takes raters to be independent given the class. The first start is the vote shares.
    Below `SMALL` labels, random variations of them are tried too.

    Each island has a prevalence of its own. With a shared one, raters whose items are all of one
    class would seem to give that label regardless. Their votes would then count for nothing.

    References
    ----------
    Dawid and Skene 1979.
    """
    given, votes = answer_matrix(labels, size), vote_counts(labels, size).T
    best = _fit(given, island, start=votes, rounds=rounds, tolerance=tolerance, progress=progress)
    starts = STARTS if len(labels.item) < SMALL else 1
    rng = np.random.default_rng(seed)
    for _ in range(starts - 1):
        start = (votes + 0.1) * rng.gamma(0.7, size=votes.shape)
        fit = _fit(given, island, start=start, rounds=rounds, tolerance=tolerance, progress=silent)
        # A fit that has renamed the classes explains the labels as well, but means something else.
        aligned = np.trace(votes @ fit.posterior()) >= 0.9 * np.trace(votes @ best.posterior())
        if aligned and fit.objective > best.objective + 1e-3:
            best = fit
    return replace(best, starts=starts)


def _fit(
    given: Matrix,
    island: Array | None,
    start: Array,
    rounds: int,
    tolerance: float,
    progress: Progress,
) -> DawidSkene:
    """Run EM from `start`, which holds unnormalized class weights of shape (classes, items).

    `given` has shape (items, raters * labels), with a 1 for each label given.
    """
    size = len(start)
    elsewhere = (1 - PRIOR_ACCURACY) / max(size - 1, 1)
    prior = PRIOR_LABELS * np.where(np.eye(size), PRIOR_ACCURACY, elsewhere)
    labelled = np.diff(given.indptr) > 0
    posterior = start / np.maximum(start.sum(axis=0), 1e-300)
    objective, converged, done = -np.inf, False, 0
    while done < rounds and not converged:
        mass = PRIOR_LABELS + np.array(
            (posterior @ labelled)[:, None]
            if island is None
            else [np.bincount(island, chances * labelled) for chances in posterior]
        )
        counts = (given.T @ posterior.T).reshape(-1, size, size).transpose(0, 2, 1) + prior
        prevalence, confusion = mass / mass.sum(axis=0), counts / counts.sum(axis=2, keepdims=True)
        logs = np.log(confusion)
        evidence = np.add(
            (given @ logs.transpose(0, 2, 1).reshape(-1, size)).T,
            np.log(prevalence) if island is None else np.log(prevalence)[:, island],
            order="C",
        )
        posterior, likelihood = _normalized(evidence)
        previous = objective
        objective = (
            likelihood.sum() + (prior * logs).sum() + PRIOR_LABELS * np.log(prevalence).sum()
        )
        converged, done = bool(objective - previous < tolerance * given.nnz), done + 1
        progress("Dawid-Skene rounds", done, rounds)
    overall = mass.sum(axis=1) - PRIOR_LABELS * (mass.shape[1] - 1)
    return DawidSkene(
        prevalence=overall / overall.sum(),
        confusion=confusion,
        evidence=evidence,
        objective=float(objective),
        rounds=done,
        converged=converged,
    )


def _normalized(evidence: Array) -> tuple[Array, Array]:
    """Probabilities from log weights (classes x items), and the log of each item's total."""
    top = evidence.max(axis=0)
    weights = np.subtract(evidence, top)
    total = np.exp(weights, out=weights).sum(axis=0)
    weights /= total
    return weights, top + np.log(total)
