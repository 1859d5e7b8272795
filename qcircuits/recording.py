"""A record of the circuits that really ran during a call. It is light: no Qiskit is imported for it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qiskit import QuantumCircuit


@dataclass(eq=False)
class Executed:
    """One circuit as a backend ran it, in that backend's gates and on its qubits."""

    name: str
    """That of the logical circuit, such as `grover_flag`."""
    circuit: "QuantumCircuit"
    copies: Sequence[Sequence[int]]
    """On hardware, the physical qubits of each copy that ran side by side. `circuit` is the first."""
    values: Mapping[str, float] | None
    """Its parameters by name, or None if it ran with several sets of values."""
    is_noisy: bool
    shots: int = 0
    calibration_shots: int = 0
    """Further shots that measured the readout errors of its qubits."""

    def bound(self) -> "QuantumCircuit":
        """A copy of the circuit, with its values if it had one set of them."""
        if self.values is None:
            return self.circuit.copy()
        return self.circuit.assign_parameters([self.values[each.name] for each in self.circuit.parameters])


_recordings: ContextVar[tuple[list[Executed], ...]] = ContextVar("recordings", default=())


@contextmanager
def recording_circuits() -> Iterator[list[Executed]]:
    """Collects the circuits that first run inside the block, on any runner."""
    recorded: list[Executed] = []
    token = _recordings.set((*_recordings.get(), recorded))
    try:
        yield recorded
    finally:
        _recordings.reset(token)


def record(executed: Executed) -> None:
    """Add a circuit to every open recording."""
    for recording in _recordings.get():
        recording.append(executed)
