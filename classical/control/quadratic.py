"""The critic of a large linear-quadratic problem, from its Riccati equation.

Fitting so many weights to paths would take minutes. With z = (1, scaled states), the drift is Az, each cost
is a form zᵀQz, and J = zᵀPz. The matrices come from the user's functions, and may change with time.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.integrate import cumulative_simpson
from torch import Tensor

from ..checks import Floats
from .arrays import like, to_numpy
from .critic import Critic
from .layout import Layout
from .linear import integrate_riccati
from .survey import cost_gradient, linearise
from .system import System, UserFunction
from .targets import Diverged

FINENESS = 4
TOLERANCE = 1e-6
"""The user's functions may have only single precision."""


def riccati_critic(system: System, layout: Layout) -> Critic:
    """`layout` must have a monomial for each pair of states that interact."""
    times = layout.clock.grid(FINENESS)[::-1]
    monomials = _monomial_weights(system, layout, layout.clock.horizon - times)
    constants, monomials[:, 0] = monomials[:, 0].copy(), 0
    heights = np.linalg.norm(monomials, axis=1)
    heights += 0.05 * np.median(heights) or heights.max() or 1

    critic = Critic.zero(layout, system.B.float())
    basis = layout.clock.basis(layout.clock.horizon - times, layout.knots)
    log_sizes = np.linalg.lstsq(basis, np.log(heights))[0]
    weights = np.zeros(layout.parameters)
    layout.split(weights)[-2][:] = np.linalg.lstsq(basis, monomials / np.exp(basis @ log_sizes)[:, None])[0]
    offsets = np.linalg.lstsq(critic.offset_basis(times), constants)[0].astype(np.float64)
    return replace(critic, weights=like(weights, critic.weights), log_sizes=log_sizes, offsets=offsets)


def _monomial_weights(system: System, layout: Layout, left: Floats) -> Floats:
    """The entries of P, as weights of the layout's monomials, for each of the times left."""
    problem, scales, centre = system.problem, layout.scales, layout.region.mean(1)[None]
    B = np.pad(problem.B / scales[:, None], [(1, 0), (0, 0)])

    def affine(function: Callable[..., Tensor], *t: Floats) -> Floats:
        """The matrix that maps z to the function's outputs. A wide difference is exact, and rounds least."""
        at_centre = to_numpy(function(system.tensor(centre), *map(system.tensor, t)))[0]
        return np.column_stack([at_centre, linearise(system, function, scales, centre, *t, nudge=1)[0]])

    def form(cost: UserFunction, *t: Floats) -> Floats:
        rows = affine(cost_gradient(cost), *t) * scales[:, None] / 2
        at_centre = cost(system.tensor(centre), *map(system.tensor, t)).item()
        return np.vstack([[at_centre, *rows[:, 0]], rows])

    def matrices(time: float) -> tuple[Floats, Floats]:
        t = np.array([time])
        flow = np.pad(affine(system.drift, t) / scales[:, None], [(1, 0), (0, 0)])
        return flow, form(system.running_cost, t)

    terminal, max_step = form(system.terminal_cost), 1 / layout.clock.rate
    solution = integrate_riccati(
        matrices, B, problem.R, terminal, problem.horizon, rtol=TOLERANCE, max_step=max_step
    )
    if not solution.success:
        raise Diverged("the cost-to-go grows without bound")
    forms = solution.sol(left).T.reshape(-1, *terminal.shape)
    # The noise adds a(t) of Eq. 124.
    covariance = B @ problem.sigma @ problem.sigma.T @ B.T
    forms[:, 0, 0] += cumulative_simpson(np.einsum("tij,ij->t", forms, covariance), x=left, initial=0)
    first, second = layout.pairs.T
    weights: Floats = forms[:, first, second] * np.where(first == second, 1, 2)
    return weights
