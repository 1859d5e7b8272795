"""Approach 1, against the printed equations."""

import numpy as np
import pytest
from choice_table import seeds
from hypothesis import given
from hypothesis import strategies as st

from classical.assignment.dissertation import approach1
from classical.assignment.swarm import checked_swarm


@given(seeds, st.floats(0.001, 0.5))
def test_approach1_turns_the_angles_as_printed_and_renormalises(seed, dt):
    weights = np.random.default_rng(seed).dirichlet(np.ones(4))
    angles = 2 * np.arcsin(np.sqrt(weights))
    rate = 0.3 + 10 * (np.pi - angles[1])
    rates = np.full(4, -rate * np.sin(angles[1]) / np.delete(np.sin(angles), 1).sum())
    rates[1] = rate
    printed = np.sin(np.clip(angles + dt * rates, 0, np.pi) / 2) ** 2
    approach1.update_angles(weights, 1, 0.3, 10.0, dt)
    assert weights == pytest.approx(printed / printed.sum(), abs=1e-9)


def test_approach1_can_leave_a_target_that_holds_all_its_weight():
    weights = np.array([1.0, 0, 0])
    for _ in range(100):
        approach1.update_angles(weights, 2, 0.0, 10.0, 0.01)
    assert weights[2] > 0.99


def test_each_target_in_turn_goes_to_the_free_agent_that_intends_it_most():
    assigned = np.empty(3, np.int64)
    approach1.assign_greedily(np.array([[0.2, 0.3, 0.5], [0.5, 0.5, 0.0], [0.4, 0.4, 0.2]]), assigned)
    assert assigned.tolist() == [2, 0, 1]


@pytest.mark.parametrize(("offset", "gain"), [(None, 6), (2, 6 / (10 - 4 + 2))])
def test_one_step_of_two_agents_follows_eq_182_to_185(offset, gain):
    swarm = checked_swarm([[0.5, 0], [0, 0]], [[1, 0], [-1, 0]])
    steering = approach1.Approach1(swarm, 1, gain=6, gain_offset=offset, shots=1, pool=None, rng=None)
    aims = steering.aims(swarm.agents[None], swarm.remaining(4), 0.01)
    # The second agent's intentions are even, so Eq. 183's product is 1/2 for both.
    change = 0.01 * (0.5 + gain * np.pi / 2)
    weight = np.sin((np.pi / 2 + change) / 2) ** 2
    assert aims[0] == pytest.approx(np.array([[2 * weight - 1, 0], [1 - 2 * weight, 0]]))
