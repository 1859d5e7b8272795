"""The course: grading a class, the time of one check, and how often a copied answer passes."""

import importlib.util
import itertools
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...course import Workbook, init
from ...course.exercises import EXERCISES, question
from ...course.solutions import solved_answers
from ...course.submission import FILE_NAME, Submission, parse_answer
from ...course.variants import variant_of
from ..measurement import Measurement
from ..processes import run_python

KEY = "benchmark"
NEEDED = ("jupytext", "nbclient", "ipywidgets")


def measure(quick: bool) -> Iterator[Measurement]:
    """Grade a class that handed in the lessons' own solutions."""
    yield Measurement("Exercises", len(EXERCISES), at_least=30)
    if not all(map(importlib.util.find_spec, NEEDED)):
        yield Measurement("Grading", None, detail='In the qagents folder, run: pip install ".[course]"')
        return
    size = 2 if quick else 200
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "class")
        check_times = [seconds for number in range(size) for seconds in _hand_in(folder, f"s{number:03}")]
        seconds, percents = _grade(folder, Path(scratch, "grades.csv"))
        yield Measurement(f"Grading {size} students", seconds, "s", at_most=60, detail="the whole command")
        yield Measurement("Lowest grade of the lessons' own solutions", min(percents), "%", at_least=100)
        slow = sorted(check_times)[int(0.99 * len(check_times))]
        yield Measurement("One check, 99th percentile", 1000 * slow, "ms", at_most=500, detail="with saving")
        yield Measurement(
            "Copied answers that pass", _copied(folder), "%", at_most=1, detail="each from the next student"
        )
        if not quick:
            rerun = _run_notebooks(Path(scratch, "solved"))
            detail = f"one student's notebooks took nbclient {rerun:.0f} s"
            ratio = rerun * size / seconds
            yield Measurement("Grading, against running the notebooks", ratio, "×", at_least=2, detail=detail)


def _hand_in(folder: Path, student: str) -> Iterator[float]:
    """Record the solutions as this student's answers, and yield the seconds that each check took."""
    (folder / student).mkdir(parents=True)
    workbook = Workbook(student=student, variant=variant_of(student, KEY), folder=folder / student)
    for name, answer in solved_answers(workbook.variant).items():
        start = time.perf_counter()
        workbook.submit(name, answer)
        yield time.perf_counter() - start


def _grade(folder: Path, out: Path) -> tuple[float, list[float]]:
    words = ["course", "grade", str(folder), "--key", KEY, "--out", str(out), "--json"]
    output, seconds, _ = run_python("-m", "qagents", *words)
    return seconds, [row["percent"] for row in json.loads(output)["students"]]


def _copied(folder: Path) -> float:
    submissions = [Submission.read(path) for path in sorted(folder.glob(f"*/{FILE_NAME}"))]
    passed = [
        question(name, copier.variant).fault(parse_answer(source.answers[name])) is None
        for copier, source in itertools.pairwise(submissions)
        for name in EXERCISES
    ]
    return 100 * sum(passed) / len(passed)


def _run_notebooks(folder: Path) -> float:
    """What a grader that executes notebooks does for each student."""
    nbclient: Any = importlib.import_module("nbclient")
    nbformat: Any = importlib.import_module("nbformat")
    paths = init(folder, student="s000", key=KEY, solutions=True)
    start = time.perf_counter()
    for path in paths:
        client = nbclient.NotebookClient(nbformat.read(path, 4), extra_arguments=["--log-level=ERROR"])
        # While nbclient answers for a widget it can miss a cell's reply, and then waits for ever.
        client.comm_open_handlers.clear()
        client.execute(cwd=str(folder))
    return time.perf_counter() - start
