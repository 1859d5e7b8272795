"""The lessons' own solutions, run for any student without a notebook. Tests and benchmarks use them."""

import ast
import functools
from typing import Any

from classical.errors import require

from .sources import exercise_in, lesson_texts, personal_code


def solved_answers(variant: str) -> dict[str, Any]:
    """What the solved lessons pass to each check. The demonstrations are skipped."""
    answers: dict[str, Any] = {}
    for cells in _code_cells():
        namespace: dict[str, Any] = {"check": answers.__setitem__, "print": lambda *_: None}
        for code in cells:
            source = personal_code(code, variant, solved=True) if exercise_in(code) else _definitions(code)
            exec(source, namespace)
    return answers


@functools.cache
def _code_cells() -> list[list[str]]:
    jupytext = require("jupytext", extra="course")
    notebooks = (jupytext.reads(text, fmt="md") for text in lesson_texts().values())
    return [[cell.source for cell in notebook.cells if cell.cell_type == "code"] for notebook in notebooks]


@functools.cache
def _definitions(code: str) -> str:
    """A cell's imports and plain functions, on which a solution may rely."""
    return "\n".join(
        ast.unparse(node)
        for node in ast.parse(code).body
        if isinstance(node, ast.Import | ast.ImportFrom)
        or (isinstance(node, ast.FunctionDef) and not node.decorator_list)
    )
