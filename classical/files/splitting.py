"""From text to rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..errors import InputError
from .cells import is_number

SPACE = " "
SAMPLE_LINES = 200
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*', re.I)
# A spreadsheet's #N/A or #REF!, and a label such as #1, start a row and not a comment.
_COMMENT = re.compile(r'"?\s*#(?!\d|N/A|[A-Z/0]+[!?])')


class Row(NamedTuple):
    line: int
    """Counted from 1, as an editor shows it."""
    cells: tuple[str, ...]


class Split(NamedTuple):
    rows: list[Row]
    comments: list[Row]
    """The comment lines above the first row, split like rows. `numpy.savetxt` puts its header there."""
    separator: str


def split_rows(text: str, source: str) -> Split:
    """The rows that hold anything, without trailing empty cells or empty columns on the left."""
    lines = text.split("\n")
    declared = _DECLARATION.fullmatch(lines[0].strip(SPACE))
    if declared:
        lines[0] = ""
    comments = {number: line for number, line in enumerate(lines, 1) if "#" in line and _COMMENT.match(line)}
    for number in comments:
        lines[number - 1] = ""
    separator = declared[1] if declared else _find_separator(lines)
    rows = list(_rows(lines, separator, source))
    if not rows:
        raise InputError(f"{source} holds no data. Give it one row for each line.")
    if margin := min(_first_filled(row.cells) for row in rows):
        rows = [Row(row.line, row.cells[margin:]) for row in rows]
    above = [
        Row(number, _comment_cells(line, separator))
        for number, line in comments.items()
        if number < rows[0].line
    ]
    return Split(rows, above, separator)


def _find_separator(lines: list[str]) -> str:
    """The separator of the last lines, which are data where the first may be titles."""
    sample = [re.sub(r'"[^"]*"', "_", line).strip(SPACE) for line in lines[-SAMPLE_LINES * 10 :]]
    sample = [line for line in sample if line.strip(",;|\t ")][-SAMPLE_LINES:]
    # Titles can outnumber the rows of a short file, so the second half decides.
    sample = sample[len(sample) // 2 :]

    def most(flags: Iterable[bool]) -> bool:
        return 2 * sum(flags) > len(sample)

    for separator in ";\t|":
        if most(separator in line.strip() and not _only_pads(separator, line) for line in sample):
            return separator
    if most(_is_spaced_numbers(line) for line in sample):
        return SPACE
    return "," if any("," in line for line in sample) else SPACE


def _only_pads(separator: str, line: str) -> bool:
    return separator == "\t" and line.strip().count("\t") == line.count(",\t")


def _is_spaced_numbers(line: str) -> bool:
    """Whether a line is like `0,5 1,5`, whose commas are decimal."""
    words = line.split()
    return len(words) > 1 and all(is_number(word) and word.strip(",") == word for word in words)


def _rows(lines: list[str], separator: str, source: str) -> Iterator[Row]:
    if separator == SPACE:
        lines = [" ".join(line.split()) for line in lines]
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            if reader.line_num > line and raw[-1].endswith("\n") and reader.line_num == len(lines):
                raise csv.Error("a quote is never closed")
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, tuple(cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: {error}. Check the line's quotes and separators.") from None


def _first_filled(cells: tuple[str, ...]) -> int:
    return 0 if cells[0] else next(index for index, cell in enumerate(cells) if cell)


def _comment_cells(line: str, separator: str) -> tuple[str, ...]:
    """A header given to `numpy.savetxt` is free text, and need not use the rows' separator."""
    text = line.replace('"', "").strip().lstrip("#").strip(SPACE)
    mark = next((mark for mark in (separator.strip(SPACE), ",", ";") if mark and mark in text), None)
    return tuple(cell.strip() for cell in text.rstrip(mark).split(mark))
