"""New estimates of the cost-to-go and its gradient, from windows of paths under a critic's own control."""

import numpy as np
import torch
from torch import Tensor

from ..checks import Floats
from ..errors import RunError
from .arrays import to_numpy
from .critic import Critic
from .fitting import Targets
from .rollout import draw_kicks, roll_out, steering
from .system import System, slope

TRUSTED = 1.3


class Diverged(RunError):
    """Training failed. `sign` says how that showed."""

    def __init__(self, sign: str) -> None:
        super().__init__(
            f"Training diverged: {sign}. There is no policy. Check that the cost has a lower bound, and that "
            "the inputs, within their limits, can hold the system from everywhere in the box."
        )


def cost_to_go(system: System, critic: Critic, x: Tensor, times: Floats) -> Tensor:
    """The critic's value, or at the horizon the terminal cost itself."""
    values: Tensor = critic.value_at(x, times)
    layout = critic.layout
    if layout.hidden:
        # Far from its data a network may promise a low cost, which would lure paths out there.
        reach = system.tensor(np.where(layout.periods > 0, np.inf, TRUSTED * layout.scales))
        nearest = x.clamp(critic.maps.centre - reach, critic.maps.centre + reach)
        strays = (nearest != x).any(1).nonzero()[:, 0]
        at_edge = critic.value_at(nearest[strays], times[to_numpy(strays)])
        values = values.index_copy(0, strays, values[strays].maximum(at_edge))
    finished = torch.as_tensor(np.flatnonzero(times >= system.problem.horizon), device=x.device)
    return values.index_copy(0, finished, system.terminal_cost(x[finished])) if len(finished) else values


def window_targets(
    system: System, critic: Critic, x: Floats, windows: Floats, pairs: int, rng: np.random.Generator
) -> tuple[Targets, Floats]:
    """Targets from `pairs` mirrored pairs of paths for each start, and the states of one path of each."""
    copies = 2 * pairs if system.diffusion.any() else 1
    starts, times = system.tensor(x).requires_grad_(), np.tile(windows, copies)
    kicks = draw_kicks(system, times, rng, mirrored=copies > 1)
    paths = roll_out(
        system, steering(system, critic, windows, copies), starts.repeat(copies, 1), times, kicks
    )
    costs = (paths.costs - paths.luck).sum(0) + cost_to_go(system, critic, paths.states[-1], times[-1])
    values = costs.view(copies, -1).mean(0)
    visited = to_numpy(torch.stack([state[: len(x)].detach() for state in paths.states]))
    return Targets(starts.detach(), windows[0], values.detach(), slope(values, starts)), visited
