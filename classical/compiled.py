"""How kernels are compiled, and how their compilation is kept out of reported times."""

import functools
import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
STEP_OPTIONS = {"_nrt": False, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk."""
    return _compile(function, fastmath=False)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they can use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract"})


def step_kernel(function: Function) -> Function:
    """A kernel for inner loops, which neither makes nor returns arrays.

    It is inlined and counts no references, which for tuples of arrays costs more than a step's own work.
    """
    return _compile(function, **STEP_OPTIONS)


def _compile(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(cache=True, error_model="numpy", **options)(function)
    if not numba.config.DISABLE_JIT:
        # numba watches only the kernel's own file, and would keep old copies of the kernels that it calls.
        folders = {Path(__file__).parent, Path(function.__code__.co_filename).parent}
        index = compiled._cache._cache_file
        index._source_stamp = (index._source_stamp, *sorted(map(_digest_of_kernels, folders)))
    return cast(Function, compiled)


@functools.cache
def _digest_of_kernels(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"kernel" in source)).hexdigest()


@contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Yield a function that gives the seconds so far, less those spent compiling or loading kernels."""
    compiling = event.TimingListener()
    with event.install_listener("numba:compiler_lock", compiling):
        start = time.perf_counter()
        yield lambda: time.perf_counter() - start - (compiling.duration if compiling.done else 0.0)
