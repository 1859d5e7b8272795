"""Any other Qiskit backend, through its `run` method."""

from collections.abc import Sequence

import numpy as np
from qiskit import QuantumCircuit
from qiskit.providers import BackendV2

from classical.checks import Ints
from classical.errors import RunError

from .requests import Task
from .shots import fresh_seed, shuffled_outcomes
from .transpiling import CircuitCache, for_device


class BackendExecutor:
    """Binds circuits itself, and assumes of the backend only `run` and counts."""

    noisy = True

    def __init__(self, backend: BackendV2) -> None:
        self.name = str(backend.name)
        self.jobs = 0
        self._backend = backend
        self._is_simulator = hasattr(backend.options, "seed_simulator")
        self.queued = not self._is_simulator
        self._transpiled = CircuitCache(lambda circuit: for_device(circuit, backend.target, self.name))

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        return self._transpiled(circuit)

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        return [self._sample(task, rng) for task in tasks]

    def _sample(self, task: Task, rng: np.random.Generator) -> Ints:
        circuit = task.circuit
        bound = [
            circuit.assign_parameters({each: task.columns[each.name][row] for each in circuit.parameters})
            for row in range(task.bindings)
        ]
        # A simulator may be Aer in disguise, whose experiments in one job can share samples.
        batch = 1 if self._is_simulator else self._backend.max_circuits or len(bound)
        rows = []
        for first in range(0, len(bound), batch):
            circuits = bound[first : first + batch]
            seed = {"seed_simulator": fresh_seed(rng) % 2**31} if self._is_simulator else {}
            result = self._backend.run(circuits, shots=task.shots, **seed).result()
            self.jobs += 1
            for index in range(len(circuits)):
                counts = result.get_counts(index).int_outcomes()
                if sum(counts.values()) != task.shots:
                    raise RunError(f"{self.name} gave {sum(counts.values())} shots, not {task.shots}.")
                rows.append(shuffled_outcomes(counts, rng))
        return np.stack(rows)
