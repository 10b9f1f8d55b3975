"""How many units each stratum gives, which ones, and who labels them."""

import numpy as np

from reliability.core.arrays import Array

# A stratum's variance needs two units, and so does a split into a tuning and a held-out part.
FEWEST_UNITS = 2


def allocate(units: Array, items: Array, drawn: Array, size: int, *, balance: bool) -> Array:
    """The number of further units to draw from each stratum, for about `size` items.

    The arrays have shape (strata,): the units, their items, and the units of earlier rounds. Units
    go one by one to the stratum that is furthest behind (Sainte-Lague's rule), in the share of it
    that is drawn or, with `balance`, in items. The numbers depend on no random draw, so each
    unit's chance is exactly its stratum's number drawn over its units.
    """
    length = items / units
    stratum = np.repeat(np.arange(len(units)), units - drawn)
    place = np.concatenate([np.arange(start, end) for start, end in zip(drawn, units, strict=True)])
    behind = (place + 0.5) * (length if balance else 1 / units)[stratum]
    needed = place < FEWEST_UNITS
    queue = stratum[np.lexsort((behind, ~needed))]
    nearest = int(np.abs(np.cumsum(length[queue]) - size).argmin()) + 1
    return np.bincount(queue[: max(nearest, int(needed.sum()))], minlength=len(units))


def draw(stratum: Array, free: Array, numbers: Array, rng: np.random.Generator) -> list[Array]:
    """A simple random sample of the `free` units of each stratum, each in random order."""
    return [
        rng.permutation(np.flatnonzero(free & (stratum == i)))[:number]
        for i, number in enumerate(numbers)
    ]


def held_out(drawn: list[Array], share: float) -> Array:
    """A share of each stratum's units. One with two or more gives at least one to each part."""
    return np.concatenate(
        [units[: min(max(round(share * len(units)), 1), max(len(units) - 1, 0))] for units in drawn]
    )


def assign(lengths: Array, raters: int, overlap: float, rng: np.random.Generator) -> Array:
    """Share out units that come sorted by stratum. Returns a mask of shape (units, raters).

    Shared units lie evenly along that order, so every stratum gives its share. They go to
    neighbours in a ring first, which connects all the raters, and then to more distant pairs. Each
    other unit goes to whoever has the fewest items.
    """
    units, each = len(lengths), max(int(overlap), 2)
    shared = min(max(round(min(overlap, 1) * units), raters - 1), units) if overlap else 0
    chosen = ((np.arange(shared) + rng.random()) * units / max(shared, 1)).astype(int)
    mask, load = np.zeros((units, raters), dtype=bool), np.zeros(raters)
    for turn, unit in enumerate(chosen):
        lap, first = divmod(turn, raters)
        others = (lap + np.arange(each - 1)) % (raters - 1) + 1
        mask[unit, [first, *(first + others) % raters]] = True
    # Dealt in step with the shared ones, lest one rater catch up on a single stratum.
    for unit in range(units):
        if not mask[unit].any():
            mask[unit, load.argmin()] = True
        load += mask[unit] * lengths[unit]
    return mask[:, rng.permutation(raters)]
