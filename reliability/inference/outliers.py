"""Is one rater further from the pool than honest raters differ anyway?

Honest raters vary. Against the pool's mean alone, enough labels would convict every rater below
it, so the null here is the pool's own spread, estimated robustly and net of sampling noise.
"""

import numpy as np
from scipy.special import ndtr, stdtr

from reliability.core.arrays import Array

_MAD_TO_SD = 1.4826
# No null allows for a rater with less than this share of the typical skill.
_LEAST_SKILL = 0.4
# The others' agreement on a rater's items, relative to the usual, and the share of an honest skill
# that is expected to show at each level. Faulty peers blur the ratio, so its ends are flattened.
_LEVELS = np.linspace(0, 1.5, 16)
_EASE = np.interp(_LEVELS, [0.25, 0.9], [0, 1])


def centre_and_spread(values: Array, variances: Array) -> tuple[float, float]:
    """The median, and the standard deviation of the true values behind these estimates."""
    centre = float(np.median(values))
    total = (_MAD_TO_SD * np.median(np.abs(values - centre))) ** 2
    return centre, float(np.sqrt(max(total - np.median(variances), 0)))


def deviation_p(values: Array, se: Array, n: Array, spreads: tuple[float, float]) -> Array:
    """One-sided p-values for differences from 0, with the honest spread kept within `spreads`."""
    known = ~np.isnan(values)
    if not known.any():
        return np.ones(len(values))
    spread = np.clip(centre_and_spread(values[known], se[known] ** 2)[1], *spreads)
    p = stdtr(np.maximum(n - 1, 1), -np.abs(values) / np.hypot(se, spread))
    return np.where(known, p, 1)


def low_skill_p(skill: Array, noise: Array, peers: Array, peers_se: Array) -> tuple[Array, Array]:
    """The chance of so low a skill for an honest rater on the same items, and the skill expected.

    It averages over honest skills and over how hard the rater's items may be. `noise` gives each
    estimate's variance as a polynomial in the true skill; `peers` is the others' agreement.
    """

    def variance(true: Array) -> Array:
        constant, linear, square = noise.T.reshape(3, -1, *[1] * true.ndim)
        true = true.clip(0, 1)
        return np.maximum(constant + linear * true + square * true**2, constant / 10 + 1e-12)

    chance = _ease_posterior(peers, peers_se)
    # The honest range comes from raters whose items are ordinary and who are not plainly lost.
    ordinary = chance @ _EASE >= min(0.85, np.median(chance @ _EASE))
    ordinary &= skill >= _LEAST_SKILL * np.median(skill[ordinary]) / 2
    if not ordinary.any() or np.median(skill[ordinary]) <= 0:
        return np.ones(len(skill)), np.zeros(len(skill))
    noise_at_median = variance(np.array(np.median(skill[ordinary])))
    typical, spread = centre_and_spread(skill[ordinary], noise_at_median[ordinary])
    reach = np.sqrt(3) * max(spread, typical / 10)  # of an even distribution with that spread
    honest = np.linspace(max(typical - reach, _LEAST_SKILL * typical), typical + reach, 25)
    true = _EASE[:, None] * honest
    below = ndtr((skill[:, None, None] - true) / np.sqrt(variance(true))).mean(axis=2)
    return (chance * below).sum(axis=1), typical * chance @ _EASE


def _ease_posterior(peers: Array, se: Array) -> Array:
    """Raters x levels: how easy each rater's items are, relative to the typical rater's.

    The prior is fitted to the pool by EM, so the allowance for hard items costs little power in
    a pool where nobody drew them. Where no item has a third label, there is nothing to go on.
    """
    known = ~np.isnan(peers)
    if not known.any():
        return np.tile(np.isclose(_LEVELS, 1) * 1.0, (len(peers), 1))
    # Among three raters, one who guesses drags the median down to 0.
    typical = max(np.median(peers[known]), (peers - 3 * se)[known].max() / 2, 1e-3)
    relative = np.clip(np.nan_to_num(peers) / typical, 0, _LEVELS[-1])
    width = np.hypot(se / typical, _LEVELS[1] / 2)
    likelihood = np.exp(-0.5 * ((relative[:, None] - _LEVELS) / width[:, None]) ** 2)
    prior = np.full(len(_LEVELS), 1 / len(_LEVELS))
    for _ in range(100):
        posterior = likelihood * prior
        posterior /= posterior.sum(axis=1, keepdims=True)
        # Half a rater spread over all levels, so that none is ever ruled out in advance.
        prior = (posterior[known].sum(axis=0) + 0.5 / len(prior)) / (known.sum() + 0.5)
    return posterior
