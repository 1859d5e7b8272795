"""How the states of known tasks lie on a grid, for drawing a policy."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from numpy.typing import NDArray

from classical.checks import Ints
from classical.tasks import maps, maze, pursuit
from classical.tasks.task import Task

STAY = (0, 0)


class Grid(NamedTuple):
    """`cells` uses the maze's symbols, and H for a hole. An action with no move is drawn as a dot."""

    title: str
    cells: NDArray[np.str_]
    states: Ints
    moves: Any
    fences: tuple[tuple[int, ...], ...] = ()
    """The cells that have a fence on their right."""


def grid_of(task: Task) -> Grid | None:
    """None for an unknown task, and where a wrapper may have changed what states or actions mean."""
    env: Any = task.env.unwrapped if task.tables is not None else None
    if isinstance(env, maze.MazeEnv):
        return _in_rows("Policy", env.cells, maze.MOVES)
    if isinstance(env, FrozenLakeEnv):
        return _in_rows("Policy", np.asarray(env.desc).astype(str), [(0, -1), (1, 0), (0, 1), (-1, 0)])
    if isinstance(env, CliffWalkingEnv):
        cells = np.full(env.shape, maps.FREE)
        cells[-1] = ["S", *"H" * (env.shape[1] - 2), "G"]
        return _in_rows("Policy", cells, maze.MOVES)
    if isinstance(env, pursuit.PursuitEnv):
        cells = np.full((2 * env.size - 1,) * 2, maps.FREE)
        cells[env.size - 1, env.size - 1] = maps.GOAL
        grid = _in_rows("Policy, around the prey", cells, pursuit.MOVES)
        return grid._replace(states=grid.states[::-1, ::-1])
    return _taxi_grid(env) if isinstance(env, TaxiEnv) else None


def _taxi_grid(env: Any) -> Grid:
    cells, aboard, destination = np.full((5, 5), maps.FREE), 4, 3
    cells[env.locs[destination]] = maps.GOAL
    states = np.array(
        [[env.encode(row, column, aboard, destination) for column in range(5)] for row in range(5)]
    )
    fences = tuple(map(tuple, np.argwhere(env.desc[1:-1, 2:-1:2] == b"|").tolist()))
    moves = [(1, 0), (-1, 0), (0, 1), (0, -1), STAY, STAY]
    return Grid("Policy, with a passenger for G", cells, states, moves, fences)


def _in_rows(title: str, cells: NDArray[np.str_], moves: Any) -> Grid:
    return Grid(title, cells, np.arange(cells.size).reshape(cells.shape), moves)
