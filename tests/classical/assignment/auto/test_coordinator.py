"""`auto`, against the exact optimum and SciPy's solver."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from classical.assignment.auto.coordinator import Auto
from classical.assignment.hungarian import Hungarian
from classical.assignment.optimum import optimum
from classical.assignment.simulation import simulate
from classical.assignment.swarm import checked_swarm, paper_case

SIDE = 9
COUNT = SIDE**2


def lattice(count=COUNT):
    return np.column_stack(np.divmod(np.arange(count), SIDE)) + np.random.default_rng(0).uniform(
        -0.2, 0.2, (count, 2)
    )


def scatter(count=COUNT, dimensions=2, seed=1):
    return np.random.default_rng(seed).uniform(0, SIDE, (count, dimensions))


def both_costs(swarm, runs=1):
    return [
        simulate(swarm, steering, runs, seed=0).steadied_costs.mean()
        for steering in (lambda runs: Auto(swarm, runs), lambda runs: Hungarian(swarm))
    ]


@pytest.mark.parametrize(
    "layout", [paper_case("I"), paper_case("II"), paper_case("III"), (scatter(8), scatter(12, seed=2))]
)
def test_auto_is_within_a_quarter_percent_of_the_stepped_optimum(layout):
    swarm = checked_swarm(*layout)
    runs = simulate(swarm, lambda runs: Auto(swarm, runs), 200, seed=0)
    assert runs.steadied_costs.mean() == pytest.approx(optimum(swarm).stepped, rel=0.0025)


@pytest.mark.parametrize(
    ("agents", "targets", "saving"),
    [
        pytest.param(scatter(), lattice(), 0.02, id="scattered"),
        pytest.param(np.full((COUNT, 2), 4.0), lattice(), 0.02, id="clumped"),
        pytest.param(np.zeros((COUNT, 2)), 30 * lattice(), 0, id="clumped, with far targets"),
        pytest.param(np.full((50, 2), 3.0), lattice(150), 0.01, id="clumped, with spare targets"),
        pytest.param(scatter(), scatter(120, seed=2), 0.02, id="spare targets"),
        pytest.param(
            scatter(dimensions=3) / 2, scatter(dimensions=3, seed=2) / 2, 0.02, id="three dimensions"
        ),
        pytest.param(scatter() / 8, lattice() / 8, 0.05, id="dense"),
        pytest.param(
            np.repeat(8 * scatter(3), 27, 0),
            np.tile(8 * scatter(9, seed=2), (9, 1)) + lattice() / 2,
            0,
            id="far groups",
        ),
        pytest.param(scatter() + 1e9, lattice() + 1e9, 0.02, id="far from the origin"),
    ],
)
def test_large_swarms_cost_less_than_with_scipy_at_each_step(agents, targets, saving):
    auto, hungarian = both_costs(checked_swarm(agents, targets), runs=2)
    assert auto < (1 - saving) * hungarian


@pytest.mark.parametrize("size", [12, COUNT])
@pytest.mark.parametrize("layout", ["scattered", "one point", "spare", "coinciding targets", "huge"])
def test_with_no_noise_auto_finds_the_best_matching(size, layout):
    agents, targets = {
        "scattered": (scatter(size), lattice(size)),
        "one point": (np.zeros((size, 2)), lattice(size + 5)),
        "spare": (scatter(size), scatter(size + 9, seed=2)),
        "coinciding targets": (scatter(size), np.repeat(lattice(size // 3), 3, axis=0)),
        "huge": (1e60 * scatter(size), 1e60 * lattice(size)),
    }[layout]
    swarm, distances = (
        checked_swarm(agents, targets, variance=0, dt=0.1),
        cdist(agents, targets, "sqeuclidean"),
    )
    runs = simulate(swarm, lambda runs: Auto(swarm, runs), 1, seed=0)
    assert runs.costs[0] == pytest.approx(distances[linear_sum_assignment(distances)].sum() / 20.02, rel=1e-5)


def test_noise_that_rounding_hides_does_not_leave_agents_undecided():
    swarm = checked_swarm(np.full((4, 2), 1e41), 1e40 * lattice(4), dt=0.5)
    auto, hungarian = both_costs(swarm)
    assert auto == pytest.approx(hungarian)


@pytest.mark.parametrize("spare", [0, 2])
@pytest.mark.parametrize("count", [20, 120])
def test_an_agent_that_must_cross_a_wide_gap_sets_off_at_once(count, spare):
    agents, targets = scatter(count), lattice(count + spare)
    agents[count // 2 + 1 :] += 100
    targets[count // 2 :] += 100
    auto, hungarian = both_costs(checked_swarm(agents, targets, dt=0.02))
    assert auto < 1.002 * hungarian


def test_small_errors_along_a_chain_of_targets_do_not_add_up():
    agents, targets = (
        np.outer(np.arange(15), [1, 1]) / 3 + 50,
        5 * np.random.default_rng(1).normal(size=(16, 2)) ** 5,
    )
    auto, hungarian = both_costs(checked_swarm(agents, targets, variance=1e-3, horizon=0.1, dt=1e-3))
    assert auto <= hungarian * (1 + 1e-4)


def test_grouped_targets_give_the_aims_of_a_dense_balancing():
    rng = np.random.default_rng(0)
    agents, targets = rng.normal(4, 0.4, (400, 2)), rng.uniform(0, SIDE, (400, 2))
    logits = -cdist(agents, targets, "sqeuclidean") / 1.001
    for _ in range(60):
        logits -= logsumexp(logits, axis=0)
        logits -= logsumexp(logits, axis=1, keepdims=True)
    aims = Auto(checked_swarm(agents, targets), 1).aims(agents[None], 10.01, 0.01)[0]
    dense = np.exp(logits) @ targets
    assert ((aims - dense) ** 2).mean() < 0.01 * dense.var()


def test_auto_recovers_when_the_agents_are_moved_about():
    swarm = checked_swarm(scatter(), lattice())
    steering = Auto(swarm, 1)
    for remaining in (10.01, 9.0, 0.3, 0.2):
        positions = scatter(seed=round(10 * remaining))
        for _ in range(8):
            aims = steering.aims(positions[None], remaining, 0.01)[0]
        distances = cdist(positions, swarm.targets, "sqeuclidean")
        assert aims.mean(axis=0) == pytest.approx(swarm.targets.mean(axis=0), abs=0.1)
        assert ((aims - positions) ** 2).sum() < 1.05 * distances[linear_sum_assignment(distances)].sum()


@pytest.mark.parametrize("count", [10, COUNT])
@pytest.mark.parametrize(("radius", "steps"), [(0, 3), (0, 4), (0, 10), (0.1, 5), (0.1, 10)])
def test_long_steps_from_a_clump_are_not_spent_hedging(count, radius, steps):
    agents = radius * np.random.default_rng(3).normal(size=(count, 2))
    swarm = checked_swarm(agents, 3 * (scatter(count) - SIDE / 2), variance=0.01, dt=10 / steps)
    auto, hungarian = both_costs(swarm, runs=2000 // count)
    assert auto < 1.003 * hungarian
