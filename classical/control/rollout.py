"""The one integrator of the stochastic differential equation, for training and for simulation.

Half a step of noise, a deterministic step under the control at its midpoint, and half a step of noise: the
splitting is of weak order 2, and asks the controller only once a step.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..checks import Floats
from .critic import Critic
from .system import System

LEG = 64

Steering = Callable[[int, Tensor, Tensor], tuple[Tensor, Tensor | None]]
"""Takes a step's index and the states at its start and middle. Gives the control, and ∇J if it is known."""


class Rollout(NamedTuple):
    """Paths over a few steps. Each field is indexed by step, and then by path."""

    states: list[Tensor]
    """At the start of each step, and at the end."""
    controls: Tensor
    costs: Tensor
    """The running cost and effort of each step."""
    luck: Tensor
    """For each step, what its noise is expected to add to the cost. The mean is zero."""


def roll_out(
    system: System, steer: Steering, x: Tensor, times: Floats, kicks: Floats, guess: Tensor | None = None
) -> Rollout:
    """Follow paths over `times`, (steps + 1, paths). `kicks` are from `draw_kicks`.

    A `guess` of the first control saves a call of `steer`.
    """
    lengths = system.tensor(np.diff(times, axis=0))
    middles = system.tensor((times[1:] + times[:-1]) / 2)
    starts, halves, noise = system.tensor(times), lengths[..., None] / 2, system.tensor(kicks)
    states, controls, midpoints, luck = [x], [], [], []
    push, gradient = None if guess is None else guess @ system.B.T, None
    for step in range(len(lengths)):
        kicked = x + noise[step, 0]
        coasting = kicked + halves[step] * system.drift(kicked, starts[step])
        if push is None:
            # The first midpoint needs a guess of the control. Later ones use the step before.
            control, gradient = steer(step, x, x)
            push = control @ system.B.T
        earlier_gradient = gradient
        control, gradient = steer(step, x, coasting + halves[step] * push)
        push = control @ system.B.T
        midpoint = coasting + halves[step] * push
        x = kicked + (2 * halves[step]) * (system.drift(midpoint, middles[step]) + push) + noise[step, 1]
        if gradient is not None and earlier_gradient is not None:
            luck.append((earlier_gradient * noise[step, 0] + gradient * noise[step, 1]).sum(-1))
        states.append(x)
        controls.append(control)
        midpoints.append(midpoint)
    running = system.running_cost(torch.cat(midpoints), middles.flatten()).view_as(lengths)
    applied = torch.stack(controls)
    costs = (running + system.effort(applied)) * lengths
    return Rollout(states, applied, costs, torch.stack(luck) if luck else torch.zeros_like(costs))


def draw_kicks(system: System, times: Floats, rng: np.random.Generator, *, mirrored: bool = False) -> Floats:
    """The noise of each half step, (steps, 2, paths, n). Mirrored paths come in opposite pairs."""
    steps, paths = len(times) - 1, times.shape[1]
    normal = rng.standard_normal((steps, 2, paths // 2 if mirrored else paths, system.diffusion.shape[1]))
    if mirrored:
        normal = np.concatenate([normal, -normal], axis=2)
    kicks: Floats = (normal * np.sqrt(np.diff(times, axis=0) / 2)[:, None, :, None]) @ system.diffusion.T
    return kicks


def steering(system: System, critic: Critic, times: Floats, copies: int = 1) -> Steering:
    """The critic's own control, for paths that are `copies` repeats of the columns of `times`."""
    moments = critic.at((times[1:] + times[:-1]) / 2)

    def steer(step: int, _: Tensor, midpoint: Tensor) -> tuple[Tensor, Tensor]:
        seen = midpoint.view(copies, -1, midpoint.shape[1])
        gradient = critic.gradient_at(seen, moments.pick(step))
        if seen.requires_grad:
            _ignore_repelling_feedback(seen, gradient)
        return system.law(gradient.flatten(0, 1)), gradient.flatten(0, 1)

    return steer


def _ignore_repelling_feedback(x: Tensor, gradient: Tensor) -> None:
    """When differentiating a path, hold the control fixed wherever J is concave.

    There the feedback drives neighbouring paths apart, which magnifies noise. At the optimum, a change of
    control has no first-order effect on the mean cost, so leaving it out does not move the solution.
    """
    directions: list[Tensor] = []
    gradient.register_hook(directions.append)
    x.register_hook(lambda curved: curved * ((curved * directions[-1]).sum(-1, keepdim=True) > 0))


def legs(
    system: System,
    steering_over: Callable[[Floats], Steering],
    x: Tensor,
    grid: Floats,
    rng: np.random.Generator | None,
) -> Iterator[tuple[int, Rollout]]:
    """Follow paths over a whole grid of times, a few steps at once. Without `rng` there is no noise."""
    for first in range(0, len(grid) - 1, LEG):
        times = np.repeat(grid[first : first + LEG + 1, None], len(x), axis=1)
        kicks = np.zeros((len(times) - 1, 2, *x.shape)) if rng is None else draw_kicks(system, times, rng)
        with torch.no_grad():
            leg = roll_out(system, steering_over(times[:, :1]), x, times, kicks)
        yield first, leg
        x = leg.states[-1]
