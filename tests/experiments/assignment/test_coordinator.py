"""The step-by-step `Coordinator`."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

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
    assert coordinator.assignment.tolist() == cdist(positions, targets).argmin(axis=1).tolist()


def test_a_lone_agent_gets_the_control_of_eq_166():
    controls = qagents.Coordinator([[0, 0]], [[3, 4]]).controls([[1, 1]], time=2)
    assert controls == pytest.approx(np.array([[2, 3]]) / (10 - 2 + 1 / 100))


def layout(agents, targets, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(0, 10, (agents, 2)), rng.uniform(0, 10, (targets, 2)), rng.normal(0, 0.2, (targets, 2))


def misses(coordinator, positions, targets):
    """Of the agents that have a target. No two may share one."""
    chosen = coordinator.assignment[coordinator.assignment >= 0]
    assert len(set(chosen)) == len(chosen)
    return np.linalg.norm(positions[coordinator.assignment >= 0] - targets[chosen], axis=1)


@pytest.mark.parametrize(
    ("method", "agents", "count"),
    [("hungarian", 8, 6), ("auto", 6, 6), ("auto", 90, 90), ("auto", 80, 100), ("auto", 100, 80)],
)
def test_moving_targets_are_caught_and_held_while_agents_drop_out(method, agents, count):
    positions, first, velocities = layout(agents, count)
    coordinator = qagents.Coordinator(positions, first, method=method, variance=0, max_speed=5)
    active = np.ones(agents, bool)
    for step in range(600):
        targets = first + 0.02 * step * (velocities + 0.1)
        if step in (100, 400):
            lost = np.flatnonzero(coordinator.assignment >= 0)[0]
            active[lost], positions[lost] = False, np.nan
        controls = coordinator.controls(positions, 0.02 * step, targets, active)
        idle = coordinator.assignment < 0
        assert idle[~active].all()
        assert (~idle).sum() == min(active.sum(), count)
        assert not controls[idle].any()
        assert np.linalg.norm(controls, axis=1).max() <= 5 + 1e-9
        if step in (50, 150, 250):
            squares = cdist(positions[active], targets, "sqeuclidean")
            best = squares[linear_sum_assignment(squares)].sum()
            assert (misses(coordinator, positions, targets) ** 2).sum() < 1.03 * best
        if step >= 520:
            assert misses(coordinator, positions, targets).max() < 0.05
        positions += 0.02 * controls


@pytest.mark.parametrize("method", ["auto", "hungarian", "approach1", "approach2"])
@pytest.mark.parametrize("longest", [0.005, 0.2])
def test_uneven_steps_arrive_and_hold_against_pushes(method, longest):
    (positions, targets, _), rng, time = layout(4, 4), np.random.default_rng(0), 0.0
    coordinator = qagents.Coordinator(positions, targets, method=method, horizon=2, backend="exact", seed=0)
    for until in (2 + 10 * longest, 2 + 30 * longest):
        while time < until:
            step = longest * rng.uniform(0.1, 1)
            positions += step * coordinator.controls(positions, time)
            time += step
        assert misses(coordinator, positions, targets).max() < 0.01
        positions += 0.2


@pytest.mark.parametrize("count", [5, 80])
def test_targets_that_jump_and_agents_that_return_are_matched_afresh(count):
    positions, targets, _ = layout(count, count)
    coordinator = qagents.Coordinator(positions, targets, variance=0)
    assert not coordinator.controls(positions, 0.1, active=[False] * count).any()
    assert coordinator.assignment.tolist() == [-1] * count
    coordinator.controls(positions, 0.2, active=[True] * count)
    order = np.random.default_rng(0).permutation(count)
    coordinator.controls(positions, 0.3, targets=positions[order] + 0.001)
    assert order[coordinator.assignment].tolist() == [*range(count)]


def test_agents_that_hedge_have_targets_of_their_own():
    _, targets, _ = layout(80, 80)
    assert sorted(qagents.Coordinator(np.zeros((80, 2)), targets).assignment) == [*range(80)]
    teams = qagents.Coordinator(np.zeros((5, 2)), targets[:2], beta=2)
    assert sorted(teams.assignment) == [-1, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"positions": np.zeros((4, 2))}, "shape"),
        ({"positions": np.zeros((2, 5)), "active": [0, 1, 1, 1, 1]}, "shape"),
        ({"positions": np.full((5, 2), np.nan), "active": [0, 1, 1, 1, 1]}, r"positions\[1, 0\] is nan"),
        ({"positions": [["a", "b"]] * 5, "active": [0, 1, 1, 1, 1]}, "real numbers"),
        ({"time": 0.5}, "went back"),
        ({"time": np.nan}, "time"),
        ({"targets": np.zeros((4, 2))}, "targets must keep the shape"),
        ({"targets": np.full((5, 2), np.inf)}, "finite"),
        ({"active": [0, 1, 2, 3, 4]}, "True or False"),
        ({"active": [True]}, "each of the 5 agents"),
    ],
)
def test_a_refused_call_changes_nothing(wrong, cause):
    positions, targets, _ = layout(5, 5)
    tried, untried = (qagents.Coordinator(positions, targets) for _ in range(2))
    for coordinator in (tried, untried):
        coordinator.controls(positions, 1)
    with pytest.raises(qagents.InputError, match=cause):
        tried.controls(**{"positions": positions + 1, "time": 9, "targets": targets + 1} | wrong)
    assert np.array_equal(tried.controls(positions, 2), untried.controls(positions, 2))


def test_what_a_coordinator_cannot_do_is_said():
    starts, targets = paper_case("I")
    with pytest.raises(qagents.InputError, match="cannot be reached in time"):
        qagents.Coordinator(starts, targets, max_speed=0.5)
    with pytest.raises(qagents.InputError, match="no moving targets or lost agents"):
        qagents.Coordinator(starts, targets, method="fictitious").controls(starts, 0, targets + 1)


def test_nothing_is_compiled_after_a_coordinator_is_made():
    program = """
import numpy as np, qagents
from numba.core import event
rng = np.random.default_rng(0)
for count in (5, 90):
    positions, targets = rng.uniform(0, 9, (2, count, 2))
    coordinator = qagents.Coordinator(positions, targets, max_speed=2)
    with event.install_recorder("numba:compiler_lock") as compiled:
        for step in range(1100):
            moved, active = targets + 0.001 * max(step - 950, 0), np.arange(count) >= step // 1000
            positions += 0.01 * coordinator.controls(positions, 0.01 * step, moved, active)
            positions += rng.normal(0, 0.03, positions.shape)
            step % 100 or coordinator.assignment
    assert not compiled.buffer, count
"""
    subprocess.run([sys.executable, "-c", program], check=True)
