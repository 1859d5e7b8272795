"""Delimited text as a header and rows, with numbers on request."""

import contextlib
import itertools
import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ..checks import Floats
from ..errors import InputError
from ..storage import PathLike
from .cells import COMMA, POINT, counts_up, is_integer, is_number, is_word, name_key, name_words, readings
from .formats import Text
from .heading import INDEX_NAME, Heading
from .splitting import SAMPLE_ROWS, SPACE, Lines, Row, split_lines

_LABEL_NAME = re.compile(r"agent|target|row|point|node|(f|o|g|object|row)id|serial")
_LABEL_ENDINGS = ("id", "index", "idx", "no", "nr", "num", "number", "name", "label")
_DEFAULT_NAME = re.compile(r"(?:v|x|var|col|column|field)?(\d+)")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|mean|average):?", re.I)


def is_label_name(name: str) -> bool:
    ending = "".join(name_words(name)[-1:])
    return name == "#" or ending in _LABEL_ENDINGS or _LABEL_NAME.fullmatch(name_key(name)) is not None


class Table:
    """A table below its titles. Its first rows, `top`, show its layout, so that a long one is read only once.

    `columns` leaves out an index and empty columns on the left. `names` has an entry for every column, which
    is empty where the file has no header, or only a default one such as V1, V2.
    """

    def __init__(self, file: Text, path: PathLike, is_known: Callable[[str], bool]) -> None:
        self.source, self._lines = str(path), Lines(file.text, str(path), file.separator)
        self.separator, self.comments = self._lines.separator, self._lines.comments
        if re.match(r"\s*<[?!a-z]", file.text):
            raise InputError(f"{path} is XML or HTML, not a table. Export it as CSV, with a header.")
        rows = list(itertools.islice(self._lines.rows(), SAMPLE_ROWS))
        if not rows:
            raise InputError(f"{path} holds no data. Give it one row for each line, with no # or % in front.")
        margin = min(next(place for place, cell in enumerate(row.cells) if cell) for row in rows)
        heading = Heading(self._lines, [Row(line, cells[margin:]) for line, cells in rows], is_known)
        self.header, self.top = heading.header, rows[heading.first :]
        if not self.top:
            raise InputError(
                f"{path} has no rows of data below its heading. Add one, with no # or % in front."
            )
        start_line = (
            self.header.line if self.header and self.header.line not in self.comments else self.top[0].line
        )
        self.preamble = "\n".join(itertools.islice(split_lines(file.text), start_line - 1))
        names = self.header.cells if self.header else ()
        self.width = margin + len(names) if names else max(len(row.cells) for row in self.top)
        start = next((place for place, name in enumerate(names) if not INDEX_NAME.fullmatch(name)), 0)
        # R quotes its rows' names, and no other numbers.
        if not names and re.match(r'"1"\s*[,; \t][-\d]', self._lines.line(self.top[0].line)):
            start = int(counts_up(self.sample(0)))
        self.columns = [*range(margin + start, self.width)]
        defaults = [_DEFAULT_NAME.fullmatch(name_key(name)) for name in names[start:]]
        self.is_named = not counts_up([match[1] if match else "" for match in defaults])
        self.names = ("",) * (margin + start) + names[start:] if self.is_named else ("",) * self.width
        self._refuse_wide(self.top)
        self._refuse_rows_as_comments()

    @cached_property
    def rows(self) -> list[Row]:
        rows = list(self._lines.rows(self.top[0].line))
        self._refuse_wide(rows)
        return rows

    def listed(self, columns: Sequence[int]) -> str:
        return ", ".join(self.names[column] or str(column + 1) for column in columns)

    def describe(self, used: Sequence[int]) -> str:
        """Such as "the columns east, north; ignored: name"."""
        others = [c for c in range(self.width) if c not in used and any(self.sample(c))]
        ignored = ", ".join(self.names[column] or f"column {column + 1}" for column in others)
        shown = (
            self.listed(used) if len(used) <= 4 else f"{self.listed(used[:1])} to {self.listed(used[-1:])}"
        )
        return f"the columns {shown}" + (f"; ignored: {ignored}" if ignored else "")

    def sample(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.top]

    def texts(self, column: int) -> list[str]:
        """A column in which no cell may be empty."""
        cells = [row.cell(column) for row in self.rows]
        if "" in cells:
            raise InputError(f"{self._place(self.rows[cells.index('')], column)} is empty. Fill it in.")
        return cells

    def unlabelled(self) -> list[int]:
        """Every column but those of words, a total, and whole numbers under a name such as id."""
        last = self._lines.text[-10_000:].rstrip(f'{self.separator}\t\n "').rpartition("\n")[2]
        if summary := next(
            filter(_SUMMARY.fullmatch, re.split(rf'\s*["{re.escape(self.separator)}]\s*', last)), None
        ):
            raise InputError(f"{self.source}, line {self.rows[-1].line} is a summary ({summary}). Delete it.")
        # In a single row, a mistyped number looks like a word.
        is_lone = len(self.top) == 1 and not self.header and is_number(self.top[0].cell(self.columns[0]))
        kept = [column for column in self.columns if is_lone or not self._is_label(column)]
        return kept or self.columns

    def numbers(self, columns: Sequence[int]) -> Floats:
        """These columns as finite numbers, of shape (rows, columns)."""
        with contextlib.suppress(ValueError):
            return self._plain_numbers(columns)
        options = {cell: readings(cell) for cell in {row.cell(c) for row in self.rows for c in columns}}
        mark = self._decimal_mark(options)
        return np.array(
            [[self._number(row, c, options[row.cell(c)], mark) for c in columns] for row in self.rows]
        )

    def doubt(self, example: str) -> InputError:
        """The error for a first row of 0, 1, 2… that nothing declares to be data or a header."""
        line, cells = self.top[0]
        return InputError(
            f"{self.source}, line {line}: {', '.join(filter(None, cells)):.60} may be data, or the column "
            f"numbers that pandas writes. If it is data, put a header such as {example} above it. If not, "
            "put that header in its place."
        )

    def may_be_numbered(self, columns: Sequence[int], starts: Sequence[int] = (0,)) -> bool:
        first = [self.top[0].cell(column) for column in columns]
        return not self.header and len(self.top) > 1 and len(first) > 1 and counts_up(first, starts)

    def _is_label(self, column: int) -> bool:
        name, cells = self.names[column], list(filter(None, self.sample(column)))
        is_id = is_label_name(name) and all(value % 1 == 0 for c in cells for value in readings(c).values())
        return (
            is_id or bool(_SUMMARY.fullmatch(name)) or (all(map(is_word, cells)) and bool(cells or not name))
        )

    def _plain_numbers(self, columns: Sequence[int]) -> Floats:
        """By NumPy's parser. Raises ValueError on all but plain numbers in rows of one length."""
        text = self._lines.text
        if self._decimal_mark({cell: readings(cell) for c in columns for cell in self.sample(c)}) == COMMA:
            text = text.replace(POINT, "?").replace(COMMA, POINT)
        lines = split_lines(text, self.top[0].line)
        fields = [(str(column), "f8" if column in columns else "U1") for column in range(self.width)]
        records = np.loadtxt(lines, fields, None, self.separator.strip(SPACE) or None, quotechar='"', ndmin=1)
        values = np.column_stack([records[str(column)] for column in columns])
        if ('"' in text and text.count('"') % 2) or not np.isfinite(values).all():
            raise ValueError
        return values

    def _decimal_mark(self, options: dict[str, dict[str, float]]) -> str | None:
        """The mark that the unambiguous cells agree on, if they do."""
        marks = {mark for values in options.values() if len(values) == 1 for mark in values}
        # Whoever writes 950 does not write 1.200 for 1.2.
        is_grouped = any(map(is_integer, options)) and any(re.search(r"\.\d\d0$", cell) for cell in options)
        if not marks and (self.separator == ";" or (self.separator == "\t" and is_grouped)):
            return COMMA
        return marks.pop() if len(marks) == 1 else None

    def _number(self, row: Row, column: int, values: dict[str, float], mark: str | None) -> float:
        cell = row.cell(column)
        if not values:
            fault = f"holds {cell[:40]!r}, which is not a finite number" if cell else "is empty"
            raise InputError(f"{self._place(row, column)} {fault}. Write a number there, or delete the row.")
        if len(set(values.values())) == 1:
            return next(iter(values.values()))
        # Among decimal commas, 1.234 is as likely a stray decimal point as a thousand.
        if mark is None if COMMA in cell else mark == COMMA:
            raise InputError(
                f"{self._place(row, column)}: {cell} may be {values[POINT]:g} or {values[COMMA]:g}. "
                "Write numbers with a decimal point and no thousands separator, and commas between cells."
            )
        return values[mark or POINT]

    def _place(self, row: Row, column: int) -> str:
        name = f" ({self.names[column]})" if self.names[column] else ""
        return f"{self.source}, line {row.line}, column {column + 1}{name}"

    def _refuse_wide(self, rows: list[Row]) -> None:
        for line, cells in rows:
            if len(cells) > self.width:
                raise InputError(
                    f"{self.source}, line {line} has {len(cells)} cells, but the table has {self.width} "
                    "columns. Name every column. If the commas are decimal, write points."
                )

    def _refuse_rows_as_comments(self) -> None:
        """`#red,1,4` may be a row where others start with a name, and `#7,1,4` a comment among numbers."""
        first, text, unclear = self.sample(0), self._lines.text, []
        if any(map(is_word, first)):
            unclear += [
                line
                for line, comment in self.comments.items()
                if line > (self.header.line if self.header else 0)
                and re.match(r'"?\s*[#%]\w', comment)
                and len(self._lines.comment_cells(line)) >= len(self.top[0].cells)
            ]
        if "#" in text and any(map(is_number, first)) and (found := re.search(r'(?m)^"?#\d', text)):
            unclear.append(text.count("\n", 0, found.start()) + 1)
        for line in unclear:
            raise InputError(
                f"{self.source}, line {line} may be a comment or a row. Put a space after the # or % of a "
                "comment, or remove it from a name."
            )
