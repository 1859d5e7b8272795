"""`init`: one student's folder of notebooks."""

from pathlib import Path
from typing import Annotated

from classical.arguments import flag, path_of
from classical.errors import InputError, require
from classical.storage import PathLike, write_text

from ..commands import Argument, Flag, Option, command, kinds
from .folder import StudentFolder
from .sources import lesson_texts, personal_code
from .submission import EDITION
from .variants import Key, student_id, variant_of

_WORKBOOK = "Workbook(...)"
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


@command()
def init(
    folder: Annotated[PathLike, Argument("DIR", "Where the notebooks go.", kinds.path)],
    *,
    student: Annotated[str, Option("ID", "The student's ID, which decides the numbers.")],
    key: Key = "",
    solutions: Annotated[bool, Flag("Fill in every answer.")] = False,
) -> list[Path]:
    """Write one student's notebooks and an empty `submission.json`, and return the notebooks' paths.

    No work is ever replaced. In the student's own folder, it adds the notebooks that are missing or new.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     init(folder, student="s001")[0].name
    '1-amplitudes-and-shots.ipynb'
    """
    folder, student, solutions = path_of("folder", folder), student_id(student), flag("solutions", solutions)
    variant = variant_of(student, key)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give the name of a folder.")
    lessons = {Path(folder, f"{name}.ipynb"): text for name, text in lesson_texts().items()}
    missing = [path for path in lessons if not path.exists()]
    own = StudentFolder(folder, student, variant)
    has_submission = bool(own.files())
    if not missing or (len(missing) < len(lessons) and not has_submission):
        raise InputError(
            f"{folder} already holds the course's notebooks. Choose a new folder. "
            "To start one lesson afresh, rename its notebook and run this again."
        )
    notebooks = {path: _notebook(lessons[path], student, variant, solutions) for path in missing}
    for path, text in notebooks.items():
        write_text(path, text)
    own.record({}, edition=EDITION)
    return missing


def _notebook(text: str, student: str, variant: str, solutions: bool) -> str:
    jupytext = require("jupytext", extra="course")
    notebook = jupytext.reads(text, fmt="md")
    notebook.metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            code = personal_code(cell.source, variant, solved=solutions)
            cell.source = code.replace(_WORKBOOK, f"Workbook(student={student!r}, variant={variant!r})")
    return f"{jupytext.writes(notebook, fmt='ipynb')}\n"
