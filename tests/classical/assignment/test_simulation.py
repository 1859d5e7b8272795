"""The dynamics and the costs, against closed forms."""

import math

import numpy as np
import pytest

from classical.assignment.hungarian import Hungarian
from classical.assignment.simulation import simulate
from classical.assignment.swarm import checked_swarm, paper_case


@pytest.mark.parametrize("dimensions", [2, 3])
def test_one_agent_costs_the_closed_form_and_the_steadying_term_has_zero_mean(dimensions):
    swarm = checked_swarm(np.zeros((1, dimensions)), 6 * np.eye(dimensions)[:1])
    runs = simulate(swarm, lambda runs: Hungarian(swarm, period=10**6), 1500, seed=0)
    expected = 36 / 20.02 + 0.05 * dimensions * (1 / np.arange(1, 1001)).sum()
    assert runs.steadied_costs == pytest.approx(expected)
    assert abs(runs.costs.mean() - expected) < 3 * runs.costs.std() / math.sqrt(1500)


def test_the_papers_noise_figure_is_a_variance():
    """Read as σ = 0.1, even a fixed assignment would cost a quarter less than the printed 12.6 to 12.9."""
    swarm = checked_swarm(*paper_case("I"), variance=0.1**2)
    assert simulate(swarm, lambda runs: Hungarian(swarm, period=10**6), 20, seed=0).costs.mean() < 9.6


@pytest.mark.parametrize("variance", [0, 0.1])
def test_close_targets_are_distinct_unless_agents_share_one(variance):
    rng = np.random.default_rng(0)
    agents, targets = 10 * rng.random((300, 2)), rng.random((300, 2)) / 10
    targets[0] = (2, 2)
    swarm = checked_swarm(agents, targets, variance=variance)

    class Fixed:
        def __init__(self, choices):
            self.choices = choices

        def aims(self, positions, remaining, dt):
            return np.broadcast_to(targets[self.choices], positions.shape)

    assert simulate(swarm, lambda _: Fixed(np.arange(300)), 1, seed=0).distinct.all()
    assert not simulate(swarm, lambda _: Fixed(np.arange(300).clip(1)), 1, seed=0).distinct.any()
