"""The errors of every layer, under the package's own name."""

from classical.errors import InputError, RunError

__all__ = ["InputError", "RunError"]
