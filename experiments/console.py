"""Remarks and questions for the user, in a terminal or a notebook."""

import inspect
import sys

from classical.errors import RunError
from qcircuits.hardware.consent import Console, Question


def tell(text: str) -> None:
    """On standard error, so that standard output stays the result's."""
    print(text, file=sys.stderr, flush=True)


class UsersConsole(Console):
    """Tells on standard error, and asks on standard input or in a notebook's box."""

    def tell(self, text: str) -> None:
        """Print a remark."""
        tell(text)

    def confirm(self, question: Question) -> None:
        """Return only if the user answers yes."""
        try:
            if inspect.isbuiltin(input):
                tell(f"{question.text} [y/N]")
                answer = input()
            else:
                # A notebook has its own `input`, whose box shows nothing but the prompt.
                answer = input(f"{question.cost} {question.text} [y/N] ")
        except (EOFError, OSError, RuntimeError):
            raise question.unanswered() from None
        if answer.strip().lower() not in ("y", "yes"):
            raise RunError("Nothing was submitted, because the answer was not yes.")
