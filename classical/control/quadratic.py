"""The critic of a large linear-quadratic problem, from its Riccati equation.

Fitting so many weights to paths would take minutes. With z = (1, scaled states), the drift is Az, each cost
is a form zᵀQz, and J = zᵀPz. The matrices come from the user's functions, and may change with time.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from torch import Tensor

from ..checks import Floats
from .arrays import like, to_numpy
from .critic import Critic
from .layout import Layout
from .system import System, UserFunction, slope
from .targets import Diverged

FINENESS = 4


def riccati_critic(system: System, layout: Layout) -> Critic:
    """`layout` must have a monomial for each pair of states that interact."""
    times = layout.clock.grid(FINENESS)[::-1]
    forms = _Equation(system, layout).solve(times)
    first, second = layout.pairs.T
    monomials = np.array([form[first, second] for form in forms]) * np.where(first == second, 1, 2)
    if not np.isfinite(monomials).all():
        raise Diverged("the cost-to-go grows without bound")
    constants, monomials[:, 0] = monomials[:, 0].copy(), 0
    heights = np.linalg.norm(monomials, axis=1)
    heights += 0.05 * np.median(heights) or heights.max() or 1

    critic = Critic.zero(layout, system.B.float())
    basis = layout.clock.basis(layout.clock.horizon - times, layout.knots)
    log_sizes = np.linalg.lstsq(basis, np.log(heights))[0]
    weights = np.zeros(layout.parameters)
    layout.split(weights)[-2][:] = np.linalg.lstsq(basis, monomials / np.exp(basis @ log_sizes)[:, None])[0]
    offsets = np.linalg.lstsq(critic.offset_basis(times), constants)[0]
    return replace(critic, weights=like(weights, critic.weights), log_sizes=log_sizes, offsets=offsets)


class _Equation:
    def __init__(self, system: System, layout: Layout) -> None:
        self._system, self._scales, problem = system, layout.scales, system.problem
        self._probes = layout.region.mean(1) + np.vstack([0 * layout.scales, np.diag(layout.scales)])
        B = np.pad(problem.B / layout.scales[:, None], [(1, 0), (0, 0)])
        self._authority = B @ np.linalg.solve(problem.R, B.T)
        self._spreading = B @ problem.sigma @ problem.sigma.T @ B.T

    def solve(self, times: Floats) -> Iterator[Floats]:
        """P at each of `times`, which run back from the horizon, by the classical Runge–Kutta method."""
        form, late = self._form(self._system.terminal_cost), self._matrices(times[0])
        yield form
        for end, start in pairwise(times):
            step, middle, early = end - start, self._matrices((start + end) / 2), self._matrices(start)
            first = self._growth(form, *late)
            second = self._growth(form + step / 2 * first, *middle)
            third = self._growth(form + step / 2 * second, *middle)
            fourth = self._growth(form + step * third, *early)
            form, late = form + step / 6 * (first + 2 * second + 2 * third + fourth), early
            yield form

    def _growth(self, form: Floats, flow: Floats, running: Floats) -> Floats:
        """−dP/dt."""
        carried = form @ (flow - self._authority @ form)
        growth: Floats = running + carried + carried.T
        growth[0, 0] += (self._spreading * form).sum()
        return growth

    def _matrices(self, time: float) -> tuple[Floats, Floats]:
        system, t = self._system, self._system.tensor(np.full(len(self._probes), time))
        flow = _affine(to_numpy(system.drift(system.tensor(self._probes), t)) / self._scales)
        return flow, self._form(system.running_cost, t)

    def _form(self, cost: UserFunction, *t: Tensor) -> Floats:
        x = self._system.tensor(self._probes).requires_grad_()
        costs = cost(x, *t)
        form = _affine(to_numpy(slope(costs, x)) * self._scales / 2)
        form[0] = float(costs[0].detach()), *form[1:, 0]
        return (form + form.T) / 2


def _affine(outputs: Floats) -> Floats:
    """The matrix that maps z to (0, outputs), from the outputs at the centre and one step along each axis."""
    return np.pad(np.vstack([outputs[0], outputs[1:] - outputs[0]]).T, [(1, 0), (0, 0)])
