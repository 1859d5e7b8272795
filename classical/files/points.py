"""Points from a file, and the agents' and targets' points in the same coordinates."""

import re
from typing import NamedTuple

import numpy as np

from ..checks import Floats
from ..errors import InputError
from ..storage import PathLike
from .axes import FRAMES, GLOBE, axis_of, named_axes, unit_of
from .cells import counts_up, is_number, name_key
from .formats import TSPLIB, Array, Text, read_file
from .splitting import SPACE
from .table import Table, is_label_name

EARTH_RADIUS = 6_371_008.8
MAX_METRES_FROM_CENTRE = 1_500_000
"""Within this, the projection changes no distance by 1% or more."""


class Points(NamedTuple):
    """`values` has a row for each point. `axes` names its columns, if the file does."""

    values: Floats
    origin: str
    axes: tuple[str, ...] = ()
    units: frozenset[str] = frozenset()


def read_points(path: PathLike, *, partner: PathLike | None = None) -> Floats:
    """Shape (points, coordinates): the columns named x, y and z, or else every column that is not a label.

    `partner` is a file of points that go with these. It can show that a first row of 0, 1 is a point.
    """
    return planar_points(path, partner).values


def planar_points(path: PathLike, partner: PathLike | None = None) -> Points:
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
    if ((first.axes and second.axes) or in_degrees) and sorted(first.axes) != sorted(second.axes):
        ours, theirs = (", ".join(points.axes) or "without names" for points in (first, second))
        raise InputError(f"{agents} has the coordinates {ours}, but {targets} has {theirs}. Name them alike.")
    if len(units := first.units | second.units) > 1:
        raise InputError(f"{agents} and {targets} mix the units {', '.join(sorted(units))}. Convert to one.")
    if first.axes and second.axes:
        second = second._replace(values=second.values[:, [*map(second.axes.index, first.axes)]])
    if not in_degrees:
        return first, second
    metres = np.split(
        _project(np.vstack([first.values, second.values]), agents, targets), [len(first.values)]
    )
    first, second = (
        points._replace(values=values, origin=f"{points.origin}; projected to metres east and north")
        for points, values in zip((first, second), metres, strict=True)
    )
    return first, second


def _project(degrees: Floats, agents: PathLike, targets: PathLike) -> Floats:
    """The azimuthal equidistant projection of (longitude, latitude[, height]) about the points' centre."""
    if (np.abs(degrees[:, :2]) > (360, 90)).any():
        raise InputError(
            f"{agents} or {targets} has a latitude beyond 90 or a longitude beyond 360. Swap them?"
        )
    lon, lat = np.radians(degrees[:, :2].T)
    on_sphere = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    centre = on_sphere.sum(axis=0)
    meridian = np.arctan2(centre[1], centre[0])
    east, up = np.array([-np.sin(meridian), np.cos(meridian), 0]), centre / np.linalg.norm(centre)
    flat = on_sphere @ np.column_stack([east, np.cross(up, east)])
    arcs = np.arctan2(np.hypot(*flat.T), on_sphere @ up)
    if not EARTH_RADIUS * arcs.max() <= MAX_METRES_FROM_CENTRE:
        raise InputError(
            f"The latitudes and longitudes of {agents} and {targets} reach over {MAX_METRES_FROM_CENTRE:,} m "
            "from their centre, too far for a plane. Project them yourself, and name the columns x and y."
        )
    return np.column_stack([EARTH_RADIUS * flat / np.sinc(arcs / np.pi)[:, None], degrees[:, 2:]])


def _points(path: PathLike, partner: PathLike | None) -> Points:
    file = read_file(path)
    if isinstance(file, Array):
        _refuse_index(values := file.dense(path), path)
        return Points(values, file.origin)
    table = _table(file, path)
    unlabelled = table.unlabelled()
    axes = named_axes(table, unlabelled)
    columns = [*axes.values()] or unlabelled
    if not axes:
        _refuse_other_layouts(table, columns)
    values, names = table.numbers(columns), [table.names[column] for column in columns]
    if table.may_be_numbered(columns) and not (partner and _is_bare(partner, len(values))):
        raise table.doubt(",".join("xyz"[: len(columns)]))
    if not table.is_named:
        # A comment such as `# tag u v` may be a header.
        _refuse_index(values, path, len(table.preamble.split("\n")[-1].split()[1:]) == table.width)
        return Points(values, table.describe(columns))
    if not axes:
        _refuse_id(values, names, path)
    units = frozenset(filter(None, map(unit_of, names)))
    if GLOBE[0] in axes:
        units = units - {"degrees"} | {"m"}
    elif "degrees" in units:
        raise InputError(f"{path} is in degrees, which are no plane. Name the columns lon and lat.")
    return Points(values, table.describe(columns), tuple(axes or map(name_key, names)), units)


def _table(file: Text, path: PathLike) -> Table:
    """TSPLIB's coordinates are a table of id, x, y and perhaps z, between keywords."""
    if TSPLIB.match(file.text[:2000]):
        kind = re.search(r"EDGE_WEIGHT_TYPE\s*:\s*(?:EUC_|CEIL_|ATT)(3?)", file.text)
        section = re.search(r"NODE_COORD_SECTION.*((\n(?![ \t]*[A-Z]).*)*+)", file.text)
        if not (kind and section):
            raise InputError(
                f"{path} is TSPLIB without points in a plane. Export them as CSV, with a header."
            )
        blank_lines = "\n" * file.text.count("\n", 0, section.start())
        file = Text(f"{blank_lines}id x y{' z' * len(kind[1])}{section[1]}", SPACE)
    return Table(file, path, lambda name: is_label_name(name) or axis_of(name)[0] is not None)


def _is_bare(path: PathLike, rows: int) -> bool:
    """Whether the file has this many points, and no header."""
    file = read_file(path)
    table = None if isinstance(file, Array) else _table(file, path)
    return bool(
        table and not (table.header or table.may_be_numbered(table.unlabelled())) and len(table.rows) == rows
    )


def _refuse_other_layouts(table: Table, columns: list[int]) -> None:
    for column in set(range(table.width)).difference(columns):
        cells = table.sample(column)
        if any({axis_of(cell)[0] for cell in cells[:4]}.issuperset(frame) for frame in FRAMES):
            raise InputError(
                f"{table.source} has a row for each coordinate ({', '.join(cells[:3])}). Transpose it. If "
                "those are the points' names, put a header such as name,x,y above them."
            )
        is_unsure = len(columns) < 2 or (table.separator == SPACE and not counts_up(cells))
        if is_unsure and table.names[column] and all(map(is_number, cells)):
            raise InputError(
                f"{table.source}: {' '.join(table.names)!r} may be a title, or name a column of ids or of "
                "coordinates. Put # before a title, or name the coordinates x and y."
            )


def _refuse_index(values: Floats, path: PathLike, may_be_named: bool = False) -> None:
    """Among three columns without names, a first or last one that may number the points."""
    for end, column in (("first", 0), ("last", -1)) if len(values) > 1 and values.shape[1] > 2 else ():
        if not _may_be_id(values[:, column]):
            continue
        counts = (np.diff(values[:, column]) == 1).all()
        stands_out = (np.delete(values, column, axis=1) % 1 != 0).mean() > 0.5
        if (may_be_named or counts or stands_out) if end == "first" else (counts and stands_out):
            raise InputError(
                f"{path}: the {end} column of numbers may be an index or a coordinate. Name the columns in "
                "the header of a table, such as id,x,y or x,y,z."
            )


def _refuse_id(values: Floats, names: list[str], path: PathLike) -> None:
    """One of three columns that may be an id. Names in a series, such as u, v, w, are all coordinates."""
    series = {(key[:-1], ord(key[-1:] or " ") - n) for n, key in enumerate(sorted(map(name_key, names)))}
    for name, column in zip(names, values.T, strict=True):
        if len(names) > 2 and len(series) > 1 and (is_label_name(name) or _may_be_id(column)):
            raise InputError(
                f"{path}: the column {name} may be an id or a coordinate. Name the coordinates x, y and z, "
                "or name that column id."
            )


def _may_be_id(values: Floats) -> bool:
    return bool((values % 1 == 0).all() and values.min() >= 0 and len(np.unique(values)) == len(values))
