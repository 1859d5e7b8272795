"""The parts of a report, apart from how a page or a terminal shows them."""

import numbers
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from matplotlib.animation import Animation
    from matplotlib.figure import Figure
    from qiskit import QuantumCircuit


class Table(NamedTuple):
    """Rows of cells. Without a header, each row is a label and its value."""

    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()
    caption: str = ""

    def with_column(self, heading: str, cells: Sequence[object]) -> "Table":
        """The table with one more column, on the right."""
        rows = [(*row, cell) for row, cell in zip(self.rows, cells, strict=True)]
        return Table(rows, (*self.header, heading), self.caption)

    def text_rows(self) -> list[list[str]]:
        """The cells as they are shown."""
        return [[cell_text(cell) for cell in row] for row in self.rows]


class Code(NamedTuple):
    """Text whose spacing matters."""

    text: str


class Terms(NamedTuple):
    """Names and symbols, each with a plain explanation."""

    meanings: Mapping[str, str]


Picture: TypeAlias = "Figure | Animation | QuantumCircuit"


class Captioned(NamedTuple):
    """A picture, with a sentence or two on what to look at."""

    picture: Picture
    caption: str


Item: TypeAlias = str | Table | Code | Terms | Captioned


class Section(NamedTuple):
    """A heading of a report, with what stands below it."""

    title: str
    items: Sequence[Item]


class Summary(NamedTuple):
    """What the terminal shows of a result, and a report opens with."""

    title: str
    read: Sequence[str]
    tables: Sequence[Table]
    origin: str


def cell_text(cell: object) -> str:
    """A cell as it is shown: numbers to five digits, and a dash for None."""
    if cell is None:
        return "–"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, numbers.Integral):
        return f"{int(cell):,}"
    if isinstance(cell, numbers.Real):
        number = float(cell)
        return f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number + 0.0:.5g}"
    return str(cell)
