"""The table that finishes a critic of a few states, against smooth functions, closed forms and grids."""

import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import trapezoid

from classical.control import Policy, Problem, examples, linear, polishing, solve, solve_on_grid
from classical.control.critic import Critic
from classical.control.judging import judge
from classical.control.lattice import Lattice
from classical.control.sizing import quadratic_layout
from classical.control.survey import survey
from classical.control.system import System
from classical.control.table import Table
from classical.control.tabulating import tabulated
from classical.errors import InputError


def zero_critic(system):
    box = system.problem.box
    layout = quadratic_layout(survey(system, box, np.random.default_rng(0)), box, np.zeros(len(box)))
    return Critic.zero(layout, system.B.float())


@given(seed=st.integers(0, 2**32), states=st.integers(1, 3))
def test_a_table_gives_a_smooth_function_and_its_gradient_on_both_libraries(seed, states):
    rng = np.random.default_rng(seed)
    widths = 10 ** rng.uniform(-3, 3, states)
    waves, phase = rng.uniform(-2, 2, states) / widths, rng.uniform(0, 6)
    lattice = Lattice(np.outer(widths, [1, 2]), np.zeros(states), 24)
    frames = np.array([lattice.spline(size * np.sin(lattice.nodes @ waves + phase)) for size in (0, 1, 4)])
    x, times = widths * rng.uniform(1.3, 1.7, (6, states)), rng.uniform(0, 4, 6)
    angles = x @ waves + phase
    truth = times[:, None] * np.c_[np.sin(angles), np.cos(angles)[:, None] * waves * widths]
    for convert in (np.asarray, torch.tensor):
        table = Table(lattice, np.array([0.0, 1, 4]), convert(frames))
        found = np.asarray(table.look_up(convert(x), table.at(times)))
        assert found * [1, *widths] == pytest.approx(truth, abs=2e-3)
        alone = np.asarray(table.look_up(convert(x[0]), table.at(np.array(times[0]))))
        assert alone == pytest.approx(found[0])


def test_a_table_closes_around_an_angle_and_is_level_beyond_other_ends():
    lattice = Lattice(np.array([[0.0, 360], [-1, 1]]), np.array([360.0, 0]), 36)
    angle, height = lattice.nodes.T
    table = Table(lattice, np.zeros(1), lattice.spline(np.sin(np.radians(angle) + 1) + height)[None])
    x = np.array([[-721.0, 5], [0, 1e9], [359.5, -3], [1e4, -1]])
    turned = np.radians(x[:, 0]) + 1
    truth = np.c_[np.sin(turned) + np.sign(x[:, 1]), np.radians(np.cos(turned)), np.zeros(4)]
    assert table.look_up(x, table.at(np.array(0.0))) == pytest.approx(truth, abs=1e-5)


@pytest.mark.parametrize("period", [0.0, 2.0])
def test_ripples_are_what_alternates_from_node_to_node(period):
    lattice = Lattice(np.array([[-1.0, 1]]), np.array([period]), 40)
    smooth, teeth = np.sin(np.pi * lattice.nodes[:, 0] + 1), (-1.0) ** np.arange(41)
    inner = slice(None) if period else slice(3, -3)
    assert lattice.ripples(smooth + teeth)[inner, 0] == pytest.approx(teeth[inner], abs=1e-6)
    assert abs(lattice.ripples(smooth)).max() < 2e-4


def test_a_sweep_from_a_zero_critic_finds_the_riccati_value_under_correlated_noise():
    sigma = [[0.5, 0.2, 0.1], [0.3, -0.4, 0]]
    plant = linear.LinearProblem(A=[[0, 1], [-1, 0]], B=np.eye(2), Q=1, R=1, Qf=0.5, sigma=sigma, horizon=1)
    system, exact = System(plant.as_problem([(-4, 4)] * 2)), linear.riccati(plant)
    lattice = Lattice(system.problem.box, np.zeros(2), 48)
    critic = tabulated(system, zero_critic(system), lattice).on_numpy()
    x = np.array([[0.0, 0], [1, -0.5], [0.3, 0.9]])
    for t in (0.0, 0.6):
        assert critic.value_at(x, np.array(t)) == pytest.approx(exact.value(x, t), rel=5e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_table_is_kept_only_if_sampled_paths_bear_it_out(monkeypatch, sign):
    def signed(*arguments):
        critic = tabulated(*arguments)
        table = dataclasses.replace(critic.table, coefficients=sign * critic.table.coefficients)
        return dataclasses.replace(critic, table=table)

    monkeypatch.setattr(polishing, "tabulated", signed)
    system = System(dataclasses.replace(examples.scalar(), horizon=0.5))
    verdict = polishing.polished(system, judge(system, zero_critic(system), None, 0))
    assert (verdict.critic.table is not None) == (verdict.appraiser is not None) == (sign == 1)


@pytest.fixture(scope="module")
def pendulum():
    return solve(examples.pendulum(), seed=0)


def test_the_pendulum_matches_the_grid_across_its_ridges_at_all_times(pendulum):
    grid = solve_on_grid(examples.pendulum(), [(-np.pi, np.pi), (-8, 8)], nodes=101)
    assert grid.value([[np.pi, 0]], 0)[0] == pytest.approx(26.125, rel=1e-3)
    x = np.random.default_rng(0).uniform([-np.pi, -5], [np.pi, 5], (1000, 2))
    for t in (0.0, 1.2, 2.5, 3.5, 4.4):
        assert pendulum.value(x, t) == pytest.approx(grid.value(x, t), rel=0.02)
    assert pendulum.simulate(paths=200, optimal=grid, seed=1).excess.mean < 5e-4 * 26.125


def test_a_table_survives_saving_and_a_damaged_one_is_refused(pendulum, tmp_path):
    held = pendulum.held(0.05)
    held.save(tmp_path)
    loaded, x = Policy.load(tmp_path), np.array([[3.0, 0.2], [-40, 9]])
    assert np.array_equal(loaded(x, 1.0), held(x, 1.0))
    assert np.array_equal(loaded.value(x, 1.0), held.value(x, 1.0))
    assert loaded(x[:1], [1.0]) == pytest.approx(held(x, 1.0)[:1])
    assert loaded(x[:0], 1.0).shape == (0, 1)
    with np.load(tmp_path / "policy.npz") as file:
        whole = dict(file)
    holed = whole["table"].copy()
    holed[5, 5, 5] = np.nan
    for changes in (
        *({"table": table} for table in (whole["table"][1:], whole["table"][:, :3, :3], holed, None)),
        {"table_times": whole["table_times"] / 2},
        {"table_bounds": whole["table_bounds"][:, ::-1]},
    ):
        arrays = {key: array for key, array in (whole | changes).items() if array is not None}
        np.savez(tmp_path / "policy.npz", **arrays)
        with pytest.raises(InputError, match="damaged"):
            Policy.load(tmp_path)


def test_a_pole_beside_the_box_does_not_spoil_the_values():
    def chemostat(x, t):
        growth = 0.5 * x[:, 0] * x[:, 1] / (0.2 + x[:, 1])
        return torch.stack([growth - x[:, 0] / 4, (2 - x[:, 1]) / 4 - 2 * growth], 1)

    def cost(x, t=None):
        return 5 * (x[:, 0] - 1.2) ** 2 + 0.1

    problem = Problem(
        drift=chemostat, running_cost=cost, terminal_cost=cost, B=[[0], [1]], sigma=0.02, R=2, horizon=10,
        box=[(0.2, 1.6), (0.05, 2)], control_limits=[(0, 1)],
    )  # fmt: skip
    policy, grid = solve(problem, seed=0), solve_on_grid(problem, [(0.05, 2), (-0.03, 3.2)], nodes=81)
    x = np.random.default_rng(0).uniform(*problem.box.T, (500, 2))
    for t in (0.0, 9.0):
        assert policy.value(x, t) == pytest.approx(grid.value(x, t), rel=0.01)


@pytest.mark.parametrize(
    ("cost", "tolerance"),
    [
        (lambda x: 2 * (1 - (-((x[:, 0] - 1) ** 2) / 0.05).exp()), 0.01),
        (lambda x: 2.0 * ((x[:, 0] - 1).abs() > 0.5), 0.03),
    ],
)
def test_a_goal_on_flat_ground_is_found(cost, tolerance):
    problem = Problem(
        drift=lambda x, t: 0 * x, running_cost=lambda x, t: 0 * t, terminal_cost=cost,
        B=[[1]], sigma=0.6, R=1, horizon=1, box=[(-2, 3)], start=[0],
    )  # fmt: skip
    # With no drift, J is −λ·log E exp(−φ/λ) over free paths.
    ends = np.linspace(-4, 4, 8001)
    density = np.exp(-(ends**2) / 0.72) / np.sqrt(0.72 * np.pi)
    least = -0.36 * np.log(
        trapezoid(density * np.exp(-cost(torch.tensor(ends[:, None])).numpy() / 0.36), ends)
    )
    policy = solve(problem, seed=0)
    assert policy.cost.mean == pytest.approx(least, abs=policy.cost.margin + tolerance * least)
    assert policy.value([0.0], 0.0) == pytest.approx(least, rel=tolerance)
