"""A matrix of probabilities from a file."""

from ..checks import Floats
from ..storage import PathLike
from .cells import counts_up
from .formats import Array, read_file
from .table import Table, is_label_name


def read_matrix(path: PathLike) -> Floats:
    """A matrix with one row for each line. A header, and labels on the left, are left out."""
    return described_matrix(path)[0]


def described_matrix(path: PathLike) -> tuple[Floats, str]:
    """The matrix, and where it stood. A first row or column 0, 1, 2… is labels if the rest is square."""
    file = read_file(path)
    if isinstance(file, Array):
        return file.dense(path), file.origin
    table = Table(file, path, is_label_name)
    columns = table.unlabelled()
    values = table.numbers(columns)
    if len(columns) == len(values) + 1 and values[-1, 0] > 1 and counts_up(table.sample(columns[0])):
        return values[:, 1:], table.describe(columns[1:])
    if table.may_be_numbered(columns, (0, 1)) and not (values.shape == (2, 2) and values[0, 0] == 0):
        if len(values) != len(columns) + 1:
            raise table.doubt("a,b,c")
        return values[1:], f"{table.describe(columns)}; line {table.top[0].line} numbers them"
    return values, table.describe(columns)
