"""How kernels are compiled, and how their compilation is kept out of reported times."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk.

    The cache notices edits to the kernel's own file only. After editing a kernel that another file's
    kernels call, delete the callers' `__pycache__`.
    """
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


@contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Yield a function that gives the seconds so far, less those spent compiling or loading kernels."""
    compiling = event.TimingListener()
    with event.install_listener("numba:compiler_lock", compiling):
        start = time.perf_counter()
        yield lambda: time.perf_counter() - start - (compiling.duration if compiling.done else 0.0)
