"""The adaptive critics of §3.4 for linear-quadratic problems, on NumPy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ... import plotting
from ...arguments import instance
from ...checks import Floats, positive_number, whole_number
from ...errors import InputError, RunError
from ..reference.riccati import MAX_NUMBERS, LinearProblem, Quadratic, riccati, symmetric

MAX_EQUATIONS = 2_000_000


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

    def plot(self) -> "plotting.Figure":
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
    first = problem.Qf if start is None else symmetric("start", start, len(A))
    results = [Quadratic(problem, times, np.broadcast_to(first, (len(times), *A.shape)))]
    for number in range(1, passes + 1):
        gains = 2 * np.linalg.solve(R, B.T @ discrete_riccati_step(problem, results[-1].T[1:], tau))
        T = np.broadcast_to(problem.Qf, results[-1].T.shape).copy()
        for step in reversed(range(len(gains))):
            closed_loop = tau * (A - B @ gains[step])
            cost = T[step + 1] + tau * (problem.Q + gains[step].T @ R @ gains[step] / 2)
            T[step] = solve_sylvester(closed_loop.T - identity, closed_loop, -cost)
            if not abs(T[step]).max() < 1e100:
                raise RunError(f"Pass {number} diverged. Give a start that stabilises A, or lower tau.")
        results.append(Quadratic(problem, times, T))
    return Iterations(results, riccati(problem))


def discrete_riccati_step(problem: LinearProblem, T: Floats, tau: float) -> Floats:
    """Eq. 95 and 122, corrected: the cost matrix one step of length `tau` earlier."""
    B, transition = problem.B, np.eye(len(problem.A)) + tau * problem.A
    saved = 2 * tau * T @ B @ np.linalg.solve(problem.R + 2 * tau * B.T @ T @ B, B.T @ T)
    return np.asarray(tau * problem.Q + transition.T @ (T - saved) @ transition)


def scalar_example() -> LinearProblem:
    """The problem of §3.4.2 and Figure 3.1."""
    return LinearProblem(A=0, Q=0, R=1, Qf=2.5, horizon=5)


def vector_example() -> LinearProblem:
    """The problem of §3.4.3 and Figure 3.2. Its Qf is not given, so it is the scalar example's."""
    return LinearProblem(A=[[0, 1], [2, 1]], Q=2, R=3, Qf=2.5, horizon=5)
