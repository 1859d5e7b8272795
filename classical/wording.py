"""Small pieces of English for messages and reports."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> counted(1, "task"), counted(2000, "task"), counted(0, "vertex", "vertices")
    ('1 task', '2,000 tasks', '0 vertices')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def series(parts: Sequence[str]) -> str:
    """One or more parts as a list in a sentence.

    >>> series(["a"]), series(["a", "b"]), series(["a", "b", "c"])
    ('a', 'a and b', 'a, b and c')
    """
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last
