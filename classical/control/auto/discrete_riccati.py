"""The best held controls of a linear-quadratic problem, by the discrete Riccati recursion over the holds."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import interpolate, to_numpy
from ..core.rollout import roll_out
from ..core.system import System
from ..functions import gradients, linearise
from .quadratic import QuadraticCritic
from .settings import SETTINGS


def riccati_controls(
    system: System, critic: QuadraticCritic, holds: Sequence[tuple[Floats, Floats, Floats]]
) -> list[Floats]:
    """For each hold, given as its times, some states and rough controls for them, the best controls.

    The cost is expanded about the first state and control. The recursion carries only what holding adds to
    the critic's gradient, b + Px, so the holds need not be adjacent.
    """
    unlimited, n, found = system.without_limits(), len(critic.centre), []
    b, P = np.zeros(n), np.zeros((n, n))

    def slope(z: Tensor) -> Tensor:
        times = system.tensor(grid)[:, None].expand(-1, len(z))
        with torch.enable_grad():
            z = z.requires_grad_()
            paths = roll_out(unlimited, lambda *_: z[:, n:], z[:, :n], times, None, held=True)
            end = to_numpy(paths.states[-1])
            costate = system.tensor(critic.gradient(end, float(grid[-1])) + b + end @ P)
            return gradients(paths.costs[:-1].sum(0) + (costate * paths.states[-1]).sum(1), [z])[0]

    for grid, x, u in reversed(holds):
        sizes = ((system.effort(system.tensor(u)).nanmedian() + 1e-100) / system.R.diag()).sqrt()
        z, t = system.tensor(np.r_[x[0], u[0]])[None], float(grid[0])
        spacing = SETTINGS.spacing * torch.cat([system.half_widths, sizes])
        # The slope in (x, u), as a matrix that multiplies [1, δx, δu].
        expansion = torch.cat([slope(z).T, linearise(slope, spacing, z)[0]], 1)
        gains = -torch.linalg.solve_ex(expansion[n:, 1 + n :], expansion[n:, : 1 + n]).result
        held = to_numpy(expansion[:n, : 1 + n] + expansion[:n, 1 + n :] @ gains)
        P = (held[:, 1:] + held[:, 1:].T) / 2 - interpolate(critic.times, critic.P, t)
        b = held[:, 0] - critic.gradient(x[0], t) - P @ x[0]
        best = u[0] + np.c_[np.ones(len(x)), x - x[0]] @ to_numpy(gains).T
        found.append(np.where(np.isfinite(best), best, u))
    return found[::-1]
