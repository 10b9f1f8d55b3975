"""Searches for a group of raters who read the items in another way than the rest.

The model is this project's own. An item has two classes, one under each reading, drawn from a joint
table. A rater follows one reading. With a chance s, their skill, they give its class. Otherwise
they draw a label from the pool's shares.

The search always finds something, so its groups must be tested on other items.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array
from reliability.core.cells import Sparse

_ROUNDS, _TABLE_ROUNDS = 8, 4
# Someone with less of the group's typical skill follows neither reading.
_LEAST_SKILL = 0.4


class _Reading(NamedTuple):
    """How well each rater follows one reading.

    `classes` has shape (labels, answers): the chance of each class, given everyone else's answers.
    `skill` and `log_likelihood` have shape (raters,).
    """

    classes: Array
    skill: Array
    log_likelihood: Array


def candidate_groups(labels: Sparse, size: int) -> Iterator[Array]:
    """Yield up to two masks over the raters, each a group that may have a reading of its own.

    `size` is the number of labels. Both searches start from what a single reading leaves
    unexplained. One looks for raters who depart from it on the same items. The other looks for
    those who depart towards the same labels, which shows even where few of them meet.
    """
    labels = _widened(labels)
    nobody, skill = np.zeros(labels.shape[1], bool), np.full(labels.shape[1], 0.5)
    for _ in range(3):
        single, _ = _readings(labels, size, nobody, skill)
        skill = single.skill
    volume = np.maximum(np.bincount(labels.rater, minlength=len(skill)), 1)
    weight = skill / np.sqrt(volume)
    shares = _shares(labels, size)[:, None]
    expected = skill[labels.rater] * (single.classes - shares) + shares
    residual = ((labels.code == np.arange(size)[:, None]) - expected) * weight[labels.rater]
    found: list[Array] = []
    for direction in (_same_items(labels, residual), _same_labels(labels, residual)):
        group = refine_sides(labels, size, _smaller_part(direction), skill)
        if group.sum() > 1 and not any(np.array_equal(group, other) for other in found):
            found.append(group)
            yield group


def refine_sides(labels: Sparse, size: int, group: Array, skill: Array | None = None) -> Array:
    """Move each rater to the reading that best predicts their labels, until nobody moves."""
    labels, skill = _widened(labels), np.full(len(group), 0.5) if skill is None else skill
    present = np.bincount(labels.rater, minlength=len(group)) > 0
    for done in range(_ROUNDS):
        if not 1 < (members := int((group & present).sum())) < present.sum():
            break
        rest, theirs = _readings(labels, size, group, skill)
        skill = np.where(group, theirs.skill, rest.skill)
        prior = np.log(members / (present.sum() - members))
        moved = present & (theirs.log_likelihood - rest.log_likelihood + prior > 0)
        moved &= theirs.skill >= _LEAST_SKILL * np.median(skill[group & present])
        if done and np.array_equal(moved, group):
            break
        group = moved if done else group  # the first round only fits the skills
    return group


def _widened(labels: Sparse) -> Sparse:
    """NumPy would widen narrow positions again at each use."""
    item, rater, code = (np.asarray(a, np.intp) for a in (labels.item, labels.rater, labels.code))
    return replace(labels, item=item, rater=rater, code=code)


def _shares(labels: Sparse, size: int) -> Array:
    return (np.bincount(labels.code, minlength=size) + 1) / (len(labels.code) + size)


def _readings(labels: Sparse, size: int, group: Array, skill: Array) -> tuple[_Reading, _Reading]:
    """The rest's reading and the group's, each as everyone else's answers show it.

    Items and answers lie along the last axis, where NumPy is quickest.
    """
    items, answers, shares = labels.shape[0], np.arange(len(labels.code)), _shares(labels, size)
    able, kind = skill[:, None], labels.rater * size + labels.code
    # How many times likelier each rater's label is if it is the item's class.
    odds = 1 + able / ((1 - able) * shares)
    row = group[labels.rater] * size + labels.code
    evidence = np.bincount(row * items + labels.item, np.log(odds).take(kind), 2 * size * items)
    evidence = evidence.reshape(2, size, items)
    likelihood = np.exp(evidence - evidence.max(axis=1, keepdims=True)) + 1e-100
    joint = (np.diag(shares) + np.outer(shares, shares)) / 2
    for _ in range(_TABLE_ROUNDS):
        total = np.einsum("ki,ki->i", joint.T @ likelihood[0], likelihood[1])
        joint = joint * (likelihood[0] @ (likelihood[1] / total).T) + 0.1
        joint /= joint.sum()
    others = likelihood.take(labels.item, axis=2)
    others.reshape(-1)[row * len(answers) + answers] /= odds.take(kind)
    return (
        _followed(labels, others[0] * (joint @ others[1]), shares),
        _followed(labels, others[1] * (joint.T @ others[0]), shares),
    )


def _followed(labels: Sparse, classes: Array, shares: Array) -> _Reading:
    """Regress each rater's labels on the classes of their items, given as unnormalized chances."""
    raters, size = labels.shape[1], len(shares)
    classes /= classes.sum(axis=0)
    given = np.bincount(labels.rater * size + labels.code, minlength=raters * size)
    given, sums = given.reshape(raters, size), _per_rater(labels, classes)
    volume = np.maximum(given.sum(axis=1), 1)
    chosen = classes.take(labels.code * len(labels.code) + np.arange(len(labels.code)))
    covariance = np.bincount(labels.rater, chosen, raters) - (given * sums).sum(axis=1) / volume
    variance = np.bincount(labels.rater, np.einsum("ki,ki->i", classes, classes), raters)
    variance -= (sums**2).sum(axis=1) / volume
    # One imaginary item at a skill of a half steadies those with few labels.
    skill = ((covariance + 0.25) / (variance + 0.5)).clip(0.01, 0.95)
    able = skill[labels.rater]
    chance = able * chosen + (1 - able) * shares[labels.code]
    return _Reading(classes, skill, np.bincount(labels.rater, np.log(chance), raters))


def _per_rater(labels: Sparse, values: Array) -> Array:
    """Sum values of shape (labels, answers) into the shape (raters, labels)."""
    return np.column_stack([np.bincount(labels.rater, v, labels.shape[1]) for v in values])


def _same_items(labels: Sparse, residual: Array) -> Array:
    """The leading eigenvector of the products of different raters' residuals."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import LinearOperator, eigsh

    (items, raters), size = labels.shape, len(residual)
    columns = labels.item.astype(np.int64)[:, None] * size + np.arange(size)
    spread = csr_array(
        (residual.T.ravel(), (np.repeat(labels.rater, size), columns.ravel())),
        shape=(raters, items * size),
    )
    squares = _per_rater(labels, residual**2).sum(axis=1)
    # Adding the identity moves no eigenvector, and keeps the operator from being 0.
    products = LinearOperator(
        (raters, raters), lambda v: spread @ (spread.T @ v) + (1 - squares) * v, dtype=float
    )
    start = np.random.default_rng(0).normal(size=raters)
    return eigsh(products, k=1, which="LA", v0=start, tol=1e-3)[1][:, 0]


def _same_labels(labels: Sparse, residual: Array) -> Array:
    """The first principal component of the raters' summed residuals."""
    leaning = _per_rater(labels, residual)
    return np.linalg.svd(leaning - leaning.mean(axis=0), full_matrices=False)[0][:, 0]


def _smaller_part(values: Array) -> Array:
    """Cut the values in two where that explains most of their variance, with two or more a side."""
    order = np.argsort(values, kind="stable")
    below = np.arange(1, len(values))
    explained = np.cumsum(values[order] - values.mean())[:-1] ** 2 / (below * below[::-1])
    cut = 2 + int(explained[1:-1].argmax())
    part = np.zeros(len(values), bool)
    part[order[:cut] if 2 * cut <= len(values) else order[cut:]] = True
    return part
