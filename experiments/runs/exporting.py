"""Lets a call say, before its work, that it will have no circuit for `--qasm` or `--draw` to show."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from classical.errors import InputError

_is_exporting: ContextVar[bool] = ContextVar("is_exporting", default=False)


@contextmanager
def exporting_circuit(is_exporting: bool) -> Iterator[None]:
    """Inside this block, the caller is going to ask the result for its circuit, or is not."""
    token = _is_exporting.set(is_exporting)
    try:
        yield
    finally:
        _is_exporting.reset(token)


def check_export(method: str, *, has_circuit: bool) -> None:
    """Refuse an export from a method without a circuit. The calls that it goes on to make are not asked."""
    if _is_exporting.get() and not has_circuit:
        raise InputError(f"--qasm and --draw need a circuit, and {method} is classical. Leave them out.")
    _is_exporting.set(False)
