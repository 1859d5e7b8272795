"""The problem of Rajagopal, Eq. 163–167, and what a coordinator must offer to solve it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, finite_array, one_of, positive_number, real_number, whole_number
from ..errors import InputError

VARIANCE, HORIZON, STEPS, TERMINAL_WEIGHT = 0.1, 10.0, 1000, 100.0
"""The paper's σ², T, number of Euler steps, and α of Eq. 165. The control weight R is 1."""
CASES = {"I": 5, "II": 5, "III": 10, "IV": 20}
MAX_AGENTS = 100_000
MAX_TARGETS = 200_000
MAX_STEPS = 1_000_000
MAX_MAGNITUDE = 1e100
MIN_TEMPERATURE = 1e-300


@dataclass(frozen=True, eq=False)
class Swarm:
    """Agents that move as dz = u dt + σ dξ (Eq. 163) and must end with `beta` of them on each target.

    `agents` (the starts z) and `targets` (μ) have one point a row. `variance` is σ², in squared length per
    second, `horizon` is T, in seconds, and `max_speed` bounds |u|. Any other units do as well.
    """

    agents: Floats
    targets: Floats
    variance: float
    horizon: float
    steps: int
    beta: int
    max_speed: float = math.inf

    @property
    def dt(self) -> float:
        """The Euler step, in seconds."""
        return self.horizon / self.steps

    @property
    def pace(self) -> float:
        """The paper's horizon over this one. It multiplies each of the paper's rates."""
        return HORIZON / self.horizon

    @property
    def terminal_weight(self) -> float:
        """α, a rate: R/α is a thousandth of the horizon, as in the paper."""
        return TERMINAL_WEIGHT * self.pace

    @cached_property
    def slots(self) -> Floats:
        """The targets, each `beta` times over, so that one agent goes to each row."""
        return np.repeat(self.targets, self.beta, axis=0)

    def remaining(self, time: float) -> float:
        """τ = T − t + R/α, the denominator of Eq. 166."""
        return self.horizon - time + 1 / self.terminal_weight

    def temperature(self, remaining: float) -> float:
        """2σ²τ, the denominator of Eq. 171, kept above zero."""
        return max(2 * self.variance * remaining, MIN_TEMPERATURE)


class Steering(Protocol):
    """A coordinator for a batch of independent runs."""

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        """Each agent's weighted mean of targets, for positions of shape (runs, agents, dimensions).

        The control of Eq. 170 is (aim − position) / `remaining`. Rules that learn advance by `dt`.
        """


def has_shrunk(remaining: float, earlier: float, share: float) -> bool:
    """Whether the time left is at most this share of what it was. Rounding decides no tie."""
    return remaining < share * earlier * (1 + 1e-9)


def checked_points(name: str, points: ArrayLike, limit: int) -> Floats:
    """Users' points as a finite array of shape (at most `limit`, 2 or 3). Errors call them `name`."""
    array = np.ascontiguousarray(finite_array(name, points, ndim=2))
    if not 1 <= len(array) <= limit:
        raise InputError(f"{name} must hold 1 to {limit:,} points, not {len(array):,}.")
    if array.shape[1] not in (2, 3):
        raise InputError(f"{name} must have one point a row, with 2 or 3 coordinates, not {array.shape[1]}.")
    if np.abs(array).max() > MAX_MAGNITUDE:
        raise InputError(
            f"{name} has the coordinate {np.abs(array).max():g}, and the limit is {MAX_MAGNITUDE:g}. "
            "Use larger units."
        )
    return array


def checked_swarm(
    agents: ArrayLike,
    targets: ArrayLike,
    *,
    variance: float = VARIANCE,
    horizon: float = HORIZON,
    dt: float | None = None,
    beta: int = 1,
    max_speed: float | None = None,
) -> Swarm:
    """A swarm from users' values. A `dt` that does not divide the horizon shrinks until it does.

    >>> checked_swarm([[0, 0]], [[3, 4]], horizon=1, dt=0.3).dt
    0.25
    """
    starts = checked_points("agents", agents, MAX_AGENTS)
    ends = checked_points("targets", targets, MAX_TARGETS)
    if starts.shape[1] != ends.shape[1]:
        raise InputError(
            f"The agents have {starts.shape[1]} coordinates and the targets {ends.shape[1]}. "
            "Give both the same."
        )
    beta = whole_number("beta", beta, 1, MAX_AGENTS)
    if beta > 1 and len(starts) < beta * len(ends):
        raise InputError(
            f"beta = {beta} on {len(ends):,} targets needs {beta * len(ends):,} agents, not {len(starts):,}."
        )
    variance = real_number("variance", variance, 0, MAX_MAGNITUDE)
    horizon = real_number("horizon", positive_number("horizon", horizon), 1 / MAX_MAGNITUDE, MAX_MAGNITUDE)
    dt = horizon / STEPS if dt is None else positive_number("dt", dt)
    if not horizon / MAX_STEPS <= dt <= horizon:
        raise InputError(
            f"dt must be at most the horizon, {horizon:g}, and cut it into at most {MAX_STEPS:,} steps, "
            f"but it is {dt:g}."
        )
    speed = math.inf if max_speed is None else positive_number("max_speed", max_speed)
    return Swarm(starts, ends, variance, horizon, math.ceil(horizon / dt - 1e-9), beta, speed)


def paper_case(case: str) -> tuple[Floats, Floats]:
    """The starts and targets of §4.6. The targets span the upper semicircle of radius 6, ends included."""
    count = CASES[one_of("case", case, CASES)]
    starts = np.zeros((count, 2))
    if case == "II":
        starts[2:, 1] = 12
    angles = np.linspace(0, np.pi, count)
    return starts, 6 * np.column_stack([np.cos(angles), np.sin(angles)])
