"""`grade`: every submission under a folder, checked again as data. No student's code runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from classical.arguments import instance, path_of
from classical.errors import InputError, option
from classical.progress import progress
from classical.storage import PathLike

from ...commands import Argument, Option, command, kinds
from ..exercises import exercises_of, lesson_of, question
from ..submission import Submission, parse_answer
from ..variants import Key, variant_of
from .collection import ClassFolder
from .gradebook import Gradebook
from .result import GradeResult, Marks


@command()
def grade(
    folder: Annotated[PathLike, Argument("FOLDER", "Holds the submissions, at any depth.", kinds.path)],
    *,
    key: Key = "",
    lessons: Annotated[
        Iterable[int] | None, Option("I,J", "Grade only these lessons. Default: all.", kinds.indices)
    ] = None,
    out: Annotated[
        PathLike | None,
        Option("FILE", "The CSV file of grades. Those in it are kept.", kinds.path, default="grades.csv"),
    ] = None,
) -> GradeResult:
    """Grade the exercises of some `lessons`, or of all, and add them to the CSV file `out`, if given.

    A file that cannot be graded is listed in `problems` or `ignored`. Of one ID's files, each
    exercise's best answer counts. An exercise that a file's edition of the course lacked does not count.

    >>> import tempfile
    >>> from qagents.course import init
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = init(folder, student="s001")
    ...     grade(folder).percent
    {'s001': 0.0}
    """
    exercises, key = exercises_of(lessons), instance("key", key, str)
    if not (top := path_of("folder", folder)).is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the submissions, unpacked.")
    gradebook = None if out is None else Gradebook(path_of("out", out))
    found = ClassFolder(top)
    if not found.submissions and not found.problems:
        raise InputError(f"There is no submission under {folder}. Each student hands in a submission.json.")
    problems: list[str] = []
    by_student: dict[str, list[Marks]] = defaultdict(list)
    with progress("Grading", len(found.submissions)) as advance:
        for path, submission in found.submissions.items():
            marks = _marks(submission, path, key, exercises, problems)
            by_student[marks.student.casefold()].append(marks)
            advance(1)
    students = [_combined(by_student[name], problems) for name in sorted(by_student)]
    if gradebook is not None and any(marks.has_key and marks.points for marks in students):
        problems += gradebook.add(students, exercises)
    graded = [name for name in exercises if any(name in marks.points for marks in students)]
    problems += _older_editions(students, exercises if lessons is not None else graded)
    return GradeResult(
        settings={"folder": str(folder), "keyed": bool(key), "out": None if out is None else str(out)},
        read=[
            _printable(f"{path}: student {submission.student}, {len(submission.answers)} answered")
            for path, submission in found.submissions.items()
        ],
        exercises=graded or exercises,
        students=[marks for marks in students if marks.points],
        problems=[_printable(problem) for problem in problems + found.problems],
        ignored={_printable(str(path)): reason for path, reason in found.ignored.items()},
    )


def _marks(submission: Submission, path: Path, key: str, exercises: list[str], problems: list[str]) -> Marks:
    variant = variant_of(submission.student, key)
    if variant != submission.variant:
        problems.append(
            f"{path} was made with another key, or for another ID than {submission.student!r}. "
            f"It was graded on the numbers of this ID and key. Check the {option('key')}."
        )
    points, faults, damaged = Counter(dict.fromkeys(filter(submission.has, exercises), 0)), {}, {}
    for name in points:
        if (data := submission.answers.get(name)) is None:
            continue
        try:
            answer = parse_answer(data)
        except InputError as error:
            damaged[name] = error
            continue
        if fault := question(name, variant).fault(answer):
            faults[name] = fault
        else:
            points[name] = 1
    if damaged:
        problems.append(
            f"{path} scores 0 for unreadable {', '.join(damaged)}. {next(iter(damaged.values()))}"
        )
    return Marks(submission.student, path, points, faults, has_key=variant == submission.variant)


def _combined(copies: list[Marks], problems: list[str]) -> Marks:
    """Each exercise's best answer, so that neither split files nor a file under another's ID cost a point."""
    if len(copies) > 1:
        listing = ", ".join(f"{marks.path} ({marks.percent if marks.points else 0:g}%)" for marks in copies)
        problems.append(
            f"Duplicate submissions of {copies[0].student!r}: {listing}. Each exercise's best answer counts."
        )
    best = max(copies, key=lambda marks: (sum(marks.points.values()), marks.has_key))
    alike = [marks for marks in copies if marks.has_key == best.has_key]
    points = Counter(
        {name: max(other.points[name] for other in alike) for marks in alike for name in marks.points}
    )
    faults = {
        name: fault for marks in [*alike, best] for name, fault in marks.faults.items() if not points[name]
    }
    return best._replace(points=points, faults=faults)


def _older_editions(students: list[Marks], exercises: list[str]) -> Iterator[str]:
    """A remark on each student whose notebooks lack some of the exercises that the class is graded on."""
    for marks in students:
        if lacking := sorted({lesson_of(name) for name in exercises if name not in marks.points}):
            yield (
                f"{marks.path} is from an edition without lesson {', '.join(map(str, lacking))}, which is "
                f"left out of the percent of {marks.student!r}. Running init in their folder adds it."
            )


def _printable(text: str) -> str:
    """Students choose their files' names, which must not steer the instructor's terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
