"""Which columns of a table are coordinates, and in what unit, by their names."""

import re
from typing import NamedTuple

from ..errors import InputError
from .cells import is_label_name, name_key, name_words
from .table import Table

GLOBE = ("longitude", "latitude")
FRAMES = (("x", "y"), ("east", "north"), GLOBE)
_AXES = {
    "x": "x",
    "y": "y",
    "z": "z|alt|altitude|ele|elev|elevation|height|up",
    "east": "east|eastings?",
    "north": "north|northings?",
    "longitude": "(gps)?(lon|lng|long|longitude?)|längengrad",
    "latitude": "(gps)?(lat|latitude?)|breitengrad",
    "perhaps z": "h|depth|down|level|floor|agl|a?msl|asl|höhe|hoehe|altura|altitud|hauteur",
    "unread": "wkt|geom|geometry|breite|länge|laenge",
}
_UNITS = {
    "m": "m|met(er|re)s?",
    "km": "km|kilomet(er|re)s?",
    "ft": "ft|feet|foot",
    "degrees": "deg(rees?)?|dd",
    "radians": "rad(ians?)?",
}
_OTHER_UNITS = r"[cdmnuμ]m|\w+met(er|re)s?|microns?|n?mi|miles?|in|inch(es)?|yds?|yards?|px|pixels?|au"
_DEGREES = re.compile(r"(decimal )?(deg(rees)?)?[ ,_]*(n|e|wgs ?84)?")
_NOT_DEGREES = re.compile("rad|min|sec|arc")
_HEMISPHERES = ({"N", "S", "NORTH", "SOUTH"}, {"E", "W", "EAST", "WEST"})
_FILLER = re.compile(r"^(pos|position|coord)(?=[xyz]$)|(?<![^xyz])(pos|position|coord(inate)?s?)$")


class Name(NamedTuple):
    """A column's name in parts: `start_x (km)` has the axis x, the rest "start" and the unit km."""

    axis: str | None
    rest: str
    unit: str


def parse_name(name: str) -> Name:
    """Split a column's name into its axis, its unit and the rest. Anything in brackets is a unit."""
    words = [_FILLER.sub("", word) for word in name_words(name)]
    bracket = re.search(r"[(\[]\s*(?:in )?(.*?)\s*[)\]]$|°.*", name.casefold())
    unit = (bracket[1] or bracket[0]).replace("°", "deg") if bracket else ""
    if re.fullmatch(r"\d+|east|north|up", unit):  # As in q[0] and x (east).
        if unit.isdecimal():
            words.append(unit)
        unit = ""
    if not unit and len(words) > 1 and re.fullmatch("|".join([*_UNITS.values(), _OTHER_UNITS]), words[-1]):
        unit = words.pop()
    unit = _meaning(unit, _UNITS) or unit
    for place, word in enumerate(words):
        if axis := _meaning(word, _AXES):
            return Name(axis, "".join(words[:place] + words[place + 1 :]), unit)
    return Name(None, "".join(words), unit)


def coordinate_columns(table: Table) -> dict[str, int]:
    """The column of each coordinate, by its axis or else by its name. The table has a header."""
    names = {column: parse_name(table.names[column]) for column in table.columns}
    found = {(name.axis, name.rest) for name in names.values()}
    pairs = [((x, y), rest) for x, y in FRAMES for axis, rest in found if axis == x and (y, rest) in found]
    # A plain x, y goes before start_x, start_y.
    pairs = [pair for pair in pairs if not pair[1]][:1] or pairs
    if not pairs:
        return _unknown_columns(table, names)
    if len(pairs) > 1:
        raise _refusal(table, "which hold more than one point a row. Keep one pair of coordinates")
    ((frame, rest),) = pairs
    axes = {axis: column for axis in (*frame, "z") for column in _axis_column(table, names, axis, rest)}
    for column in table.unlabelled():
        if "z" not in axes and names[column].axis in ("z", "perhaps z"):
            raise _refusal(table, f"and {table.names[column]} may be a coordinate. Name it z, or delete it")
    if frame == GLOBE:
        _require_signed_degrees(table, names)
    elif any(re.match("deg|rad", names[column].unit) for column in axes.values()):
        raise _refusal(table, "and angles are no plane. Write degrees, and name the columns lon and lat")
    return axes


def _axis_column(table: Table, names: dict[int, Name], axis: str, rest: str) -> list[int]:
    """The axis's column, if any. Its own name goes before a synonym. Beside a width, a height is a size."""
    words = {column: name_words(table.names[column]) for column in names}
    columns = [column for column, name in names.items() if name.axis == axis and name.rest in (rest, "")]
    if any("width" in name for name in words.values()):
        columns = [column for column in columns if "height" not in words[column]]
    columns = [c for c in columns if names[c].rest == rest and axis in words[c]] or columns
    if len(columns) > 1:
        raise _refusal(table, f"with {len(columns)} columns named {axis}, or so meant. Keep one")
    return columns


def _unknown_columns(table: Table, names: dict[int, Name]) -> dict[str, int]:
    """Without a pair of axes: two columns of any names, or a series such as u, v, w or PC1, PC2, PC3."""
    columns = table.unlabelled()
    if any(name.axis in (*GLOBE, "unread") for name in names.values()):
        raise _refusal(table, "which are not read as places. Give x and y, or signed degrees as lon and lat")
    keys = [name_key(table.names[column]) for column in columns]
    for frame in FRAMES:
        for axis, other in (frame, frame[::-1]):
            if axis in keys and len(keys) > 1:
                raise _refusal(table, f"and none is named {other}. Name the coordinates x, y and z")
    keys = [(names[column].axis or "") + names[column].rest for column in columns]
    is_numbered = len({re.sub(r"\d+", "#", key) for key in keys}) == 1
    # In a series such as u, v, w, the last letter's code rises by one with each name.
    is_lettered = len({(key[:-1], ord(key[-1:] or " ") - n) for n, key in enumerate(sorted(keys))}) == 1
    is_series = (is_numbered or is_lettered) and not any(is_label_name(table.names[c]) for c in columns)
    if len(set(keys)) < len(keys) or (len(keys) > 2 and not is_series):
        raise _refusal(table, "and not all of them may be coordinates. Name the coordinates x, y and z")
    return dict(zip(keys, columns, strict=True))


def _require_signed_degrees(table: Table, names: dict[int, Name]) -> None:
    """Refuses radians, minutes and hemispheres, whether in a name or in a column of their own."""
    angles = [name for name in names.values() if name.axis in GLOBE]
    in_degrees = all(_DEGREES.fullmatch(name.unit) and not _NOT_DEGREES.match(name.rest) for name in angles)
    columns = [{cell.upper() for cell in table.sample(column)} for column in table.columns]
    has_hemispheres = any(cells <= pair for cells in columns for pair in _HEMISPHERES)
    if len(angles) > 2 or not in_degrees or has_hemispheres:
        raise _refusal(table, "but only decimal degrees are read. Give signed numbers as lon and lat")


def _meaning(word: str, meanings: dict[str, str]) -> str | None:
    return next((meaning for meaning, forms in meanings.items() if re.fullmatch(forms, word)), None)


def _refusal(table: Table, reason: str) -> InputError:
    return InputError(f"{table.source} has the columns {table.listed(table.columns):.200}, {reason}.")
