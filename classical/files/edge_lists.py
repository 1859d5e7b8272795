"""A graph from a table with one edge in each row."""

import re
from typing import Any

from ..errors import InputError
from ..storage import PathLike
from .cells import counts_up, is_missing, is_number, name_key
from .edges import WEIGHT_NAMES, Edge, agent_name, assemble, weight_name, weights_among
from .formats import Text
from .numeric import numbers
from .splitting import SPACE, Row
from .table import Table

_END = "(node)?({})(node|agent)?(id)?|(endnodes|node|vertex|id){}"
_SOURCE = re.compile(_END.format("source|from|src|sender|speaker|neighbou?r", 1))
_TARGET = re.compile(_END.format("target|to|dst|dest|destination|receiver|listener|agent", 2))
_TWO_WAY = ("undirected", "mutual", "twoway", "both", "bidirectional", "symmetric", "reciprocal")
_IS_TWO_WAY = dict.fromkeys(_TWO_WAY, True) | {"directed": False, "oneway": False}
_ANSWERS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# `networkx.write_edgelist` ends each line with the edge's attributes, as Python prints a dict.
_ATTRIBUTES = re.compile(r"\{(?:'.*)?\}[ \t]*$", re.M)
_ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\()?'?([^,)}']*)")
_KONECT = re.compile(r"^%\s*(sym|asym|bip)\b", re.M)
_NO_NAME = re.compile(r"[;|]|^\w+,\w+$|:$|^[(\[][^)\]]*$|->|<-|\s#(\s|\D)")
"""A cell that holds several agents, or a part of another layout."""


def read_edge_list(file: Text, path: PathLike, undirected: bool) -> tuple[Any, str]:
    """The graph, and the columns that it came from."""
    attributes = [dict(_ATTRIBUTE.findall(found)) for found in _ATTRIBUTES.findall(file.text)]
    written = iter(weights_among(attributes, path))
    file = file._replace(text=_ATTRIBUTES.sub(lambda _: f"{next(written):.17e}", file.text))
    table = Table(file, path, _is_known)
    _refuse_matrix(table)
    undirected = undirected or _says_undirected(table)
    source, target, *weight = used = _named_columns(table, undirected) if table.is_named else _by_place(table)
    ends = [(_agent(table, row, source), _agent(table, row, target)) for row in table.rows]
    weights = numbers(table, weight)[:, 0].tolist() if weight else [1.0] * len(ends)
    kinds = [column for column in table.columns if column not in used and _gives_direction(table, column)]
    two_way = [undirected or any(_is_two_way(table, row, column) for column in kinds) for row in table.rows]
    edges = (
        Edge(*ends[n], weights[n], f"{path}, line {row.line}", two_way[n]) for n, row in enumerate(table.rows)
    )
    return assemble(edges), table.describe(used + kinds)


def _is_known(name: str) -> bool:
    return any(pattern.fullmatch(name_key(name)) for pattern in (_SOURCE, _TARGET, *WEIGHT_NAMES))


def _agent(table: Table, row: Row, column: int) -> str:
    cell = row.cell(column)
    if is_missing(cell) or _NO_NAME.search(str(agent_name(cell))):
        fault = f"holds {cell[:40]!r}, which is not one agent's name" if cell else "is empty"
        raise table.error(row, f"{fault}. Write one edge in each row, with a plain name at each end.", column)
    return cell


def _named_columns(table: Table, undirected: bool) -> list[int]:
    """The columns of the source, the target and, if there is one, the weight."""
    names, columns = table.names, table.columns
    sources, targets = (
        [c for c in columns if end.fullmatch(name_key(names[c]))] for end in (_SOURCE, _TARGET)
    )
    ends = sources + targets
    if not len(sources) == len(targets) == 1:
        # The ends of two-way edges need no order, and so no known names.
        ends = [column for column in columns if column in ends or not _is_known(names[column])]
        if not undirected or len(ends) != 2:
            raise InputError(
                f"{table.source} has the columns {table.listed(columns):.200}. Name two of them source and "
                "target. The target listens to the source."
            )
    others = [column for column in columns if column not in ends and not _gives_direction(table, column)]
    numeric = [names[column] for column in others if any(map(is_number, table.sample(column)))]
    weight = weight_name([names[column] for column in others], numeric, table.source)
    return ends if weight is None else [*ends, names.index(weight)]


def _by_place(table: Table) -> list[int]:
    """Source, target and weight in that order, unless a column or the first row may be something else."""
    columns = table.columns[:3] if _KONECT.search(table.titles) else table.columns  # Its fourth is a time.
    header = ",".join(["source", "target", "weight"][: len(columns)])
    if fault := _fault_of_columns(table, columns):
        raise table.error(
            max(table.top, key=lambda row: len(row.cells)),
            f"{fault}. Put a header above the edges that names every column, two as source and target.",
        )
    # NetworkX separates by spaces, and pandas writes no comments.
    if table.starts_with_count(columns) and table.lines.separator != SPACE and not table.lines.comments:
        raise table.unclear_first_row(header)
    first = [agent_name(table.top[0].cell(column)) for column in columns]
    is_words = all(isinstance(cell, str) and not is_number(cell) for cell in first)
    if not table.header and len(table.top) > 1 and (is_words or first[-1] == len(table.rows) - 1 > 2):
        agents = {agent_name(row.cell(column)) for row in table.rows[1:] for column in columns[:2]}
        if is_words and agents.isdisjoint(first):
            raise table.unclear_first_row(header, "a heading")
        if not is_words and set(first[:-1]) == {len(agents)}:
            raise table.unclear_first_row(header, "the numbers of agents and edges")
    return columns


def _fault_of_columns(table: Table, columns: list[int]) -> str | None:
    if len(columns) not in (2, 3):
        return f"has too {'few' if len(columns) < 2 else 'many'} cells for an edge"
    sources, targets, *weights = ([*map(agent_name, table.sample(column))] for column in columns)
    if any(isinstance(end, str) and is_number(end) for end in sources + targets):
        return "has fractions where the agents belong"
    if not weights or not all(isinstance(weight, int) for weight in weights[0]):
        return None
    if all(len(str(weight)) >= 9 for weight in weights[0]):
        return "ends in a number that may be a time, to be deleted, or the weight"
    # pandas without a header writes an index, a source and a target. A chain also counts up.
    is_chain = counts_up(table.sample(columns[1])[:-1], (1,)) or len(sources) < 3
    if table.lines.separator != SPACE and counts_up(table.sample(columns[0]), (0,)) and not is_chain:
        return "starts with a number that may be an index"
    return None


def _refuse_matrix(table: Table) -> None:
    """A square table whose rows are named like its columns, or that has a zero diagonal or only 0 and 1."""
    rows = [[agent_name(row.cell(column)) for column in table.columns] for row in table.top]
    if table.is_named:
        names = [name for name in table.names if name][-len(rows) :]
        is_matrix = len(rows) > 1 and names == table.sample(0)
    else:
        # Two agents that listen to each other are the same graph as a matrix or as a list.
        is_square = len(table.columns) == len(table.rows) and rows != [[0, 1], [1, 0]]
        is_matrix = is_square and (
            all(row[n] == 0 for n, row in enumerate(rows)) or {0, 1} >= set().union(*rows)
        )
    if is_matrix:
        raise InputError(
            f"{table.source} may be an adjacency matrix, which is not read from a table. Save it as .npy or "
            ".mtx, or write it as graph in the TOML file. Only if each row is one edge, name the columns "
            "source, target and weight."
        )


def _says_undirected(table: Table) -> bool:
    """By KONECT's banner, or by a title or comment above the edges, such as SNAP's."""
    if banner := _KONECT.search(table.titles):
        if banner[1] == "bip":
            raise InputError(f"{table.source} is bipartite, and numbers both sides from 1. Renumber one.")
        return banner[1] == "sym"
    titles, remarks = (
        re.sub(r"\bdirected\W+(false|no|0)\b", "undirected", text.lower())
        for text in (table.titles, "\n".join([table.titles, *table.lines.comments.values()]))
    )
    said = re.search(r"\b(undirected|symmetric|two-way|bidirectional)\b", remarks)
    is_denied = re.search(r"\b(directed|one-way|not)\b|undirected\W+(false|no|0)\b", remarks)
    if said and (is_denied or "undirected" not in titles):
        raise InputError(
            f"{table.source} says {said[0]!r} in a remark, which may not hold for all its edges. Set "
            "undirected = true if all go both ways. If not, delete the remark."
        )
    return said is not None


def _gives_direction(table: Table, column: int) -> bool:
    """Whether the column's name or one of its cells speaks of direction, as Gephi's Type does."""
    words = {table.names[column], *(row.cell(column) for row in table.rows)}
    return name_key(table.names[column]) == "direction" or any(name_key(w) in _IS_TWO_WAY for w in words)


def _is_two_way(table: Table, row: Row, column: int) -> bool:
    name, cell = name_key(table.names[column]), name_key(row.cell(column))
    if name in _IS_TWO_WAY and cell in _ANSWERS:
        return _IS_TWO_WAY[name] == _ANSWERS[cell]
    if cell not in _IS_TWO_WAY:
        raise table.error(
            row, "gives no direction. Write Directed or Undirected, or delete the column.", column
        )
    return _IS_TWO_WAY[cell]
