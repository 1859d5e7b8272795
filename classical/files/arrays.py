"""Tables of numbers: matrices and lists of points."""

import re

from ..checks import Floats
from ..errors import InputError
from ..storage import PathLike
from .cells import is_integer, is_number, is_word, name_key, name_words
from .heading import LABEL_NAMES, counts_up
from .splitting import SPACE
from .table import TextTable, read_table

AXES = ("x", "y", "z")
_AXIS_FORMS = ("{}", "{}pos", "pos{}", "{}position", "position{}", "{}coord", "{}coordinate", "{}0", "{}m")
_POINT_NAMES = (*LABEL_NAMES, *(form.format(axis) for form in _AXIS_FORMS for axis in AXES))
_LABEL_ENDINGS = ("id", "index", "idx", "no", "nr", "num", "number", "name", "label")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)


def read_matrix(path: PathLike) -> Floats:
    """A matrix with one row for each line. A header, and labels on the left, are left out."""
    table = read_table(path, names=LABEL_NAMES)
    if table.doubtful_header or _has_targets_from_one(table):
        table = _settled_matrix(table)
    columns = _unlabelled_columns(table)
    _refuse_title_as_header(table, columns)
    values = table.numbers(columns)
    # Beside probabilities, a column of 0, 1, 2… can only be the rows' numbers.
    if (
        len(values) > 2
        and len(columns) > 1
        and counts_up(table.cells(columns[0]))
        and values[:, 1:].max() <= 1
    ):
        return values[:, 1:]
    return values


def read_points(path: PathLike, *, partner: PathLike | None = None) -> Floats:
    """One point for each row: the columns named x, y and z, or else every column that is not a label.

    `partner` is a file of points that go with these. It can show that a first row of 0, 1 is a point.
    """
    table = read_table(path, names=_POINT_NAMES)
    if table.doubtful_header and not (partner and _is_bare(partner, len(table.rows))):
        raise table.doubt(",".join(AXES[: table.width]))
    named = _axis_columns(table)
    unlabelled = _unlabelled_columns(table)
    if not named:
        _refuse_title_as_header(table, unlabelled)
        _refuse_unnamed_index(table, unlabelled)
        return table.numbers(unlabelled)
    if tuple(named) != AXES[: len(named)] or (len(named) == 1 and len(unlabelled) > 1):
        missing = next(axis for axis in AXES if axis not in named)
        raise InputError(
            f"{path} has the columns {', '.join(table.header or ())}, and none is named {missing}. "
            "Name the coordinates x, y and z."
        )
    return table.numbers(named.values())


def _is_bare(path: PathLike, rows: int) -> bool:
    """Whether the file has this many points, and no header."""
    table = read_table(path, names=_POINT_NAMES)
    return table.header is None and not table.doubtful_header and len(table.rows) == rows


def _axis_columns(table: TextTable) -> dict[str, int]:
    """The columns of x, y and z: by their usual names, or by any that differ only in the axis's letter."""
    usual = {axis: table.column(*(form.format(axis) for form in _AXIS_FORMS)) for axis in AXES}
    if named := {axis: column for axis, column in usual.items() if column is not None}:
        return named
    families: dict[tuple[str, ...], dict[str, int]] = {}
    for column, name in enumerate(table.header or ()):
        words = name_words(name)
        for axis in set(words).intersection(AXES):
            families.setdefault(tuple("" if word == axis else word for word in words), {})[axis] = column
    complete = [dict(sorted(family.items())) for family in families.values() if len(family) > 1]
    if len(complete) > 1:
        raise InputError(
            f"{table.source} has the columns {', '.join(table.header or ())}, which hold more than one point "
            "for each row. Name the wanted coordinates x, y and z."
        )
    return complete[0] if complete else {}


def _is_label_name(name: str) -> bool:
    return name_key(name) in LABEL_NAMES or any(word in _LABEL_ENDINGS for word in name_words(name)[-1:])


def _has_targets_from_one(table: TextTable) -> bool:
    first = table.rows[0].cells
    is_numbered = table.header is None and len(table.rows) > 1 and len(first) > 1 and counts_up(first, (1,))
    return is_numbered and bool(table.numbers()[1:].max() <= 1)


def _settled_matrix(table: TextTable) -> TextTable:
    """A first row of 0, 1, 2… is a header above probabilities, and data if it makes the matrix square."""
    is_probabilities = table.numbers()[1:].max() <= 1
    if is_probabilities and (table.rows[0].cells[-1] != "1" or len(table.rows) == table.width + 1):
        return table.first_row_as_header()
    if len(table.rows) == table.width:
        return table
    raise table.doubt("a,b,c")


def _unlabelled_columns(table: TextTable) -> list[int]:
    """Every column but those named like `id`, and those of words only."""
    columns = []
    for column in range(table.width):
        name = table.header[column] if table.header else ""
        cells = table.cells(column)
        if _SUMMARY.fullmatch(name):
            continue
        is_id = _is_label_name(name) and all(is_integer(cell) for cell in cells if is_number(cell))
        if is_id or all(is_word(cell) or not cell for cell in cells):
            _refuse_summary_row(table, column)
            if name and not any(cells) and not _is_label_name(name):
                table.texts(column)
        else:
            columns.append(column)
    if len(table.rows) == 1 and table.header is None and columns != list(range(table.width)[-len(columns) :]):
        # In a single row, a mistyped number looks like a label.
        return list(range(table.width))
    return columns or list(range(table.width))


def _refuse_summary_row(table: TextTable, column: int) -> None:
    last = table.rows[-1]
    if _SUMMARY.fullmatch(last.cells[column]):
        raise InputError(
            f"{table.source}, line {last.line} is a summary ({last.cells[column]}), not data. Delete it."
        )


def _refuse_title_as_header(table: TextTable, columns: list[int]) -> None:
    """Split at its space, the title `Agent positions` would make a label of the first column."""
    if table.header is None or table.separator != SPACE:
        return
    for column in set(range(table.width)).difference(columns):
        cells = table.cells(column)
        if all(map(is_number, cells)) and not (counts_up(cells) and len(columns) > 1):
            raise InputError(
                f"{table.source}: {' '.join(table.header)!r} may be a title, or the names of the columns. "
                "Put # before a title, or separate the columns with commas."
            )


def _refuse_unnamed_index(table: TextTable, columns: list[int]) -> None:
    """Row numbers beside fractions would silently become one more coordinate."""
    if len(columns) < 3 or len(table.rows) < 2 or not counts_up(table.cells(columns[0])):
        return
    if not any(is_integer(row.cells[column]) for row in table.rows for column in columns[1:]):
        raise InputError(
            f"{table.source}: column {columns[0] + 1} counts up, so it may be an index or a coordinate. "
            "Name the columns in a header, such as id,x,y or x,y,z."
        )
