"""Small pieces of English for messages and reports."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun.

    >>> counted(1, "task"), counted(2000, "task"), counted(0, "vertex", "vertices")
    ('1 task', '2,000 tasks', '0 vertices')
    """
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"
