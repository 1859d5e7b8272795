"""Rajagopal's Case B (§2.3.2): predators chase a prey that moves at random, on an open grid."""

from typing import NamedTuple

import numpy as np

from ..checks import Ints, whole_number
from .maze import CATCH_REWARD, STEP_REWARD
from .maze import MOVES as MAZE_MOVES
from .tables import TableEnv, make_tables

MOVES = np.vstack([MAZE_MOVES, (0, 0)])
"""Up, right, down, left and stay."""
MAX_SIZE = 24


class Race(NamedTuple):
    """The steps of each race, and who had the prey at its end. Nobody has, if the time ran out."""

    steps: Ints
    first_caught: np.ndarray
    second_caught: np.ndarray

    @property
    def first_wins(self) -> int:
        """In how many races the first predator alone caught the prey."""
        return int((self.first_caught & ~self.second_caught).sum())

    @property
    def second_wins(self) -> int:
        """In how many races the second predator alone caught the prey."""
        return int((self.second_caught & ~self.first_caught).sum())

    @property
    def ties(self) -> int:
        """In how many races both caught the prey in the same step."""
        return int((self.first_caught & self.second_caught).sum())


class PursuitEnv(TableEnv):
    """One predator's training: both move at once, and the prey is caught when they then share a cell.

    The predator sees only the prey's offset from itself, as (rows + size − 1) × (2·size − 1) +
    columns + size − 1. As in the dissertation, two predators train apart and then `race`.
    """

    def __init__(self, size: int = 10) -> None:
        self.size = whole_number("size", size, 2, MAX_SIZE)
        cells = size * size
        places = np.indices((size, size)).reshape(2, cells)
        ahead = places[:, :, None] + MOVES.T[:, None, :]
        self._next_cell = np.ravel_multi_index((ahead[0], ahead[1]), (size, size), mode="clip")
        rows, columns = places[:, None, :] - places[:, :, None] + size - 1
        self._offset = rows * (2 * size - 1) + columns
        predator, prey = self._next_cell[:, None, :, None], self._next_cell[None, :, None, :]
        successor = (predator * cells + prey).reshape(cells**2, len(MOVES), len(MOVES))
        caught = (predator == prey).reshape(successor.shape)
        reward = np.where(caught, CATCH_REWARD, STEP_REWARD)
        start = 1 - np.eye(cells).ravel()
        super().__init__(make_tables(1.0, successor, reward, caught, start, observation=self._offset.ravel()))

    def race(self, policies: tuple[Ints, Ints], races: int, max_steps: int, rng: np.random.Generator) -> Race:
        """Table 2.1's test: two predators from the top left corner chase one prey from a random cell.

        Each policy holds an action for each observation.
        """
        result = Race(np.zeros(races, np.int64), np.zeros(races, bool), np.zeros(races, bool))
        running, prey = np.arange(races), rng.integers(1, self.size**2, races)
        predators = np.zeros((2, races), np.intp)
        for _ in range(max_steps):
            offsets = self._offset[predators, prey]
            actions = [policies[0][offsets[0]], policies[1][offsets[1]]]
            predators = self._next_cell[predators, actions]
            prey = self._next_cell[prey, rng.integers(len(MOVES), size=len(prey))]
            result.steps[running] += 1
            result.first_caught[running], result.second_caught[running] = predators == prey
            free = (predators != prey).all(axis=0)
            running, predators, prey = running[free], predators[:, free], prey[free]
            if not len(running):
                break
        return result
