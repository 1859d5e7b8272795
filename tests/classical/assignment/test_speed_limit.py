"""Whatever is not refused is reached."""

import numpy as np
import pytest

import qagents
from classical.assignment.bottleneck import bottleneck


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("agents", "count"), [(8, 8), (12, 9), (9, 12), (80, 80)])
def test_the_least_speed_arrives_and_any_less_is_refused(seed, agents, count):
    points = np.random.default_rng(seed).uniform(0, 10, (agents + count, 2))
    starts, targets = points[:agents], points[agents:]
    least, options = bottleneck(starts, targets) / 10, {"method": "auto", "variance": 0, "dt": 0.1}
    assert qagents.assign(starts, targets, max_speed=least, runs=1, **options).worst_miss < 0.011 * least
    coordinator, positions = qagents.Coordinator(starts, targets, max_speed=least, **options), starts.copy()
    for step in range(100):
        positions += 0.1 * coordinator.controls(positions, 0.1 * step)
    placed = coordinator.assignment >= 0
    assert np.abs(positions[placed] - targets[coordinator.assignment[placed]]).max() < 0.011 * least
    with pytest.raises(qagents.InputError, match="cannot be reached in time"):
        qagents.assign(starts, targets, max_speed=0.999 * least, **options)


def test_agents_keep_a_reserve_against_noise():
    """Merely clipped at this speed, Eq. 166 misses by about 1."""
    assert qagents.assign(case="I", method="auto", max_speed=1, runs=10, seed=0).worst_miss < 0.6
