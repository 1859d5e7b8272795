"""Tells a table's titles and header from its data. A row that could be data is never dropped."""

import re
import statistics
from collections.abc import Callable

from .cells import counts_up, is_number, is_word
from .splitting import SPACE, Lines, Row

MAX_TITLE_LINES = 30
INDEX_NAME = re.compile(r"(Unnamed: \d+(\.\d+)?|\.\.\.1)?", re.I)
"""What pandas and R write above the rows' names."""
_DATE = re.compile(r"\d+([-/.])\d+\1\d+")


class Heading:
    """Looks for the header in a table's first `rows`.

    `is_known` tells the column names that the reader wants. In a matrix, any whole numbers may label columns.
    """

    def __init__(
        self, lines: Lines, rows: list[Row], is_known: Callable[[str], bool], is_matrix: bool
    ) -> None:
        self.lines, self.rows, self.is_known, self.is_matrix = lines, rows, is_known, is_matrix
        body = rows[len(rows) // 2 :]
        self.width = max(statistics.multimode(len(row.cells) for row in body))
        counts = [sum(is_number(row.cell(column)) for row in body) for column in range(self.width)]
        self.numeric = [column for column, count in enumerate(counts) if 2 * count >= len(body)]

    def split(self) -> tuple[Row | None, list[Row]]:
        """The header, if there is one, and the rows of data."""
        headers = []
        for place, row in enumerate(self.rows[:MAX_TITLE_LINES]):
            if self._names_all_but_first(place):
                headers.append((self._known(row), place, Row(row.line, ("", *row.cells))))
            elif self._is_header(place):
                headers.append((self._known(row), place, row))
            elif self._holds_data(place):
                break
        if headers:
            # A title can look like a header, but it has fewer known names and stands higher.
            _, place, header = max(headers)
            return header, self.rows[place + 1 :]
        first = next((place for place in range(len(self.rows)) if not self._is_title(place)), None)
        if first is None:
            return None, []
        return self._free_header(self.rows[first].line), self.rows[first:]

    def _is_header(self, place: int) -> bool:
        row = self.rows[place]
        names = [cell for cell in row.cells if cell]
        if not all(map(is_word, names)):
            return len(row.cells) == self.width and self._numbers_columns(place)
        if len(row.cells) < self.width:
            # `Table` refuses a header that is too short, which is safer than to drop it as a title.
            is_one_short = len(row.cells) == self.width - 1 > 1 and 0 in self.numeric
            is_known = self._known(row) == len(names) and self.lines.free_cells(row.line) == row.cells
            return is_known or (is_one_short and self._has_row_names(place))
        if len(row.cells) > self.width and self.lines.separator == SPACE:
            return self._known(row) == len(names)
        is_prose = len(row.cells) > self.width and ", " in self.lines.line(row.line)
        names_numbers = bool(self.numeric) and len(set(names)) == len(names) and not is_prose
        return self._known(row) >= 2 or names_numbers

    def _numbers_columns(self, place: int) -> bool:
        """pandas' default header: `,0,1` above the rows' names, or `0,1,2` where a column holds words."""
        corner, *others = cells = self.rows[place].cells
        is_label = self.is_known(corner) and len(others) > 1 and not self._recurs(place)
        if INDEX_NAME.fullmatch(corner) or is_label:
            labels = [cell for cell in others if not (INDEX_NAME.fullmatch(cell) or cell == "index")]
            are_labels = counts_up(labels) or (self.is_matrix and all(map(str.isdecimal, labels)))
            return are_labels and self._has_row_names(place)
        columns = zip(*(row.cells for row in self.rows[place + 1 :]), strict=False)
        return counts_up(cells, (0,)) and any(all(map(is_word, column)) for column in columns)

    def _names_all_but_first(self, place: int) -> bool:
        """R's header has no name above the rows' names, which are quoted, or are words beside numbers."""
        line, cells = self.rows[place]
        if not (len(cells) == self.width - 1 > 1 and all(map(is_word, cells)) and self._has_row_names(place)):
            return False
        is_quoted = all(
            self.lines.line(n).lstrip().startswith('"') for n in (line, self.rows[place + 1].line)
        )
        return self.numeric == [*range(1, self.width)] or (is_quoted and not self._recurs(place))

    def _free_header(self, first_line: int) -> Row | None:
        """Names in a comment, or with another separator than the rows have, as `numpy.savetxt` allows."""
        above = {
            line for line in [*self.lines.comments, *(row.line for row in self.rows)] if line < first_line
        }
        for line in sorted(above, reverse=True)[:MAX_TITLE_LINES]:
            row = Row(line, self.lines.free_cells(line))
            known, size = self._known(row), len(row.cells)
            if size == self.width:
                is_list = line not in self.lines.comments and SPACE not in self.lines.line(line).strip()
                if known >= min(2, size) or is_list:
                    return row
            elif 2 <= known == size < self.width:
                return row
        return None

    def _holds_data(self, place: int) -> bool:
        """Whether the row has no words, has more than words where numbers belong, or names a later cell."""
        cells = self.rows[place].cells
        if not any(map(is_word, cells)):
            return len(cells) > 1 or not _DATE.match(cells[0])
        if len(cells) == self.width and not all(is_word(cells[column]) for column in self.numeric):
            return True
        return len(cells) > 1 and self._recurs(place)

    def _is_title(self, place: int) -> bool:
        """For a file with no header: words that could not be a row of this table, even a mistyped one."""
        cells = [cell for cell in self.rows[place].cells if cell]
        ends_in_numbers = self.numeric and all(map(is_number, cells[-len(self.numeric) :]))
        if self.width == 1 or ends_in_numbers or self._holds_data(place) or self._recurs(place):
            return False
        misfits = len(cells) != self.width if 0 in self.numeric else len(cells) > self.width + 1
        return len(cells) == 1 or (misfits and is_word(cells[0]))

    def _known(self, row: Row) -> int:
        return sum(map(self.is_known, row.cells))

    def _has_row_names(self, place: int) -> bool:
        """Whether the first column below this row holds different words or whole numbers."""
        names = [row.cells[0] for row in self.rows[place + 1 :]]
        return 0 < len(names) == len(set(names)) and all(name.isdecimal() or is_word(name) for name in names)

    def _recurs(self, place: int) -> bool:
        """Whether a word of this row is a cell further down, as the name of a node would be."""
        words = set(filter(is_word, self.rows[place].cells))
        return any(not words.isdisjoint(row.cells) for row in self.rows[place + 1 :])
