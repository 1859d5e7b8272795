"""What a problem's functions reveal before training: its time scales, and which states interact.

Every rate here is an eigenvalue or a ratio of like quantities, so none depends on units.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import shortest_path
from torch import Tensor

from ..checks import Floats
from ..errors import InputError
from .arrays import to_numpy
from .clock import STEP, Clock
from .critic import Critic
from .system import System, UserFunction, slope

MAX_STEPS = 20_000
PROBES = 48
TYPICAL = 0.75
NUDGE = 0.04
"""Derivatives are differences over this share of the region, so that kinks count as steep curves."""


class Survey(NamedTuple):
    """A problem's time scales and structure."""

    clock: Clock
    distances: Floats
    """How many links of influence lie between two states. Infinite if they never interact."""
    is_quadratic: bool
    """Whether the drift is linear, the costs quadratic and the control unlimited, so that J is quadratic."""


def uniform(region: Floats, count: int, rng: np.random.Generator) -> Floats:
    """States drawn uniformly from a region, as (count, n)."""
    return rng.uniform(region[:, 0], region[:, 1], (count, len(region)))


def survey(system: System, region: Floats, rng: np.random.Generator) -> Survey:
    """Linearise the problem at random states of the region, and read its rates off the matrices."""
    problem, horizon = system.problem, system.problem.horizon
    half = np.diff(region)[:, 0] / 2
    x = uniform(region, PROBES if problem.states < 30 else 8, rng)
    t = rng.uniform(0, horizon, len(x))

    # All matrices are in states scaled to the region.
    flow = linearise(system, system.drift, half, x, t) / half[:, None]
    running = linearise(system, cost_gradient(system.running_cost), half, x, t) * half[:, None]
    terminal = linearise(system, cost_gradient(system.terminal_cost), half, x) * half[:, None]
    authority = problem.B @ np.linalg.solve(problem.R, problem.B.T) / np.outer(half, half)
    spreading = system.diffusion @ system.diffusion.T / np.outer(half, half)

    hamiltonian = np.block([[flow, -np.broadcast_to(authority, flow.shape)], [-running, -flow.mT]])
    variation = _variation(system, x[:8], half)
    is_quadratic = _is_quadratic(system, region, rng)
    # Noise only adds a constant to a quadratic J, however fast it spreads.
    crossing = 0 if is_quadratic else 4 * np.diag(spreading).max()
    rate = float(max(_radius(hamiltonian, TYPICAL), 2 * variation, crossing, 5 / horizon))
    # Few probes meet a jump, yet it is what the last steps must resolve.
    share = TYPICAL if system.terminal_cost.blur is None else 1
    layer = 1 / np.clip(_terminal_rate(flow, authority, terminal, share), rate, max(rate, 1e6 / horizon))
    if rate * horizon / STEP > MAX_STEPS:
        raise InputError(
            f"The horizon, {horizon:g}, is {rate * horizon:,.0f} times the problem's fastest time constant, "
            f"and the limit is {MAX_STEPS * STEP:,.0f}. Shorten the horizon, raise R, or remove the fastest "
            "dynamics."
        )
    links = sum(abs(part).max(0) for part in (flow, running, terminal)) + abs(authority) + abs(spreading)
    distances = shortest_path(links > 0, directed=False, unweighted=True)
    return Survey(Clock(horizon, rate, float(layer), variation), distances, is_quadratic)


def feedback_rates(system: System, critic: Critic, x: Floats, times: Floats) -> Floats:
    """At each state, how fast the critic's control undoes a push along the inputs."""
    B = system.problem.B
    lengths = 1e-2 / (np.linalg.norm(B.T / critic.layout.scales, axis=1) + 1e-100)
    points = x + np.vstack([0 * B[:, 0], B.T * lengths[:, None]])[:, None]
    controls = to_numpy(system.law(critic.gradient_at(system.tensor(points), critic.at(times))))
    gains = np.nan_to_num((controls[0] - controls[1:]) / lengths[:, None, None]).swapaxes(0, 1)
    rates: Floats = np.linalg.eigvals(gains).real.max(-1)
    return rates.clip(0)


def cost_gradient(cost: UserFunction) -> Callable[..., Tensor]:
    """The function that gives a cost's gradient in x, (batch, n)."""
    return lambda x, *t: slope(cost(x.requires_grad_(), *t), x)


def linearise(
    system: System, function: Callable[..., Tensor], half: Floats, x: Floats, *t: Floats, nudge: float = NUDGE
) -> Floats:
    """Central differences: entry [probe, i, j] is the slope of output i in the state j over `half[j]`."""
    nudges = np.diag(nudge * half)
    points = np.stack([x[:, None] + nudges, x[:, None] - nudges])
    times = [system.tensor(np.broadcast_to(time[:, None], points.shape[:-1]).ravel()) for time in t]
    outputs = to_numpy(function(system.tensor(points.reshape(-1, len(half))), *times)).reshape(points.shape)
    slopes: Floats = np.nan_to_num((outputs[0] - outputs[1]).mT / (2 * nudge), nan=0, posinf=0, neginf=0)
    return slopes


def _radius(matrices: Floats, share: float) -> float:
    """The spectral radius that this share of the matrices stay within."""
    return float(np.quantile(abs(np.linalg.eigvals(matrices)).max(-1), share))


def _terminal_rate(flow: Floats, authority: Floats, curvature: Floats, share: float) -> float:
    """How fast control wears the terminal cost down, directly or through one or two integrators."""
    rates = []
    for order, factor in ((1, 1), (3, 3), (5, 20)):
        rates.append((_radius(authority @ curvature, share) / factor) ** (1 / order))
        authority = flow @ authority @ flow.mT
    return float(max(rates))


def _variation(system: System, x: Floats, half: Floats) -> float:
    """The frequency of a sine that changes as fast as the drift or the cost's slope does."""
    horizon, samples = system.problem.horizon, 509
    states = system.tensor(np.tile(x, (samples, 1))).requires_grad_()
    times = system.tensor(np.repeat(np.linspace(0, horizon, samples), len(x)))
    pulls = to_numpy(slope(system.running_cost(states, times), states)) * half
    frequencies = [0.0]
    for output in (to_numpy(system.drift(states, times)) / half, pulls):
        history = np.nan_to_num(output).reshape(samples, -1)
        swing = history.std(0).sum()
        if swing > 1e-4 * abs(history).mean(0).sum():
            frequencies.append(np.diff(history, axis=0).std(0).sum() / swing * samples / horizon)
    return float(max(frequencies))


def _is_quadratic(system: System, region: Floats, rng: np.random.Generator) -> bool:
    """Along lines well past the region, the drift's second differences vanish, and the costs' third."""
    if system.problem.control_limits is not None:
        return False
    lines, centre = 256, region.mean(1)
    reach = np.geomspace(1, 4, lines)[:, None]
    start, end = (centre + (uniform(region, lines, rng) - centre) * reach for _ in range(2))
    points = [system.tensor(x) for x in np.linspace(start, end, 4)]
    functions = system.functions(system.tensor(rng.uniform(0, system.problem.horizon, lines)))
    for (function, t), order in zip(functions, (2, 3, 3), strict=True):
        outputs = np.array([to_numpy(function(x, *t)) for x in points])
        bend, slant = (abs(np.diff(outputs, count, axis=0)).max((0, 1)) for count in (order, 1))
        if not (bend <= 1e-5 * slant).all():
            return False
    return True
