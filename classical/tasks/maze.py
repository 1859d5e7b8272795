"""The maze of Rajagopal's Case A, or a user's own map."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..checks import real_number
from ..errors import InputError
from ..files import read_text
from ..storage import PathLike
from .tables import TableEnv, make_tables

MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
"""Up, right, down and left, as (row, column)."""
WALL, FREE, START, GOAL = "#.SG"
CATCH_REWARD, STEP_REWARD = 100.0, -1.0
PAPER_SLIP = 0.2
MAX_CELLS = 1_000_000


def read_map(source: PathLike | Sequence[str]) -> NDArray[np.str_]:
    """The cells of a map file, or of a list of rows."""
    is_file = not isinstance(source, list | tuple)
    name = str(source) if is_file else "The map"
    lines = read_text(source).splitlines() if is_file else [str(row) for row in source]  # type: ignore[arg-type, union-attr]
    rows = {number: line.strip().upper() for number, line in enumerate(lines, 1) if line.strip()}
    if sum(map(len, rows.values())) > 2 * MAX_CELLS:
        raise InputError(f"{name} is over the limit of {MAX_CELLS:,} cells.")
    cells = _cells(name, rows)
    if cells.size > MAX_CELLS:
        raise InputError(f"{name} has {cells.size:,} cells, over the limit of {MAX_CELLS:,}.")
    for symbol, meaning in ((START, "start"), (GOAL, "goal")):
        if not (cells == symbol).any():
            raise InputError(f"{name} has no {meaning}. Mark one with {symbol}.")
    return cells


def _cells(name: str, rows: dict[int, str]) -> NDArray[np.str_]:
    symbols = WALL + FREE + START + GOAL
    text = "".join(rows.values())
    if any(separator in text for separator in ",;\t"):
        rows = {number: row.translate(str.maketrans("", "", ',;\t" ')) for number, row in rows.items()}
    elif all(not row[1::2].strip() for row in rows.values()):
        rows = {number: row[::2] for number, row in rows.items()}
    grid = [(number, row.replace(" ", FREE)) for number, row in rows.items() if row]
    # A title has letters that no map has. One or two of them are more likely a typing slip in the first row.
    while grid and sum(symbol not in symbols for symbol in grid[0][1]) > 2 and grid[0][1].count(WALL) <= 1:
        del grid[0]
    for number, row in grid:
        if unknown := [symbol for symbol in row if symbol not in symbols]:
            raise InputError(
                f"{name}, line {number}: {unknown[0]!r} is no cell. "
                f"Use {WALL} for a wall, {FREE} for a free cell, {START} for a start and {GOAL} for a goal."
            )
        if len(row) != len(grid[0][1]):
            raise InputError(
                f"{name}, line {number} has {len(row)} cells, but line {grid[0][0]} has {len(grid[0][1])}. "
                f"Make the rows equally long, with {FREE} in each free cell."
            )
    return np.array([list(row) for _, row in grid], dtype="U1")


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
        self._check_reachable(landing, "the map" if map is None or isinstance(map, list | tuple) else map)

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

    def _check_reachable(self, landing: NDArray[np.intp], name: object) -> None:
        reached = self.cells.ravel() == GOAL
        frontier = np.flatnonzero(reached)
        while len(frontier):
            neighbours = np.unique(landing[frontier])
            frontier = neighbours[~reached[neighbours]]
            reached[frontier] = True
        for row, column in np.argwhere((self.cells == START) & ~reached.reshape(self.cells.shape)):
            raise InputError(
                f"In {name}, walls cut the start at [{row}, {column}] off from every goal. Open a way."
            )
