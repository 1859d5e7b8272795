"""Delimited text as a header and rows, with numbers on request."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..checks import Floats
from ..errors import InputError
from ..storage import PathLike
from .cells import COMMA, POINT, name_key, readings
from .heading import find_heading, is_index_name
from .splitting import Row, split_rows
from .text import read_text


@dataclass(frozen=True)
class TextTable:
    """At least one row of stripped cells. Every row has `width` cells, of which some may be empty."""

    source: str
    header: tuple[str, ...] | None
    rows: Sequence[Row]
    separator: str
    doubtful_header: bool = False
    """The first row is 0, 1, 2…, and is kept as data, but it may be pandas' default header."""

    @property
    def width(self) -> int:
        return len(self.rows[0].cells)

    def column(self, *names: str) -> int | None:
        """The column that has one of these names, whatever its case, spacing or unit in brackets."""
        keys = [name_key(cell) for cell in self.header or ()]
        for name in map(name_key, names):
            if keys.count(name) > 1:
                raise InputError(f"{self.source} has {keys.count(name)} columns named {name}. Keep one.")
            if name in keys:
                return keys.index(name)
        return None

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def texts(self, column: int) -> list[str]:
        """A column in which no cell may be empty."""
        cells = self.cells(column)
        if "" in cells:
            raise InputError(f"{self.place(self.rows[cells.index('')], column)} is empty. Fill it in.")
        return cells

    def numbers(self, columns: Iterable[int] | None = None, *, blank: float | None = None) -> Floats:
        """These columns, or all, as finite numbers. An empty cell is an error, unless `blank` is given."""
        chosen = list(range(self.width) if columns is None else columns)
        cells = [row.cells[column] for row in self.rows for column in chosen]
        with contextlib.suppress(ValueError):
            values = np.array(cells, dtype=np.float64)
            if np.isfinite(values).all() and "_" not in "".join(cells):
                return values.reshape(len(self.rows), len(chosen))
        options = {cell: readings(cell) for cell in set(cells)}
        decimal = self._decimal_mark(options.values())
        return np.array(
            [[self._number(row, column, options, decimal, blank) for column in chosen] for row in self.rows]
        )

    def place(self, row: Row, column: int) -> str:
        """Where a cell is, to start a message."""
        name = f" ({self.header[column]})" if self.header and self.header[column] else ""
        return f"{self.source}, line {row.line}, column {column + 1}{name}"

    def first_row_as_header(self) -> "TextTable":
        return replace(self, header=self.rows[0].cells, rows=self.rows[1:], doubtful_header=False)

    def doubt(self, example_header: str) -> InputError:
        """The error for a `doubtful_header` that the caller cannot settle."""
        first = self.rows[0]
        return InputError(
            f"{self.source}, line {first.line}: {', '.join(first.cells)} may be data, or the column numbers "
            f"that pandas writes. If it is data, put a header such as {example_header} above it. If not, "
            "put that header in its place."
        )

    def _decimal_mark(self, options: Iterable[dict[str, float]]) -> str | None:
        """The mark that the unambiguous cells agree on, if they do."""
        marks = {mark for values in options if len(values) == 1 for mark in values}
        if not marks and self.separator == ";":
            return COMMA
        return marks.pop() if len(marks) == 1 else None

    def _number(
        self,
        row: Row,
        column: int,
        options: dict[str, dict[str, float]],
        decimal: str | None,
        blank: float | None,
    ) -> float:
        cell = row.cells[column]
        values = options[cell]
        if not cell and blank is not None:
            return blank
        if not values:
            fault = f"holds {cell[:40]!r}, which is not a finite number" if cell else "is empty"
            raise InputError(f"{self.place(row, column)} {fault}. Write a number there, or delete the row.")
        if len(set(values.values())) == 1:
            return next(iter(values.values()))
        if COMMA not in cell and decimal != COMMA:
            return values[POINT]
        # Among decimal commas, 1.234 is as likely a stray decimal point as a thousand.
        if decimal is None or COMMA not in cell:
            raise InputError(
                f"{self.place(row, column)}: {cell} may be {values[POINT]:g} or {values[COMMA]:g}. "
                "Write numbers with a decimal point and no thousands separator."
            )
        return values[decimal]


def read_table(path: PathLike, *, names: Iterable[str] = ()) -> TextTable:
    """A table separated by commas, semicolons, tabs, bars or spaces, without its titles or pandas' index.

    `names` lists the column names that the caller knows. A header of words above numbers is found without
    them. A header above words, or in a `#` comment, is found only by them.
    """
    return parse_table(read_text(path), str(path), names=names)


def parse_table(text: str, source: str, *, names: Iterable[str] = ()) -> TextTable:
    """`read_table` for text in hand. Messages call it `source`."""
    split = split_rows(text, source)
    header, rows, doubtful = find_heading(split, set(map(name_key, names)), source)
    if not rows:
        raise InputError(f"{source} has no rows of data below its heading. Add one row for each line.")
    width = max(len(row.cells) for row in rows)
    if header is None:
        return TextTable(source, None, _fitted(rows, 0, width, source), split.separator, doubtful)
    for row in rows:
        if len(row.cells) > len(header.cells):
            raise InputError(
                f"{source}, line {row.line} has {len(row.cells)} cells, but the header on line {header.line} "
                f"has {len(header.cells)}. Name every column. If the commas are decimal, write points."
            )
    start = next((place for place, name in enumerate(header.cells) if not is_index_name(name)), 0)
    return TextTable(
        source, header.cells[start:], _fitted(rows, start, len(header.cells), source), split.separator
    )


def _fitted(rows: list[Row], start: int, stop: int, source: str) -> list[Row]:
    """The rows from column `start`, each filled with empty cells up to column `stop`."""
    if len(rows) * stop > 4 * sum(len(row.cells) for row in rows) + 1_000_000:
        widest = max(rows, key=lambda row: len(row.cells))
        raise InputError(f"{source}, line {widest.line}: the rows differ greatly in length. Make them equal.")
    if start == 0 and all(len(row.cells) == stop for row in rows):
        return rows
    return [Row(line, (cells + ("",) * (stop - len(cells)))[start:]) for line, cells in rows]
