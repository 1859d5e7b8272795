"""The linear-quadratic regulator of a problem's linearisation: the usual alternative to a critic."""

import numpy as np
from numpy.typing import ArrayLike

from ...arguments import instance
from ...checks import Floats
from ...errors import require
from ..arrays import to_numpy
from ..core.simulation import Controller
from ..problem import Problem, state_batch, state_vector
from .riccati import LinearProblem, riccati


def lqr(problem: Problem, about: ArrayLike | None = None) -> Controller:
    """Linearise at time 0 about a rest point where the costs are least. Default: the origin."""
    require("torch", extra="control")
    from ..core.probing import FINE_SPACING, checked_system
    from ..functions import linearise

    system = checked_system(instance("problem", problem, Problem))
    centre = np.zeros(problem.states) if about is None else state_vector("about", about, problem.states)
    x, t = system.tensor(centre[None]), system.tensor(np.zeros(1))
    spacing = 10 * FINE_SPACING * system.half_widths
    for function, times in system.with_times(t):
        function.finite(x, *times)
    plant = LinearProblem(
        A=to_numpy(linearise(system.drift, spacing, x, t))[0],
        Q=to_numpy(linearise(system.running_cost.gradient, spacing, x, t))[0] / 2,
        Qf=to_numpy(linearise(system.terminal_cost.gradient, spacing, x))[0] / 2,
        B=to_numpy(system.B(x, t)).reshape(problem.states, -1),
        R=problem.R,
        horizon=problem.horizon,
    )
    solution = riccati(plant)
    is_angle = np.isin(np.arange(problem.states), problem.angles)

    def control(x: Floats, t: float) -> Floats:
        error = state_batch(x, problem.states) - centre
        return solution(np.where(is_angle, (error + np.pi) % (2 * np.pi) - np.pi, error), t)

    return control
