"""Steering by samples of the optimal distribution."""

import numpy as np
import pytest

from classical.assignment.optimum import optimum
from classical.assignment.posterior import INVALID, Posterior, exact_sampler, optimal_distributions
from classical.assignment.swarm import checked_swarm


def test_the_posterior_steers_down_the_gradient_of_the_optimum():
    starts, targets = np.random.default_rng(3).normal(size=(2, 3, 2))
    swarm, nudge = checked_swarm(starts, targets), np.zeros((3, 2))
    nudge[1, 0] = 1e-5
    slope = (optimum(checked_swarm(starts + nudge, targets)).bound - optimum(swarm).bound) / 1e-5
    steering = Posterior(swarm, shots=200_000, sampler=exact_sampler(np.random.default_rng(0)))
    assert (steering.aims(starts[None], 10.01, 0.01)[0] - starts)[1, 0] / 10.01 == pytest.approx(
        -slope, abs=1e-3
    )
    assert optimal_distributions(starts[None], targets, 1e-300).max() == 1


def test_the_posterior_never_steers_by_an_invalid_shot():
    swarm = checked_swarm(np.zeros((2, 2)), [[1, 0], [-1, 0]])
    answers = iter([[INVALID, 0, INVALID], [INVALID] * 3])
    steering = Posterior(swarm, shots=3, sampler=lambda distributions, shots: np.array([next(answers)]))
    for remaining in (10.01, 9.0):
        assert steering.aims(swarm.agents[None], remaining, 0.01)[0].tolist() == [[1, 0], [-1, 0]]
