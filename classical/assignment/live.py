"""The control of Rajagopal, Eq. 170, in a loop that somebody else runs: our own addition.

The coordinator steers as in `simulation` while the problem is the paper's. With spare agents, or once a
target has moved or an agent is lost, each agent heads for its target in the best matching of the moment.
"""

import functools
import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from ..checks import Bools, Floats, Ints
from .auto.coordinator import MAX_DENSE_PAIRS, Auto
from .auto.rematching import Rematching, match
from .matching import FREE, best_matching
from .speed_limit import SpeedLimit, first_matching, velocities
from .swarm import Steering, Swarm

REMEMBERED_STEPS = 32

Matcher: TypeAlias = Callable[[Floats, Floats, float], Ints]
"""From one run's points, its targets and the time that remains, to each point's target or `FREE`."""


class Observation(NamedTuple):
    """The fleet at one time. `active` is False for each agent that is lost."""

    time: float
    positions: Floats
    targets: Floats
    active: Bools


class LiveRun:
    """One run, whose first step is solved at once. Without a `matcher`, the fleet must not change."""

    _aims: Floats
    _choice: Ints | None
    """Each active agent's row of the slots. None while the steering gives only aims."""

    def __init__(self, swarm: Swarm, steering: Steering, matcher: Callable[[Swarm], Matcher] | None) -> None:
        if swarm.max_speed < math.inf:
            first_matching(swarm)
            best_matching(swarm.agents[:1], swarm.slots)  # Compiles what a later plan needs.
        self.last = Observation(0.0, swarm.agents, swarm.targets, np.ones(len(swarm.agents), bool))
        self._swarm, self._new_matcher = swarm, matcher
        self._steering = steering if len(swarm.agents) <= len(swarm.slots) else None
        self._steps = deque([swarm.dt] * 2, REMEMBERED_STEPS)
        self._start_afresh()
        if self._steering and matcher:
            self._matcher(swarm.agents, swarm.slots, swarm.remaining(0))  # For when a target first moves.
        self._solve(swarm.dt)

    def controls(self, now: Observation) -> Floats:
        """Each agent's velocity, of shape (agents, dimensions). It is 0 for spare and lost agents."""
        last, self.last = self.last, now
        if now.time > last.time:
            self._steps.append(now.time - last.time)
        elif all(map(np.array_equal, now[1:], last[1:])):
            return self._controls.copy()
        if not np.array_equal(now.active, last.active):
            self._steering = None
            self._start_afresh()
        if self._steering and not np.array_equal(now.targets, last.targets):
            self._steering = None
        self._solve(now.time - last.time)
        return self._controls.copy()

    def assignment(self) -> Ints:
        """Each agent's target, or `FREE`. Shape (agents,)."""
        if self._choice is None:
            self._choice = match(self._aims, self._swarm.slots)
        assignment = np.full(len(self.last.active), FREE)
        assignment[self.last.active] = self._choice // self._swarm.beta
        return assignment

    def _start_afresh(self) -> None:
        self._limit = SpeedLimit(self._swarm.max_speed)
        if self._new_matcher:
            self._matcher = self._new_matcher(self._swarm)

    def _solve(self, elapsed: float) -> None:
        swarm, (time, positions, targets, active) = self._swarm, self.last
        points, slots = positions.compress(active, axis=0), np.repeat(targets, swarm.beta, axis=0)
        # A command lasts until the next call, so τ must not fall below that step, or agents would overshoot.
        # The longest of the recent steps is left out, as it may be a lone stall.
        step = sorted(self._steps)[-2]
        remaining = swarm.remaining(min(time, swarm.horizon - step))
        self._choice = None
        if self._steering:
            # Rules that learn advance by the time that has passed, and the others look ahead.
            aims = self._steering.aims(points[None], remaining, step if self._new_matcher else elapsed)[0]
        else:
            self._choice = self._matcher(points, slots, remaining) if len(points) else np.empty(0, np.int64)
            aims = _aims(points, slots, self._choice)
        if swarm.max_speed < math.inf and len(points):
            plan = self._limit.plan(points, aims, slots, swarm.horizon - time)
            if plan is not None:
                self._choice, aims = plan, _aims(points, slots, plan)
        self._aims, self._controls = aims, np.zeros_like(positions)
        self._controls[active] = velocities(swarm, aims - points, remaining, step)


def _aims(points: Floats, slots: Floats, choice: Ints) -> Floats:
    aims, spare = slots.take(choice, axis=0), np.flatnonzero(choice == FREE)
    aims[spare] = points[spare]
    return aims


def compile_auto(swarm: Swarm) -> None:
    """Compile every kernel that `auto` may come to need for this swarm, by steering a small one."""
    _rehearse(3)
    if len(swarm.agents) * len(swarm.slots) > MAX_DENSE_PAIRS:
        _rehearse(math.isqrt(MAX_DENSE_PAIRS) + 1)


@functools.cache
def _rehearse(agents: int) -> None:
    points = np.random.default_rng(0).random((2 * agents + 1, 2))
    swarm = Swarm(points[:agents], points[agents:], variance=0.1, horizon=1.0, steps=1000, beta=1)
    best_matching(swarm.agents, swarm.targets)
    run = LiveRun(swarm, Auto(swarm, 1), Rematching)
    for time, shift in ((0.001, 0), (0.002, 0), (1, 0), (2, 0), (3, 0.001), (4, 0.002)):
        run.controls(run.last._replace(time=time, targets=swarm.targets + shift))
