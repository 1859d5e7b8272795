"""What one cell of a table holds: a number in either convention, a missing value, a word or a name."""

import functools
import math
import re
from collections.abc import Collection, Sequence

POINT, COMMA = ".", ","
_PLAIN_SIGNS = str.maketrans("\u2212\u2013\u2010\u2011", "----")
_MISSING = re.compile(r"|[-+]?(nan|inf|infinity)|n/?a|<na>|null|none|[-?\u2013\u2014]+|#n/a|#\S+[!?]", re.I)
_DAMAGED = re.compile(r"\W*\d(?!\d*(st|nd|rd|th)\b)")
_FRACTION = re.compile(r"(-?\d{1,15})/([1-9]\d{0,14})")
_LABEL_NAME = re.compile(r"agent|target|row|point|node|(f|o|g|object|row)id|serial")
_LABEL_ENDINGS = ("id", "index", "idx", "no", "nr", "num", "number", "name", "label")
SUMMARY = re.compile(r"(?i:(grand )?(totals?|sum|summe|mean|average):?)|All")
"""The label of a row or column that sums up the others."""
_GAPS = " \u00a0\u202f'\u2019"


def _grammar(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}{_GAPS}]\d{{3}})+)"
    return re.compile(rf"([-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?)\s?(%?)")


_CONVENTIONS = {
    decimal: (_grammar(decimal, grouping), str.maketrans(decimal, POINT, grouping + _GAPS))
    for decimal, grouping in ((POINT, COMMA), (COMMA, POINT))
}


@functools.lru_cache(maxsize=2**16)
def readings(cell: str) -> dict[str, float]:
    """The cell's finite value under each decimal mark that fits it. 1,234 has two, and a word has none."""
    text = cell.translate(_PLAIN_SIGNS)
    if fraction := _FRACTION.fullmatch(text):
        return dict.fromkeys(_CONVENTIONS, int(fraction[1]) / int(fraction[2]))
    values = {}
    for decimal, (grammar, plain) in _CONVENTIONS.items():
        if match := grammar.fullmatch(text):
            value = float(match[1].translate(plain)) / (100 if match[2] else 1)
            if math.isfinite(value):
                values[decimal] = value
    return values


def is_number(cell: str) -> bool:
    """Whether the cell is a finite number under either decimal mark."""
    return bool(readings(cell))


def is_word(cell: str) -> bool:
    """Whether the cell could be a name: neither a number, a mistyped number nor a missing value."""
    return not (is_missing(cell) or _DAMAGED.match(cell))


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or a program's mark for no value, such as NaN or #N/A."""
    return _MISSING.fullmatch(cell) is not None


def name_words(cell: str) -> list[str]:
    """The words of a column's name, without its unit: 'agentID', 'Agent ID' and 'agent_id' are the same."""
    name = re.sub(r"\s*([(\[].*[)\]]|°.*)$", "", cell)
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


@functools.lru_cache(maxsize=2**12)
def name_key(cell: str) -> str:
    """A column's name without its case, spacing or unit: 'X (m)' and 'x' are the same."""
    return "".join(name_words(cell))


def is_label_name(name: str) -> bool:
    """Whether a column of this name labels the rows, as id and Robot no do."""
    ending = "".join(name_words(name)[-1:])
    return name == "#" or ending in _LABEL_ENDINGS or _LABEL_NAME.fullmatch(name_key(name)) is not None


def is_default_header(names: Sequence[str]) -> bool:
    """Whether the names only number the columns, as pandas' 0, 1 and R's V1, V2 do."""
    return counts_up([re.sub(r"^(v|x|var|col|column|field)(?=\d)", "", name_key(name)) for name in names])


def counts_up(cells: Sequence[str], starts: Collection[int] = (0, 1)) -> bool:
    """Whether the cells are consecutive whole numbers from one of the `starts`."""
    return any(all(cell == str(number) for number, cell in enumerate(cells, start)) for start in starts)
