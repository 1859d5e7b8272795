"""The best control to keep over one hold, if the critic gives the cost after it.

This is one step of policy improvement among held controls. Eq. 53 is its limit for a short hold.
"""

import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import Array, through_numpy, to_numpy
from ..core.rollout import roll_out
from ..core.system import System
from ..functions import gradients, linearise
from .quadratic import QuadraticCritic
from .settings import SETTINGS


def lookahead_controls(system: System, critic: QuadraticCritic, x: Floats, u: Floats, grid: Floats) -> Array:
    """A Newton step from the controls `u` at the states `x`, for the hold that spans the times `grid`.

    All states use the first one's Hessian. For a linear-quadratic problem, the step is exact.
    """
    unlimited, states, guess = system.without_limits(), system.tensor(x), system.tensor(u)

    def slope(u: Tensor, x: Tensor) -> Tensor:
        times = system.tensor(grid)[:, None].expand(-1, len(u))
        with torch.enable_grad():
            paths = roll_out(
                unlimited, lambda *_: u.requires_grad_(), x.expand(len(u), -1), times, None, held=True
            )
            costate = through_numpy(critic.gradient)(paths.states[-1], times[-1])
            return gradients(paths.costs[:-1].sum(0) + (costate * paths.states[-1]).sum(1), [u])[0]

    spacing = SETTINGS.spacing * ((system.effort(guess).nanmedian() + 1e-100) / system.R.diag()).sqrt()
    hessian = linearise(lambda u: slope(u, states[:1]), spacing, guess[:1])[0]
    step = torch.linalg.solve_ex(hessian, slope(guess, states).T).result.T
    return to_numpy(guess - step.nan_to_num(0, 0, 0))
