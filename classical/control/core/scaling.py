"""Reads a problem's time scales off its linearisation, at the states where good paths are likely to be.

Every rate here is an eigenvalue or a ratio of like quantities, so none depends on units.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...checks import Floats
from ...errors import InputError
from ..arrays import Array, to_numpy
from ..functions import linearise
from .system import System

STEP = 0.4
"""The share of the fastest time constant that one step may take. The integrator is stable up to 2."""
LAYER_GAIN = 1.25
"""In a boundary layer, the optimal gain is about this divided by the time from its end."""
MAX_TIME_CONSTANTS = 5000
MIN_TIME_CONSTANTS = 16
"""Even a slow problem gets the steps of a horizon this long."""
TYPICAL, EXTREME = 0.75, 0.95
SPACING = 0.04
"""Derivatives are differences over this share of the box, so that kinks count as steep curves."""
MAX_LAYER_RATIO = 1e3


class Clock(NamedTuple):
    """A problem's horizon and rates, in its own unit of time."""

    horizon: float
    rate: float
    """The inverse of the fastest time constant, far from both ends."""
    initial_layer: float
    """The time in which paths leave the stiff parts of the box."""
    terminal_layer: float
    """How long before the horizon the terminal cost takes over."""
    variation: float
    """How fast the problem's functions change with time, as an angular frequency."""

    def grid(self, fineness: float = 1.0) -> Floats:
        """Times from 0 to the horizon. Steps shrink in both layers, and `fineness` divides them all."""
        times = [0.0]
        while times[-1] < self.horizon:
            nearest = min(times[-1] + self.initial_layer, self.horizon - times[-1] + self.terminal_layer)
            times.append(times[-1] + STEP / fineness / max(self.rate, LAYER_GAIN / nearest))
        # The last step ends past the horizon, so all are shortened a little.
        count = np.interp(self.horizon, times, np.arange(len(times)))
        grid = np.interp(np.linspace(0, count, len(times)), np.arange(len(times)), times)
        return np.append(grid[:-1], self.horizon)


def uniform(region: Floats, count: int, rng: np.random.Generator) -> Floats:
    """States drawn uniformly from a region, (n, 2), as (count, n)."""
    return rng.uniform(region[:, 0], region[:, 1], (count, len(region)))


def find_clock(system: System) -> Clock:
    """The same for every seed. A stiff part of the box shortens only the first steps, if paths leave it."""
    problem, horizon, rng = system.problem, system.problem.horizon, np.random.default_rng(0)
    count = 64 if problem.states < 30 else 8
    anywhere = system.tensor(uniform(problem.box, count, rng))
    t = system.tensor(rng.uniform(0, horizon, count))
    likely = _likely_states(system, system.tensor(uniform(problem.box, 2 * count, rng)), t.repeat(2))
    variation = _variation(system, likely[:8])
    rate = max(np.quantile(rates(system, likely, t), TYPICAL), 2 * variation, MIN_TIME_CONSTANTS / horizon)
    if rate * horizon > MAX_TIME_CONSTANTS:
        raise InputError(
            f"The horizon, {horizon:g}, is {rate * horizon:,.0f} times the problem's fastest time constant, "
            f"and the limit is {MAX_TIME_CONSTANTS:,}. Shorten the horizon, raise R, or remove the fastest "
            "dynamics."
        )
    # Few probes meet a jump, yet it is what the last steps must resolve.
    share = 1 if system.terminal_cost.has_jumps else TYPICAL
    first = np.clip(np.quantile(rates(system, anywhere, 0 * t), EXTREME), rate, MAX_LAYER_RATIO * rate)
    last = np.clip(_terminal_rate(system, likely, share), rate / 4, max(rate, 1e6 / horizon))
    return Clock(horizon, float(rate), LAYER_GAIN / float(first), 1 / float(last), variation)


def rates(system: System, x: Tensor, t: Tensor) -> Array:
    """At each state, the inverse of the fastest time constant under optimal control.

    It comes from the eigenvalues of the Hamiltonian matrix of the linearised problem, half of which are the
    closed loop's. An input that moves many of them has a gain faster than any one: tr(BK) is their sum.
    """
    spacing = SPACING * system.half_widths
    A, Q = (linearise(each, spacing, x, t) for each in (system.drift, system.running_cost.gradient))
    hamiltonian = torch.cat([torch.cat([A, -_authority(system, x, t)], 2), torch.cat([-Q, -A.mT], 2)], 1)
    poles = _eigenvalues(hamiltonian)
    gains = abs(poles.real).sum(1) / 2 + np.trace(np.nan_to_num(to_numpy(A)), 0, 1, 2)
    return np.maximum(abs(poles).max(1), gains / system.problem.inputs / LAYER_GAIN)


def _likely_states(system: System, x: Tensor, t: Tensor) -> Tensor:
    """The cheaper half of the states, once the drift has carried them out of any fast stable motion."""
    low, high = system.tensor(system.problem.box).T
    duration = system.problem.horizon / MIN_TIME_CONSTANTS / 8
    for _ in range(8):
        shift = duration * system.drift(x, t).nan_to_num(0, 0, 0)
        length = (shift / system.half_widths).abs().amax(1, keepdim=True)
        x = (x + shift / (1 + 10 * length)).clamp(low, high)
    costs = system.running_cost(x, t) * system.problem.horizon + system.terminal_cost(x)
    return x[costs.nan_to_num(torch.inf).argsort(stable=True)[: len(x) // 2]]


def _authority(system: System, x: Tensor, t: Tensor) -> Array:
    """BR⁻¹Bᵀ, (batch, n, n)."""
    return -(system.B(x, t) @ system.gain(x, t)).expand(len(x), -1, -1)


def _eigenvalues(matrices: Tensor) -> Array:
    return to_numpy(torch.linalg.eigvals(matrices.cpu().nan_to_num(0, 0, 0)))


def _terminal_rate(system: System, x: Tensor, share: float) -> float:
    """How fast control wears the terminal cost down, directly or through one or two integrators."""
    t, spacing = x.new_full((len(x),), system.problem.horizon), SPACING * system.half_widths
    A = linearise(system.drift, spacing, x, t)
    curvature = linearise(system.terminal_cost.gradient, spacing, x)
    authority, found = _authority(system, x, t), []
    for order, factor in ((1, 1), (3, 3), (5, 20)):
        radii = abs(_eigenvalues(authority @ curvature)).max(1)
        found.append((np.quantile(radii, share) / factor) ** (1 / order))
        authority = A @ authority @ A.mT
    return float(max(found))


def _variation(system: System, x: Tensor) -> float:
    """The frequency of a sine that changes as fast as the drift, B or the running cost's gradient does."""
    horizon, samples, half = system.problem.horizon, 509, system.half_widths
    states, times = x.repeat(samples, 1), system.tensor(np.linspace(0, horizon, samples).repeat(len(x)))
    outputs = [system.drift(states, times) / half, system.running_cost.gradient(states, times) * half]
    if callable(system.problem.B):
        outputs.append(system.B(states, times) / half[:, None])
    frequencies = [0.0]
    for output in outputs:
        history = np.nan_to_num(to_numpy(output)).reshape(samples, -1)
        swing = history.std(0).sum()
        if swing > 1e-4 * abs(history).mean(0).sum():
            frequencies.append(np.diff(history, axis=0).std(0).sum() / swing * samples / horizon)
    return float(max(frequencies))
