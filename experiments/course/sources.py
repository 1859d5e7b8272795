"""The lessons' one source, from which both the blank and the solved version come.

A lesson is jupytext Markdown. The blank version leaves out the code from `# BEGIN SOLUTION` to
`# END SOLUTION`, and turns `name = value  # SOLUTION` into `name = ...`. A cell that calls `check("1a", …)`
starts with the student's numbers for that exercise.
"""

import re
from pathlib import Path

from .exercises import question

LONGEST_LINE = 110
_BLOCK = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)\n *# END SOLUTION$", re.MULTILINE | re.DOTALL)
_LINE = re.compile(r"^(.+? = )(.+)  # SOLUTION$", re.MULTILINE)
_CHECK = re.compile(r'^check\("(\w+)"', re.MULTILINE)


def lesson_texts() -> dict[str, str]:
    """Each lesson's Markdown by its name, in the course's order."""
    files = sorted(Path(__file__).with_name("lessons").glob("*.md"))
    return {file.stem: file.read_text(encoding="utf-8") for file in files}


def exercise_in(code: str) -> str | None:
    """The exercise that a cell checks, such as "1a", if any."""
    check = _CHECK.search(code)
    return check[1] if check else None


def personal_code(code: str, variant: str, *, solved: bool) -> str:
    """One cell, as a student gets it."""
    exercise = exercise_in(code)
    if exercise is None:
        return code
    block, line = (r"\2", r"\1\2") if solved else (r"\1# Your code goes here.", r"\1...")
    numbers = [_assignment(name, value) for name, value in question(exercise, variant).given.items()]
    body = _LINE.sub(line, _BLOCK.sub(block, code))
    return "\n".join(["# Your own numbers. Leave them as they are.", *numbers, "", body])


def _assignment(name: str, value: object) -> str:
    """A notebook does not wrap code, so a long dictionary gets a line for each entry."""
    line = f"{name} = {value!r}"
    if len(line) <= LONGEST_LINE or not isinstance(value, dict):
        return line
    return "\n".join([f"{name} = {{", *(f"    {key!r}: {entry!r}," for key, entry in value.items()), "}"])
