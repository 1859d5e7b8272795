"""From a student's ID and the course's key to that student's numbers."""

import hmac
import random
import unicodedata
from collections.abc import Iterable
from typing import Annotated, TypeVar

from classical.arguments import instance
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
    secret = _tidy(instance("key", key, str)).encode(errors="backslashreplace")
    return hmac.new(secret, student.casefold().encode(), "sha256").hexdigest()[:16]


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


class PortableRandom:
    """Random numbers that the student's machine and the instructor's agree on.

    Only `random.random` is promised to stay the same in every release. NumPy's generators are not.
    """

    def __init__(self, variant: str, exercise: str) -> None:
        self._uniform = random.Random(f"{variant}/{exercise}").random

    def integer(self, low: int, high: int) -> int:
        """A whole number. Both ends are included."""
        return low + int(self._uniform() * (high - low + 1))

    def decimal(self, low: float, high: float, places: int = 2) -> float:
        """A number with this many decimal places. Both ends are included."""
        scale: int = 10**places
        return self.integer(round(low * scale), round(high * scale)) / scale

    def decimals(self, count: int, low: float, high: float, places: int = 2) -> list[float]:
        """`count` such numbers."""
        return [self.decimal(low, high, places) for _ in range(count)]

    def sample(self, count: int, items: Iterable[Item]) -> list[Item]:
        """Different items, in random order."""
        return sorted(items, key=lambda _: self._uniform())[:count]

    def counts(self, qubits: int) -> dict[str, int]:
        """Made-up counts, from 10 to 400, for each bit string of this many qubits."""
        return {f"{code:0{qubits}b}": self.integer(10, 400) for code in range(2**qubits)}
