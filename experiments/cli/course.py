import json
from pathlib import Path
from typing import Annotated

import typer

from classical.errors import InputError

from .options import index_list
from .outputs import Outputs

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Write a student's lessons, or grade a class."
)

KeyOption = Annotated[
    str,
    typer.Option(
        metavar="TEXT",
        show_default=False,
        help="Varies the numbers from class to class. Give the same one to init and grade.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the notebooks go.")],
    student: Annotated[str, typer.Option(metavar="ID", help="The student's ID, which decides the numbers.")],
    key: KeyOption = "",
    solutions: Annotated[bool, typer.Option("--solutions", help="Fill in every answer.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write eight notebooks with one student's exercises."""
    from .. import course

    notebooks = [str(path) for path in course.init(folder, student=student, key=key, solutions=solutions)]
    if as_json:
        print(json.dumps({"notebooks": notebooks}))
        return
    print(*notebooks, sep="\n")
    print("\nTo begin, change to that folder and run: jupyter lab")
    print(f"The checks record your answers in {folder / 'submission.json'}, which is the file to hand in.")


@app.command()
def grade(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Holds the submissions, at any depth.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The CSV file of grades. Those in it are kept.")
    ] = Path("grades.csv"),
    key: KeyOption = "",
    lessons: Annotated[
        str | None, typer.Option(metavar="I,J", help="Grade only these lessons, 1 to 8. Default: all.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Check every submission again. No student's code runs."""
    from .. import course

    try:
        chosen = None if lessons is None else index_list("--lessons", lessons)
    except InputError:
        raise InputError(
            f"--lessons must list each lesson's number, such as 1,2,3, not {lessons!r}."
        ) from None
    Outputs(as_json=as_json).deliver(course.grade(folder, key=key, lessons=chosen, out=out))
