"""Simulated annotator pools with planted faults, for the audit's benchmark and tests."""

from dataclasses import dataclass

import numpy as np
import polars as pl

REASONS = {
    "random": "no better than chance",
    "constant": "nearly constant",
    "swap": "swapped labels",
}


@dataclass(frozen=True)
class Design:
    """An annotator knows an item's class with a chance of skill x ease, and otherwise guesses.

    `accuracy` is the range of honest annotators' accuracy on ordinary items. `hard` is the share
    of items that are hard, and also of annotators who draw mostly those.
    """

    annotators: int = 150
    labels_each: int = 100
    per_item: int = 5
    prevalence: tuple[float, ...] = (0.5, 0.5)
    accuracy: tuple[float, float] = (0.7, 0.95)
    hard: float = 0.0
    ease_of_hard: float = 0.4

    def draw(self, rng, planted=0.1):
        """A long table, each item's true class, and the planted annotators with their faults."""
        size, items = len(self.prevalence), self.annotators * self.labels_each // self.per_item
        truth = rng.choice(size, items, p=self.prevalence)
        hard_item, unlucky = rng.random(items) < self.hard, rng.random(self.annotators) < self.hard
        odds = (
            np.where(hard_item[:, None] == unlucky, 40.0, 1.0) if self.hard else np.ones((items, 1))
        )
        keys = rng.exponential(size=(items, self.annotators)) / odds
        rater = np.argpartition(keys, self.per_item - 1, axis=1)[:, : self.per_item].ravel()
        item = np.repeat(np.arange(items), self.per_item)
        skill = (rng.uniform(*self.accuracy, self.annotators) - 1 / size) / (1 - 1 / size)
        knows = rng.random(len(item)) < skill[rater] * np.where(
            hard_item[item], self.ease_of_hard, 1
        )
        label = np.where(knows, truth[item], rng.integers(0, size, len(item)))
        chosen = rng.choice(
            np.flatnonzero(~unlucky), round(planted * self.annotators), replace=False
        )
        faults = {int(who): list(REASONS)[i % 3] for i, who in enumerate(chosen)}
        for who, fault in faults.items():
            own, (a, b) = rater == who, rng.choice(size, 2, replace=False)
            swapped = np.where(label[own] == a, b, np.where(label[own] == b, a, label[own]))
            label[own] = {
                "random": rng.integers(0, size, own.sum()),
                "constant": a,
                "swap": swapped,
            }[fault]
        table = pl.DataFrame({"item": item, "rater": [f"a{who}" for who in rater], "label": label})
        return table, truth, {f"a{who}": fault for who, fault in faults.items()}
