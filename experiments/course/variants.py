"""From a student's ID and the course's key to that student's numbers."""

import hmac
import random
import unicodedata
from collections.abc import Iterable
from typing import Annotated, TypeVar

from classical.errors import InputError

from ..commands import Option

MAX_ID_LENGTH = 100
Item = TypeVar("Item")
Key = Annotated[str, Option("TEXT", "Varies the numbers from class to class. Give init and grade the same.")]


def student_id(text: object) -> str:
    """An ID without the spaces and the Unicode forms in which two typings of it may differ."""
    clean = _tidy(text) if isinstance(text, str) else ""
    if not (0 < len(clean) <= MAX_ID_LENGTH and clean.isprintable()):
        raise InputError(
            f"The student's ID must be text of 1 to {MAX_ID_LENGTH} printable characters, not {text!r:.60}."
        )
    return clean


def variant_of(student: str, key: str) -> str:
    """The code that decides a student's numbers. Notebooks hold it in place of the key."""
    if not isinstance(key, str):
        raise InputError(f"key must be text, not {key!r}.")
    secret = _tidy(key).encode(errors="backslashreplace")
    return hmac.new(secret, student.casefold().encode(), "sha256").hexdigest()[:16]


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


class Draw:
    """Random numbers that the student's machine and the instructor's agree on.

    Only `random.random` is promised to stay the same in every release. NumPy's generators are not.
    """

    def __init__(self, variant: str, exercise: str) -> None:
        self._uniform = random.Random(f"{variant}/{exercise}").random

    def whole(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int(self._uniform() * (high - low + 1))

    def real(self, low: float, high: float, decimals: int = 2) -> float:
        scale: int = 10**decimals
        return self.whole(round(low * scale), round(high * scale)) / scale

    def reals(self, count: int, low: float, high: float, decimals: int = 2) -> list[float]:
        return [self.real(low, high, decimals) for _ in range(count)]

    def some(self, count: int, items: Iterable[Item]) -> list[Item]:
        """Different items, in random order."""
        return sorted(items, key=lambda _: self._uniform())[:count]

    def counts(self, qubits: int) -> dict[str, int]:
        return {f"{code:0{qubits}b}": self.whole(10, 400) for code in range(2**qubits)}
