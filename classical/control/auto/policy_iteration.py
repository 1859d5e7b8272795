"""Policy evaluation on sampled paths: new estimates of the cost-to-go and its gradient at every step.

The value is the cost of the rest of the path, less the Girsanov term ∇JᵀBσ dW, which cancels most of its
noise. The costate is the derivative of that in the state, with the policy's feedback in the loop. The plain
mean of such costs stands in for the dissertation's −λ·log mean exp(−S/λ) (Eq. 135). Both have the optimum as
their fixed point, and the mean needs no Eq. 56 and allows limits.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from numpy.random import Generator
from torch import Tensor

from ..arrays import Array, times_vector
from ..core.rollout import Rollout, half_steps, roll_out, two_point_increments
from ..core.system import System
from ..functions import gradients
from .critic import NeuralCritic
from .local_models import Targets
from .settings import SETTINGS


class Law(NamedTuple):
    """A control law, as functions of states and times."""

    gain: Callable[[Tensor, Tensor], Tensor]
    """−R⁻¹Bᵀ, which Eq. 53 applies to the `gradient`, ∇J."""
    gradient: Callable[[Tensor, Tensor], Tensor]
    actor: Callable[[Tensor, Tensor, Tensor], Tensor] | None = None
    """`Actor.corrected`. It replaces the controls of Eq. 53, whose derivative stands in for theirs."""


class _Costate(torch.autograd.Function):
    """∇J of any critic. The Hessian is symmetric, so one difference along the adjoint gives their product."""

    @staticmethod
    def forward(context: Any, gradient: Callable[[Tensor], Tensor], x: Tensor, scales: Tensor) -> Tensor:
        costate = gradient(x)
        context.saved = gradient, x.detach(), scales, costate.detach()
        return costate

    @staticmethod
    def backward(context: Any, adjoint: Tensor) -> tuple[None, Tensor, None]:
        gradient, x, scales, costate = context.saved
        length = (adjoint / scales).norm(dim=1, keepdim=True) / SETTINGS.spacing + 1e-300
        return None, (gradient(x + adjoint / length) - costate) * length, None


def evaluate_policy(
    system: System, law: Law, x: Tensor, times: Tensor, noise: Tensor | None, decay: float = 1.0
) -> tuple[Rollout, Tensor, Tensor]:
    """Follow a law, and differentiate the cost of the paths.

    Gives the paths, and the states and costates in the middle of each step, (steps, paths, n).

    A path that stops before the horizon ends with the critic's own costate. With a `decay` λ below 1, a share
    1 − λ of every path does so at each step, which is TD(λ). Both damp the derivatives of paths along a
    ridge, which grow very large.
    """
    t, (gain, gradient, actor) = half_steps(times), law
    is_whole = (times[-1] == system.problem.horizon).to(x)[:, None]

    def controls(half_step: int, x: Tensor) -> Array:
        costate = _Costate.apply(lambda x: gradient(x, t[half_step]), x, system.half_widths)  # type: ignore[no-untyped-call]
        if half_step > 0 and half_step % 2 == 0:
            kept = is_whole if half_step == len(t) - 1 else decay
            x.register_hook(partial(torch.lerp, costate.detach(), weight=kept))
        free = times_vector(gain(x, t[half_step]), costate)
        return free - free.detach() + actor(x, t[half_step], free) if actor else free

    with torch.enable_grad():
        paths = roll_out(system, controls, x.clone().requires_grad_(), times, noise)
        ends = [*paths.entries, *paths.exits]
        slopes = gradients(paths.costs - paths.control_variate, ends)
    midpoints, costates = (torch.stack(each).unflatten(0, (2, -1)).mean(0) for each in (ends, slopes))
    return paths, midpoints, costates


def sampled_targets(
    system: System, critic: NeuralCritic, x: Tensor, times: Tensor, rng: Generator
) -> Targets:
    """Monte Carlo values and TD(λ) costates along paths from `x` to the horizon, under a critic on torch."""
    steps = len(times) - 1
    decay, noise = 1 - SETTINGS.bootstraps / steps, two_point_increments(system, times, rng)
    law = Law(system.gain, critic.gradient)
    paths, midpoints, costates = evaluate_policy(system, law, x, times, noise, decay)
    # Paths soon leave most of the box, so their first steps count several times.
    rows = [*range(steps), *list(range(steps // 10)) * SETTINGS.first_steps_again]
    along = midpoints, half_steps(times)[1::2], paths.costs_to_go[1:] + paths.costs[:-1] / 2, costates
    last = paths.states[-1].detach()
    ends = last, times[-1], system.terminal_cost(last), system.terminal_cost.gradient(last)
    return Targets(*(torch.cat([*part[rows], end]) for part, end in zip(along, ends, strict=True)))
