"""From text to rows of cells."""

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
_COMMENT = re.compile(r'"?\s*(%|#(?!\d|N/A|[A-Z/0]+[!?]))')


class Row(NamedTuple):
    line: int
    """Counted from 1, as an editor shows it."""
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Lines:
    """A table's lines and their separator. Its comments are set apart, by line number."""

    def __init__(self, text: str, source: str, separator: str | None = None) -> None:
        self.source, self.lines = source, text.split("\n")
        if declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*', self.lines[0].strip(SPACE), re.I):
            separator, self.lines[0] = declared[1], ""
        marked = enumerate(self.lines if "#" in text or "%" in text else (), 1)
        self.comments = {
            n: line for n, line in marked if ("#" in line or "%" in line) and _COMMENT.match(line)
        }
        for number in self.comments:
            self.lines[number - 1] = ""
        self.separator = separator or _find_separator(self.lines)

    def rows(self, first: int = 1) -> Iterator[Row]:
        """The rows that hold anything, from this line on, without empty cells at their ends."""
        lines: Iterable[str] = itertools.islice(self.lines, first - 1, None)
        if self.separator == SPACE:
            lines = (" ".join(line.split()).replace(" (", "(").replace(" [", "[") for line in lines)
        reader = csv.reader((line + "\n" for line in lines), delimiter=self.separator, skipinitialspace=True)
        line = first
        try:
            for raw in reader:
                if raw and raw[-1].endswith("\n") and first + reader.line_num > len(self.lines):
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

    def comment_cells(self, line: int) -> tuple[str, ...]:
        """A header given to `numpy.savetxt` is free text, and need not use the rows' separator."""
        text = re.sub(r'^[\s"]*[#%]+ *(\w+:)?|"| (?=[(\[])', "", self.comments[line]).strip(SPACE)
        mark = next((mark for mark in (self.separator.strip(SPACE), ",", ";") if mark and mark in text), None)
        return tuple(cell.strip() for cell in text.rstrip(mark).split(mark))


def _find_separator(lines: list[str]) -> str:
    """Titles can outnumber the rows of a short file, so the second half of the first lines decides."""
    filled = itertools.islice((line for line in lines if line.strip(',;|\t "')), SAMPLE_ROWS)
    sample = [re.sub(r'"[^"]*"', "_", line[:MAX_COLUMNS]).strip(SPACE) for line in filled]
    sample = sample[len(sample) // 2 :]

    def most(flags: Iterable[bool]) -> bool:
        return 2 * sum(flags) > len(sample)

    for separator in ";\t|":
        # A tab after a comma only pads.
        if most(separator in line.strip().replace(",\t", ",") for line in sample):
            return separator
    # In `0,5 1,5`, the commas are decimal.
    spaced = most(
        " " in line and all(is_number(w) and w.strip(",") == w for w in line.split()) for line in sample
    )
    return "," if not spaced and any("," in line for line in sample) else SPACE
