"""The checks that a student runs in a notebook."""

import html
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from classical import plotting
from classical.checks import one_of
from classical.errors import InputError
from classical.storage import PathLike

from .answers import ComplexAnswerError, as_data
from .exercises import EXERCISES, exercises_of, question
from .folder import StudentFolder
from .pictures import display
from .submission import parse_answer

RIGHT, WRONG, UNANSWERED, UNRECORDED = "right", "not yet right", "not answered", "not recorded"
_SYMBOLS = {RIGHT: "✓", WRONG: "✗", UNANSWERED: "○", UNRECORDED: "!"}
_COLOURS = {
    RIGHT: plotting.GREEN,
    WRONG: plotting.RED,
    UNANSWERED: plotting.GREY,
    UNRECORDED: plotting.ORANGE,
}


@dataclass(frozen=True, repr=False)
class Feedback:
    """What a check says of one answer. A notebook shows it as a coloured box."""

    exercise: str
    verdict: str
    remark: str = ""

    def __repr__(self) -> str:
        return f"{self._headline} {self.remark}".strip()

    def _repr_html_(self) -> str:
        colour = _COLOURS[self.verdict]
        style = f"border-left:4px solid {colour};background:{colour}1f;padding:.5em .8em;margin:.15em 0"
        return f'<div style="{style}"><b>{self._headline}</b> {html.escape(self.remark)}</div>'

    @property
    def _headline(self) -> str:
        return f"{_SYMBOLS[self.verdict]} Exercise {self.exercise}: {self.verdict}."


class Workbook:
    """One student's answers, in `submission.json` in the notebooks' folder, or in that file under a new name.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Workbook(student="s001", variant="any", folder=folder).submit("1a", ...)
    ○ Exercise 1a: not answered.
    """

    def __init__(self, *, student: str, variant: str, folder: PathLike = ".") -> None:
        self.student, self.variant = student, variant
        self._folder = StudentFolder(Path(folder).absolute(), student, variant)
        self._gather()

    @property
    def path(self) -> Path:
        """The file to hand in."""
        return self._folder.path

    def check(self, exercise: str, answer: Any) -> None:
        """Record an answer, and show what is right or wrong with it. The last one recorded is graded."""
        display(self.submit(exercise, answer))

    def submit(self, exercise: str, answer: Any) -> Feedback:
        """`check`, returning the feedback in place of showing it."""
        one_of("exercise", exercise, EXERCISES)
        try:
            data = as_data(answer)
            if data is None:
                is_kept = exercise in self._folder.submission().answers
                remark = "Your earlier answer stays recorded." if is_kept else ""
                return Feedback(exercise, UNANSWERED, remark)
            # What is judged is the recorded form, so the grader cannot come to another verdict.
            fault = question(exercise, self.variant).fault(parse_answer(data))
            earlier = self._folder.record({exercise: data}).answers.get(exercise)
        except ComplexAnswerError:
            return Feedback(exercise, UNRECORDED, question(exercise, self.variant).why_not_complex())
        except (InputError, OSError) as error:
            return Feedback(exercise, UNRECORDED, str(error))
        if fault is None:
            return Feedback(exercise, RIGHT, "Your answer is recorded.")
        if self._feedback(exercise, earlier).verdict == RIGHT:
            fault += " This has replaced a right answer: change it back, and run the cell again."
        return Feedback(exercise, WRONG, fault)

    def progress(self, lesson: int | None = None) -> None:
        """Show how the recorded answers of one lesson, or of all, would be graded."""
        self._gather()
        submission = self._folder.submission()
        names = list(filter(submission.has, EXERCISES)) if lesson is None else exercises_of([lesson])
        verdicts = [self._feedback(name, submission.answers.get(name)) for name in names]
        display(*[feedback for feedback in verdicts if feedback.verdict == WRONG])
        if missing := [feedback.exercise for feedback in verdicts if feedback.verdict == UNANSWERED]:
            print(f"Not answered yet: {', '.join(missing)}")
        right = sum(feedback.verdict == RIGHT for feedback in verdicts)
        print(f"{right} of {len(names)} right. The file to hand in is {self.path}")

    def _feedback(self, exercise: str, data: Any) -> Feedback:
        if data is None:
            return Feedback(exercise, UNANSWERED)
        fault = self._folder.fault(exercise, data)
        return Feedback(exercise, WRONG if fault else RIGHT, fault or "")

    def _gather(self) -> None:
        """Where there are several files, make one of them complete, and say which."""
        if others := list(self._folder.files())[1:]:
            self._folder.record({})
            names = ", ".join(path.name for path in others)
            print(f"Hand in {self.path.name}: it has all of your answers, also those from {names}.")
