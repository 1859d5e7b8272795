"""Reads a maze's map: drawn in an editor, or saved from a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files.cells import counts_up, is_default_header
from ..files.formats import Text, read_file
from ..storage import PathLike

WALL, FREE, START, GOAL = SYMBOLS = ("#", ".", "S", "G")
MAX_CELLS = 1_000_000
MAX_CHARACTERS = 5 * MAX_CELLS
LEGEND = f"{WALL} for a wall, {FREE} for a free cell, {START} for a start and {GOAL} for a goal"


def read_map(source: PathLike | Sequence[str]) -> NDArray[np.str_]:
    """The cells of a map file, or of a list of rows, as one of `SYMBOLS` each. Shape (rows, columns).

    >>> read_map(["S.#", "..G"]).shape
    (2, 3)
    """
    if isinstance(source, str | os.PathLike):
        name, file = str(source), read_file(source)
        if not isinstance(file, Text):
            raise InputError(
                f"{name} is a matrix of numbers, such as 0 and 1. Save a map as text, with {LEGEND}."
            )
        lines = file.text.splitlines()
    else:
        name, lines = "The map", list(source) if isinstance(source, Iterable) else [source]
    if not all(isinstance(line, str) for line in lines):
        raise InputError("A map must be a file's name, or a list with a string for each row.")
    if sum(map(len, lines)) > MAX_CHARACTERS:
        raise InputError(f"{name} is over the limit of {MAX_CELLS:,} cells.")
    lines = [line.upper() for line in lines]
    while lines and not lines[-1].strip():
        lines.pop()
    if lines and lines[0].startswith("TYPE OCTILE"):
        raise InputError(
            f"{name} is a MovingAI map, which has no start or goal. Delete its first four lines, and "
            f"use {LEGEND}."
        )
    drawn = (n for n, line in enumerate(lines) if line.strip() and not _is_title(line, lines[-1]))
    first = next(drawn, len(lines))
    rows = {number: line for number, line in enumerate(lines[first:], first + 1) if line}
    cells = _checked_grid(name, _split(name, rows))
    for symbol, meaning in ((START, "start"), (GOAL, "goal")):
        if not (cells == symbol).any():
            raise InputError(f"{name} has no {meaning}. Mark one with {symbol}.")
    return cells


def _is_title(line: str, row: str) -> bool:
    """Words, with more of other letters than of cells, and more kinds than typos in such a row would have."""
    letters = re.findall(rf"[^\W\d_{START}{GOAL}]", line)
    cells, is_as_long = sum(map(line.count, SYMBOLS)), abs(len(line.strip()) - len(row.strip())) < 2
    min_kinds = 4 if is_as_long else 3
    if not cells:
        min_kinds = 2
    return bool(re.search(r"[^\W\d_]{2}", line)) and len(letters) > cells and len(set(letters)) >= min_kinds


def _split(name: str, lines: dict[int, str]) -> dict[int, list[str]]:
    filled = {number: line for number, line in lines.items() if line.strip()}
    for separator in ",;\t":
        if filled and all(separator in line.strip(" ") for line in filled.values()):
            # A row of free cells is nothing but separators, which may be tabs.
            kept = {number: line for number, line in lines.items() if separator in line}
            table = csv.reader(kept.values(), delimiter=separator)
            rows = {number: [cell.strip() for cell in row] for number, row in zip(kept, table, strict=False)}
            return _without_padding(name, _without_numbering(rows))
    if filled and not any(FREE in line for line in filled.values()):
        return _drawn_with_blanks(name, lines)
    lines = {number: line.strip().strip('"') for number, line in filled.items()}
    stride = 2 if _is_spaced(lines) else 1
    return {number: list(line[::stride].replace(" ", FREE)) for number, line in lines.items()}


def _is_spaced(lines: dict[int, str]) -> bool:
    return not any(line[1::2].strip() for line in lines.values())


def _drawn_with_blanks(name: str, lines: dict[int, str]) -> dict[int, list[str]]:
    """Blanks are free cells, apart from the margins that all the rows share."""
    filled = [line for line in lines.values() if line.strip()]
    left = min(len(line) - len(line.lstrip()) for line in filled)
    right = max(len(line.rstrip()) for line in filled)
    lines = {number: line[left:right] for number, line in lines.items() if line.strip() or len(line) >= right}
    if right - left > 1 and _is_spaced(lines) and set("".join(filled)) <= {" ", *SYMBOLS}:
        raise InputError(
            f"In {name}, every second column is blank, which could be free cells or spacing. "
            f"Put {FREE} in every free cell."
        )
    return {number: list(line.replace(" ", FREE)) for number, line in lines.items()}


def _without_numbering(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """pandas and R number the columns, and by default the rows."""
    (_, top), *below = rows.items()
    names = top if top[0] else top[1:]  # The cell above the rows' numbers is empty.
    has_header = bool(top[-1]) and is_default_header(names)
    if has_header:
        rows = dict(below)
    if counts_up([row[0] for row in rows.values()], (0, 1) if has_header and not top[0] else (0,)):
        rows = {number: row[1:] for number, row in rows.items()}
    return rows


def _without_padding(name: str, rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """A spreadsheet's empty cells are padding if its free cells are marked, and otherwise free."""
    filled = [(number, column) for number, row in rows.items() for column, cell in enumerate(row) if cell]
    numbers, columns = {number for number, _ in filled}, {column for _, column in filled}
    if any(FREE in row for row in rows.values()):
        rows = {number: rows[number][min(columns) : max(columns) + 1] for number in sorted(numbers)}
    elif not rows:
        return rows
    elif {min(rows), max(rows)} - numbers or {0, max(map(len, rows.values())) - 1} - columns:
        raise InputError(
            f"{name} has an empty row or column at its edge, which could be free cells or padding. "
            f"Remove it, or put {FREE} in every free cell."
        )
    return {number: [cell or FREE for cell in row] for number, row in rows.items()}


def _checked_grid(name: str, rows: dict[int, list[str]]) -> NDArray[np.str_]:
    first = next(iter(rows), 0)
    for number, row in rows.items():
        if unknown := sorted(set(row) - set(SYMBOLS)):
            digits = " Either of 0 and 1 could be the wall." if unknown[0] in ("0", "1") else ""
            raise InputError(f"{name}, line {number}: {unknown[0]!r} is no cell.{digits} Use {LEGEND}.")
        if len(row) != len(rows[first]):
            raise InputError(
                f"{name}, line {number} has {len(row)} cells, but line {first} has {len(rows[first])}. "
                f"Make the rows equally long, with {FREE} in each free cell."
            )
    cells = np.array(list(rows.values()), dtype="U1")
    if cells.size > MAX_CELLS:
        raise InputError(f"{name} has {cells.size:,} cells, over the limit of {MAX_CELLS:,}.")
    return cells
