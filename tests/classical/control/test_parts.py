"""The critic's derivatives, the integrator, the sampler and the grid solver, against independent truth."""

import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from classical.control import examples, linear, lqr, metropolis, probing, simulate, solve_on_grid
from classical.control.critic import Critic
from classical.control.fitting import Targets
from classical.control.jacobian import weight_jacobian
from classical.control.law import Law
from classical.control.sizing import quadratic_layout
from classical.control.survey import survey
from classical.control.system import System


def random_critic():
    rng, problem = np.random.default_rng(0), examples.pendulum()
    layout = quadratic_layout(
        survey(System(problem), problem.box, rng), problem.box, np.array([2 * np.pi, 0])
    )
    layout = dataclasses.replace(layout, ridges=3, hidden=(4, 3), heads=5)
    weights = torch.tensor(rng.normal(size=layout.parameters))
    critic = Critic.create(layout, weights, rng.normal(size=layout.knots), rng.normal(size=2 * layout.knots))
    return critic, torch.tensor(rng.normal(size=(5, 2))), rng.uniform(0, 5, 5)


def test_the_gradient_is_that_of_the_value_on_both_libraries():
    critic, x, times = random_critic()
    (truth,) = torch.autograd.grad(critic.value_at(x.requires_grad_(), times).sum(), x)
    for each, states in ((critic, x.detach()), (critic.on_numpy(), x.detach().numpy())):
        assert np.asarray(each.gradient_at(states, each.at(times))) == pytest.approx(truth.numpy())


def test_the_weight_jacobian_is_that_of_autograd():
    critic, x, times = random_critic()
    moment, emphasis = critic.at(times), 1 + torch.arange(15.0, dtype=torch.float64).view(5, 3)
    targets = Targets(x, times, x[:, 0], x)
    truth = torch.autograd.functional.jacobian(
        lambda weights: targets.predicted_rows(critic.with_weights(weights), moment) * emphasis,
        critic.weights,
    )
    ours = weight_jacobian(critic, critic.features(x, moment), moment, emphasis)
    assert torch.allclose(ours, truth)


@given(st.integers(0, 10**6))
def test_the_limited_control_minimises_the_hamiltonian(seed):
    rng = np.random.default_rng(seed)
    root, B, gradient = rng.normal(size=(3, 3)), rng.normal(size=(2, 3)), 3 * rng.normal(size=2)
    R, limits = root @ root.T + np.eye(3), np.array([[-1, 0.5], [0, np.inf], [-0.2, 0.2]])
    upper = np.linalg.cholesky(R).T
    truth = optimize.lsq_linear(upper, -np.linalg.solve(upper.T, B.T @ gradient), limits.T, method="bvls").x
    assert Law.create(B, R, limits)(gradient[None])[0] == pytest.approx(truth, abs=1e-5)


def test_simulated_costs_match_the_closed_form_with_and_without_noise():
    problem = dataclasses.replace(examples.scalar(), sigma=0.5)
    noisy = simulate(problem, examples.scalar_control, paths=4000, seed=0).cost
    assert abs(noisy.mean - (1.58113883 * 0.81 + 25 * 0.08272152)) < 1.5 * noisy.margin < 0.05
    quiet = simulate(problem, examples.scalar_control, paths=1, noise=False)
    assert quiet.costs[0] == pytest.approx(1.58113883 * 0.81, rel=1e-3)
    assert quiet.states[0, :, 0] == pytest.approx(0.9 * np.exp(-np.sqrt(10) * quiet.times), abs=1e-3)


def test_the_excess_of_a_poor_controller_is_its_extra_cost():
    problem = examples.scalar()
    paths = simulate(problem, lambda x, t: -x, paths=1, noise=False, optimal=examples.scalar_control)
    assert paths.excess.mean == pytest.approx(paths.costs[0] - 1.58113883 * 0.81, rel=2e-3)


def test_a_held_controller_is_asked_once_a_period_and_limits_bind():
    asked = []

    def controller(x, t):
        asked.append(t)
        return -10 * x

    problem = dataclasses.replace(examples.scalar(), control_limits=[(-0.1, 0.1)])
    paths = simulate(problem, controller, paths=1, noise=False, hold=0.3)
    assert asked == pytest.approx(np.arange(17) * 0.3)
    assert paths.states[0, -1, 0] == pytest.approx(0.9 - 0.5)


def test_lqr_of_a_linear_problem_is_optimal():
    x = np.array([[0.5, -1.0]])
    problem = linear.vector_example()
    assert lqr(problem.as_problem([(-1, 1)] * 2))(x, 4.0) == pytest.approx(linear.riccati(problem)(x, 4.0))


def test_the_grid_matches_a_closed_form_and_reference_values():
    choice, x = solve_on_grid(examples.delayed_choice(), [(-6, 6)], nodes=241), np.array([[0.0], [0.8]])
    assert choice.value(x, 0) == pytest.approx(examples.delayed_choice_value(x, 0), rel=1e-3)
    assert choice(x, 1.5) == pytest.approx(examples.delayed_choice_control(x, 1.5), abs=2e-3)
    assert solve_on_grid(examples.double_well(), [(-3, 3)]).value([[-1]], 0) == pytest.approx(
        2.2427, rel=1e-3
    )


def test_the_temperature_is_the_lambda_of_eq_56():
    two_inputs = dataclasses.replace(examples.double_well(2), R=[1, 4], sigma=[0.6, 0.3])
    assert two_inputs.temperature == pytest.approx(0.36)
    assert dataclasses.replace(two_inputs, sigma=0.6).temperature is None


def one_step(chains):
    """One step of 0.1 from x = 1 under σ = 1, with J(end) = 5y²: every path integral is Gaussian."""
    system = System(dataclasses.replace(examples.scalar(), sigma=1))

    def action(velocities):
        return 0.05 * velocities[0, :, 0] ** 2 + 5 * (1 + 0.1 * velocities[0, :, 0]) ** 2

    return system, action, np.full((1, chains), 0.1)


def test_table_3_1_repaired_samples_around_the_optimal_control():
    system, action, lengths = one_step(2000)
    start = torch.zeros((1, 2000, 1), dtype=torch.float64)
    mean, acceptance = metropolis.sample_paths(
        system, action, start, lengths, 1.5, np.random.default_rng(0), 80
    )
    assert float(mean.mean()) == pytest.approx(-5, abs=0.06)
    assert 0.3 < acceptance < 0.6


def test_eq_135_needs_the_log_of_a_mean_exponential():
    system, action, lengths = one_step(2000)
    controls = torch.full((1, 2000, 1), -5.0, dtype=torch.float64)
    values = metropolis.free_energy(system, action, controls, lengths, np.random.default_rng(0))
    # The mean action over optimal paths, as printed, would be 2.5 + λ/2.
    assert float(values.mean()) == pytest.approx(2.5 + np.log(2) / 2, abs=0.02)


def test_angles_are_found_in_any_unit():
    pendulum = examples.pendulum()
    scale = torch.tensor([np.pi / 180, 1], dtype=torch.float64)
    in_degrees = dataclasses.replace(
        pendulum,
        drift=lambda x, t: pendulum.drift(x * scale, t) / scale,
        running_cost=lambda x, t: pendulum.running_cost(x * scale, t),
        terminal_cost=lambda x: pendulum.terminal_cost(x * scale),
        box=[(-90, 200), (-5, 5)],
        angles=(),
    )
    assert probing.find_periods(System(in_degrees), np.random.default_rng(0)).tolist() == [360, 0]


@pytest.mark.parametrize(
    ("cost", "is_rough"),
    [
        (lambda x: (x[:, 0] > 0.3).double(), True),
        (lambda x: x[:, 0].detach() ** 2, True),
        (lambda x: torch.from_numpy(x.numpy()[:, 0] ** 2), True),
        (lambda x: x[:, 0].abs(), False),
        (lambda x: (50 * x[:, 0]).sigmoid(), False),
        (lambda x: x.new_zeros(len(x)), False),
    ],
)
def test_functions_that_autograd_cannot_follow_get_differences(cost, is_rough):
    system = System(dataclasses.replace(examples.scalar(), terminal_cost=cost))
    probing.blur_rough_functions(system, np.random.default_rng(0))
    assert (system.terminal_cost.blur is not None) == is_rough
    if is_rough:
        x = torch.linspace(0, 1, 2001, dtype=torch.float64)[:, None].requires_grad_()
        assert float(torch.autograd.grad(system.terminal_cost(x).sum(), x)[0].mean()) == pytest.approx(
            1, abs=0.02
        )
