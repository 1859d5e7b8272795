"""The one integrator of Eq. 48, for plans, for training and for simulation.

Half a step of noise, a deterministic step by the midpoint rule, and half a step of noise. This Strang
splitting has weak order 2 while Bσ is constant, and order 1, in Itô's sense, where it depends on the state.
A path that is too fast for a step takes substeps in it.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ..arrays import Array, through_numpy, times_vector, to_numpy
from .feedback import Critic, Feedback
from .substeps import is_too_long, substeps
from .system import System

Controls = Callable[[int, Tensor], Tensor]
"""Takes a time, as its index in `half_steps`, and states, (paths, n). Gives free controls, (paths, m)."""


class Rollout(NamedTuple):
    """Paths. Each field is indexed by step, and then by path."""

    states: list[Tensor]
    """At the start of each step, and at the end."""
    entries: tuple[Tensor, ...]
    """Where each deterministic step begins."""
    observed: tuple[Tensor, ...]
    """The estimates of the midpoints at which the controls were asked for."""
    midpoints: tuple[Tensor, ...]
    exits: tuple[Tensor, ...]
    """Where each deterministic step ends."""
    controls: Tensor
    costs: Tensor
    """The running cost and effort of each step, and last the terminal cost."""
    control_variate: Tensor
    """∇JᵀBσ ΔW = −vᵀRσ ΔW, for the noise before each entry, and last before the end. Its mean is zero."""

    @property
    def costs_to_go(self) -> Tensor:
        """From the start of each step, and from the end, less the control variate."""
        return (self.costs - self.control_variate).flip(0).cumsum(0).flip(0)


def half_steps(times: Array) -> Array:
    """The times, (steps + 1, ...), with the middle of each step between them."""
    index = np.arange(2 * len(times) - 1)
    return (times[index // 2] + times[(index + 1) // 2]) / 2


def roll_out(
    system: System, controls: Controls, x: Tensor, times: Tensor, noise: Tensor | None, *, held: bool = False
) -> Rollout:
    """Follow paths from `x` over `times`, (steps + 1, paths), with `noise` from `brownian_increments`.

    A `held` control is asked for once, at the start of a step. Any other, in its middle too.
    """
    t, lengths = half_steps(times).unbind(), times.diff(dim=0)
    states, history, variates, divided = [x], [], [], []
    B, sigma, earlier = system.B(x, t[0]), system.sigma(x, t[0]), 0 * system.R[0]
    for step, h in enumerate(lengths[..., None]):
        begin, middle, end = t[2 * step : 2 * step + 3]
        v = controls(2 * step, states[-1] if held else x)
        u, entry, previous = system.limits(v), states[-1], x
        if noise is not None:
            disturbance = times_vector(sigma, noise[step, 0])
            entry = entry + times_vector(B, disturbance)
            variates.append(((v @ system.R) * (earlier + disturbance)).sum(1))
        first = system.drift(entry, begin)
        seen = midpoint = entry + h / 2 * (first + times_vector(B, u))
        if not held:
            u = system.limits(controls(2 * step + 1, seen))
            midpoint = entry + h / 2 * (first + times_vector(B, u))
        second = system.drift(midpoint, middle)
        x = entry + h * (second + times_vector(system.B(midpoint, middle), u))
        if system.takes_substeps:
            euler = 2 * (seen if system.resolves_feedback else midpoint) - entry
            move = abs(euler - entry) + 2 * abs(entry - previous)  # The control answers the noise too.
            bend = h * (first - 2 * second + system.drift(x.detach(), end))
            if (rows := is_too_long(system, move, x - euler, bend)).any():
                # The midpoint of an unstable step is far off, so the control is that of its beginning.
                is_stable = ~is_too_long(system, move, x - euler, 0 * move)[:, None]
                u, seen = u.where(is_stable, system.limits(v)), seen.where(is_stable, previous)
                ask = partial(_ask_for, rows, system, controls, 2 * step + 1, entry)
                control = ask if system.resolves_feedback and not held else u[rows]
                ends, cost = substeps(system, control, entry[rows], middle[rows], h[rows])
                x = x.index_put((rows,), ends)
                midpoint = midpoint.where(~rows[:, None], (entry + x) / 2)
                divided.append((step, rows, cost))
        B = system.B(x, end)
        if noise is not None:
            earlier = times_vector(sigma := system.sigma(x, end), noise[step, 1])
        states.append(x if noise is None else x + times_vector(B, earlier))
        history.append((entry, seen, midpoint, x, u))
    entries, observed, midpoints, exits, applied = zip(*history, strict=True)
    u = torch.stack(applied)
    running = system.running_cost(torch.cat(midpoints), torch.cat(t[1::2])).view_as(lengths)
    costs = torch.cat([(running + system.effort(u)) * lengths, system.terminal_cost(states[-1])[None]])
    for step, rows, cost in divided:
        costs[step, rows] = cost
    variate = torch.zeros_like(costs)
    if not held:  # A held control has seen the noise before it.
        variate[-1] = -((controls(len(t) - 1, x) @ system.R) * earlier).sum(1)
        variate[:-1] = -torch.stack(variates) if variates else 0
    return Rollout(states, entries, observed, midpoints, exits, u, costs, variate)


def _ask_for(rows: Tensor, system: System, controls: Controls, when: int, x: Tensor, some: Tensor) -> Array:
    """The controls at `some` states, which take these rows of `x`, because `controls` needs every path."""
    return system.limits(controls(when, x.index_put((rows,), some)))[rows]


def closed_loop(system: System, feedback: Feedback, grid: Floats) -> Controls:
    """A finished control law, for paths that share the times `grid`."""
    times = half_steps(grid).tolist()
    return lambda half_step, x: system.tensor(feedback.free_control(to_numpy(x), times[half_step]))


def critic_controls(system: System, critic: Critic, t: Tensor) -> Controls:
    """Eq. 53 on a critic, with the problem's own B. `t` holds each path's `half_steps`."""
    return lambda i, x: times_vector(system.gain(x, t[i]), through_numpy(critic.gradient)(x, t[i]))


def brownian_increments(system: System, times: Tensor, rng: np.random.Generator) -> Tensor | None:
    """ΔW of each half step, (steps, 2, paths, k), or None for a system without noise."""
    if not system.is_noisy:
        return None
    normal = rng.standard_normal((len(times) - 1, 2, times.shape[1], system.noises), dtype=np.float32)
    return torch.from_numpy(normal).to(times) * (times.diff(dim=0) / 2).sqrt()[:, None, :, None]


def two_point_increments(system: System, times: Tensor, rng: np.random.Generator) -> Tensor | None:
    """The same, but ΔW from one midpoint to the next is ±√Δt (Kloeden and Platen, §14.1).

    The control variate cancels the terms in ΔW, and these increments leave no noise in those in ΔW².
    """
    if not system.is_noisy:
        return None
    halves = torch.nn.functional.pad(times.diff(dim=0) / 2, (0, 0, 1, 1))[..., None]
    signs = system.tensor(rng.integers(2, size=(*times.shape, system.noises)) * 2.0 - 1)
    rates = signs / (halves[:-1] + halves[1:] + 1e-300).sqrt()
    return torch.stack([rates[:-1], rates[1:]], 1) * halves[1:-1, None]
