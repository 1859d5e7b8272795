"""Agents with a top speed, our own addition: whether they can arrive, and a matching with which they do.

The matching of least squared distance may hold one way too long, where another matching holds none.
"""

import math
from decimal import ROUND_CEILING, Context

import numpy as np
from scipy.spatial import KDTree

from ..checks import Floats, Ints
from ..errors import InputError, option
from .auto.rematching import match
from .bottleneck import bottleneck
from .matching import FREE, best_matching, inverse
from .swarm import Swarm, has_shrunk

MAX_PLANNED_PAIRS = 3_000**2
"""Beyond this, no other matching is sought: the search takes cubic time."""
REPLAN_SHARE = 0.8
"""A plan lasts until the reach has shrunk to this share, or a target has moved by the rest of it."""
HASTE = 4.0
ROUNDING = 1 + 1e-9


def velocities(swarm: Swarm, ways: Floats, remaining: float, step: float) -> Floats:
    """Eq. 170 for the `ways` from the agents to their aims, within the swarm's top speed, for one `step`.

    Eq. 170 counts on any speed at the end, to undo late noise. So limited agents hurry, by as much as the
    noise to come, σ√τ, is of their reach.
    """
    if swarm.max_speed == math.inf:
        return ways / remaining
    haste = 1 + HASTE * math.sqrt(swarm.variance / remaining) / swarm.max_speed
    time = max(remaining / haste, min(step, remaining))
    limited: Floats = ways / np.maximum(time, np.sqrt(np.vecdot(ways, ways)) / swarm.max_speed)[..., None]
    return limited


def first_matching(swarm: Swarm) -> Ints:
    """Each agent's row of `slots` at the start, or `FREE`. Refuses targets that cannot be reached in time."""
    agents, slots, reach = swarm.agents, swarm.slots, swarm.max_speed * swarm.horizon * ROUNDING
    choice = match(agents, slots)
    needed = _longest(slots[choice[choice != FREE]] - agents[choice != FREE])
    if needed <= reach:
        return choice
    if len(agents) * len(slots) > MAX_PLANNED_PAIRS:
        cause = f"beyond {MAX_PLANNED_PAIRS:,} pairs only the cheapest assignment is tried, and in it"
    elif (needed := bottleneck(agents, slots)) <= reach:
        return _matching_within(agents, slots, reach)
    else:
        cause = "in any assignment,"
    raise InputError(
        f"The targets cannot be reached in time: {cause} some agent must travel {needed:.6g}, and "
        f"{option('max_speed', swarm.max_speed)} covers {reach:.6g} by the horizon. Give at least "
        f"{option('max_speed', _rounded_up(needed / swarm.horizon))} or "
        f"{option('horizon', _rounded_up(needed / swarm.max_speed))}."
    )


class SpeedLimit:
    """Watches one run, and overrules its coordinator while that aims an agent beyond its reach."""

    def __init__(self, max_speed: float) -> None:
        self._max_speed = max_speed
        self._plan: Ints | None = None
        self._reach, self._targets = 0.0, np.empty(0)

    def plan(self, points: Floats, aims: Floats, targets: Floats, time_left: float) -> Ints | None:
        """Each agent's target instead, or `FREE`. None if the `aims` may stand."""
        reach = self._max_speed * time_left * ROUNDING
        if self._plan is not None and not self._has_expired(targets, reach):
            return self._plan
        self._plan, self._reach, self._targets = None, reach, targets
        if len(points) * len(targets) <= MAX_PLANNED_PAIRS and 0 < reach < _longest(aims - points):
            self._plan = _matching_within(points, targets, reach)
        return self._plan

    def _has_expired(self, targets: Floats, reach: float) -> bool:
        moved = 0.0 if targets is self._targets else _longest(targets - self._targets)
        return has_shrunk(reach - moved, self._reach, REPLAN_SHARE)


def _matching_within(points: Floats, targets: Floats, reach: float) -> Ints:
    """The best matching with no way longer than `reach`, or else with the least excess."""
    if len(points) > len(targets):
        return inverse(_matching_within(targets, points, reach), len(points))
    return best_matching(points, targets, KDTree(targets).query(points)[1], reach)[0]


def _longest(ways: Floats) -> float:
    return math.sqrt(np.vecdot(ways, ways).max())


def _rounded_up(number: float) -> float:
    return float(Context(prec=4, rounding=ROUND_CEILING).create_decimal(f"{number:.12g}"))
