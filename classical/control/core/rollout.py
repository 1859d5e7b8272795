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
from .feedback import Actor, Critic, Feedback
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
    states, history, variates = [x], [], []
    B, sigma, earlier = system.B(x, t[0]), system.sigma(x, t[0]), 0 * system.R[0]
    for step, h in enumerate(lengths[..., None]):
        v, entry, end = controls(2 * step, states[-1] if held else x), states[-1], t[2 * step + 2]
        if noise is not None:
            disturbance = times_vector(sigma, noise[step, 0])
            entry = entry + times_vector(B, disturbance)
            variates.append(((v @ system.R) * (earlier + disturbance)).sum(1))
        ask = None if held else partial(controls, 2 * step + 1)
        history.append(_step(system, x, entry, B, system.limits(v), ask, t[2 * step : 2 * step + 3], h))
        B = system.B(x := history[-1].exit, end)
        if noise is not None:
            earlier = times_vector(sigma := system.sigma(x, end), noise[step, 1])
        states.append(x if noise is None else x + times_vector(B, earlier))
    entries, observed, midpoints, exits, applied, divided = zip(*history, strict=True)
    u = torch.stack(applied)
    running = system.running_cost(torch.cat(midpoints), torch.cat(t[1::2])).view_as(lengths)
    costs = torch.cat([(running + system.effort(u)) * lengths, system.terminal_cost(states[-1])[None]])
    for step, rows_and_costs in enumerate(divided):
        if rows_and_costs:
            costs[step, rows_and_costs[0]] = rows_and_costs[1]
    variate = torch.zeros_like(costs)
    if not held:  # A held control has seen the noise before it.
        variate[-1] = -((controls(len(t) - 1, x) @ system.R) * earlier).sum(1)
        variate[:-1] = -torch.stack(variates) if variates else 0
    return Rollout(states, entries, observed, midpoints, exits, u, costs, variate)


class _Step(NamedTuple):
    entry: Tensor
    observed: Tensor
    midpoint: Tensor
    exit: Tensor
    control: Tensor
    divided: tuple[Tensor, Tensor] | None = None
    """Which paths took substeps, and what the step cost them."""


def _step(
    system: System, previous: Tensor, entry: Tensor, B: Tensor, first_u: Tensor,
    ask: Callable[[Tensor], Tensor] | None, times: tuple[Tensor, ...], h: Tensor,
) -> _Step:  # fmt: skip
    """The deterministic step from `entry`, where the noise took the `previous` step's exit.

    `ask` gives the free control in the middle of the step. Without it, `first_u` is held.
    """
    (begin, middle, end), u = times, first_u
    first = system.drift(entry, begin)
    seen = midpoint = entry + h / 2 * (first + times_vector(B, u))
    if ask:
        u = system.limits(ask(seen))
        midpoint = entry + h / 2 * (first + times_vector(B, u))
    second = system.drift(midpoint, middle)
    x = entry + h * (second + times_vector(system.B(midpoint, middle), u))
    if not system.takes_substeps:
        return _Step(entry, seen, midpoint, x, u)
    euler = 2 * (seen if system.resolves_feedback else midpoint) - entry
    move = abs(euler - entry) + 2 * abs(entry - previous)  # The control answers the noise too.
    bend = h * (first - 2 * second + system.drift(x.detach(), end))
    if not (rows := is_too_long(system, move, x - euler, bend)).any():
        return _Step(entry, seen, midpoint, x, u)
    # The midpoint of an unstable step is far off, so the control is that of its beginning.
    is_stable = ~is_too_long(system, move, x - euler, 0 * move)[:, None]
    u, seen = u.where(is_stable, first_u), seen.where(is_stable, previous)
    control = partial(_ask_for, rows, system, ask, entry) if ask and system.resolves_feedback else u[rows]
    ends, cost = substeps(system, control, entry[rows], middle[rows], h[rows])
    x = x.index_put((rows,), ends)
    return _Step(entry, seen, midpoint.where(~rows[:, None], (entry + x) / 2), x, u, (rows, cost))


def _ask_for(rows: Tensor, system: System, ask: Callable[[Tensor], Tensor], x: Tensor, some: Tensor) -> Array:
    """The controls at `some` states, which take these rows of `x`, because `ask` needs every path."""
    return system.limits(ask(x.index_put((rows,), some)))[rows]


def closed_loop(system: System, feedback: Feedback, grid: Floats) -> Controls:
    """A finished control law, for paths that share the times `grid`."""
    times = half_steps(grid).tolist()
    return lambda half_step, x: system.tensor(feedback.free_control(to_numpy(x), times[half_step]))


def critic_controls(system: System, critic: Critic, t: Tensor) -> Controls:
    """A critic's control, with the problem's own B. `t` holds each path's `half_steps`."""

    def controls(half_step: int, x: Tensor) -> Array:
        free = times_vector(system.gain(x, t[half_step]), through_numpy(critic.gradient)(x, t[half_step]))
        return through_numpy(critic.corrected)(x, t[half_step], free) if isinstance(critic, Actor) else free

    return controls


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
