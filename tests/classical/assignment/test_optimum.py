"""The optimum, against the sum over all matchings."""

import itertools
import math

import numpy as np
import pytest
from choice_table import seeds
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from classical.assignment.optimum import optimum
from classical.assignment.swarm import checked_swarm, paper_case


@pytest.mark.parametrize(
    ("case", "bound", "stepped"),
    [
        ("I", 11.966637, 12.254995),
        ("II", 16.410345, 16.698703),
        ("III", 23.380332, 23.957048),
        ("IV", 45.547984, 46.701416),
    ],
)
def test_the_optimum_of_the_papers_cases(case, bound, stepped):
    assert optimum(checked_swarm(*paper_case(case))) == pytest.approx((bound, stepped), abs=1e-6)


@given(seeds, st.integers(1, 4), st.integers(0, 2), st.sampled_from([2, 3]))
def test_the_optimum_is_the_sum_over_all_matchings(seed, agents, spare, dimensions):
    rng = np.random.default_rng(seed)
    points, targets = rng.normal(size=(agents, dimensions)), rng.normal(size=(agents + spare, dimensions))
    weights = np.exp(-cdist(points, targets, "sqeuclidean") / (2 * 0.1 * 10.01))
    total = sum(
        weights[range(agents), list(order)].prod()
        for order in itertools.permutations(range(len(targets)), agents)
    )
    expected = 0.1 * (agents * dimensions / 2 * math.log(1001) - math.log(total))
    assert optimum(checked_swarm(points, targets)).bound == pytest.approx(expected)


def test_teams_on_one_target_cost_what_their_members_would_alone():
    team, alone = checked_swarm(np.zeros((3, 2)), [[6, 0]], beta=3), checked_swarm([[0, 0]], [[6, 0]])
    assert optimum(team).bound == pytest.approx(3 * optimum(alone).bound)
