"""What a call with a `backend` gains where that backend costs money. Others pay nothing for the import."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from qcircuits.hardware import is_hardware

from .runs import Result

Options = ParamSpec("Options")
AnyResult = TypeVar("AnyResult", bound=Result)


def takes_backend(call: Callable[Options, AnyResult]) -> Callable[Options, AnyResult]:
    """The call asks once before it spends. On IBM's devices, its result gets its `hardware` and is saved."""

    @functools.wraps(call)
    def wrapped(*arguments: Any, **options: Any) -> AnyResult:
        backend = options.get("backend", "aer")
        if isinstance(backend, str) and not is_hardware(backend):
            return call(*arguments, **options)
        from .hardware.providers import call_on

        return call_on(backend, lambda provider: call(*arguments, **{**options, "backend": provider}))

    return wrapped
