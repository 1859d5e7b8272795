"""What measured rounds say against every classical team.

Inputs are drawn afresh from the prior, so whatever a classical team remembers or shares, each round's
expected reward is at most the classical value. Rewards of two values then have at most the binomial's tail
(Elkouss and Wehner, 2016). Any others obey Hoeffding's bound (1963, Theorem 1), in its martingale form.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from ..checks import Floats, Ints
from ..statistics import Estimate, counted_estimates
from .game import TeamGame

SIGNIFICANCE = 1e-3
SMALLEST_P = 1e-300


class _Rewards(NamedTuple):
    """The rewards that can occur, and their least and their range."""

    values: Floats
    low: float
    width: float

    @classmethod
    def of(cls, game: TeamGame) -> "_Rewards":
        values = game.reward[game.prior > 0].ravel()
        return cls(values, float(values.min()), float(np.ptp(values)) or 1.0)

    def share(self, value: float) -> float:
        return min(max((value - self.low) / self.width, 0.0), 1.0)


def mean_reward(game: TeamGame, counts: Ints) -> Estimate:
    """With its 95% margin, from counts of rounds shaped like the reward."""
    means, margins = counted_estimates([counts[game.prior > 0].ravel()], _Rewards.of(game).values)
    return Estimate(float(means[0]), float(margins[0]))


def p_value(game: TeamGame, classical: float, counts: Ints) -> float:
    """At least the chance that a team whose value is `classical` earns as much in as many rounds."""
    rewards, tallies = _Rewards.of(game), counts[game.prior > 0].ravel()
    shares = (rewards.values - rewards.low) / rewards.width
    rounds, total = int(tallies.sum()), float(tallies @ shares)
    # The classical value was rounded, which matters if rewards are far larger than their range.
    chance = rewards.share(classical + game.rounding)
    if np.isin(shares, (0, 1)).all():
        tail = special.bdtrc(round(total) - 1, rounds, chance)
    else:
        tail = math.exp(-rounds * _divergence(total / rounds, chance))
    return max(float(tail), SMALLEST_P)


def rounds_needed(game: TeamGame, classical: float, value: float) -> int | None:
    """After so many rounds, a mean reward of `value` has p ≤ `SIGNIFICANCE`. None without an advantage."""
    rewards = _Rewards.of(game)
    rate = _divergence(rewards.share(value), rewards.share(classical))
    return max(1, math.ceil(-math.log(SIGNIFICANCE) / rate)) if rate > 0 else None


def _divergence(share: float, chance: float) -> float:
    """Kullback and Leibler's, between two coins, or 0 if `share` is not the larger."""
    if share <= chance:
        return 0.0
    return max(0.0, float(special.rel_entr([min(share, 1), max(1 - share, 0)], [chance, 1 - chance]).sum()))
