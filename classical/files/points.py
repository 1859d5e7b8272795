"""Points from a file, and the agents' and targets' points in the same coordinates."""

import re
from typing import NamedTuple

import numpy as np

from ..checks import Floats
from ..errors import InputError
from ..storage import PathLike
from .axes import FRAMES, GLOBE, coordinate_columns, parse_name
from .cells import counts_up, is_label_name, is_number, is_word, name_words
from .formats import TSPLIB, Array, Text, read_file
from .numeric import numbers
from .projection import project
from .splitting import SPACE
from .table import Table


class Points(NamedTuple):
    """`values` has a row for each point. `axes` names its columns and `names` its rows, if the file does."""

    values: Floats
    origin: str
    axes: tuple[str, ...] = ()
    unit: str = ""
    is_reordered: bool = False
    names: tuple[str, ...] = ()


def read_points(path: PathLike, *, partner: PathLike | None = None) -> Floats:
    """Shape (points, coordinates): the columns named x, y and z, or else every column that is not a label.

    `partner` is a file of points that go with these. It can show that a first row of 0, 1 is a point.
    """
    return planar_points(path, partner).values


def planar_points(path: PathLike, partner: PathLike | None = None) -> Points:
    """The points of one file, which may not be latitudes and longitudes."""
    points = _points(path, partner)
    if GLOBE[0] in points.axes:
        raise InputError(
            f"{path} holds latitudes and longitudes, which are no plane. Give it to assign or read_layout "
            "with a second file of the same kind, or project it to metres and name the columns x and y."
        )
    return points


def read_layout(agents: PathLike, targets: PathLike, *, allow_degrees: bool = True) -> tuple[Points, Points]:
    """Two files of points, with their columns matched by name. Degrees become metres east and north."""
    read = _points if allow_degrees else planar_points
    first, second = read(agents, targets), read(targets, agents)
    in_degrees = GLOBE[0] in first.axes + second.axes
    by_name = (first.axes and second.axes) or in_degrees or first.is_reordered or second.is_reordered
    if by_name and sorted(first.axes) != sorted(second.axes):
        ours, theirs = (", ".join(points.axes) or "unnamed" for points in (first, second))
        raise InputError(
            f"The coordinates are {ours} in {agents}, but {theirs} in {targets}. Name them alike in a header."
        )
    _one_unit({first.unit, second.unit}, f"{agents} and {targets}")
    if by_name:
        second = second._replace(values=second.values[:, [*map(second.axes.index, first.axes)]])
    if not in_degrees:
        return first, second
    metres = project(np.vstack([first.values, second.values]), f"{agents} and {targets}")
    return _projected(first, metres[: len(first.values)]), _projected(second, metres[len(first.values) :])


def _projected(points: Points, metres: Floats) -> Points:
    origin, axes = f"{points.origin}; projected to metres east and north", ("east", "north", "z")
    return Points(metres, origin, axes[: metres.shape[1]], "m", names=points.names)


def _points(path: PathLike, partner: PathLike | None) -> Points:
    file = read_file(path)
    if isinstance(file, Array):
        _refuse_index(values := file.dense(path), path)
        return Points(values, file.origin)
    table = _table(file, path)
    if not table.is_named:
        return _unnamed_points(table, partner)
    axes = coordinate_columns(table)
    columns = [*axes.values()]
    if not any(axes.keys() >= {*frame} for frame in FRAMES):
        _refuse_other_layouts(table, columns)
    units = {"m" if axis in GLOBE else parse_name(table.names[column]).unit for axis, column in axes.items()}
    unit, is_reordered = _one_unit(units, f"The columns of {path}"), columns != sorted(columns)
    values, (origin, names) = numbers(table, columns), _origin_and_names(table, columns)
    return Points(values, origin, tuple(axes), unit, is_reordered, names)


def _origin_and_names(table: Table, coordinates: list[int]) -> tuple[str, tuple[str, ...]]:
    """What was read, and the points' names.

    A column headed as names goes before one of ids, and that before other words. The first in which all
    differ is taken. Failing that, a column of words only sorts the points into kinds, and names none.
    """
    others = [column for column in range(table.width) if column not in coordinates]
    labels = [column for column in others if is_label_name(table.names[column])]
    labels.sort(key=lambda column: not {"name", "label"}.intersection(name_words(table.names[column])))
    words = [column for column in others if any(map(is_word, table.sample(column)))]
    cells = {column: tuple(row.cell(column) for row in table.rows) for column in labels + words}
    distinct = [column for column, names in cells.items() if all(names) and len(set(names)) == len(names)]
    for column in distinct + labels:
        if any(cells[column]):
            return table.describe(coordinates, column), cells[column]
    return table.describe(coordinates), ()


def _one_unit(units: set[str], source: str) -> str:
    if len(stated := sorted(units - {""})) > 1:
        raise InputError(f"{source} mix the units {', '.join(stated)}. Convert to one.")
    return stated[0] if stated else ""


def _unnamed_points(table: Table, partner: PathLike | None) -> Points:
    """Every column of numbers, unless the first row or an outer column may be something else."""
    columns = table.unlabelled()
    _refuse_other_layouts(table, columns)
    values, header = numbers(table, columns), ",".join("xyz"[: len(columns)])
    if table.starts_with_count(columns):
        # Below its own 0,1 pandas writes 2.0, which a person who typed 0,1 would not.
        by_pandas = any(cell.endswith(".0") for row in table.top for cell in row.cells)
        if by_pandas or not (partner and _rows_without_header(partner) == len(values)):
            raise table.unclear_first_row(header)
    if not table.header and table.top[0].cells == (str(len(values) - 1), "2") and len(values) > 2:
        raise table.unclear_first_row(header, "the numbers of rows and columns")
    # A comment such as `# tag u v` may be a header.
    _refuse_index(values, table.source, len(table.titles.rpartition("\n")[2].split()[1:]) == table.width)
    origin, names = _origin_and_names(table, columns)
    return Points(values, origin, names=names)


def _table(file: Text, path: PathLike) -> Table:
    """TSPLIB's coordinates are a table of id, x, y and perhaps z, between keywords."""
    if TSPLIB.match(file.text[:2000]):
        kind = re.search(r"EDGE_WEIGHT_TYPE\s*:\s*(?:EUC_|CEIL_|ATT)(3?)", file.text)
        section = re.search(r"NODE_COORD_SECTION.*((\n(?![ \t]*[A-Z]).*)*+)", file.text)
        if not (kind and section):
            raise InputError(f"{path} is TSPLIB without points in a plane. Export them as CSV.")
        blank_lines = "\n" * file.text.count("\n", 0, section.start())
        header = "id x y z" if kind[1] == "3" else "id x y"
        file = Text(f"{blank_lines}{header}{section[1]}", SPACE)
    return Table(file, path, lambda name: is_label_name(name) or parse_name(name).axis is not None)


def _rows_without_header(path: PathLike) -> int:
    """How many points a table has, or 0 if it has or may have a header."""
    file = read_file(path)
    if isinstance(file, Array):
        return 0
    table = _table(file, path)
    return 0 if table.header or table.starts_with_count(table.unlabelled()) else len(table.rows)


def _refuse_other_layouts(table: Table, columns: list[int]) -> None:
    """Where no axes are named, a column that is left out may name them, or be one."""
    for column in set(range(table.width)).difference(columns):
        cells = table.sample(column)
        if any({parse_name(cell).axis for cell in cells[:4]}.issuperset(frame) for frame in FRAMES):
            raise InputError(
                f"{table.source} has a row for each coordinate ({', '.join(cells[:3])}). Transpose it. If "
                "those are the points' names, put a header such as name,x,y above them."
            )
        is_unsure = len(columns) < 2 or (table.lines.separator == SPACE and not counts_up(cells))
        if is_unsure and table.names[column] and all(map(is_number, cells)):
            raise InputError(
                f"{table.source}: {' '.join(table.names)!r} may be a title, or name a column of ids or of "
                "coordinates. Put # before a title, or name the coordinates x and y."
            )


def _refuse_index(values: Floats, path: PathLike, may_be_named: bool = False) -> None:
    """Among three columns without names, an outer one of different whole numbers may number the points."""
    if len(values) < 2 or values.shape[1] < 3:
        return
    for end, column in (("first", 0), ("last", -1)):
        ids, others = values[:, column], np.delete(values, column, axis=1)
        if (ids % 1).any() or ids.min() < 0 or len(np.unique(ids)) < len(ids):
            continue
        counts = (np.diff(ids) == 1).all() and (ids[0] <= 1 or len(ids) > 2)
        among_fractions = (others % 1 != 0).mean() > 0.5
        rises_apart = len(ids) > 2 and (np.diff(ids) > 0).all() and ids[0] >= max(100, 2 * abs(others).max())
        if end == "first":
            is_unclear = counts or among_fractions or rises_apart or may_be_named
        else:
            is_unclear = counts and among_fractions
        if is_unclear:
            raise InputError(
                f"{path}: the {end} column of numbers may be an index or a coordinate. Name the columns in "
                "the header of a table, such as id,x,y or x,y,z."
            )
