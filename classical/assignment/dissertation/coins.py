"""Measurements of the pair states of Rajagopal, Eq. 179, as a pool of biased coins.

A key is one level of the probability that the agent takes the target. A probability within `DECIDED`
of 0 or 1 is not tossed: a misread coin is still a valid answer, and it would send a settled agent off.
"""

import numpy as np
from numpy.typing import NDArray

from ...checks import Floats, Ints
from ...compiled import kernel
from ...pool import Outcomes, Pool, round_at_random

DECIDED = 0.001
LEVELS = 33
NEVER, ALWAYS = -1, -2
Keys = NDArray[np.int8]


def level_probability(key: int) -> float:
    """The probability sin²(γ/2) of the level `key`, from 0 to `LEVELS` − 1."""
    return DECIDED + (1 - 2 * DECIDED) * key / (LEVELS - 1)


def exact_coins(key: int, draws: int, rng: np.random.Generator) -> Outcomes:
    """Classical tosses of the coin at one level. 1 means that the agent takes the target."""
    return (rng.random(draws) < level_probability(key)).astype(np.int16)


@kernel
def _round_to_keys(probabilities: Floats, rng: np.random.Generator, keys: Keys) -> Ints:
    demand = np.zeros(LEVELS, np.int64)
    for index, probability in enumerate(probabilities):
        if DECIDED < probability < 1 - DECIDED:
            level = (probability - DECIDED) / (1 - 2 * DECIDED) * (LEVELS - 1)
            keys[index] = min(round_at_random(level, rng.random()), LEVELS - 1)
            demand[keys[index]] += 1
        else:
            keys[index] = NEVER if probability < 0.5 else ALWAYS
    return demand


def prepare_tosses(probabilities: Floats, tosses: int, pool: Pool, rng: np.random.Generator) -> Keys:
    """Each probability's key, `NEVER` or `ALWAYS`. The pool then holds `tosses` outcomes for each."""
    keys = np.empty(probabilities.shape, np.int8)
    demand = tosses * _round_to_keys(probabilities.ravel(), rng, keys.ravel())
    short = np.flatnonzero(demand > pool.draws.end - pool.draws.cursor)
    if short.size:
        pool.refill(dict(zip(short.tolist(), demand[short].tolist(), strict=True)))
    return keys
