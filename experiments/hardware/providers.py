"""The backends that cost money, as users get them: they ask, tell, and save what was paid for."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

from qcircuits.hardware import ibm, is_hardware
from qcircuits.running import Backend, any_backend

from ..console import UsersConsole
from ..runs import Result
from .report import HardwareReport
from .saving import save_finished

AnyResult = TypeVar("AnyResult", bound=Result)


class IBM(ibm.IBM):
    """Asks and tells through the user's console. Its documentation is that of its base."""

    __doc__ = ibm.IBM.__doc__
    console = UsersConsole()


class RemoteBackend(any_backend.RemoteBackend):
    """Asks through the user's console. Its documentation is that of its base."""

    __doc__ = any_backend.RemoteBackend.__doc__
    console = UsersConsole()


def with_consent(backend: Backend) -> Backend:
    """A backend that costs money as one that asks before it spends. Any other as it is."""
    if is_hardware(backend):
        return IBM(backend)
    return RemoteBackend(backend) if any_backend.is_remote(backend) else backend


def call_on(backend: Backend, call: Callable[[Backend], AnyResult]) -> AnyResult:
    """`call(backend)`, under one consent and one budget however many runners it opens."""
    backend = with_consent(backend)
    if not isinstance(backend, ibm.IBM):
        return call(backend)
    with backend.recording() as executors:
        result = call(backend)
    if not (used := [each for each in executors if each.finished]):
        return result
    result = dataclasses.replace(result, hardware=HardwareReport.of(result, used))
    if (folder := used[0].claim_folder()) is not None:
        save_finished(result, folder)
    return result
