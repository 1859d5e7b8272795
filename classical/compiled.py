"""How kernels are compiled, and how their compilation is kept out of reported times."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
STEP_OPTIONS = {"_nrt": False, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk. Other threads go on meanwhile, so one can answer Ctrl-C."""
    return _compile(function, fastmath=False, nogil=True)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they can use vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract"}, nogil=True)


def step_kernel(function: Function) -> Function:
    """A kernel for inner loops, which neither makes nor returns arrays.

    It is inlined and counts no references, which for tuples of arrays costs more than a step's own work.
    """
    return _compile(function, **STEP_OPTIONS)


def specialised(compiled: Any, *examples: Any) -> Callable[..., Any]:
    """A kernel for arguments of exactly the examples' types, which it does not check.

    For tuples of arrays, numba takes longer to work out the types at each call than to run a step.
    """
    function: Callable[..., Any] = compiled
    if not numba.config.DISABLE_JIT:
        function = compiled.compile(tuple(map(numba.typeof, examples)))
    return function


def _compile(function: Function, **options: Any) -> Function:
    compiled: Any = numba.njit(error_model="numpy", **options)(function)
    if not numba.config.DISABLE_JIT:
        with contextlib.suppress(RuntimeError):  # No folder is writable, so each run compiles for itself.
            compiled._cache = KernelCache(function)
    return cast(Function, compiled)


@contextlib.contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Yield a function that gives the seconds so far, less those spent compiling or loading kernels."""
    compiling = event.TimingListener()
    with event.install_listener("numba:compiler_lock", compiling):
        start = time.perf_counter()
        yield lambda: time.perf_counter() - start - (compiling.duration if compiling.done else 0.0)
