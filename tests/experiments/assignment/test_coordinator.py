"""The step-by-step `Coordinator`."""

import numpy as np
import pytest

import qagents
from classical.assignment.swarm import paper_case


@pytest.mark.parametrize("method", ["auto", "fictitious", "approach2"])
def test_the_step_by_step_interface_retraces_a_study(method):
    starts, targets = paper_case("II")
    options = {"method": method, "variance": 0, "dt": 0.1, "backend": "exact", "seed": 5}
    coordinator, positions = qagents.Coordinator(starts, targets, **options), starts.copy()
    for step in range(100):
        positions += 0.1 * coordinator.controls(positions, 0.1 * step)
    assert positions == pytest.approx(qagents.assign(starts, targets, runs=1, **options).paths[-1])
    for bad_positions, time, cause in (
        (positions[1:], 10, "shape"),
        (positions, 1, "went back"),
        (positions, 11, "time"),
    ):
        with pytest.raises(qagents.InputError, match=cause):
            coordinator.controls(bad_positions, time)


def test_a_lone_agent_gets_the_control_of_eq_166():
    controls = qagents.Coordinator([[0, 0]], [[3, 4]]).controls([[1, 1]], time=2)
    assert controls == pytest.approx(np.array([[2, 3]]) / (10 - 2 + 1 / 100))
