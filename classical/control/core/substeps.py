"""Adaptive substeps, for a step in which a path is too fast for the midpoint rule, as when a reactor ignites.

They use the linearly implicit form of that rule (Shampine and Reichelt, 1997). With A = ∂f/∂x,

    (I − γhA) k₁ = ẋ(x),   (I − γhA) (k₂ − k₁) = ẋ(x + ½hk₁) − k₁,   x ← x + hk₂.

It is stable however fast the drift decays, and it keeps order 2 although A leaves out the control.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from ..arrays import times_vector
from ..functions import linearise
from .system import System

GAMMA = 1 - 0.5**0.5
TOLERANCE = 0.002
"""How far a substep may end from Euler's, as a share of the box's half-width plus the distance moved."""
FLOOR = 0.01
"""A whole step may be this many half-widths from Euler's, however little it moves."""
BEND = 16
"""With this weight on the bend, bounces off a stiff spring leave the cost within about 0.1%."""
MAX_SUBSTEPS = 300
"""Enough to leave a barrier of e⁴⁰. A path that needs more has blown up."""
JUMP_FLOOR, JUMP_SUBSTEPS = 0.6, 64
"""For a drift with jumps. A path that sticks to one, as under dry friction, chatters on any substeps."""


def is_too_long(system: System, move: Tensor, off_euler: Tensor, bend: Tensor) -> Tensor:
    """Whether a step's errors exceed half of its `move`.

    It ends `off_euler` from Euler's step, which is too far if it spans a time constant. The drift's second
    difference over it, times its length, is the `bend`. That shows a contact's kink, or a fast swing.
    """
    errors = abs(off_euler) + BEND * abs(bend)
    error, move = ((each / system.half_widths).amax(-1) for each in (errors, abs(move)))
    return error.nan_to_num(torch.inf) > move / 2 + (JUMP_FLOOR if system.drift.has_jumps else FLOOR)


def substeps(
    system: System, control: Tensor | Callable[[Tensor], Tensor], start: Tensor, t: Tensor, span: Tensor
) -> tuple[Tensor, Tensor]:
    """The end and the cost of a step of length `span`, (paths, 1), with the time kept at `t`.

    The control is held, or is a function of the states. A path that blows up ends as NaN.
    """
    ask = control if callable(control) else lambda _: control
    x, left, h, cost = start, span, span, 0 * t
    shortest = span / JUMP_SUBSTEPS * system.drift.has_jumps
    for _ in range(MAX_SUBSTEPS):
        A = linearise(system.drift, TOLERANCE * system.half_widths, x.detach(), t)
        inverse = torch.linalg.inv_ex(x.new_ones(x.shape[1]).diag() - GAMMA * h[..., None] * A).inverse
        size = system.half_widths + abs(x - start)
        k1 = times_vector(inverse, system.velocity(x, t, ask(x)))
        # A substep that goes further is rejected anyway. If it overflowed, it would spoil the gradients.
        u = ask(middle := x + (h / 2 * k1).clamp(-size, size))
        k2 = k1 + times_vector(inverse, system.velocity(middle, t, u) - k1)
        # The velocity at the end shows a kink, such as a contact's, that lies beyond the middle.
        k3 = times_vector(inverse, system.velocity((x + h * k2).detach(), t, u.detach()))
        change = torch.maximum(abs(k2 - k1), abs(k3 - k1) / 2)
        error = (h * change / size).detach().amax(1, keepdim=True).nan_to_num(torch.inf) / TOLERANCE
        is_taken = (error <= 1) | (h <= shortest)
        x, left = x + h * k2.where(is_taken, 0), left - h * is_taken
        cost = cost + h[:, 0] * (system.running_cost(middle, t) + system.effort(u)).where(is_taken[:, 0], 0)
        h = (h * (0.8 / error.sqrt()).clamp(0.1, 4)).clamp(shortest, left)
        if not left.any():
            break
    return x.where(left == 0, torch.nan), cost
