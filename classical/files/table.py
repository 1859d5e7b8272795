"""Delimited text as named columns and rows of cells."""

import itertools
import re
from collections.abc import Callable, Sequence
from functools import cached_property

from ..errors import InputError
from ..storage import PathLike
from .cells import SUMMARY, counts_up, is_default_header, is_label_name, is_number, is_word, readings
from .formats import Text
from .heading import INDEX_NAME, Heading
from .splitting import SAMPLE_ROWS, Lines, Row, split_lines

OTHER_LAYOUTS = {
    r"^\s*(\w+\s*=\s*)?(array)?[(\[]+\s*[-\d,.'\"]": "has a program's brackets. Save plain CSV, without them",
    r"\S\s+#(\s|$|[^\d,;]+$)": "ends in a comment. Move that to a line of its own",
    r"->|<-|→|\w -- \w": "draws an arrow. Write source,target in each row, under that header",
    r"^\s*[^\s,;]+:\s": "is like an adjacency list or a setting. Write one edge or point in each row",
    r"e[-+]\d+ \*\s*$": "is MATLAB's common factor. Save the matrix with writematrix",
    r"^\s*(```|\| ?:?---)": "is Markdown. Delete it",
}
"""Lines that are no row of a table, each with its remedy. They explain an error, and never cause one."""


class Table:
    """A table below its titles. Its first rows, `top`, show its layout, so that a long one is read only once.

    `columns` leaves out an index and empty columns on the left. `names` has an entry for every column, which
    is empty where the file has no header, or only a default one such as V1, V2.
    """

    def __init__(
        self, file: Text, path: PathLike, is_known: Callable[[str], bool], is_matrix: bool = False
    ) -> None:
        self.source, self.lines = str(path), Lines(file.text, str(path), file.separator)
        rows = list(itertools.islice(self.lines.rows(), SAMPLE_ROWS))
        margin = min((next(n for n, cell in enumerate(row.cells) if cell) for row in rows), default=0)
        shifted = [Row(line, cells[margin:]) for line, cells in rows]
        self.header, data = Heading(self.lines, shifted, is_known, is_matrix).split() if rows else (None, [])
        if not data:
            raise InputError(f"{path} has no rows of data. A line that starts with # or % is a comment.")
        self.top = rows[-len(data) :]
        names = self.header.cells if self.header else ()
        self.width = margin + len(names) if names else max(len(row.cells) for row in self.top)
        index = next((place for place, name in enumerate(names) if not INDEX_NAME.fullmatch(name)), 0)
        if not names and re.match(r'"1"\s*[,; \t][-\d]', self.lines.line(self.top[0].line)):
            index = 1 if counts_up(self.sample(0)) else 0  # R quotes its rows' names, and no other numbers.
        self.columns = [*range(margin + index, self.width)]
        self.is_named = bool(names) and not is_default_header(names[index:])
        self.names = ("",) * (margin + index) + names[index:] if self.is_named else ("",) * self.width
        above = enumerate(itertools.islice(split_lines(file.text), self.top[0].line - 1), 1)
        self.titles = "\n".join(text for line, text in above if not self.header or line != self.header.line)
        self._refuse_wide(self.top)
        self._refuse_rows_as_comments()
        self._refuse_summary()

    @cached_property
    def rows(self) -> list[Row]:
        """Every row of data."""
        rows = list(self.lines.rows(self.top[0].line))
        self._refuse_wide(rows)
        return rows

    def sample(self, column: int) -> list[str]:
        """The column's cells in the first rows."""
        return [row.cell(column) for row in self.top]

    def unlabelled(self) -> list[int]:
        """Every column but those of words, a total, and whole numbers under a name such as id."""
        # In a single row, a mistyped number looks like a word.
        is_lone = len(self.top) == 1 and not self.header and is_number(self.top[0].cell(self.columns[0]))
        return [column for column in self.columns if is_lone or not self._is_label(column)] or self.columns

    def starts_with_count(self, columns: Sequence[int], starts: Sequence[int] = (0,)) -> bool:
        """Whether the first row is 0, 1, 2…, and so may be data or pandas' default header."""
        first = [self.top[0].cell(column) for column in columns]
        return not self.header and len(self.top) > 1 and len(first) > 1 and counts_up(first, starts)

    def listed(self, columns: Sequence[int]) -> str:
        """The columns' names, or else their numbers."""
        return ", ".join(self.names[column] or str(column + 1) for column in columns)

    def describe(self, used: Sequence[int], label: int | None = None) -> str:
        """Such as "the columns east, north; ignored: mass". The column `label` names the rows."""
        others = [c for c in range(self.width) if c not in used and any(self.sample(c))]
        ignored = [self.names[column] or f"column {column + 1}" for column in others]
        if label in others:
            ignored[others.index(label)] += " (kept as labels)"
        first_to_last = f"{self.listed(used[:1])} to {self.listed(used[-1:])}"
        shown = self.listed(used) if len(used) <= 4 else first_to_last
        return f"the columns {shown}" + (f"; ignored: {', '.join(ignored)}" if ignored else "")

    def error(self, row: Row, fault: str, column: int | None = None) -> InputError:
        """The error for a row or one of its cells, unless the line has another layout, which is the cause."""
        place = f"{self.source}, line {row.line}"
        for pattern, cause in OTHER_LAYOUTS.items():
            if re.search(pattern, self.lines.line(row.line)[:1000]):
                return InputError(f"{place} {cause}.")
        if column is not None:
            place += f", column {column + 1}" + (f" ({self.names[column]})" if self.names[column] else "")
        return InputError(f"{place} {fault}")

    def unclear_first_row(
        self, header: str, other: str = "the column numbers that pandas writes"
    ) -> InputError:
        """The error for a first row that nothing declares to be data or a heading."""
        return self.error(
            self.top[0],
            f"({', '.join(filter(None, self.top[0].cells)):.60}) may be data, or {other}. If it is data, put "
            f"a header such as {header} above it. If not, put that header in its place.",
        )

    def _is_label(self, column: int) -> bool:
        name, cells = self.names[column], list(filter(None, self.sample(column)))
        is_id = is_label_name(name) and all(value % 1 == 0 for c in cells for value in readings(c).values())
        return is_id or bool(SUMMARY.fullmatch(name)) or all(map(is_word, cells))

    def _refuse_wide(self, rows: list[Row]) -> None:
        for row in rows:
            if len(row.cells) > self.width:
                known = "the header names" if self.header else "the first rows have"
                raise self.error(
                    row,
                    f"has {len(row.cells)} cells, but {known} {self.width}. Name every column, with id "
                    "first if the rows are numbered. If the commas are decimal, write points. If the heading "
                    "is only a title, delete it.",
                )

    def _refuse_rows_as_comments(self) -> None:
        """`#red,1,4` may be a row where others start with a name, and `#7,1,4` a comment among numbers."""
        first, text = self.sample(0), self.lines.text
        rows_have_names = any(map(is_word, first))
        unclear = [
            line
            for line, comment in self.lines.comments.items()
            if rows_have_names
            and line > (self.header.line if self.header else 0)
            and re.match(r'"?\s*[#%]\w', comment)
            and len(self.lines.free_cells(line)) >= len(self.top[0].cells)
        ]
        if "#" in text and any(map(is_number, first)) and (found := re.search(r'(?m)^"?#\d', text)):
            unclear.append(text.count("\n", 0, found.start()) + 1)
        if unclear:
            raise InputError(
                f"{self.source}, line {unclear[0]} may be a comment or a row. Put a space after the # or % "
                "of a comment, or remove it from a name."
            )

    def _refuse_summary(self) -> None:
        last = self.lines.text[-10_000:].rstrip(f'{self.lines.separator}\t\n "').rpartition("\n")[2]
        cells = re.split(rf'\s*["{re.escape(self.lines.separator)}]\s*', last)
        if SUMMARY.fullmatch(label := next(filter(is_word, cells), "")):
            raise self.error(self.rows[-1], f"is a summary ({label}). Delete it, or rename it if it is data.")
