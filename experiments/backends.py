"""What a call with a `backend` gains where that backend costs money. Others pay nothing for the import."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, TypeVar

from qcircuits.hardware import is_hardware

from .commands import Option
from .runs import Result

if TYPE_CHECKING:
    from qcircuits.running import Backend
else:
    Backend = Any  # A classical method should not wait for Qiskit to be imported.

BackendOption = Annotated[
    Backend,
    Option(
        "NAME",
        "aer, exact (the closed form), a device model such as fake_kingston, "
        "or IBM hardware: ibm (a device chosen by cost and queue) or ibm_NAME.",
    ),
]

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
