"""A matrix of probabilities from a file, with a row for each agent and a column for each target."""

import re

from ..checks import Floats
from ..errors import InputError
from ..storage import PathLike
from .cells import counts_up, is_label_name, name_key
from .formats import Array, read_file
from .numeric import numbers
from .table import Table


def read_matrix(path: PathLike) -> Floats:
    """A matrix with one row for each line. A header, and labels on the left, are left out."""
    return described_matrix(path)[0]


def described_matrix(path: PathLike) -> tuple[Floats, str]:
    """The matrix, and where it stood. A first row or column 0, 1, 2… is labels if the rest is square."""
    file = read_file(path)
    if isinstance(file, Array):
        return file.dense(path), file.origin
    table = Table(file, path, _is_corner, is_matrix=True)
    columns = table.unlabelled()
    _refuse_other_meanings(table, columns)
    values = numbers(table, columns)
    if len(columns) == len(values) + 1 and values[-1, 0] > 1 and counts_up(table.sample(columns[0])):
        return values[:, 1:], table.describe(columns[1:])
    if table.starts_with_count(columns, (0, 1)) and not (values.shape == (2, 2) and values[0, 0] == 0):
        if len(values) != len(columns) + 1:
            raise table.unclear_first_row("a,b,c")
        return values[1:], f"{table.describe(columns)}; line {table.top[0].line} numbers them"
    return values, table.describe(columns)


def _is_corner(name: str) -> bool:
    """Whether this could stand above the rows' labels, as `agent` and `agent/target` do."""
    return all(map(is_label_name, re.split(r"\s*[\\/]\s*", name)))


def _refuse_other_meanings(table: Table, columns: list[int]) -> None:
    """A header may say that the matrix is transposed, or in per cent."""
    names = [table.names[column] for column in columns]
    corner = name_key(table.header.cells[0]) if table.header else ""
    if re.fullmatch("targets?(id|agents?)?", corner) or all(name_key(n).startswith("agent") for n in names):
        raise InputError(
            f"{table.source} has a row for each target, by its header. Transpose it, so that each row is an "
            "agent. If each already is, rename the columns."
        )
    for name, column in zip(names, columns, strict=True):
        if re.search(r"(?i)%|per ?cent|\bpct\b", name) and "%" not in "".join(table.sample(column)):
            raise InputError(
                f"{table.source}: the column {name} is in per cent. Write its cells as 25% or as 0.25, and "
                "take the unit out of its name."
            )
