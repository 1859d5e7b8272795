"""The maze of Rajagopal's Case A (§2.3.1), or a user's own map."""

import numbers
import os
import reprlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.wrappers import TimeLimit
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from ..checks import real_number
from ..errors import InputError
from ..storage import PathLike
from ..wording import counted
from .maps import FREE, GOAL, START, WALL, read_map
from .tables import Env, TableEnv, make_tables

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
"""Up, right, down and left, as (row, column)."""
CATCH_REWARD, STEP_REWARD = 100.0, -1.0
PAPER_SLIP = 0.2
PAPER_STEP_LIMIT = 8000
PATHS_PER_EPISODE = 20
MIN_DRIFT = 0.125


class MazeEnv(TableEnv):
    """Reach a goal: 100 for that step, and −1 for every other. The state is row × width + column.

    With probability `slip`, a move goes one of the three other ways (True means the dissertation's 0.2).
    `start` is a (row, column) that replaces the map's starts.

    >>> MazeEnv(["S.#", "..G"]).path_steps
    3
    """

    def __init__(
        self,
        map: PathLike | Sequence[str] | None = None,
        slip: float = 0.0,
        start: Sequence[int] | None = None,
    ) -> None:
        self.cells = read_map(_checked_source(map))
        self.file = str(map) if isinstance(map, str | os.PathLike) else None
        if isinstance(slip, bool):
            slip = PAPER_SLIP if slip else 0.0
        slip = real_number("slip", slip, 0, 1)
        if start is not None:
            self._move_start(start)
        kinds = self.cells.ravel()
        next_cell = self._next_cells()
        if slip:
            probability, successor = np.where(np.eye(4), 1 - slip, slip / 3), next_cell[:, None, :]
        else:
            probability, successor = np.ones(1), next_cell[:, :, None]
        caught = kinds[successor] == GOAL
        reward = np.where(caught, CATCH_REWARD, STEP_REWARD)
        super().__init__(make_tables(probability, successor, reward, caught, kinds == START))
        # In a corridor, a move gains a cell unless it slips, and one slip in three loses a cell.
        drift = max(abs(1 - 4 * slip / 3), MIN_DRIFT)
        self.path_steps = round(self._shortest_path(next_cell) / drift)
        """About how many steps lead from the farthest start to a goal. Without slips, exactly so many."""
        self.step_limit = max(PAPER_STEP_LIMIT, PATHS_PER_EPISODE * self.path_steps)

    def summary(self) -> str:
        """Such as "21 × 41 cells, 380 walls, 1 start, 1 goal"."""
        kinds = {"wall": WALL, "start": START, "goal": GOAL}
        counts = [counted(int((self.cells == symbol).sum()), name) for name, symbol in kinds.items()]
        return ", ".join(["{:,} × {:,} cells".format(*self.cells.shape), *counts])

    def _move_start(self, start: Any) -> None:
        free = np.argwhere((self.cells == FREE) | (self.cells == START))
        place = list(start) if isinstance(start, list | tuple | np.ndarray) and np.iterable(start) else []
        is_pair = len(place) == 2 and all(isinstance(index, numbers.Real) for index in place)
        if not (is_pair and (free == place).all(axis=1).any()):
            raise InputError(
                f"start must be the [row, column] of a free cell, such as {free[0].tolist()}, not {start!r}."
            )
        self.cells[self.cells == START] = FREE
        self.cells[int(place[0]), int(place[1])] = START

    def _next_cells(self) -> NDArray[np.intp]:
        """Where each move leads from each cell. Walls and edges stop it."""
        places = np.indices(self.cells.shape).reshape(2, -1, 1) + MOVES.T[:, None, :]
        ahead = np.ravel_multi_index((places[0], places[1]), self.cells.shape, mode="clip")
        return np.where(self.cells.ravel()[ahead] == WALL, np.arange(self.cells.size)[:, None], ahead)

    def _shortest_path(self, next_cell: NDArray[np.intp]) -> int:
        """The steps from the farthest start to a goal. Every move can be undone, so search from the goals."""
        rows = np.arange(0, next_cell.size + 1, len(MOVES))
        moves = sparse.csr_matrix((np.ones(next_cell.size), next_cell.ravel(), rows), (self.cells.size,) * 2)
        goals = np.flatnonzero(self.cells == GOAL)
        steps = csgraph.dijkstra(moves, indices=goals, min_only=True).reshape(self.cells.shape)
        if len(cut_off := np.argwhere((self.cells == START) & np.isinf(steps))):
            raise InputError(
                f"In {self.file or 'the map'}, walls cut the start at {cut_off[0].tolist()} off from every "
                "goal. Open a way."
            )
        return int(steps[self.cells == START].max())


def with_step_limit(env: Env) -> Env:
    """The last step of `gymnasium.make`: a maze that was given no step limit gets one to suit its map."""
    return env if isinstance(env, TimeLimit) else TimeLimit(env, env.get_wrapper_attr("step_limit"))


def _checked_source(map: Any) -> PathLike | Sequence[str]:
    if map is None:
        return Path(__file__).with_name("maze.txt")
    if isinstance(map, str | os.PathLike):
        return map
    try:
        return ["".join(row) for row in map]
    except TypeError:
        raise InputError(
            f"map must be a file's name, or rows such as ['S.', '.G'], not {reprlib.repr(map)}."
        ) from None
