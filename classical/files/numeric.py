"""A table's columns as finite numbers, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ..checks import Floats
from .cells import COMMA, POINT, readings
from .splitting import SPACE, Row, split_lines
from .table import Table


def numbers(table: Table, columns: Sequence[int]) -> Floats:
    """The columns' values, of shape (rows, columns). A cell that is no number is refused."""
    try:
        return _plain_numbers(table, columns)
    except ValueError:
        mark = _decimal_mark(table, (row.cell(column) for row in table.rows for column in columns))
        return np.array([[_number(table, row, column, mark) for column in columns] for row in table.rows])


def _plain_numbers(table: Table, columns: Sequence[int]) -> Floats:
    """Parse the columns with NumPy. Raises ValueError on all but plain numbers in rows of one length."""
    text = table.lines.text
    if _decimal_mark(table, (cell for column in columns for cell in table.sample(column))) == COMMA:
        text = text.replace(POINT, "?").replace(COMMA, POINT)
    fields = [(str(column), "f8" if column in columns else "U1") for column in range(table.width)]
    separator = table.lines.separator.strip(SPACE) or None
    records = np.loadtxt(
        split_lines(text, table.top[0].line),
        dtype=fields,
        comments=None,
        delimiter=separator,
        quotechar='"',
        ndmin=1,
    )
    values = np.column_stack([records[str(column)] for column in columns])
    if ('"' in text and text.count('"') % 2) or not np.isfinite(values).all():
        raise ValueError
    return values


def _decimal_mark(table: Table, cells: Iterable[str]) -> str | None:
    """The mark that the unambiguous cells agree on, if they do."""
    cells, separator = set(cells), table.lines.separator
    marks = {mark for values in map(readings, cells) if len(values) == 1 for mark in values}
    # Beside whole numbers, the point in 1.200 separates thousands.
    has_whole_number = any(cell.lstrip("-−").isdecimal() for cell in cells)
    is_grouped = has_whole_number and any(re.search(r"\.\d\d0$", cell) for cell in cells)
    if not marks and (separator == ";" or (separator == "\t" and is_grouped)):
        return COMMA
    return marks.pop() if len(marks) == 1 else None


def _number(table: Table, row: Row, column: int, mark: str | None) -> float:
    cell = row.cell(column)
    values = readings(cell)
    if not values:
        fault = f"holds {cell[:40]!r}, which is not a finite number" if cell else "is empty"
        remedy = "delete the row" if any(table.sample(column)) else "delete the column, which is empty"
        raise table.error(row, f"{fault}. Write a number there, or {remedy}.", column)
    if len(set(values.values())) == 1:
        return next(iter(values.values()))
    # Among decimal commas, 1.234 is as likely a stray decimal point as a thousand.
    is_ambiguous = (mark is None) if COMMA in cell else (mark == COMMA)
    if is_ambiguous:
        raise table.error(
            row,
            f"holds {cell}, which may be {values[POINT]:g} or {values[COMMA]:g}. Write numbers with a "
            "decimal point and no thousands separator, and commas between cells.",
            column,
        )
    return values[mark or POINT]
