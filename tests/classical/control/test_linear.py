"""The linear iterations and the errata of §3.4, against closed forms and brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, optimize

from classical.control import examples, linear
from classical.control.dissertation.iterations import discrete_riccati_step
from classical.errors import InputError, RunError

CASE_A = linear.LinearProblem(A=0, Q=5, R=1, Qf=5, sigma=0.1, horizon=5)


def test_riccati_matches_the_closed_form_and_the_reference_matrix():
    scalar = linear.riccati(linear.scalar_example())
    assert scalar.T[:, 0, 0] == pytest.approx(2.5 / (1 + 5 * (5 - scalar.times)), rel=1e-7)
    vector = linear.riccati(linear.vector_example())
    assert vector.T[0] == pytest.approx(np.array([[3.462059, 2.881055], [2.881055, 3.864887]]), abs=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_riccati_over_a_long_horizon_is_the_algebraic_solution(seed, states):
    rng = np.random.default_rng(seed)
    A, B = rng.normal(size=(states, states)), np.eye(states) + 0.1 * rng.normal(size=(states, states))
    solution = linear.riccati(linear.LinearProblem(A=A, B=B, Q=1, R=0.5, Qf=0, horizon=12))
    assert solution.T[0] == pytest.approx(
        linalg.solve_continuous_are(A, B, np.eye(states), np.eye(states) / 4), abs=1e-5
    )


def test_eq_97_the_noise_term_has_no_half():
    assert linear.riccati(CASE_A).value([[0.0], [1.0]], 0) == pytest.approx(
        [0.08272152, 1.66386035], rel=1e-5
    )


def test_eq_139_corrected_is_the_riccati_control():
    solution = linear.riccati(CASE_A)
    for t in (0, 4.5, 4.9, 5):
        assert examples.scalar_control(np.array([[0.7]]), t) == pytest.approx(solution([[0.7]], t), rel=1e-4)


def test_eq_95_and_122_one_step_is_the_least_cost_over_controls():
    problem, tau = linear.vector_example(), 0.2
    T, x = np.array([[3.0, 1.0], [1.0, 2.0]]), np.array([0.8, -0.3])

    def cost(u):
        after = x + tau * (problem.A @ x + u)
        return tau * (x @ problem.Q @ x + u @ problem.R @ u / 2) + after @ T @ after

    least = optimize.minimize(cost, np.zeros(2)).fun
    assert x @ discrete_riccati_step(problem, T, tau) @ x == pytest.approx(least, rel=1e-8)
    scalar = discrete_riccati_step(linear.scalar_example(), np.array([[2.5]]), tau)
    assert scalar.item() == pytest.approx(2.5 / (1 + 2 * tau * 2.5))


def test_eq_115_the_gain_is_the_slope_of_the_gaussian_integral():
    problem, tau, T = linear.vector_example(), 0.1, np.array([[3.0, 1.0], [1.0, 2.0]])
    R, transition = problem.R, np.eye(2) + tau * problem.A
    C3 = R @ np.linalg.solve(R + 2 * tau * T, R)
    gain = -np.linalg.solve(R, transition.T @ (C3 - R) @ transition / tau - 2 * tau * problem.Q)
    assert 2 * np.linalg.solve(R, discrete_riccati_step(problem, T, tau)) == pytest.approx(gain)


def test_scalar_passes_follow_eq_102_and_103_and_converge_by_the_sixth():
    tau = 0.005
    result = linear.iterate(linear.scalar_example(), tau=tau)
    earlier, later = (result.passes[number].T[:, 0, 0] for number in (1, 2))
    gain = 2 * earlier[1:] / (1 + 2 * tau * earlier[1:])
    assert later[:-1] == pytest.approx((2 * later[1:] + tau * gain**2) / (2 * (2 * tau * gain + 1)))
    assert result.errors[1] > 0.3
    assert result.errors[6] < 0.005


def test_vector_passes_solve_the_sylvester_equation_131():
    problem, tau = linear.vector_example(), 0.1
    start, first = (result.T for result in linear.iterate(problem, passes=1, start=10, tau=tau).passes)
    gain = 2 * np.linalg.solve(problem.R, discrete_riccati_step(problem, start[1], tau))
    loop = problem.A - gain
    rate = problem.Q + gain.T @ problem.R @ gain / 2 + loop.T @ first[:-1] + first[:-1] @ loop
    assert (first[:-1] - first[1:]) / tau == pytest.approx(rate)


def test_vector_passes_converge_quickly_only_from_a_stabilising_start():
    problem = linear.vector_example()
    errors = [linear.iterate(problem, start=10, tau=tau).errors[-1] for tau in (0.02, 0.01)]
    assert errors[1] < 0.004
    assert errors[0] / errors[1] == pytest.approx(2, rel=0.1)
    assert linear.iterate(problem).errors[-1] > 0.05


def test_iterations_plot_each_pass_and_the_solution():
    figure = linear.iterate(linear.vector_example(), passes=2, start=10, tau=0.1).plot()
    assert [len(axes.lines) for axes in figure.axes] == [3, 3, 3]


def test_bad_linear_problems_are_named():
    with pytest.raises(InputError, match="R must be symmetric and positive definite"):
        linear.LinearProblem(A=0, Q=1, R=0, Qf=1, horizon=1)
    with pytest.raises(InputError, match="too many"):
        linear.iterate(linear.scalar_example(), tau=1e-12)
    with pytest.raises(RunError, match="blows up"):
        linear.riccati(linear.LinearProblem(A=0, Q=0, R=1, Qf=-1, horizon=5))


@given(st.integers(0, 10**6))
def test_the_manuals_conversions_give_the_usual_gain_and_cost(seed):
    """For ∫ xᵀQx + uᵀRu dt, the Hamiltonian matrix gives the Riccati solution at any horizon."""
    rng = np.random.default_rng(seed)
    A, B, x = rng.normal(size=(3, 3)), rng.normal(size=(3, 2)), rng.normal(size=3)
    Q, R, Qf = (np.cov(rng.normal(size=(size, 12))) for size in (3, 2, 3))
    hamiltonian = np.block([[A, -B @ np.linalg.solve(R, B.T)], [-Q, -A.T]])
    states, costates = np.split(linalg.expm(-0.8 * hamiltonian) @ np.vstack([np.eye(3), Qf]), 2)
    S = costates @ np.linalg.inv(states)
    for weights, share in (({"Q": Q, "Qf": Qf, "R": 2 * R}, 1), ({"Q": Q / 2, "Qf": Qf / 2, "R": R}, 0.5)):
        solution = linear.riccati(linear.LinearProblem(A=A, B=B, horizon=0.8, **weights))
        assert solution(x, 0.0) == pytest.approx(-np.linalg.solve(R, B.T @ S @ x), rel=1e-6)
        assert solution.value(x, 0.0) == pytest.approx(share * x @ S @ x, rel=1e-6)
