"""Fictitious play, against the sum over all profiles."""

import itertools

import numpy as np
import pytest
from choice_table import seeds
from hypothesis import given
from hypothesis import strategies as st

from classical.assignment.dissertation import fictitious_play
from classical.assignment.simulation import simulate
from classical.assignment.swarm import checked_swarm, paper_case


@given(seeds, st.integers(1, 3))
def test_expected_utilities_are_the_sum_over_all_profiles(seed, beta):
    rng, agents, targets, me = np.random.default_rng(seed), 5, 3, 2
    beliefs, intentions = rng.dirichlet(np.ones(targets), (2, agents))

    def worth(team, target):
        return intentions[team, target].sum() * (len(team) == beta)

    expected, others = np.zeros(targets), [0, 1, 3, 4]
    for profile, target in itertools.product(itertools.product(range(targets), repeat=4), range(targets)):
        team = [agent for agent, choice in zip(others, profile, strict=True) if choice == target]
        expected[target] += beliefs[others, profile].prod() * (
            worth([*team, me], target) - worth(team, target)
        )
    earlier, later = np.zeros((2, 2, beta + 1, targets))
    earlier[fictitious_play.PROBABILITY, 0] = later[fictitious_play.PROBABILITY, 0] = 1
    for agent in others:
        group = earlier if agent < me else later
        fictitious_play.add_agent(group, beliefs[agent], intentions[agent], group)
    utilities = np.empty(targets)
    fictitious_play.expected_utilities(earlier, later, intentions[me], utilities)
    assert utilities == pytest.approx(expected)


def test_taking_turns_parts_agents_that_share_a_point():
    swarm = checked_swarm(*paper_case("IV"), variance=0)
    assert simulate(swarm, lambda runs: fictitious_play.FictitiousPlay(swarm, runs), 1, seed=0).distinct.all()


def test_each_agent_aims_at_its_best_response_alone():
    swarm = checked_swarm([[0.5, 0], [-0.1, 0]], [[-1, 0], [1, 0]])
    aims = fictitious_play.FictitiousPlay(swarm, 1).aims(swarm.agents[None], 10.01, 0.01)
    assert aims[0].tolist() == [[1, 0], [-1, 0]]
