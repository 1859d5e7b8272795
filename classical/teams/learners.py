"""An agent that learns its measurements from its own inputs and outcomes and the team's reward alone.

It is the see-saw, with each effective operator H_a estimated in place of computed. On its turn, the agent
measures in random bases. If the outcome |v⟩ stands for action a, then the reward times the indicator of that
outcome has the mean ⟨v|H_a|v⟩. Least squares gives H_a, and the agent best-responds to it.

In dimension 1 there is no entanglement, H_a is the mean reward of action a, and the agent is classical.
"""

import numpy as np

from ..checks import Floats, Ints
from .measurements import Measurements, improved, random_measurements

PROBES = 6
"""The least number of measurements that an agent tries for each input in one turn."""
SEARCH_SHARE = 0.3
"""For this share of its turns, an agent forgets quickly. Afterwards it averages."""
SEARCH_MEMORY, FINAL_MEMORY = 0.3, 0.92
RIDGE = 1e-3


class Learner:
    """One agent, which knows only its own numbers of inputs and actions."""

    def __init__(self, inputs: int, actions: int, dimension: int, rng: np.random.Generator) -> None:
        self.measurements = random_measurements((inputs,), actions, dimension, rng)
        self._rng = rng
        self._gram = np.zeros((inputs, actions, dimension**2, dimension**2), complex)
        self._moments = np.zeros((inputs, actions, dimension**2), complex)

    def probes(self, progress: float) -> Measurements:
        """Random measurements of shape (inputs, probes), of which each round of its turn takes one.

        `progress` runs from 0 to 1 over the agent's turns.
        """
        inputs, actions = self._moments.shape[:2]
        dimension = self.measurements.labels.shape[-1]
        bases, labels = random_measurements(
            (inputs, max(2, -(-PROBES // actions))), actions, dimension, self._rng
        )
        if progress >= SEARCH_SHARE:
            # Bases that are unbiased to its own say most about which way to turn it.
            levels, count = np.arange(dimension), labels.shape[1]
            fourier = np.exp(2j * np.pi * np.outer(levels, levels) / dimension) / np.sqrt(dimension)
            angles = self._rng.uniform(0, 2 * np.pi, (inputs, 1, dimension))
            angles = angles + np.outer(np.arange(count), levels**2) * np.pi / count
            bases = self.measurements.bases[:, None] @ (np.exp(1j * angles)[..., None] * fourier)
        # Each basis comes with every shift of its labels, so that all actions are tried alike.
        shifted = (labels[:, :, None] + np.arange(actions)[:, None]) % actions
        return Measurements(bases.repeat(actions, axis=1), shifted.reshape(inputs, -1, dimension))

    def update(self, probes: Measurements, counts: Ints, rewards: Floats, progress: float) -> None:
        """Learn from a turn: each outcome's count and total reward, as (inputs, probes, outcomes)."""
        inputs, actions = self._moments.shape[:2]
        dimension = counts.shape[-1]
        baseline = rewards.sum(axis=(1, 2)) / np.maximum(counts.sum(axis=(1, 2)), 1)
        advantages = rewards - baseline[:, None, None] * counts
        # ⟨v|H|v⟩ is the inner product of H with the features |v⟩⟨v|.
        features = np.einsum("xprk,xpck->xpkrc", probes.bases, probes.bases.conj()).reshape(*counts.shape, -1)
        chosen = np.eye(actions)[probes.labels]
        is_searching = progress < SEARCH_SHARE
        memory = SEARCH_MEMORY if is_searching else FINAL_MEMORY
        tried = chosen * counts.sum(axis=2)[..., None, None]
        self._gram = memory * self._gram + np.einsum("xpka,xpki,xpkj->xaij", tried, features, features.conj())
        self._moments = memory * self._moments + np.einsum("xpka,xpk,xpki->xai", chosen, advantages, features)
        operators = np.linalg.solve(self._gram + RIDGE * np.eye(dimension**2), self._moments[..., None])
        # As in the see-saw, fixed ranks keep the early search from collapsing to a classical plan.
        self.measurements = improved(
            self.measurements,
            operators.reshape(inputs, actions, dimension, dimension),
            keep_ranks=is_searching and dimension > 1,
        )
