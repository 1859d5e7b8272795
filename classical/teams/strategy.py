"""A quantum strategy, which is a shared state and each agent's measurements, and its closed form."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from ..checks import Floats, Ints
from .game import TeamGame
from .measurements import Complexes, Measurements

MAX_DIMENSION = 4


class Strategy(NamedTuple):
    """`state` has an axis for each agent. `measurements[agent]` has a row for each of its inputs."""

    state: Complexes
    measurements: Sequence[Measurements]

    @classmethod
    def of_plan(cls, actions: Sequence[Sequence[int]]) -> Self:
        """A classical plan, `actions[agent][input]`, as a strategy of dimension 1."""
        own = [Measurements(np.ones((len(row), 1, 1), complex), np.array(row)[:, None]) for row in actions]
        return cls(maximally_entangled(len(actions), 1), own)

    @property
    def dimension(self) -> int:
        """Of each agent's part of the state."""
        return len(self.state)

    def padded(self, dimension: int) -> "Strategy":
        """The same strategy in a larger dimension. The new outcomes act as the last one does."""
        extra = (0, dimension - self.dimension)
        unused = np.diag(np.arange(dimension) >= self.dimension)
        own = [
            Measurements(
                np.pad(bases, [(0, 0), extra, extra]) + unused, np.pad(labels, [(0, 0), extra], "edge")
            )
            for bases, labels in self.measurements
        ]
        return Strategy(np.pad(self.state, extra), own)

    def projectors(self, game: TeamGame) -> list[Complexes]:
        """For each agent, of shape (inputs, actions, dimension, dimension)."""
        return [own.projectors(actions) for own, actions in zip(self.measurements, game.actions, strict=True)]

    def outcome_probabilities(self, inputs: Ints) -> Floats:
        """Born's rule, from inputs of shape (rows, agents) to (rows, dimension**agents)."""
        amplitudes = np.broadcast_to(self.state, (len(inputs), *self.state.shape))
        bras = [own.bases[x].conj() for own, x in zip(self.measurements, inputs.T, strict=True)]
        squares = np.abs(contracted(amplitudes, bras)) ** 2
        return np.asarray(squares / squares.sum(axis=1, keepdims=True))

    def by_actions(self, game: TeamGame, outcomes: Floats | Ints) -> Floats:
        """From amounts of each outcome for each of `joint_inputs`, to a table shaped like the reward."""
        indicators = [
            np.eye(actions)[own.labels[x]]
            for own, x, actions in zip(self.measurements, joint_inputs(game).T, game.actions, strict=True)
        ]
        return contracted(outcomes, indicators).reshape(game.reward.shape)

    def probabilities(self, game: TeamGame) -> Floats:
        """P(actions | inputs), shaped like the reward."""
        return self.by_actions(game, self.outcome_probabilities(joint_inputs(game)))

    def value(self, game: TeamGame) -> float:
        """The exact mean reward."""
        return game.value(self.probabilities(game))

    def value_in_noise(self, game: TeamGame) -> float:
        """The mean reward of these measurements on the maximally mixed state."""
        uniform = np.full((game.prior.size, self.state.size), 1 / self.state.size)
        return game.value(self.by_actions(game, uniform))


class Source(Protocol):
    """Where outcomes come from: a circuit, or the closed form."""

    def __call__(self, strategy: Strategy, inputs: Ints, rounds: Ints) -> Ints:
        """Counts of shape (rows, dimension**agents), from `rounds[k]` rounds with the inputs of row k."""


def closed_form_source(rng: np.random.Generator) -> Source:
    """Draws outcomes by Born's rule, with no circuit."""
    return lambda strategy, inputs, rounds: rng.multinomial(rounds, strategy.outcome_probabilities(inputs))


def joint_inputs(game: TeamGame) -> Ints:
    """Every combination of inputs, of shape (combinations, agents), in the order of the flattened prior."""
    return np.indices(game.inputs).reshape(game.agents, -1).T


def maximally_entangled(agents: int, dimension: int) -> Complexes:
    """Σ|k, k, …⟩/√dimension, with an axis for each agent."""
    state = np.zeros((dimension,) * agents, complex)
    np.fill_diagonal(state, dimension**-0.5)
    return state


def contracted(tensors: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Apply a batch of (batch, k, m) matrices to each leading axis of a batch of tensors, in turn.

    Each new axis of length m goes last. The axes after the batch's come back flattened.
    """
    for matrix in matrices:
        tensors = tensors.reshape(len(tensors), matrix.shape[1], -1).swapaxes(1, 2) @ matrix
    return tensors.reshape(len(tensors), -1)
