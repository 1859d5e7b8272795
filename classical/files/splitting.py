"""Splits delimited text into comments and rows of cells."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import InputError
from .cells import is_number

SPACE = " "
SAMPLE_ROWS = 100
MAX_COLUMNS = 10_000
# A spreadsheet's #N/A or #REF!, and a label such as #1, start a row and not a comment.
_COMMENT = re.compile(r'"?[ \t]*(%|#(?!\d|N/A|[A-Z/0]+[!?]))')


class Row(NamedTuple):
    """The cells of a line, which is counted from 1, as an editor shows it."""

    line: int
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        """The cell in this column, which is empty beyond the row's end."""
        return self.cells[column] if column < len(self.cells) else ""


def split_lines(text: str, first: int = 1) -> Iterator[str]:
    """The lines from this one on. Split block by block, a long text takes half the time."""
    blocks = (
        block[0].removesuffix("\n").split("\n") for block in re.finditer(r"(?s).{1,30000}[^\n]*\n?", text)
    )
    return itertools.islice(itertools.chain.from_iterable(blocks), first - 1, None)


class Lines:
    """A table's `text` and its separator. Its `comments` are blanked, and kept apart by line number."""

    def __init__(self, text: str, source: str, separator: str | None = None) -> None:
        if re.match(r"\s*<[?!a-z]", text):
            raise InputError(f"{source} is XML or HTML, not a table. Export it as CSV, with a header.")
        if declared := re.match(r' *"?sep=([^"\n])"?[,;\t ]*(?=\n)', text, re.I):
            separator, text = declared[1], text[declared.end() :]
        # Only the lines up to the last # or % can be comments.
        top = text.split("\n", text.count("\n", 0, max(0, *map(text.rfind, "#%"))) + 1)
        self.comments = {number: line for number, line in enumerate(top, 1) if _COMMENT.match(line)}
        if self.comments:
            text = "\n".join("" if number in self.comments else line for number, line in enumerate(top, 1))
        self.source, self.text, self.separator = source, text, separator or _find_separator(text)

    def line(self, number: int) -> str:
        """The text of this line, which is empty if it is a comment."""
        return next(split_lines(self.text, number), "")

    def rows(self, first: int = 1) -> Iterator[Row]:
        """The rows that hold anything, from this line on, without empty cells at their ends."""
        lines: Iterable[str] = itertools.chain(split_lines(self.text, first), [""] * 2)
        if self.separator == SPACE:
            lines = (" ".join(line.split()).replace(" (", "(").replace(" [", "[") for line in lines)
        reader = csv.reader((line + "\n" for line in lines), delimiter=self.separator, skipinitialspace=True)
        line = first
        try:
            for raw in reader:
                # Only an open quote takes in the two blank lines that were added.
                if raw and raw[-1].endswith("\n\n\n"):
                    raise csv.Error("a quote is never closed")
                cells = [cell.strip() for cell in raw]
                while cells and not cells[-1]:
                    cells.pop()
                if len(cells) > MAX_COLUMNS:
                    raise csv.Error(f"the limit is {MAX_COLUMNS:,} cells in a row")
                if cells:
                    yield Row(line, tuple(cells))
                line = first + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{self.source}, line {line}: {error}. Check its quotes and separators."
            ) from None

    def free_cells(self, line: int) -> tuple[str, ...]:
        """The cells of a comment or a title, which need not use the rows' separator."""
        text = self.comments.get(line) or self.line(line)
        text = re.sub(r'^[\s"]*[#%]+ *(\w+:)?|"| (?=[(\[])', "", text).strip(SPACE)
        mark = next((mark for mark in (self.separator.strip(SPACE), *",;|") if mark and mark in text), None)
        return tuple(cell.strip() for cell in text.rstrip(mark).split(mark))


def _find_separator(text: str) -> str:
    """Titles can outnumber the rows of a short file, so the second half of the first lines decides."""
    filled = itertools.islice((line for line in split_lines(text) if line.strip(',;|\t "')), SAMPLE_ROWS)
    sample = [re.sub(r'"[^"]*"', "_", line[:MAX_COLUMNS]).strip(SPACE) for line in filled]
    sample = sample[len(sample) // 2 :]

    def is_majority(flags: Iterable[bool]) -> bool:
        return 2 * sum(flags) > len(sample)

    for separator in ";\t|":
        # A tab after a comma only pads.
        if is_majority(separator in line.strip().replace(",\t", ",") for line in sample):
            return separator
    # In `0,5 1,5`, the commas are decimal.
    spaced = is_majority(
        " " in line and all(is_number(w) and w.strip(",") == w for w in line.split()) for line in sample
    )
    return "," if not spaced and any("," in line for line in sample) else SPACE
