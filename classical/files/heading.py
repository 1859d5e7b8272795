"""Tells titles and the header from the data, without ever taking a row of data for either."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..errors import InputError
from .cells import is_integer, is_number, is_word, name_key
from .splitting import Row, Split

LABEL_NAMES = ("id", "name", "label", "index", "no", "no.", "agent", "target", "row", "point", "#")
MAX_TITLE_ROWS = 30
SAMPLE_ROWS = 200
# pandas writes 2.0, and more than the 15 digits that a spreadsheet keeps.
_PANDAS_FLOAT = re.compile(r".*[.,]0$|[-0.,]*[1-9]([.,]?\d){15}")


class Heading(NamedTuple):
    header: Row | None
    rows: list[Row]
    doubtful: bool = False


def is_index_name(cell: str) -> bool:
    """Whether pandas would give its index column this name."""
    return re.fullmatch(r"(Unnamed: \d+(\.\d+)?)?", cell, re.I) is not None


def counts_up(cells: Sequence[str], starts: Collection[int] = (0, 1)) -> bool:
    return any(all(cell == str(number) for number, cell in enumerate(cells, start)) for start in starts)


def find_heading(split: Split, names: Collection[str], source: str) -> Heading:
    """Drop the titles and set the header apart. `names` holds the keys of names that a header may have."""
    rows = split.rows
    top = _Top(rows, names)
    candidates = []
    for place, row in enumerate(rows[:MAX_TITLE_ROWS]):
        if top.is_header(place):
            candidates.append((top.known_names(row), place))
        elif top.is_data(place):
            break
    if candidates:
        # A title can look like a header, but it has fewer known names and stands higher.
        _, place = max(candidates)
        return Heading(rows[place], rows[place + 1 :])
    first = next((place for place in range(len(rows)) if not top.is_title(place)), len(rows))
    for title in rows[:first]:
        if top.known_names(title) == len(title.cells):
            raise InputError(
                f"{source}, line {title.line}: the header names {len(title.cells)} of {top.width} columns. "
                "Name every column. If the commas are decimal, write points."
            )
    for comment in reversed(split.comments):
        if top.known_names(comment) and len(comment.cells) == top.width:
            return Heading(comment, rows[first:])
    return _with_numbered_header(rows[first:])


class _Top:
    """Judges each of the first rows by the rows at the bottom."""

    def __init__(self, rows: list[Row], names: Collection[str]) -> None:
        self._rows, self._names = rows, names
        sample = [row.cells for row in rows[len(rows) // 2 :][-SAMPLE_ROWS:]]
        self.width = max(Counter(map(len, sample)).items(), key=lambda entry: entry[::-1])[0]
        self._widest = max(map(len, sample))
        self._numeric = [
            column
            for column in range(self.width)
            if 2 * sum(is_number(cells[column]) for cells in sample if column < len(cells)) >= len(sample)
        ]

    def known_names(self, row: Row) -> int:
        return sum(name_key(cell) in self._names for cell in row.cells)

    def is_header(self, place: int) -> bool:
        row = self._rows[place]
        cells = row.cells
        if len(cells) < self.width and self.known_names(row) < 2:
            return False
        if len(cells) > self._widest and 2 * self.known_names(row) < len(cells):
            return False
        if len(cells) < self.width and self._numeric and self._numeric[-1] >= len(cells):
            # R names every column but the first, so these names may stand over the wrong numbers.
            return False
        if self._is_numbered_with_index(place):
            return True
        if not all(is_word(cell) or not cell for cell in cells):
            return False
        if self.known_names(row) >= min(2, len(cells)):
            return True
        named = is_index_name(cells[0]) or any(cells[column] for column in self._numeric)
        return named and not self._recurs(place)

    def is_data(self, place: int) -> bool:
        cells = self._rows[place].cells
        if not any(map(is_word, cells)) and not self._is_date(cells):
            return True
        fits = len(cells) == self.width and not any(is_word(cells[column]) for column in self._numeric)
        return (fits and bool(self._numeric)) or (len(cells) > 1 and self._recurs(place))

    def is_title(self, place: int) -> bool:
        """For a file with no header: words that could not be a row of this table."""
        cells = [cell for cell in self._rows[place].cells if cell]
        if self.width == 1 or self.is_data(place) or self._recurs(place):
            return False
        all_numeric = len(self._numeric) == self.width
        if len(cells) == 1 or len(cells) > self.width + 1:
            return is_word(cells[0]) or self._is_date(cells)
        return all_numeric and len(cells) != self.width and is_word(cells[0])

    @staticmethod
    def _is_date(cells: Sequence[str]) -> bool:
        return len(cells) == 1 and re.match(r"\d+([-/.])\d+\1\d+", cells[0]) is not None

    def _recurs(self, place: int) -> bool:
        """Whether a word of this row is a cell further down, as the name of a node would be."""
        words = set(filter(is_word, self._rows[place].cells))
        return any(not words.isdisjoint(row.cells) for row in self._rows[place + 1 :])

    def _is_numbered_with_index(self, place: int) -> bool:
        """Whether the row is like `,0,1,2` or `agent,1,2,3`, above a column of labels."""
        corner, *numbers = self._rows[place].cells
        while numbers and numbers[0] and is_index_name(numbers[0]):
            numbers.pop(0)
        if not (
            numbers and counts_up(numbers) and (is_index_name(corner) or name_key(corner) in LABEL_NAMES)
        ):
            return False
        labels = [row.cells[0] for row in self._rows[place + 1 :]]
        if corner or counts_up(labels) or all(map(is_word, labels)):
            return corner not in labels
        return numbers[0] == "0" and all(map(is_integer, labels)) and len(set(labels)) == len(labels)


def _with_numbered_header(rows: list[Row]) -> Heading:
    """A first row of 0, 1, 2 is pandas' default header, or data. How the rest is written may tell which."""
    if len(rows) < 2 or not counts_up(rows[0].cells, (0,)):
        return Heading(None, rows)
    columns = list(zip(*(row.cells for row in rows[1:]), strict=False))
    if len(columns) != len(rows[0].cells):
        return Heading(None, rows)
    if any(all(map(is_word, column)) for column in columns):
        return Heading(rows[0], rows[1:])
    fractional = [column for column in columns if not all(map(is_integer, column))]
    if any(is_integer(cell) for column in fractional for cell in column):
        # pandas writes a whole column in one way.
        return Heading(None, rows)
    if any(_PANDAS_FLOAT.match(cell) for column in fractional for cell in column):
        return Heading(rows[0], rows[1:])
    return Heading(None, rows, doubtful=True)
