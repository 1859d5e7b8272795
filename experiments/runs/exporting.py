"""Lets a call say, before its work, that it will have no circuit for an option such as `--qasm` to act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from classical.errors import InputError

_needing: ContextVar[tuple[str, ...]] = ContextVar("needing", default=())


@contextmanager
def needing_circuit(*options: str) -> Iterator[None]:
    """Inside this block, these options, as the caller wrote them, need the call to run a circuit."""
    token = _needing.set((*_needing.get(), *options))
    try:
        yield
    finally:
        _needing.reset(token)


def check_export(method: str, *, has_circuit: bool) -> None:
    """Refuse those options for a method without a circuit. The calls that it then makes are not asked."""
    if (options := _needing.get()) and not has_circuit:
        need, them = ("needs", "it") if len(options) == 1 else ("need", "them")
        raise InputError(
            f"{' and '.join(options)} {need} a circuit, and {method} is classical. Leave {them} out."
        )
    _needing.set(())
