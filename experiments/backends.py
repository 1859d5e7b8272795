"""What every call with a `backend` shares: noise models, a record of its circuits, and paying for jobs."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec, TypeVar

from classical.errors import InputError, option
from qcircuits.hardware import is_hardware
from qcircuits.recording import recording_circuits

from .commands import Flag, Option, kinds
from .runs import Result
from .runs.exporting import needing_circuit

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
NoiseModelOption = Annotated[
    Any,
    Option(
        "KIND=P",
        "On aer, such as depolarizing=0.01,readout=0.05: the error after each two-qubit gate (a tenth of it "
        "after each other gate), and of reading each bit. In Python, a dictionary or an Aer NoiseModel.",
        kinds.items,
    ),
]
Mitigate = Annotated[bool, Flag("Measure the readout errors too, and report the distribution without them.")]

Options = ParamSpec("Options")
AnyResult = TypeVar("AnyResult", bound=Result)


def takes_backend(call: Callable[Options, AnyResult]) -> Callable[Options, AnyResult]:
    """Give a call that has a `backend` what all such calls share.

    - Its `noise_model`, which it declares as `NoiseModelOption` and need not read, reaches it as part of
      `backend`, and is recorded in the result's settings.
    - Its result gets `executed`, and so says which circuits the noise acted on.
    - It asks once before it spends. On IBM's devices, its result gets its `hardware` and is saved.
    """
    can_mitigate = "mitigate" in inspect.signature(call).parameters

    @functools.wraps(call)
    def wrapped(*arguments: Any, **options: Any) -> AnyResult:
        if not can_mitigate and options.pop("mitigate", False):
            raise cannot_mitigate()
        noise_model = options.pop("noise_model", None)
        backend = with_noise(options.pop("backend", "aer"), noise_model)
        needing = [] if noise_model is None else [option("noise_model")]

        def run(provider: Backend) -> AnyResult:
            with recording_circuits() as executed, needing_circuit(*needing):
                result = call(*arguments, **{**options, "backend": provider})
            settings = dict(result.settings)
            if description := getattr(provider, "noise_description", None):
                settings["noise_model"] = description
            if options.get("mitigate"):
                settings["mitigate"] = True
            ranked = sorted(executed, key=lambda each: -each.shots)
            errors = getattr(provider, "noise_errors", None)
            return dataclasses.replace(result, settings=settings, executed=ranked, noise_errors=errors)

        if isinstance(backend, str) and not is_hardware(backend):
            return run(backend)
        from .hardware.providers import call_on

        return call_on(backend, run)

    return wrapped


def with_noise(backend: Backend, noise_model: Any) -> Backend:
    """The backend `aer` with this noise model, or with None, the backend as it is."""
    if noise_model is None:
        return backend
    from qcircuits.running.noise import NoisyAer

    noisy = NoisyAer(noise_model)
    if not (isinstance(backend, str) and backend == "aer"):
        name = getattr(backend, "name", backend)
        cause = "runs no circuit" if name == "exact" else "decides its own noise"
        raise InputError(
            f"{option('noise_model')} acts on the backend aer only, and {name} {cause}. Leave one out."
        )
    return noisy


def cannot_mitigate() -> InputError:
    """The refusal of `mitigate` by a command whose result is no distribution."""
    return InputError(
        f"{option('mitigate')} corrects a measured distribution, and this run reports none: it acts on "
        "single shots or on figures made from them. Leave it out. It is for amplify, choose, team "
        "and a game's play."
    )
