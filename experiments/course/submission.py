"""`submission.json`: a student's ID and answers, as data."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from classical.errors import InputError
from classical.files import read_text
from classical.storage import write_text

from .exercises import lesson_of
from .programs import Program
from .questions import MAX_NUMBERS, Answer
from .variants import student_id

FILE_NAME = "submission.json"
FORMAT = "qagents-submission"
# Each edition's number of lessons. An edition only adds lessons, so that earlier answers keep their marks.
EDITIONS = {1: 8, 2: 9}
EDITION = max(EDITIONS)
MAX_BYTES = 2_000_000


class OtherFileError(InputError):
    """Valid JSON that is no submission."""


class Schema(NamedTuple):
    """The keys of the file, in their order, with values that are not checked yet. Never rename one."""

    format: Any
    format_version: Any
    student: Any
    variant: Any
    answers: Any


class Submission(NamedTuple):
    """One student's answers by exercise, each a list of numbers or a line of OpenQASM."""

    student: str
    variant: str
    """Only to explain a mismatch. Grading derives the variant again, from the ID and the key."""
    answers: dict[str, Any]
    edition: int = EDITION
    """That of the student's notebooks, which may be older than the release that writes the file."""

    def has(self, exercise: str) -> bool:
        """Whether the student's edition of the course has this exercise."""
        return lesson_of(exercise) <= EDITIONS[self.edition]

    @classmethod
    def read(cls, path: Path) -> "Submission":
        """Raises `InputError` for a damaged file or a later edition's. `parse_answer` checks the answers."""
        text = read_text(path, max_bytes=MAX_BYTES)
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is damaged: it is not JSON ({error!s:.80}).") from None
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise OtherFileError(f"{path} is not a submission of this course.")
        saved = Schema(*map(fields.get, Schema._fields))
        if (edition := saved.format_version) not in list(EDITIONS):
            raise InputError(
                f"{path} is from edition {edition!r:.20} of the course, and this is edition {EDITION}. "
                "Use the release of qagents that wrote it."
            )
        if not isinstance(saved.answers, dict):
            raise InputError(f"{path} is damaged: it has no table of answers.")
        try:
            return cls(student_id(saved.student), str(saved.variant), saved.answers, int(edition))
        except InputError as error:
            raise InputError(f"{path} is damaged. {error}") from None

    def write(self, path: Path) -> None:
        """Replace the file atomically."""
        saved = Schema(FORMAT, self.edition, self.student, self.variant, dict(sorted(self.answers.items())))
        text = json.dumps(saved._asdict(), indent=1) + "\n"
        if len(text) > MAX_BYTES:
            raise InputError(f"{path} would pass its limit of {MAX_BYTES:,} bytes. Use shorter circuits.")
        write_text(path, text)


def parse_answer(data: Any) -> Answer:
    """A recorded answer. Anything that a check could not have written is refused."""
    if isinstance(data, str):
        return Program.from_qasm(data)
    values = data if isinstance(data, list) else [data]
    if len(values) > MAX_NUMBERS or not all(type(v) in (int, float) and abs(v) < 1e100 for v in values):
        raise InputError("The answer is neither OpenQASM nor a short list of numbers below 1e100 in size.")
    return [float(value) for value in values]
