"""Which columns of a table are coordinates, by their names."""

import re

from ..errors import InputError
from .cells import name_words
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
    "unclear": "h|depth|down|level|floor|agl|a?msl|asl|höhe|hoehe|altura|altitud|hauteur|wkt|geom|geometry",
}
_UNITS = {
    "m": "m|met(er|re)s?",
    "km": "km",
    "cm": "cm",
    "mm": "mm",
    "ft": "ft|feet",
    "degrees": "deg(rees?)?",
}
_FILLER = re.compile(r"^(pos|position|coord)(?=[xyz]$)|(?<![^xyz])(pos|position|coord(inate)?s?)$")


def _meaning(word: str, meanings: dict[str, str]) -> str | None:
    return next((meaning for meaning, forms in meanings.items() if re.fullmatch(forms, word)), None)


def unit_of(name: str) -> str | None:
    words = name_words(re.sub(r"[()\[\]]", " ", name.replace("°", " deg")))
    return next(filter(None, (_meaning(word, _UNITS) for word in words[1:])), None)


def axis_of(name: str) -> tuple[str | None, str]:
    """The axis that a column's name speaks of, and the rest of the name: `start_x` gives ("x", "start")."""
    words = [_FILLER.sub("", word) for word in name_words(name) if not _meaning(word, _UNITS)]
    for place, word in enumerate(words):
        if axis := _meaning(word, _AXES):
            return axis, "".join(words[:place] + words[place + 1 :])
    return None, ""


def named_axes(table: Table, numeric: list[int]) -> dict[str, int]:
    """The column of each axis, or nothing if the header names no axes. `numeric` lists all that could be."""
    parsed = {column: axis_of(table.names[column]) for column in table.columns}
    has = f"{table.source} has the columns {table.listed(table.columns)}"
    found = set(parsed.values())
    pairs = [(frame, rest) for frame in FRAMES for axis, rest in found if axis == frame[0]]
    pairs = [(frame, rest) for frame, rest in pairs if (frame[1], rest) in found]
    pairs = [pair for pair in pairs if not pair[1]][:1] or pairs
    if len(pairs) > 1:
        raise InputError(f"{has}, which hold more than one point a row. Name the wanted ones x, y and z.")
    if not pairs:
        for frame in FRAMES:
            for axis, other in (frame, frame[::-1]):
                if (axis, "") in found and len(numeric) > 1:
                    raise InputError(f"{has}, and none is named {other}. Name the coordinates x, y and z.")
        if any(axis == "unclear" and column not in numeric for column, (axis, _) in parsed.items()):
            raise InputError(f"{has}, and a geometry is not read. Export its coordinates as columns x and y.")
        return {}
    ((frame, rest),) = pairs
    axes = {}
    for axis in (*frame, "z"):
        columns = [
            c for c in parsed if parsed[c] == (axis, rest) or (axis == "z" and parsed[c] == (axis, ""))
        ]
        columns = [column for column in columns if axis in name_words(table.names[column])] or columns
        if len(columns) > 1:
            raise InputError(
                f"{table.source} has {len(columns)} columns named {axis}, or so meant. Keep one."
            )
        if columns:
            axes[axis] = columns[0]
    for column in numeric:
        if "z" not in axes and parsed[column][0] in ("z", "unclear"):
            raise InputError(
                f"{has}, and {table.names[column]} may be a coordinate. Name it z, or delete it."
            )
    return axes
