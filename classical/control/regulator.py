"""The linear-quadratic regulator of a problem's linearisation: the usual alternative to a critic."""

import numpy as np
from numpy.typing import ArrayLike

from ..arguments import instance
from ..checks import Floats
from ..errors import require
from .arrays import to_numpy
from .linear import LinearProblem, riccati
from .problem import Problem, state_batch, state_vector
from .simulation import Controller


def lqr(problem: Problem, about: ArrayLike | None = None) -> Controller:
    """Linearise at time 0 about a rest point where the costs are least. Default: the origin."""
    require("torch", extra="control")
    from torch.autograd.functional import hessian, jacobian

    from .system import System

    system = System(instance("problem", problem, Problem))
    centre = np.zeros(problem.states) if about is None else state_vector("about", about, problem.states)
    point, time = system.tensor(centre), system.tensor(np.zeros(1))
    solution = riccati(
        LinearProblem(
            A=to_numpy(jacobian(lambda x: system.drift(x[None], time)[0], point)),
            Q=to_numpy(hessian(lambda x: system.running_cost(x[None], time)[0], point)) / 2,
            Qf=to_numpy(hessian(lambda x: system.terminal_cost(x[None])[0], point)) / 2,
            B=problem.B,
            R=problem.R,
            horizon=problem.horizon,
        )
    )
    is_angle = np.isin(np.arange(problem.states), problem.angles)

    def control(x: Floats, t: float) -> Floats:
        error = state_batch(x, problem.states) - centre
        return solution(np.where(is_angle, (error + np.pi) % (2 * np.pi) - np.pi, error), t)

    return control
