"""Tells titles and the header from the data. A row that could be data is kept or refused, never dropped."""

import re
from collections import Counter
from collections.abc import Callable

from ..errors import InputError
from .cells import counts_up, is_number, is_word
from .splitting import Lines, Row

MAX_TITLE_ROWS = 30
INDEX_NAME = re.compile(r"(Unnamed: \d+(\.\d+)?|\.\.\.1)?", re.I)
"""What pandas and R write above the rows' numbers."""
_DATE = re.compile(r"\d+([-/.])\d+\1\d+")


class Heading:
    """The `header` of a table that starts with these rows, and the place of its `first` row of data.

    `is_known` says whether a cell is one of the column names that the caller looks for.
    """

    def __init__(self, lines: Lines, rows: list[Row], is_known: Callable[[str], bool]) -> None:
        self._lines, self._rows, self._is_known = lines, rows, is_known
        self._body = body = rows[len(rows) // 2 :]
        self._width = max(Counter(len(row.cells) for row in body).items(), key=lambda entry: entry[::-1])[0]
        self._numeric = [
            column
            for column in range(self._width)
            if 2 * sum(is_number(row.cell(column)) for row in body) >= len(body)
        ]
        self.header, self.first = self._find()

    def _find(self) -> tuple[Row | None, int]:
        rows, candidates = self._rows, []
        for place, row in enumerate(rows[:MAX_TITLE_ROWS]):
            if header := self._as_header(place):
                candidates.append((self._known(row.cells), place, header))
            elif self._could_be_data(place):
                break
        if candidates:
            # A title can look like a header, but it has fewer known names and stands higher.
            _, place, header = max(candidates)
            return header, place + 1
        first = next((place for place in range(len(rows)) if not self._is_title(place)), len(rows))
        if 0 < first < len(rows):
            self._refuse_short_header(first - 1)
        for line in reversed(
            [line for line in self._lines.comments if line < rows[0].line][-MAX_TITLE_ROWS:]
        ):
            cells = self._lines.comment_cells(line)
            if len(cells) == self._width and self._known(cells) >= min(2, self._width):
                return Row(line, cells), first
        return None, first

    def _known(self, cells: tuple[str, ...]) -> int:
        return sum(map(self._is_known, cells))

    def _as_header(self, place: int) -> Row | None:
        line, cells = row = self._rows[place]
        below, known = self._rows[place + 1 :], self._known(cells)
        numbers = [cell for cell in cells[1:] if not INDEX_NAME.fullmatch(cell)]
        if numbers and counts_up(numbers) and len(cells) == self._width and below:
            # pandas numbers the columns: `,0,1` above an index, or `0,1,2` above a column of words.
            is_corner = INDEX_NAME.fullmatch(cells[0]) or (
                self._is_known(cells[0]) and not self._recurs(place)
            )
            has_words = any(all(is_word(row.cell(column)) for row in below) for column in range(len(cells)))
            is_header = (is_corner and self._names_rows(place)) or (counts_up(cells, (0,)) and has_words)
            return row if is_header else None
        if not all(is_word(cell) or not cell for cell in cells):
            return None
        if len(cells) == self._width - 1 > 1 and self._names_rows(place):
            # R names every column but the first, which holds the rows' names. By default it quotes both.
            quoted = all(self._lines.line(n).lstrip().startswith('"') for n in (line, below[0].line))
            if self._numeric == [*range(1, self._width)] or (quoted and not self._recurs(place)):
                return Row(line, ("", *cells))
        if len(cells) < self._width and (known < 2 or max(self._numeric, default=-1) >= len(cells)):
            return None
        if len(cells) > max(len(row.cells) for row in self._body) and 2 * known < len(cells):
            return None
        names = list(filter(None, cells))
        names_numbers = not cells[0] or any(row.cell(column) for column in self._numeric)
        # A matrix may name its rows and columns alike. Above one column of numbers, that would be an edge.
        is_apart = len(set(names)) == len(names) and (len(self._numeric) > 1 or not self._recurs(place))
        return row if known >= min(2, len(cells)) or (names_numbers and is_apart) else None

    def _could_be_data(self, place: int) -> bool:
        cells = self._rows[place].cells
        if not any(map(is_word, cells)):
            return len(cells) > 1 or not _DATE.match(cells[0])
        if len(cells) == self._width and self._numeric:
            return not any(is_word(cells[column]) for column in self._numeric) or self._recurs(place)
        return len(cells) > 1 and self._recurs(place)

    def _is_title(self, place: int) -> bool:
        """For a file with no header: words that could not be a row of this table, even a mistyped one."""
        cells = [cell for cell in self._rows[place].cells if cell]
        if self._width == 1 or self._could_be_data(place) or self._recurs(place):
            return False
        if self._numeric and all(map(is_number, cells[-len(self._numeric) :])):
            return False
        misfits = len(cells) != self._width if 0 in self._numeric else len(cells) > self._width + 1
        return len(cells) == 1 or (misfits and is_word(cells[0]))

    def _refuse_short_header(self, place: int) -> None:
        line, cells = self._rows[place]
        may_be_from_r = len(cells) == self._width - 1 > 1 and self._names_rows(place)
        if may_be_from_r or self._known(cells) == len(cells):
            raise InputError(
                f"{self._lines.source}, line {line}: the header names {len(cells)} of {self._width} columns. "
                "Name every column, or put # before a title. If the commas are decimal, write points."
            )

    def _names_rows(self, place: int) -> bool:
        """Whether the first column below this row could name the rows: by different words or counts."""
        names = [row.cells[0] for row in self._rows[place + 1 :]]
        return 0 < len(names) == len(set(names)) and all(name.isdecimal() or is_word(name) for name in names)

    def _recurs(self, place: int) -> bool:
        """Whether a word of this row is a cell further down, as the name of a node would be."""
        words = set(filter(is_word, self._rows[place].cells))
        return any(not words.isdisjoint(row.cells) for row in self._rows[place + 1 :])
