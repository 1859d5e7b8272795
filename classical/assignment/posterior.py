"""`posterior`, our own addition: steering by samples of the optimal Pr(π) ∝ Π W[a, π(a)]."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..checks import Floats, Ints
from .dissertation.choice import permutations
from .dissertation.coins import DECIDED
from .swarm import Swarm, has_shrunk

REDRAWS = 100
INVALID = -1

Sampler: TypeAlias = Callable[[Floats, int], Ints]
"""For each row of probabilities, so many samples of its indices, some of which may be `INVALID`."""


def exact_sampler(rng: np.random.Generator) -> Sampler:
    """A sampler that draws from the closed form, for the backend `exact`."""

    def sample(distributions: Floats, shots: int) -> Ints:
        bounds = distributions.cumsum(axis=1)[:, :-1]
        uniforms = rng.random((len(bounds), shots))
        return np.array([row.searchsorted(each, "right") for row, each in zip(bounds, uniforms, strict=True)])

    return sample


def optimal_distributions(positions: Floats, targets: Floats, temperature: float) -> Floats:
    """Shape (runs, agents!): the probability of each row of `permutations`, at the temperature 2σ²τ."""
    distances = ((positions[:, :, None] - targets) ** 2).sum(axis=3)
    totals = sum(distances[:, agent, choices] for agent, choices in enumerate(permutations(len(targets)).T))
    with np.errstate(over="ignore"):
        weights: Floats = np.exp((np.min(totals, axis=1, keepdims=True) - totals) / temperature)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


class Posterior:
    """Steers by the average of `shots` samples, redrawn `REDRAWS` times and more often near the end."""

    def __init__(self, swarm: Swarm, *, shots: int, sampler: Sampler) -> None:
        self._swarm, self._shots, self._sampler = swarm, shots, sampler
        self._ends = swarm.slots[permutations(len(swarm.slots))]
        self._aims: Floats | None = None
        self._redraw_at = np.inf

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        """Each agent's mean target over the latest valid samples."""
        if self._aims is None or has_shrunk(remaining - dt / 2, self._redraw_at, 1):
            self._redraw_at = remaining - min(self._swarm.horizon / REDRAWS, remaining / 4)
            self._aims = self._redraw(positions, remaining, positions if self._aims is None else self._aims)
        return self._aims

    def _redraw(self, positions: Floats, remaining: float, previous: Floats) -> Floats:
        swarm = self._swarm
        distributions = optimal_distributions(positions, swarm.slots, swarm.temperature(remaining))
        aims: Floats = self._ends[distributions.argmax(axis=1)]
        undecided = np.flatnonzero(distributions.max(axis=1) < 1 - DECIDED)
        if undecided.size:
            drawn = self._sampler(distributions[undecided], self._shots)
            for run, samples in zip(undecided, drawn, strict=True):
                valid = samples[samples != INVALID]
                aims[run] = self._ends[valid].mean(axis=0) if valid.size else previous[run]
        return aims
