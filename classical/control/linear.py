"""Linear-quadratic problems: the iterations of §3.4, and the Riccati solution. Neither needs torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import plotting
from ..arguments import instance
from ..checks import Floats, finite_array, positive_number, whole_number
from ..errors import InputError, RunError
from .arrays import like
from .problem import MAX_STATES, Problem, matrix, positive_definite, state_batch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_NUMBERS = 50_000_000
MAX_EQUATIONS = 2_000_000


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
        states = whole_number(
            "The number of rows of A", len(np.atleast_1d(finite_array("A", A))), 1, MAX_STATES
        )
        self.A, self.B = matrix("A", A, states), matrix("B", B, states, square=False)
        self.Q, self.Qf = _symmetric("Q", Q, states), _symmetric("Qf", Qf, states)
        self.R = positive_definite("R", R, self.B.shape[1])
        self.sigma = matrix("sigma", sigma, self.B.shape[1], square=False)
        self.horizon = positive_number("horizon", horizon)

    def __repr__(self) -> str:
        states, inputs = self.B.shape
        return (
            f"LinearProblem(states={states}, inputs={inputs}, horizon={self.horizon:g}, "
            "cost x'Qf x + integral of x'Qx + u'Ru/2)"
        )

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
        t = finite_array("t", t, ndim=0).item()
        before = int(np.clip(np.searchsorted(self.times, t) - 1, 0, len(self.times) - 2))
        share = np.interp(t, self.times[before : before + 2], [0, 1])
        between: Floats = (1 - share) * self.T[before] + share * self.T[before + 1]
        return between

    def __call__(self, x: ArrayLike, t: float) -> Floats:
        """The controls, (batch, m), for states (batch, n)."""
        gain = 2 * np.linalg.solve(self.problem.R, self.problem.B.T @ self.matrix_at(t))
        control: Floats = -state_batch(x, len(self.problem.A)) @ gain.T
        return control

    def value(self, x: ArrayLike, t: float) -> Floats:
        """J(x, t), (batch,)."""
        states = state_batch(x, len(self.problem.A))
        value: Floats = ((states @ self.matrix_at(t)) * states).sum(-1) + np.interp(t, self.times, self.a)
        return value


@dataclass(frozen=True, eq=False, repr=False)
class Iterations:
    """The passes of `iterate`, beside the Riccati solution."""

    passes: list[Quadratic]
    """The start T⁰, and then the result of each pass."""
    exact: Quadratic

    @property
    def errors(self) -> Floats:
        """Each pass's largest distance from the Riccati solution, as a share of the solution's size."""
        exact = np.array([self.exact.matrix_at(t) for t in self.passes[0].times])
        size = abs(exact).max() or 1
        return np.array([abs(result.T - exact).max() / size for result in self.passes])

    def plot(self) -> "Figure":
        """The entries of T after each pass, beside the Riccati solution: Figures 3.1 and 3.2."""
        entries = [(0, 0)] if len(self.exact.problem.A) == 1 else [(0, 0), (0, 1), (1, 1)]
        with plotting.figure(1, len(entries), squeeze=False) as (canvas, grid):
            for axes, (row, column) in zip(grid.flat, entries, strict=True):
                for number, result in enumerate(self.passes[1:], 1):
                    axes.plot(result.times, result.T[:, row, column], label=f"pass {number}")
                axes.plot(self.exact.times, self.exact.T[:, row, column], "k--", label="Riccati")
                axes.set(xlabel="time", ylabel="T" if len(entries) == 1 else f"T[{row}, {column}]")
            canvas.legend(*grid.flat[0].get_legend_handles_labels(), loc="outside right center")
        return canvas

    def __repr__(self) -> str:
        return f"Iterations({len(self.passes) - 1} passes, {self.errors[-1]:.2%} from the Riccati solution)"


def riccati(problem: LinearProblem) -> Quadratic:
    """The optimal solution: −dT/dt = Q + AᵀT + TA − 2TBR⁻¹BᵀT, with T(tf) = Qf.

    The factor 2 comes from the cost xᵀQx + ½uᵀRu. `LinearProblem` says how to convert from other conventions.
    """
    instance("problem", problem, LinearProblem)
    A, Q = problem.A, problem.Q
    solution = integrate_riccati(lambda _: (A, Q), problem.B, problem.R, problem.Qf, problem.horizon)
    if not solution.success:
        raise RunError("The Riccati solution blows up before time 0. Check that Q and Qf are not negative.")
    between = max(1, min(64, MAX_NUMBERS // (solution.y.size * 4)))
    steps = len(solution.t)
    left = np.interp(np.linspace(steps - 1, 0, between * (steps - 1) + 1), np.arange(steps), solution.t)
    return Quadratic(problem, problem.horizon - left, solution.sol(left).T.reshape(-1, *A.shape))


def integrate_riccati(
    matrices: Callable[[float], tuple[Floats, Floats]],
    B: Floats,
    R: Floats,
    Qf: Floats,
    horizon: float,
    *,
    rtol: float = 1e-10,
    max_step: float = np.inf,
) -> Any:
    """The equation of `riccati`, with A and Q from `matrices(t)`. SciPy's solution runs in the time left."""
    from scipy.integrate import solve_ivp

    authority = 2 * B @ np.linalg.solve(R, B.T)

    def growth(left: float, flat: Floats) -> Floats:
        A, Q = matrices(horizon - left)
        T = flat.reshape(A.shape)
        T = (T + T.T) / 2
        return np.ravel(Q + A.T @ T + T @ A - T @ authority @ T)

    size = abs(Qf).max() + abs(matrices(horizon)[1]).max() * horizon or 1
    with np.errstate(all="ignore"):
        options = {"rtol": rtol, "atol": 1e-6 * rtol * size, "max_step": max_step}
        return solve_ivp(growth, (0, horizon), Qf.ravel(), "DOP853", dense_output=True, **options)


def iterate(
    problem: LinearProblem, *, passes: int = 6, tau: float | None = None, start: ArrayLike | None = None
) -> Iterations:
    """The adaptive critic of §3.4: Eq. 130 and 131, which for one state are Eq. 102 and 103.

    Args:
        tau: The time step, to which the final error is proportional. Default: a thousandth of the horizon.
        start: The constant T⁰. Default: Qf. One whose control does not stabilise A needs many more passes.
    """
    from scipy.linalg import solve_sylvester

    instance("problem", problem, LinearProblem)
    A, B, R, identity = problem.A, problem.B, problem.R, np.eye(len(problem.A))
    passes = whole_number("passes", passes, 1, 1000)
    steps = 1000 if tau is None else max(1.0, problem.horizon / positive_number("tau", tau))
    if steps * passes > min(MAX_EQUATIONS, MAX_NUMBERS / A.size):
        raise InputError(f"{passes} passes of {steps:,.0f} steps are too many. Raise tau, or lower passes.")
    times = np.linspace(0, problem.horizon, round(steps) + 1)
    tau = float(times[1])
    first = problem.Qf if start is None else _symmetric("start", start, len(A))
    results = [Quadratic(problem, times, np.broadcast_to(first, (len(times), *A.shape)))]
    for number in range(1, passes + 1):
        gains = 2 * np.linalg.solve(R, B.T @ discrete_riccati_step(problem, results[-1].T[1:], tau))
        T = np.broadcast_to(problem.Qf, results[-1].T.shape).copy()
        for step in reversed(range(len(gains))):
            closed_loop = tau * (A - B @ gains[step])
            cost = T[step + 1] + tau * (problem.Q + gains[step].T @ R @ gains[step] / 2)
            T[step] = solve_sylvester(closed_loop.T - identity, closed_loop, -cost)
            if not abs(T[step]).max() < 1e100:
                raise RunError(
                    f"Pass {number} diverged. Give a start whose control stabilises A, or lower tau."
                )
        results.append(Quadratic(problem, times, T))
    return Iterations(results, riccati(problem))


def discrete_riccati_step(problem: LinearProblem, T: Floats, tau: float) -> Floats:
    """Eq. 95 and 122, corrected: the cost matrix one step of length `tau` earlier."""
    B, transition = problem.B, np.eye(len(problem.A)) + tau * problem.A
    saved = 2 * tau * T @ B @ np.linalg.solve(problem.R + 2 * tau * B.T @ T @ B, B.T @ T)
    earlier: Floats = tau * problem.Q + transition.T @ (T - saved) @ transition
    return earlier


def scalar_example() -> LinearProblem:
    """The problem of §3.4.2 and Figure 3.1."""
    return LinearProblem(A=0, Q=0, R=1, Qf=2.5, horizon=5)


def vector_example() -> LinearProblem:
    """The problem of §3.4.3 and Figure 3.2. Its Qf is not given, so it is the scalar example's."""
    return LinearProblem(A=[[0, 1], [2, 1]], Q=2, R=3, Qf=2.5, horizon=5)


def _symmetric(name: str, value: ArrayLike, size: int) -> Floats:
    array = matrix(name, value, size)
    return (array + array.T) / 2
