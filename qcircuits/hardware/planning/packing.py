"""Turns wanted shots into as few jobs as IBM's limits allow.

All circuits of a job have one shot count. So a job is made of *slots*: one copy of a circuit, in one row of
parameter values, for that many shots. Each binding takes as many slots as it needs.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Parameter, ParameterVector

from classical.checks import Floats, Ints

MAX_EXECUTIONS = 10_000_000
MAX_JOB_SECONDS = 10_800
SUB_JOB_SECONDS = 2.0
SUB_JOB_EXECUTIONS = 100_000
# A further copy runs on worse qubits, so copies are added only until a circuit takes this long.
TARGET_CIRCUIT_SECONDS = 0.25
# About what one more row of values costs, counted in executions.
ROW_COST = 20
# The client rounds a twirled job up to whole randomisations. Multiples of this stay as they are.
TWIRLED_SHOTS = 64
MAX_RANDOMISATIONS = 32
REGISTER = "copies"
UNUSED = -1


class Limits(NamedTuple):
    """The most shots of a circuit and the most circuits that a device takes at once."""

    shots: int
    circuits: int


DEFAULT_LIMITS = Limits(100_000, 300)


class Demand(NamedTuple):
    """The shots still wanted of each binding of one circuit, where it can run, and one execution's time."""

    shots: Ints
    places: Ints
    seconds: float


class Layout(NamedTuple):
    """One circuit in a job: the qubits of each copy, and the binding in each row and copy, or `UNUSED`."""

    places: Ints
    bindings: Ints

    def still_lacking(self, wanted: Ints, shots: int) -> Ints:
        """What each binding lacks once every slot has given so many shots."""
        slots = np.bincount(self.bindings[self.bindings != UNUSED], minlength=len(wanted))
        return np.asarray(np.maximum(wanted - shots * slots, 0))


class JobPlan(NamedTuple):
    """One job: its circuits' layouts, the shots of each row, and what it costs and gives."""

    shots: int
    layouts: Mapping[int, Layout]
    """By the circuit's number in its batch."""
    seconds: float
    """The estimated QPU time."""
    samples: int
    """The wanted shots of logical circuits that the job gives."""
    sub_jobs: int = 1
    """Into how many parts IBM is expected to split the job. `seconds` includes the overhead of each."""

    @property
    def executions(self) -> int:
        """Shots times rows, over all its circuits."""
        return self.shots * sum(len(layout.bindings) for layout in self.layouts.values())


def plan_jobs(demands: Mapping[int, Demand], limits: Limits, *, twirling: bool) -> list[JobPlan]:
    """The jobs that meet each circuit's demand, with their estimated QPU seconds."""
    demands = {number: _with_needed_copies(demand) for number, demand in demands.items()}
    shots = _cheapest_shots(list(demands.values()), TWIRLED_SHOTS if twirling else 1, limits.shots)
    randomisations = min(shots // TWIRLED_SHOTS, MAX_RANDOMISATIONS) if twirling else 1
    lacking = {number: demand.shots for number, demand in demands.items()}
    plans = []
    overhead = SUB_JOB_SECONDS * max(randomisations / limits.circuits, shots / SUB_JOB_EXECUTIONS)
    for layouts in _split_into_jobs(demands, shots, overhead):
        seconds, samples, rows = 0.0, 0, 0
        for number, layout in layouts.items():
            rows += len(layout.bindings)
            seconds += shots * len(layout.bindings) * demands[number].seconds
            before, lacking[number] = lacking[number], layout.still_lacking(lacking[number], shots)
            samples += int((before - lacking[number]).sum())
        # IBM does not publish where it splits a job. The device's own limits are the best guide.
        sub_jobs = math.ceil(max(rows * randomisations / limits.circuits, rows * shots / SUB_JOB_EXECUTIONS))
        plans.append(JobPlan(shots, layouts, seconds + SUB_JOB_SECONDS * sub_jobs, samples, sub_jobs))
    return plans


def _split_into_jobs(demands: Mapping[int, Demand], shots: int, overhead: float) -> list[dict[int, Layout]]:
    """`overhead` is one row's share of the seconds that sub-jobs cost."""
    slowest = overhead / shots + max(demand.seconds for demand in demands.values())
    # Half of IBM's time limit leaves room for an estimate that is too low.
    rows_per_job = max(1, int(min(MAX_EXECUTIONS, MAX_JOB_SECONDS / 2 / slowest)) // shots)
    jobs: list[dict[int, Layout]] = []
    room = 0
    for number, demand in demands.items():
        places, rows = _layout(demand, shots)
        while len(rows):
            if not room:
                jobs.append({})
                room = rows_per_job
            jobs[-1][number] = Layout(places, rows[:room])
            rows, room = rows[room:], max(0, room - len(rows))
    return jobs


def _with_needed_copies(demand: Demand) -> Demand:
    copies = math.ceil(demand.shots.sum() * demand.seconds / TARGET_CIRCUIT_SECONDS)
    return demand._replace(places=demand.places[:copies])


def _cheapest_shots(demands: Sequence[Demand], step: int, max_shots: int) -> int:
    largest = max(int(demand.shots.max()) for demand in demands)
    sizes = np.concatenate([largest / np.arange(1, 200), np.geomspace(1, max_shots, 100)])
    sizes = np.unique(np.minimum(np.ceil(sizes / step), max_shots // step)).astype(np.int64) * step
    cost = np.zeros(len(sizes))
    for demand in demands:
        wanted, repeats = np.unique(demand.shots, return_counts=True)
        slots = np.ceil(wanted / sizes[:, None]) @ repeats
        cost += np.ceil(slots / len(demand.places)) * (sizes + ROW_COST) * demand.seconds
    return int(sizes[cost.argmin()])


def _layout(demand: Demand, shots: int) -> Layout:
    slots = np.repeat(np.arange(len(demand.shots)), (demand.shots + shots - 1) // shots)
    rows = math.ceil(len(slots) / len(demand.places))
    copies = math.ceil(len(slots) / rows)
    padded = np.pad(slots, (0, rows * copies - len(slots)), constant_values=UNUSED)
    return Layout(demand.places[:copies], padded.reshape(rows, copies))


def packed_circuit(
    circuit: QuantumCircuit, values: Floats, layout: Layout, qubits: int
) -> tuple[QuantumCircuit, Floats]:
    """Copies of the circuit on their qubits, each with parameters of its own, and their rows of values.

    `values` has a row for each binding, in the order of `circuit.parameters`.
    """
    copies, width, count = len(layout.places), circuit.num_clbits, circuit.num_parameters
    packed = QuantumCircuit(QuantumRegister(qubits, "q"), ClassicalRegister(copies * width, REGISTER))
    angles = ParameterVector("p", copies * count)
    rows = values[layout.bindings].reshape(len(layout.bindings), copies * count)
    if not count:
        # The client runs a circuit without parameters once, however many rows it has. This gate does nothing.
        packed.rz(Parameter("repeat"), int(layout.places[0, 0]))
        rows = np.zeros((len(rows), 1))
    for copy, place in enumerate(layout.places.tolist()):
        own = circuit.assign_parameters(angles[copy * count : (copy + 1) * count])
        packed.compose(own, place, range(copy * width, (copy + 1) * width), inplace=True)
    return packed, rows


def unpacked_outcomes(packed_bytes: np.ndarray, layout: Layout, width: int) -> np.ndarray:
    """From a register's big-endian bytes for each row and shot, to outcomes by row, copy and shot."""
    rows, copies = layout.bindings.shape
    kind = np.min_scalar_type(2**width - 1)
    outcomes = np.zeros((rows, copies, packed_bytes.shape[-2]), kind)
    for bit in range(copies * width):
        copy, place = divmod(bit, width)
        outcomes[:, copy] |= (packed_bytes[..., -1 - bit // 8] >> bit % 8 & 1).astype(kind) << place
    return outcomes
