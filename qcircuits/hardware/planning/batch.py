"""One call of `Runner.run` on a device: what is wanted, what jobs have delivered, and what is missing."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterExpression

from classical.checks import Floats, Ints
from classical.errors import InputError, option

from ...running.requests import Task
from ...running.transpiling import for_device
from .calibration import Calibration
from .packing import UNUSED, Demand, JobPlan, plan_jobs
from .placement import CompactCircuit, placements


class Compiled(NamedTuple):
    """A circuit as it was asked for, and as the device runs it."""

    logical: QuantumCircuit
    routed: QuantumCircuit
    compact: CompactCircuit
    seconds: float
    """The QPU time of one execution."""
    anchor: CompactCircuit | None = None
    """If set, one copy runs, at the best place for this circuit, so that circuits can share their qubits."""

    @classmethod
    def of(cls, logical: QuantumCircuit, calibration: Calibration, device: str) -> "Compiled":
        """Route the circuit on the calibrated qubits alone."""
        target = calibration.connected_target
        routed = for_device(logical, target, device)
        circuit, used = CompactCircuit.of(routed)
        compact = CompactCircuit(circuit, tuple(calibration.connected_qubits[qubit] for qubit in used))
        return cls(logical.copy(), routed, compact, calibration.pause + routed.estimate_duration(target))

    @property
    def is_calibration(self) -> bool:
        """Whether it only measures the readout errors of another circuit's qubits."""
        return self.anchor is not None and self.anchor is not self.compact

    def places(self, calibration: Calibration) -> Ints:
        """One row of physical qubits for each copy that may run, best first."""
        if self.anchor is None:
            return placements(self.compact, calibration.target)
        return placements(self.anchor, calibration.target)[:1]


class Delivery(NamedTuple):
    """A finished job's outcomes, by circuit, and then by row, copy and shot."""

    plan: JobPlan
    outcomes: Mapping[int, np.ndarray]


class Slot(NamedTuple):
    """One copy of a circuit in one row of a job: its physical qubits, and an outcome for each shot."""

    qubits: Ints
    outcomes: np.ndarray


class Group(NamedTuple):
    """The bindings of all tasks that share a circuit."""

    compiled: Compiled
    columns: Mapping[str, Floats]
    shots: Ints

    def values(self) -> Floats:
        """One row for each binding. Routing may have removed parameters."""
        columns = [self.columns[parameter.name] for parameter in self.compiled.compact.circuit.parameters]
        return np.array(columns).reshape(len(columns), len(self.shots)).T


class Batch:
    """The tasks of one call, in one `Group` for each circuit."""

    def __init__(self, tasks: Sequence[Task], compiled: Mapping[int, Compiled]) -> None:
        """`compiled` goes by the `id` of each task's routed circuit."""
        self._tasks = tasks
        members = defaultdict(list)
        for index, task in enumerate(tasks):
            members[id(task.circuit)].append(index)
        self._members = list(members.values())
        self.groups = [_group(compiled[key], [tasks[i] for i in indices]) for key, indices in members.items()]

    def digest(self) -> str:
        """Equal for equal requests, whatever the transpiler makes of them."""
        digest = hashlib.sha256()
        for group in self.groups:
            digest.update(repr([*_description(group.compiled.logical), *group.columns]).encode())
            for array in (group.shots, *group.columns.values()):
                digest.update(_rounded(array))
        return digest.hexdigest()

    def plan(
        self, calibration: Calibration, delivered: Iterable[JobPlan] = (), *, twirling: bool = False
    ) -> list[JobPlan]:
        """The jobs that give what the `delivered` ones have not. Empty if a circuit has no place to run."""
        lacking = [group.shots for group in self.groups]
        for plan in delivered:
            for number, layout in plan.layouts.items():
                lacking[number] = layout.still_lacking(lacking[number], plan.shots)
        demands = {}
        for number, (group, shots) in enumerate(zip(self.groups, lacking, strict=True)):
            if shots.any():
                places = group.compiled.places(calibration)
                if len(places) == 0:
                    return []
                demands[number] = Demand(shots, places, group.compiled.seconds)
        plans = plan_jobs(demands, calibration.limits, twirling=twirling)
        if len(plans) > 1 and any(group.compiled.is_calibration for group in self.groups):
            raise InputError(
                f"With {option('mitigate')}, the shots and their calibration must share one job, so that "
                f"they share their qubits. These need {len(plans)} jobs. Use fewer shots."
            )
        return plans

    def is_answered(self, delivered: Iterable[JobPlan]) -> bool:
        """Whether these jobs give every wanted shot."""
        return sum(plan.samples for plan in delivered) == sum(int(group.shots.sum()) for group in self.groups)

    def slots(self, deliveries: Sequence[Delivery]) -> list[list[list[Slot]]]:
        """The delivered slots, by circuit and binding."""
        slots: list[list[list[Slot]]] = [[[] for _ in group.shots] for group in self.groups]
        for plan, outcomes in deliveries:
            for number, (places, bindings) in plan.layouts.items():
                for row, copy in np.argwhere(bindings != UNUSED).tolist():
                    slots[number][bindings[row, copy]].append(Slot(places[copy], outcomes[number][row, copy]))
        return slots

    def outcomes(self, slots: list[list[list[Slot]]], rng: np.random.Generator) -> list[Ints]:
        """Each task's outcomes. Copies differ in their noise, so a binding's shots are shuffled together."""
        results = [np.empty((task.bindings, task.shots), np.int64) for task in self._tasks]
        for indices, bindings in zip(self._members, slots, strict=True):
            rows = (row for index in indices for row in results[index])
            for row, own in zip(rows, bindings, strict=True):
                row[:] = rng.permutation(np.concatenate([slot.outcomes for slot in own]))[: len(row)]
        return results


def _group(compiled: Compiled, tasks: Sequence[Task]) -> Group:
    columns = {name: np.concatenate([task.columns[name] for task in tasks]) for name in tasks[0].columns}
    return Group(compiled, columns, np.concatenate([np.full(task.bindings, task.shots) for task in tasks]))


def _description(circuit: QuantumCircuit) -> Iterator[object]:
    for gate in circuit.data:
        wires = [circuit.find_bit(wire).index for wire in (*gate.qubits, *gate.clbits)]
        if gate.is_standard_gate() or getattr(gate.operation, "definition", None) is None:
            angles = [str(p) if isinstance(p, ParameterExpression) else _rounded(p) for p in gate.params]
            yield gate.name, wires, angles
        else:
            yield wires, list(_description(gate.operation.definition))


def _rounded(numbers: object) -> bytes:
    """Another machine may differ in the last digits, or in the sign of a zero."""
    return np.asarray(np.round(np.asarray(numbers), 8) + 0.0).tobytes()
