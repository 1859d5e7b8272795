"""What a caller asks of a backend, and what a backend must offer to answer it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit

from classical.checks import Floats, Ints, finite_array, whole_number
from classical.errors import InputError

from .mitigation import calibration_circuits

MAX_SHOTS = 100_000_000
MAX_BINDING_SHOTS = 10_000_000
MAX_CLBITS = 63


@dataclass(frozen=True)
class Request:
    """`shots` samples of a measured circuit, for each binding of its parameters.

    `values` goes by name, because Qiskit sorts parameters as a1, a10, a2. A parameter takes a number or
    one per binding. A `ParameterVector` takes a row, or one row per binding. `method` is Aer's, for
    circuits without noise.
    """

    circuit: QuantumCircuit
    shots: int
    values: Mapping[str, ArrayLike] = field(default_factory=dict)
    method: str = "automatic"

    def columns(self) -> dict[str, Floats]:
        """One array for each parameter of the circuit, all as long as there are bindings."""
        arrays = {name: finite_array(name, value) for name, value in self.values.items()}
        columns = {}
        for parameter in self.circuit.parameters:
            name = parameter.vector.name if hasattr(parameter, "vector") else parameter.name
            if name not in arrays:
                raise InputError(f"The circuit's parameter {name!r} has no value. Add it to `values`.")
            if hasattr(parameter, "vector") and arrays[name].shape[-1:] != (len(parameter.vector),):
                raise InputError(f"{name!r} needs rows of {len(parameter.vector)}, not {arrays[name].shape}.")
            column = arrays[name][..., parameter.index] if hasattr(parameter, "vector") else arrays[name]
            columns[parameter.name] = np.ravel(column)
        lengths = {len(column) for column in columns.values()}
        if len(lengths - {1}) > 1 or 0 in lengths:
            raise InputError(f"The parameters have {sorted(lengths)} values. Give each as many, or one.")
        return {name: np.broadcast_to(column, max(lengths)) for name, column in columns.items()}


class Task(NamedTuple):
    """A checked request, with its circuit transpiled for the backend."""

    circuit: QuantumCircuit
    shots: int
    bindings: int
    columns: Mapping[str, Floats]
    method: str


class Placed(NamedTuple):
    """A circuit on physical qubits. Where copies ran side by side, it is the first, and each has a row."""

    circuit: QuantumCircuit
    copies: Sequence[Sequence[int]] = ()


class Executor(Protocol):
    """One kind of backend."""

    name: str
    noisy: bool
    queued: bool
    """Whether each job waits in a queue, so that few large jobs beat many small ones."""
    jobs: int

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """The circuit as this backend runs it."""

    def calibration_circuits(self, transpiled: QuantumCircuit) -> list[QuantumCircuit]:
        """Two transpiled circuits that read 0 and then 1 from the physical qubits that this one reads."""
        return calibration_circuits(transpiled)

    def as_run(self, transpiled: QuantumCircuit) -> Placed:
        """The circuit on the physical qubits where it last ran."""
        return Placed(transpiled)

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        """For each task, outcomes of shape (bindings, shots) whose bit k is classical bit k."""


@dataclass
class Tally:
    """The shots that a runner has handed out, and how many of them its caller dropped as invalid."""

    shots: int = 0
    dropped: int = 0


class Provider(ABC):
    """A backend that keeps state between calls, such as a budget, and makes an executor for each."""

    is_rehearsal = False
    """Whether requests are only being priced, and get stand-in shots."""

    @abstractmethod
    def executor(self, seed: int, tally: Tally) -> Executor:
        """`tally` is the runner's, for a backend that reports on its quality."""


def checked_task(request: Request, executor: Executor) -> Task:
    """The request, checked against the limits and transpiled for the executor."""
    if not 1 <= request.circuit.num_clbits <= MAX_CLBITS:
        raise InputError(
            f"A circuit must measure into 1 to {MAX_CLBITS} classical bits, but {request.circuit.name!r} "
            f"has {request.circuit.num_clbits}."
        )
    shots = whole_number("shots", request.shots, 1, MAX_SHOTS)
    if shots > MAX_BINDING_SHOTS:
        raise InputError(
            f"A circuit takes at most {MAX_BINDING_SHOTS:,} shots, not {shots:,}. Use fewer, or the backend "
            "exact, which draws any number from the closed form at once."
        )
    columns = request.columns()
    bindings = max(map(len, columns.values()), default=1)
    if bindings * shots > MAX_SHOTS:
        raise InputError(f"{bindings:,} bindings × {shots:,} shots is over the limit of {MAX_SHOTS:,} shots.")
    return Task(executor.transpile(request.circuit), shots, bindings, columns, request.method)
