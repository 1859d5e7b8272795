"""The two errors that every layer raises."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the file or option, the bad value and the remedy. Commands exit 2."""


class RunError(RuntimeError):
    """Good input, but the run failed. Commands exit 1."""


def require(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module.partition(".")[0]:
            raise
        raise InputError(
            f'This needs {error.name}. In the qagents folder, run: pip install ".[{extra}]"'
        ) from None
