"""Linear-quadratic problems (Eq. 104 and 105), and their solution by the Riccati equation, on NumPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import instance
from ...checks import Floats, finite_array, positive_number, whole_number
from ...errors import RunError
from ..arrays import interpolate, like
from ..problem import MAX_STATES, Problem, matrix, positive_definite, state_batch

MAX_NUMBERS = 50_000_000


class LinearProblem:
    """dx = Ax dt + B (u dt + σ dW), with the cost x(tf)ᵀQf x(tf) + ∫ xᵀQx + ½uᵀRu dt (Eq. 104 and 105).

    Only the control's cost is halved. python-control and MATLAB's `lqr` minimise ∫ xᵀQx + uᵀRu dt, so for
    their gain and costs, give their Q and twice their R. For a textbook's ½∫ xᵀQx + uᵀRu dt, give half of
    its Q and Qf, and its R.

    A number or a list gives a diagonal matrix. B is the identity unless it is given.

    >>> plant = LinearProblem(A=0, Q=1, R=2 * 1, Qf=0, horizon=20)  # lqr(0, 1, 1, 1) has the gain 1
    >>> riccati(plant)([1.0], 0.0).round(6).tolist()
    [-1.0]
    """

    def __init__(
        self,
        *,
        A: ArrayLike,
        Q: ArrayLike,
        R: ArrayLike,
        Qf: ArrayLike,
        horizon: float,
        B: ArrayLike = 1,
        sigma: ArrayLike = 0,
    ) -> None:
        rows = len(np.atleast_1d(finite_array("A", A)))
        states = whole_number("The number of rows of A", rows, 1, MAX_STATES)
        self.A, self.B = matrix("A", A, states), matrix("B", B, states, square=False)
        self.Q, self.Qf = symmetric("Q", Q, states), symmetric("Qf", Qf, states)
        self.R = positive_definite("R", R, self.B.shape[1])
        self.sigma = matrix("sigma", sigma, self.B.shape[1], square=False)
        self.horizon = positive_number("horizon", horizon)

    def __repr__(self) -> str:
        sizes = f"states={len(self.A)}, inputs={len(self.R)}, horizon={self.horizon:g}"
        return f"LinearProblem({sizes}, cost x'Qf x + integral of x'Qx + u'Ru/2)"

    def as_problem(self, box: ArrayLike, **options: Any) -> Problem:
        """The same problem for `solve` and `simulate`. The options go to `Problem`."""
        return Problem(
            drift=lambda x, t: x @ like(self.A.T, x),
            running_cost=lambda x, t: ((x @ like(self.Q, x)) * x).sum(-1),
            terminal_cost=lambda x: ((x @ like(self.Qf, x)) * x).sum(-1),
            B=self.B, sigma=self.sigma, R=self.R, horizon=self.horizon, box=box, **options,
        )  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Quadratic:
    """J(x, t) = a(t) + xᵀT(t)x (Eq. 106). Called like a policy, it gives u = −2R⁻¹BᵀT(t)x."""

    problem: LinearProblem
    times: Floats
    T: Floats
    """(times, n, n)."""

    @property
    def a(self) -> Floats:
        """Eq. 97 and 124, corrected: ∫ tr(BσσᵀBᵀT) from each time to the horizon."""
        diffusion = self.problem.B @ self.problem.sigma
        rate = np.einsum("ik,tij,jk->t", diffusion, self.T, diffusion)
        return np.append(np.cumsum((np.diff(self.times) * (rate[1:] + rate[:-1]) / 2)[::-1])[::-1], 0)

    def matrix_at(self, t: float) -> Floats:
        """T(t), (n, n), interpolated linearly."""
        time = finite_array("t", t, ndim=0).clip(0, self.problem.horizon).item()
        return np.asarray(interpolate(self.times, self.T, time))

    def __call__(self, x: ArrayLike, t: float) -> Floats:
        """The controls, (batch, m), for states (batch, n)."""
        gain = 2 * np.linalg.solve(self.problem.R, self.problem.B.T @ self.matrix_at(t))
        return np.asarray(-state_batch(x, len(self.problem.A)) @ gain.T)

    def value(self, x: ArrayLike, t: float) -> Floats:
        """J(x, t), (batch,)."""
        states = state_batch(x, len(self.problem.A))
        return np.asarray(((states @ self.matrix_at(t)) * states).sum(-1) + np.interp(t, self.times, self.a))


def riccati(problem: LinearProblem) -> Quadratic:
    """The optimal solution: −dT/dt = Q + AᵀT + TA − 2TBR⁻¹BᵀT, with T(tf) = Qf.

    The factor 2 comes from the cost xᵀQx + ½uᵀRu. `LinearProblem` says how to convert from other conventions.
    """
    from scipy.integrate import solve_ivp

    instance("problem", problem, LinearProblem)
    A, Q, authority = problem.A, problem.Q, 2 * problem.B @ np.linalg.solve(problem.R, problem.B.T)

    def growth(left: float, flat: Floats) -> Floats:
        T = (flat.reshape(A.shape) + flat.reshape(A.shape).T) / 2
        return np.ravel(Q + A.T @ T + T @ A - T @ authority @ T)

    size = abs(problem.Qf).max() + abs(Q).max() * problem.horizon or 1
    with np.errstate(all="ignore"):
        options = {"dense_output": True, "rtol": 1e-10, "atol": 1e-16 * size}
        solution = solve_ivp(growth, (0, problem.horizon), problem.Qf.ravel(), "DOP853", **options)
    if not solution.success:
        raise RunError("The Riccati solution blows up before time 0. Check that Q and Qf are not negative.")
    between = max(1, min(64, MAX_NUMBERS // (solution.y.size * 4)))
    steps = len(solution.t)
    left = np.interp(np.linspace(steps - 1, 0, between * (steps - 1) + 1), np.arange(steps), solution.t)
    return Quadratic(problem, problem.horizon - left, solution.sol(left).T.reshape(-1, *A.shape))


def symmetric(name: str, value: ArrayLike, size: int) -> Floats:
    """The symmetric part of a matrix that is given as `matrix` allows."""
    array = matrix(name, value, size)
    return (array + array.T) / 2
