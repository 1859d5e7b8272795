"""`grade`: every submission under a folder, checked again as data. No student's code runs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from classical.errors import InputError
from classical.files import write_csv
from classical.progress import progress
from classical.storage import PathLike

from .exercises import exercises_of, question
from .grades import GradeResult, Marks
from .submission import OtherFileError, Submission, parsed
from .variants import variant_of

_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def grade(
    folder: PathLike, *, key: str = "", lessons: Iterable[int] | None = None, out: PathLike | None = None
) -> GradeResult:
    """Grade the exercises of some `lessons`, or of all, and write the CSV file `out` if it is given.

    A file that cannot be graded is listed in `problems`. Of several with one ID, the best counts.

    >>> import tempfile
    >>> from qagents.course import init
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = init(folder, student="s001")
    ...     grade(folder).percent
    {'s001': 0.0}
    """
    exercises = exercises_of(lessons)
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that holds the submissions, unpacked.")
    if out is not None:
        _refuse_other_file(Path(out))
    problems: list[str] = []
    paths = list(_candidates(Path(folder), problems))
    by_student: dict[str, list[Marks]] = defaultdict(list)
    with progress("Grading", len(paths)) as advance:
        for path in paths:
            if submission := _read(path, problems):
                marks = _marks(submission, path, key, exercises, problems)
                by_student[marks.student.casefold()].append(marks)
            advance(1)
    if not by_student and not problems:
        raise InputError(f"There is no submission under {folder}. Each student hands in a submission.json.")
    students = [_best(by_student[name], problems) for name in sorted(by_student)]
    if out is not None and students:
        rows = ([marks.student, *marks.points.values(), marks.percent] for marks in students)
        write_csv(out, ["student", *exercises, "percent"], rows)
    return GradeResult(
        settings={"folder": str(folder), "keyed": bool(key), "out": None if out is None else str(out)},
        exercises=exercises,
        students=students,
        problems=[_printable(problem) for problem in problems],
    )


def _refuse_other_file(out: Path) -> None:
    """Grading again replaces the last grades, but nothing else, such as a roster or an extended copy."""
    if out.is_dir():
        raise InputError(f"--out needs a file's name, such as grades.csv, but {out} is a folder.")
    if out.suffix.lower() in _WORKBOOKS:
        raise InputError(f"--out writes CSV, which no spreadsheet would open as {out}. End the name in .csv.")
    if out.is_file() and out.stat().st_size:
        with out.open(encoding="utf-8-sig", errors="replace") as file:
            columns = file.readline(10_000).strip().split(",")
        if not set(columns[1:-1]) <= set(exercises_of(None)) or columns[:1] + columns[-1:] != [
            "student",
            "percent",
        ]:
            raise InputError(
                f"--out {out} exists, and holds more than this course's grades. Choose a new name."
            )


def _candidates(folder: Path, problems: list[str]) -> Iterator[Path]:
    """Every JSON file, because upload sites rename them. Hidden files are editors' and archivers' copies."""

    def unreadable(error: OSError) -> None:
        problems.append(f"{error.filename} cannot be read: {error.strerror}.")

    for place, folders, files in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        links = [path for name in folders if (path := Path(place, name)).is_symlink()]
        problems.extend(f"{path} is a link, which is not followed. Copy the folder here." for path in links)
        paths = [Path(place, name) for name in sorted(files) if not name.startswith(".")]
        found = list(filter(_may_be_submission, paths))
        archives = [path for path in paths if path.suffix.lower() in _ARCHIVES]
        problems.extend(f"{path} is an archive, which is not opened. Unpack it." for path in archives)
        if not found and any(path.suffix == ".ipynb" for path in paths):
            problems.append(f"{place} has notebooks but no submission.json. Ask the student for it.")
        yield from found


def _may_be_submission(path: Path) -> bool:
    """Mail and editors also turn `submission.json` into a text file."""
    endings = [ending.lower() for ending in path.suffixes]
    return ".json" in endings or ("submission" in path.name.lower() and endings[-1:] in ([], [".txt"]))


def _read(path: Path, problems: list[str]) -> Submission | None:
    if not path.is_file():
        problems.append(f"{path} is not an ordinary file.")
        return None
    try:
        return Submission.read(path)
    except InputError as error:
        if "submission" in path.name.lower() or not isinstance(error, OtherFileError):
            problems.append(str(error))
        return None


def _marks(submission: Submission, path: Path, key: str, exercises: list[str], problems: list[str]) -> Marks:
    variant = variant_of(submission.student, key)
    if variant != submission.variant:
        problems.append(
            f"{path} was made with another key, or for another ID than {submission.student!r}. "
            "It was graded on the numbers of this ID and key. Check --key."
        )
    points, faults, damaged = dict.fromkeys(exercises, 0), {}, {}
    for name in exercises:
        if (data := submission.answers.get(name)) is None:
            continue
        try:
            answer = parsed(data)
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
    return Marks(submission.student, path, points, faults)


def _best(copies: list[Marks], problems: list[str]) -> Marks:
    """The best, so that nobody can lower a grade by handing in under another's ID."""
    if len(copies) > 1:
        listing = ", ".join(f"{marks.path} ({marks.percent:g}%)" for marks in copies)
        problems.append(f"Duplicate submissions of {copies[0].student!r}: {listing}. The best one counts.")
    return max(copies, key=lambda marks: marks.percent)


def _printable(text: str) -> str:
    """Students choose their files' names, which must not steer the instructor's terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
