"""The closest approach, against all pairs along finely divided steps."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from classical.assignment.separation import ClosestApproach


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_closest_approach_is_the_least_over_all_pairs_and_times(dimensions):
    rng = np.random.default_rng(0)
    frames = rng.uniform(0, 30, (10, 15, dimensions)) + rng.normal(0.3, 0.4, (5, 10, 15, dimensions)).cumsum(
        0
    )
    closest = ClosestApproach(frames[0], noise=0)
    for positions in frames[1:]:
        closest.move_to(positions)
    between = np.linspace(frames[:-1], frames[1:], 200).reshape(-1, *frames.shape[1:])
    least = [min(map(np.min, map(pdist, between[:, run]))) for run in range(10)]
    assert closest.distances == pytest.approx(least, abs=2e-3)


def test_agents_that_cross_between_two_steps_meet():
    closest = ClosestApproach(np.array([[[-1.0, 0], [0, -1]]]), noise=0)
    closest.move_to(np.array([[[1.0, 0], [0, 1]]]))
    assert closest.distances.tolist() == [0]
