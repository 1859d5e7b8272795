"""Euler–Maruyama steps of Rajagopal, Eq. 163, and the cost of Eq. 164–167, under any coordinator."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import chdtri

from ..checks import Bools, Floats, Ints
from ..progress import progress
from .matching import FREE, best_matching
from .separation import ClosestApproach
from .speed_limit import SpeedLimit, velocities
from .swarm import Steering, Swarm

BATCH_CELLS = 1_000_000
BATCH_RUNS = 1_000
NOISE_CELLS = 500_000
PATH_POINTS = 500_000
FALSE_ALARM_RATE = 1e-4
"""The chance that noise takes any agent of a run beyond the arrival radius."""
PER_RUN = ("costs", "steadied_costs", "distinct", "assignments", "misses", "closest_approaches")


@dataclass(frozen=True, eq=False)
class Runs:
    """What a coordinator did in each run."""

    costs: Floats
    """Control cost plus the terminal cost of the best matching of final positions to targets."""
    steadied_costs: Floats
    """The costs plus a control variate: a term of zero mean that cancels most of their noise."""
    distinct: Bools
    """Whether every agent ended nearest to a target of its own, or within `_arrival_radius` of it."""
    assignments: Ints
    """The target on which each agent ended, or −1 for a spare agent. Shape (runs, agents)."""
    misses: Floats
    """How far from that target it ended, or 0 for a spare agent. Shape (runs, agents)."""
    closest_approaches: Floats
    """The least distance between two agents at any time of each run. Infinite for a lone agent."""
    times: Floats
    paths: Floats
    """The first run's positions at `times`, of shape (times, agents, dimensions)."""


def simulate(
    swarm: Swarm, steering: Callable[[int], Steering], runs: int, seed: int, spare: Bools | None = None
) -> Runs:
    """Run the swarm under `steering(batch size)`. The noise depends only on the seed and the run's number.

    The `spare` agents are parked: the steering never sees them, and the noise does not move them.
    """
    moving = slice(None) if spare is None or not spare.any() else ~spare
    size = min(max(1, BATCH_CELLS // (len(swarm.agents) * len(swarm.slots))), BATCH_RUNS)
    batches = [range(first, min(first + size, runs)) for first in range(0, runs, size)]
    with progress("Steering", runs * swarm.steps) as advance:
        first = _simulate_batch(swarm, moving, steering(len(batches[0])), batches[0], seed, advance)
        parts = {name: [getattr(first, name)] for name in PER_RUN}
        for batch in batches[1:]:
            done = _simulate_batch(swarm, moving, steering(len(batch)), batch, seed, advance)
            for name in PER_RUN:
                parts[name].append(getattr(done, name))
    return replace(first, **{name: np.concatenate(arrays) for name, arrays in parts.items()})


def _simulate_batch(
    fleet: Swarm,
    moving: Bools | slice,
    steering: Steering,
    runs: range,
    seed: int,
    advance: Callable[[float], None],
) -> Runs:
    """Step all `runs` together, then match their final positions to the targets."""
    swarm = replace(fleet, agents=fleet.agents[moving])
    dt, step_deviation = swarm.dt, math.sqrt(swarm.variance * swarm.dt)
    stride = min(math.ceil(swarm.steps * len(fleet.agents) / PATH_POINTS), math.ceil(swarm.steps / 20))
    positions = np.repeat(swarm.agents[None], len(runs), axis=0)
    control_cost, control_variate = np.zeros((2, len(runs)))
    everyone = np.repeat(fleet.agents[None], len(runs), axis=0)
    closest = ClosestApproach(everyone, step_deviation)
    limits = [SpeedLimit(swarm.max_speed) for _ in runs] if swarm.max_speed < math.inf else []
    frames = {}
    for step, noise in enumerate(_standard_normals(swarm, runs, seed)):
        if step % stride == 0:
            frames[step * dt] = everyone[0].copy()
        remaining = swarm.remaining(step * dt)
        aims = steering.aims(positions, remaining, dt)
        ways = aims - positions
        for run, limit in enumerate(limits):
            plan = limit.plan(positions[run], aims[run], swarm.slots, swarm.horizon - step * dt)
            if plan is not None:
                ways[run] = swarm.slots[plan] - positions[run]
        controls = velocities(swarm, ways, remaining, dt)
        control_cost += dt / 2 * _dot(controls, controls)
        control_variate += step_deviation * _dot(controls, noise)
        excess_noise = _dot(noise, noise) - swarm.agents.size
        control_variate -= step_deviation**2 * excess_noise / (2 * swarm.remaining((step + 1) * dt))
        positions += dt * controls + step_deviation * noise
        everyone[:, moving] = positions
        closest.move_to(everyone)
        advance(len(runs))
    frames[swarm.horizon] = everyone[0]
    gaps, nearest = KDTree(swarm.slots).query(positions)
    matchings = [best_matching(positions[run], swarm.slots, nearest[run]) for run in range(len(runs))]
    choices = np.array([choice for choice, _ in matchings])
    ends = swarm.slots[choices]
    squared_misses = ((positions - ends) ** 2).sum(axis=2)
    allowed = np.maximum(gaps, _arrival_radius(swarm, ends)) ** 2 * (1 + 1e-9)
    distinct = (squared_misses <= allowed).all(axis=1)
    costs = control_cost + swarm.terminal_weight / 2 * squared_misses.sum(axis=1)
    times, paths = np.array(list(frames)), np.array(list(frames.values()))
    assignments, misses = np.full(everyone.shape[:2], FREE), np.zeros(everyone.shape[:2])
    assignments[:, moving], misses[:, moving] = choices // swarm.beta, np.sqrt(squared_misses)
    return Runs(
        costs, costs + control_variate, distinct, assignments, misses, closest.distances, times, paths
    )


def _dot(first: Floats, second: Floats) -> Floats:
    products: Floats = np.vecdot(first.reshape(len(first), -1), second.reshape(len(second), -1))
    return products


def _standard_normals(swarm: Swarm, runs: range, seed: int) -> Iterator[Floats]:
    """Standard normal noise for each step, of shape (runs, agents, dimensions)."""
    streams = [np.random.default_rng([seed, run, *b"noise"]) for run in runs]
    block = max(1, NOISE_CELLS // (len(runs) * swarm.agents.size))
    for first in range(0, swarm.steps, block):
        shape = (min(block, swarm.steps - first), *swarm.agents.shape)
        yield from np.stack([stream.standard_normal(shape) for stream in streams], axis=1)


def _arrival_radius(swarm: Swarm, ends: Floats) -> Floats:
    """How far from these targets agents may end who aimed at them all along. Shape (runs, 1).

    Eq. 166 leaves the share τ(T) / τ(t) of an offset at time t: of the way at the start, and of each step's
    noise. Where targets are closer than that, another target is often the nearest. The way's share is
    doubled, because the best matching of the ends may hand an agent its neighbour's target.
    """
    times = np.linspace(0, swarm.horizon, swarm.steps + 1)
    shares = swarm.remaining(swarm.horizon) / (swarm.horizon - times + swarm.remaining(swarm.horizon))
    variance = swarm.variance * swarm.dt * (shares[1:] ** 2).sum()
    agents, dimensions = swarm.agents.shape
    noise = math.sqrt(variance * chdtri(dimensions, FALSE_ALARM_RATE / agents))
    longest_way: Floats = np.linalg.norm(ends - swarm.agents, axis=2).max(axis=1, keepdims=True)
    return 2 * float(shares[0]) * longest_way + noise
