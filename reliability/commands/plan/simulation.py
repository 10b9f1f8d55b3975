"""A model of rubric grading, for planning a study and for checking the methods by simulation.

A question has several responses and a rubric that all of them share. An item's true quality, and
each rater's error, is a sum of normal effects of the question, the response, the rubric item and
the item itself. Some items are harder for every rater. A rater passes an item above a cut.

A judge errs as much as a human, but more of its error is shared within a question: a model that
misreads a question misreads it for every response.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reliability.core.arrays import Array


class Clustering(NamedTuple):
    """Each for the question, the response and the rubric item."""

    truth_variance: tuple[float, ...]
    error_variance: tuple[float, ...]
    log_difficulty_sd: tuple[float, ...]
    judge_error_variance: tuple[float, ...]


CLUSTERINGS = {
    "none": Clustering((0, 0, 0), (0, 0, 0), (0, 0, 0), (0, 0, 0)),
    "moderate": Clustering(
        (0.10, 0.15, 0.15), (0.10, 0.05, 0.10), (0.25, 0.15, 0.25), (0.35, 0.10, 0.15)
    ),
    "strong": Clustering(
        (0.25, 0.25, 0.20), (0.25, 0.15, 0.20), (0.50, 0.30, 0.40), (0.50, 0.15, 0.20)
    ),
}
_CALIBRATION_ITEMS = 400_000


class SimulatedItems(NamedTuple):
    """Simulated items. `error` is items x raters, before it is scaled by a rater's noise."""

    question: Array
    response: Array
    truth: Array
    error: Array

    def scores(self, noise: float | Array) -> Array:
        return self.truth[:, None] + noise * self.error


@dataclass(frozen=True)
class Model:
    clustering: str = "moderate"
    rubric_length: float = 7.58
    responses: int = 3
    noise: float = 0.376
    cut: float = -0.507

    def draw(
        self, rng: np.random.Generator, questions: int, raters: int, judges: int = 0
    ) -> SimulatedItems:
        """Simulate a study. The first `judges` of the raters have a judge's errors."""
        shortest = min(3, int(self.rubric_length))
        length = shortest + rng.poisson(self.rubric_length - shortest, questions)
        response = np.repeat(
            np.arange(questions * self.responses), np.repeat(length, self.responses)
        )
        question = response // self.responses
        position = np.arange(len(response)) - np.searchsorted(response, response)
        units = (question, response, (np.cumsum(length) - length)[question] + position)
        truth, error, difficulty, judge_error = CLUSTERINGS[self.clustering]

        def effects(variances: Array, item_variance: float | Array) -> Array:
            """Items x columns, from variances of shape (columns, 3)."""
            total = rng.normal(0, item_variance**0.5, (len(response), len(variances)))
            for unit, variance in zip(units, variances.T, strict=True):
                total += rng.normal(0, variance**0.5, (unit[-1] + 1, len(variances)))[unit]
            return total

        size = np.exp(effects(np.square([difficulty]), 0))
        quality = effects(np.array([truth]), 1 - sum(truth))[:, 0]
        shared = np.array([judge_error] * judges + [error] * (raters - judges))
        return SimulatedItems(
            question, response, quality, size * effects(shared, 1 - shared.sum(axis=1))
        )

    def labels(self, draw: SimulatedItems, relative_noise: float | Array = 1) -> Array:
        """Items x raters, 1 for a pass."""
        return (draw.scores(self.noise * relative_noise) > self.cut).astype(np.int8)

    def calibrated(self, pass_rate: float, kappa: float, seed: int = 0) -> "Model":
        """The noise and cut that give a pass rate, and a kappa between two humans."""
        from scipy.optimize import brentq

        # Two raters' labels of an item do not depend on what else shares its question.
        single = replace(self, rubric_length=1, responses=1)
        draw = single.draw(np.random.default_rng(seed), _CALIBRATION_ITEMS, 2)

        def cut(noise: float) -> float:
            return float(np.quantile(draw.scores(noise), 1 - pass_rate))

        def surplus(noise: float) -> float:
            first, second = (draw.scores(noise) > cut(noise)).T
            return (1 - kappa) * 2 * pass_rate * (1 - pass_rate) - float(np.mean(first != second))

        noise = brentq(surplus, 1e-4, 100, xtol=1e-4)
        return replace(self, noise=noise, cut=cut(noise))
