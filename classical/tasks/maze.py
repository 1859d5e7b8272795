"""The maze of Rajagopal's Case A, or a user's own map."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..checks import real_number
from ..errors import InputError
from ..storage import PathLike
from .maps import FREE, GOAL, START, WALL, read_map
from .tables import TableEnv, make_tables

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
"""Up, right, down and left, as (row, column)."""
CATCH_REWARD, STEP_REWARD = 100.0, -1.0
PAPER_SLIP = 0.2


class MazeEnv(TableEnv):
    """Reach a goal: 100 for that step, and −1 for every other. The state is row × width + column.

    With probability `slip`, a move goes one of the three other ways (True means the dissertation's 0.2).
    `start` is a (row, column) that replaces the map's starts.
    """

    def __init__(
        self,
        map: PathLike | Sequence[str] | None = None,
        slip: float = 0.0,
        start: Sequence[int] | None = None,
    ) -> None:
        self.cells = read_map(Path(__file__).with_name("maze.txt") if map is None else map)
        slip = PAPER_SLIP * slip if isinstance(slip, bool) else real_number("slip", slip, 0, 1)
        if start is not None:
            self._move_start(start)
        kinds = self.cells.ravel()
        landing = self._landing_cells()
        if slip:
            chance, successor = np.where(np.eye(4), 1 - slip, slip / 3), landing[:, None, :]
        else:
            chance, successor = np.ones(1), landing[:, :, None]
        caught = kinds[successor] == GOAL
        reward = np.where(caught, CATCH_REWARD, STEP_REWARD)
        super().__init__(make_tables(chance, successor, reward, caught, kinds == START))
        name = "the map" if map is None or isinstance(map, list | tuple) else map
        self.shortest_way = self._steps_to_a_goal(landing, name)
        """The steps from the farthest start to a goal, without slips."""

    def _move_start(self, start: Sequence[int]) -> None:
        free = np.argwhere((self.cells == FREE) | (self.cells == START)).tolist()
        if not isinstance(start, list | tuple) or list(start) not in free:
            raise InputError(
                f"start must be the [row, column] of a free cell, such as {free[0]}, not {start!r}."
            )
        self.cells[self.cells == START] = FREE
        self.cells[int(start[0]), int(start[1])] = START

    def _landing_cells(self) -> NDArray[np.intp]:
        """Where each move leads from each cell. Walls and edges stop it."""
        places = np.indices(self.cells.shape).reshape(2, -1, 1) + MOVES.T[:, None, :]
        ahead = np.ravel_multi_index((places[0], places[1]), self.cells.shape, mode="clip")
        return np.where(self.cells.ravel()[ahead] == WALL, np.arange(self.cells.size)[:, None], ahead)

    def _steps_to_a_goal(self, landing: NDArray[np.intp], name: object) -> int:
        reached, starts = self.cells.ravel() == GOAL, np.flatnonzero(self.cells == START)
        frontier, steps = np.flatnonzero(reached), 0
        while len(frontier) and not reached[starts].all():
            steps += 1
            neighbours = np.unique(landing[frontier])
            frontier = neighbours[~reached[neighbours]]
            reached[frontier] = True
        for row, column in np.argwhere((self.cells == START) & ~reached.reshape(self.cells.shape)):
            raise InputError(
                f"In {name}, walls cut the start at [{row}, {column}] off from every goal. Open a way."
            )
        return steps
