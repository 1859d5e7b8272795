"""`solve` against closed forms and grid solutions, and what it does with bad problems."""

import dataclasses
import os
import re
import subprocess
import sys
import warnings

import numpy as np
import pytest
import torch
from scipy.linalg import expm, solve_discrete_are

from classical.control import Policy, Problem, examples, linear, simulate, solve, solve_on_grid
from classical.errors import InputError, RunError


def gap(policy, optimal, value, start=None):
    return policy.simulate(start, paths=300, optimal=optimal, seed=1).excess.mean / value


def scalar_with(**changes):
    return dataclasses.replace(examples.scalar(), **changes)


@pytest.fixture(scope="module")
def scalar():
    return solve(examples.scalar(), seed=0)


def test_scalar_case_matches_the_closed_form(scalar):
    assert gap(scalar, examples.scalar_control, 1.363444) < 1e-5
    assert scalar.value([[0.0], [0.9]], 0.0) == pytest.approx([0.08272152, 1.363444], rel=0.02)
    assert scalar.cost.mean == pytest.approx(1.363444, rel=1e-3)
    assert scalar.gap.mean < 1e-4


def test_van_der_pol_matches_the_grid_and_no_tensor_takes_the_default_device():
    problem, starts = examples.van_der_pol(), [[0.7, -0.7], [1, 1], [0, 0]]
    grid = solve_on_grid(problem, [(-2.5, 2.5), (-3.75, 3.75)], nodes=41)
    assert grid.value(starts, 0) == pytest.approx([4.638380, 13.537511, 0.153271], rel=1e-4)
    with torch.device("meta"):
        policy = solve(problem, seed=0, device="cpu")
    assert gap(policy, grid, 4.638380) < 1e-4
    assert policy.value(starts, 0) == pytest.approx(grid.value(starts, 0), rel=0.02)


def test_delayed_choice_uses_the_noise():
    policy = solve(examples.delayed_choice(), seed=0)
    assert gap(policy, examples.delayed_choice_control, 1.517864) < 0.005
    x = np.linspace(-3, 3, 61)[:, None]
    for t in (0.0, 1.0, 1.4, 1.8, 1.95):
        assert policy.value(x, t) == pytest.approx(examples.delayed_choice_value(x, t), rel=0.02)
    # A planner that ignores noise would head for +1 at once.
    assert policy([0.3], 0.0) < 0


@pytest.mark.parametrize(("length", "duration", "money"), [(1e3, 1e3, 1e-9), (1e-3, 1 / 60, 1e12)])
def test_units_do_not_matter(scalar, length, duration, money):
    speed = length / duration
    problem = Problem(
        drift=lambda x, t: torch.zeros_like(x),
        running_cost=lambda x, t: money * (5 * (x[:, 0] / length - 100) ** 2 + 1000) / duration,
        terminal_cost=lambda x: money * 5 * (x[:, 0] / length - 100) ** 2,
        B=[[1]], sigma=0.1 * length / duration**0.5, R=money / duration / speed**2,
        horizon=5 * duration, box=[(99 * length, 101 * length)],
    )  # fmt: skip
    policy, x = solve(problem, seed=0), np.linspace(-1, 1, 5)[:, None]
    for t in (0, 4.9):
        assert policy((x + 100) * length, t * duration) / speed == pytest.approx(scalar(x, t), abs=0.02)
    assert policy.value((x + 100) * length, 0) / money - 5000 == pytest.approx(scalar.value(x, 0), abs=0.01)


def test_unstable_system_with_several_inputs_odd_noise_and_too_narrow_a_box():
    A, R = [[0, 1, 0], [3, 0, 1], [0, -1, 1]], [[1, 0.4], [0.4, 2]]
    plant = linear.LinearProblem(A=A, B=[[0, 0], [1, 0], [0.5, 1]], Q=1, R=R, Qf=2, sigma=[0, 0.4], horizon=3)
    matrix, exact, start = torch.tensor(A).float(), linear.riccati(plant), [1, 0, -0.5]
    problem = plant.as_problem([(-1, 1), (-0.2, 0.2), (-1, 1)], start=start)
    policy = solve(dataclasses.replace(problem, drift=lambda x, t: x @ matrix.T), seed=0)
    assert policy.region[1, 1] > 0.5
    assert gap(policy, exact, exact.value(start, 0)) < 2e-4
    assert policy.value(start, 0) == pytest.approx(exact.value(start, 0), rel=0.02)


def test_a_large_linear_problem_with_shifted_costs_has_the_riccati_solution():
    rng = np.random.default_rng(0)
    A, B, shift = rng.normal(size=(20, 20)) / 5, rng.normal(size=(20, 4)) / 2, rng.normal(size=20)
    plant = linear.LinearProblem(A=A, B=B, Q=1, R=[1, 2, 3, 4], Qf=2, sigma=[0, 0.2, 0.4, 0.6], horizon=2)
    exact, centred = linear.riccati(plant), plant.as_problem([(-1, 1)] * 20)
    # The same problem, seen from a frame that moves with the velocity `shift`.
    velocity = torch.tensor(shift)
    problem = dataclasses.replace(
        centred,
        drift=lambda x, t: centred.drift(x - t[:, None] * velocity, t) + velocity,
        running_cost=lambda x, t: centred.running_cost(x - t[:, None] * velocity, t),
        terminal_cost=lambda x: centred.terminal_cost(x - 2 * velocity),
        box=np.c_[-np.ones(20), np.linspace(1, 5, 20)],
    )
    policy, x = solve(problem, seed=0), rng.uniform(-1, 1, (10, 20))
    for t in (0.0, 1.3, 2.0):
        assert policy.value(x + t * shift, t) == pytest.approx(exact.value(x, t), rel=2e-3)
        assert policy(x + t * shift, t) == pytest.approx(exact(x, t), abs=0.01)
    with pytest.raises(RunError, match="diverged"):
        solve(dataclasses.replace(centred, terminal_cost=lambda x: -50 * (x * x).sum(1)), seed=0)


def test_time_varying_problem_with_an_angle_and_limits_matches_the_grid():
    problem = Problem(
        drift=lambda x, t: t.cos()[:, None] * x.sin(),
        running_cost=lambda x, t: 2 * (1 - (x[:, 0] - t).cos()),
        terminal_cost=lambda x: 0 * x[:, 0],
        B=[[1]], sigma=0.7, R=0.5, horizon=3, box=[(-np.pi, np.pi)], angles=[0], control_limits=[(-1, 1.5)],
    )  # fmt: skip
    policy, grid = solve(problem, seed=0), solve_on_grid(problem, problem.box)
    x = np.linspace(-3, 3, 13)[:, None]
    assert policy.value(x, 0) == pytest.approx(grid.value(x, 0), rel=0.02)
    assert gap(policy, grid, policy.cost.mean) < 1e-3
    assert (policy(x, 1).min(), policy(x, 1).max()) == (-1, 1.5)
    assert policy(x + 4 * np.pi, 1) == pytest.approx(policy(x, 1))


SOLVE_BRIEFLY = """
import hashlib
from classical.control import examples, solve
from classical.control.auto.settings import SETTINGS
for name, value in {"plan_work": 5e5, "path_efforts": (0.3,)}.items():
    object.__setattr__(SETTINGS, name, value)
policy = solve(examples.double_well(3), seed=0)
print(policy.cost, hashlib.sha256(policy(policy.region.T, 0.3).tobytes()).hexdigest())
"""


def test_the_same_seed_gives_the_same_policy_on_any_number_of_threads():
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", SOLVE_BRIEFLY], env=os.environ | dict.fromkeys(names, count)
        )
        for count in "14"
    )
    assert first == second


def test_solving_leaves_torch_alone(scalar):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        assert solve(examples.scalar(), seed=0)([0.5], 1.0) == scalar([0.5], 1.0)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize(
    "changes",
    [
        {"sigma": 0, "start": [0]},
        {"running_cost": lambda x, t: torch.zeros_like(t), "terminal_cost": lambda x: x.new_zeros(len(x))},
    ],
)
def test_nothing_to_do_is_no_failure(changes):
    policy = solve(scalar_with(horizon=1, **changes), seed=0)
    assert policy.cost.mean == pytest.approx(0, abs=1e-5)
    assert policy([0.0], 0.5) == pytest.approx(0, abs=1e-3)


def test_a_brief_waypoint_and_a_start_outside_the_box_are_resolved():
    problem = scalar_with(
        running_cost=lambda x, t: 20 * (x[:, 0] - 1) ** 2 * (-(((t - 1) / 0.12) ** 2)).exp(),
        horizon=2, start=[-3],
    )  # fmt: skip
    policy, grid = solve(problem, seed=0), solve_on_grid(problem, [(-7, 7)], nodes=57, frames=400)
    assert policy.region[0, 0] <= -3
    assert policy.cost.mean == pytest.approx(grid.value([[-3]], 0)[0], rel=2e-3)


@pytest.mark.parametrize(
    "changes",
    [
        {"terminal_cost": lambda x: -5 * x[:, 0] ** 2, "running_cost": lambda x, t: -(x[:, 0] ** 2)},
        {"drift": lambda x, t: x**3, "control_limits": [(-0.01, 0.01)], "horizon": 2},
    ],
)
def test_a_problem_with_no_solution_gives_no_policy(changes):
    with pytest.raises(RunError, match="diverged"):
        solve(scalar_with(**changes), seed=0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"drift": lambda x, t: x[:, 0]}, "drift must return the shape"),
        ({"drift": lambda x, t: x * t}, "drift must return the shape"),
        ({"drift": lambda x: x}, r"drift must be a function of \(x, t\)"),
        ({"drift": lambda x, u: u[:, None] - x}, r"drift must be a function of \(x, t\), not of \(x, u\)"),
        ({"running_cost": lambda t, x: x}, r"running_cost must be .* not of \(t, x\)"),
        ({"running_cost": lambda x, t: x**2}, "running_cost must return the shape"),
        ({"running_cost": lambda x, t: 0.0}, "running_cost must return a real torch tensor"),
        ({"running_cost": lambda x, t: 1 / (5 - t)}, "running_cost returned inf at .* t = 5"),
        ({"terminal_cost": lambda x: x[:, 0].log()}, "terminal_cost returned nan at x = "),
        ({"terminal_cost": lambda x: x[:, 3]}, "terminal_cost failed .* IndexError"),
        ({"terminal_cost": lambda x: np.cos(x.tolist())[:, 0]}, 'give arrays="numpy"'),
        ({"arrays": "numpy", "drift": lambda x, t: x.tolist()}, "drift must return a real NumPy array"),
        ({"arrays": "jax"}, "arrays must be"),
        ({"B": lambda x, t: x}, r"B must return one matrix for each state, \(batch, rows, columns\)"),
        ({"B": lambda x, t: torch.ones(len(x), 2, 1)}, "box must list one .* for each of the 2 states"),
        ({"sigma": lambda x, t: torch.ones(len(x), 2, 1)}, "sigma must return the shape"),
        ({"sigma": lambda x, t: x[:, :, None].sqrt()}, r"sigma returned \[\[nan"),
        ({"running_cost": lambda x, t: x[:, 0] ** 2 + (x**2).sum()}, "running_cost .* check the axis"),
        ({"drift": lambda x, t: torch.randn_like(x)}, "drift .* Noise belongs in sigma"),
        ({"angles": [0]}, "running_cost changes when 2π"),
        ({"box": [(1, -1)]}, r"box\[0\] must have low < high"),
        ({"R": -1}, "R must be symmetric and positive definite"),
        ({"sigma": [1, 2]}, "sigma must have the shape"),
        ({"control_limits": [(1, -1)]}, "control_limits must list"),
        ({"horizon": 1e6}, "fastest time constant"),
    ],
)
def test_bad_problems_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        solve(scalar_with(**changes), seed=0)


def test_an_absent_device_is_refused():
    with pytest.raises(InputError, match=r"finds \d+ CUDA devices"):
        solve(examples.scalar(), device="cuda:99")


@pytest.mark.parametrize("hold", [0.1, 0.7])
def test_a_held_policy_is_close_to_the_sampled_data_regulator(scalar, hold, tmp_path):
    # Far from the horizon, the best held control solves a discrete Riccati equation.
    effort, cross = hold / 2 + 5 * hold**3 / 3, 5 * hold**2 / 2
    P = solve_discrete_are(1, hold, 5 * hold, effort, s=cross).item()
    gain = (hold * P + cross) / (effort + hold**2 * P)
    held, x = scalar.held(hold), np.array([[-0.8], [0.4]])
    assert held(x, hold) == pytest.approx(-gain * x, rel=0.03 if hold < 0.5 else 0.2)
    assert held(x, hold) == pytest.approx(held(x, [hold, hold]))
    plain = scalar.simulate(hold=hold, optimal=examples.scalar_control, seed=1).excess.mean
    excess = held.simulate(optimal=examples.scalar_control, seed=1).excess.mean
    assert excess < 0.5 * plain
    assert held.excess.mean == pytest.approx(excess, rel=0.1)
    held.save(tmp_path)
    assert np.array_equal(Policy.load(tmp_path)(x, 1.234), held(x, 1.234))
    with pytest.raises(InputError, match="already has the hold"):
        held.held(0.2)


def test_values_hold_over_the_whole_box_and_survive_saving(tmp_path):
    one = solve_on_grid(examples.double_well(), [(-3, 3)], nodes=121)
    with torch.device("meta"):  # No tensor may take the default device.
        solve(examples.double_well(10), seed=0).save(tmp_path)
    policy, x = Policy.load(tmp_path), np.random.default_rng(0).uniform(-2, 2, (500, 10))
    for t in (0.0, 0.5):
        truth = one.value(x.reshape(-1, 1), t).reshape(x.shape).sum(1)
        assert np.quantile(abs(policy.value(x, t) / truth - 1), 0.95) < 0.02
    optimal = lambda x, t: one(x.reshape(-1, 1), t).reshape(x.shape)  # noqa: E731
    assert simulate(examples.double_well(10), policy, optimal=optimal, seed=1).excess.mean < 1e-3 * 22.427


def test_policies_check_their_arguments(scalar):
    x = np.linspace(-1, 1, 9000)[:, None]
    assert scalar(x, np.full(9000, 2.0))[-1] == pytest.approx(scalar([1.0], 2.0))
    assert scalar.value(x, 5 + 1e-9).shape == (9000,)
    with pytest.raises(InputError, match="t must be from 0 to the horizon"):
        scalar(x, 5.1)
    with pytest.raises(InputError, match=r"x must have the shape \(batch, 1\)"):
        scalar(x[:, 0], 0)


WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from classical.control import Policy, examples, linear, solve
from classical.errors import InputError
linear.iterate(linear.scalar_example(), tau=0.1)
print(Policy.load(sys.argv[1])([[0.5]], 1.0).item())
try:
    solve(examples.scalar())
except InputError as error:
    print(error)
"""


def test_a_saved_policy_runs_without_torch(scalar, tmp_path):
    scalar.save(tmp_path)
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, tmp_path], capture_output=True, text=True, check=True
    )
    control, message = run.stdout.splitlines()
    assert float(control) == pytest.approx(scalar([[0.5]], 1.0).item())
    assert 'pip install ".[control]"' in message


def test_saving_and_loading_refuse_what_does_not_fit(scalar, tmp_path):
    scalar.save(tmp_path)
    assert Policy.load(tmp_path, examples.scalar()).simulate(seed=0).cost == scalar.simulate(seed=0).cost
    with pytest.raises(InputError, match="already holds"):
        scalar.save(tmp_path)
    with pytest.raises(InputError, match="drift, running_cost and terminal_cost"):
        Policy.load(tmp_path).simulate()
    with pytest.raises(InputError, match="does not fit"):
        Policy.load(tmp_path, examples.pendulum())
    text = (tmp_path / "policy.json").read_text()
    for key, value in (("horizon", "0"), ("mean", "null")):
        (tmp_path / "policy.json").write_text(re.sub(f'"{key}": [^,]*', f'"{key}": {value}', text))
        with pytest.raises(InputError, match="damaged"):
            Policy.load(tmp_path)
    (tmp_path / "policy.json").write_text(text)
    np.savez(tmp_path / "policy.npz", weights=np.zeros(3))
    with pytest.raises(InputError, match="damaged"):
        Policy.load(tmp_path)


@pytest.mark.parametrize(
    ("A", "Qf", "hold"),
    [([[0, 1], [4, 0]], 1, 1.0), (np.eye(3, k=1), 1000, 0.5), (np.eye(3, k=1), 1000, 0.02)],
)
def test_a_held_linear_quadratic_policy_is_the_best_held_control(A, Qf, hold):
    n = len(A)
    B, weights, start = np.eye(n)[:, -1:], np.diag([1] * n + [0.01]), np.full(n, 0.7)
    plant = linear.LinearProblem(A=A, B=B, Q=1, R=0.02, Qf=Qf, sigma=0, horizon=2)
    # Van Loan's integral gives a hold's cost in (x, u), for the discrete Riccati recursion.
    joint = np.vstack([np.c_[A, B], np.zeros(n + 1)])
    blocks = expm(hold * np.block([[-joint.T, weights], [0 * joint, joint]]))
    step, P = blocks[n + 1 :, n + 1 :], Qf * np.eye(n)
    for _ in range(round(2 / hold)):
        H = step.T @ blocks[: n + 1, n + 1 :] + step[:n].T @ P @ step[:n]
        P = H[:n, :n] - np.outer(H[n, :n], H[n, :n]) / H[n, n]
    policy = solve(plant.as_problem([(-1, 1)] * n, start=start), seed=0)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        assert policy.held(hold).cost.mean == pytest.approx(start @ P @ start, rel=0.002)
