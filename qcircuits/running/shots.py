"""Seeds going into a backend, and shots coming out."""

from collections.abc import Mapping

import numpy as np

from classical.checks import Ints


def fresh_seed(rng: np.random.Generator) -> int:
    """A seeded simulator replays its shots, and nearby seeds overlap, so each job draws a distant seed."""
    return int(rng.integers(2**62))


def shuffled_outcomes(counts: Mapping[int, int], rng: np.random.Generator) -> Ints:
    """Every counted shot once, in random order. Shots are exchangeable, and counts are faster to fetch."""
    codes = sorted(counts)
    outcomes = np.repeat(np.array(codes, np.int64), [counts[code] for code in codes])
    rng.shuffle(outcomes)
    return outcomes
