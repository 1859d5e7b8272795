"""How well the device ran each circuit: the ideal, a model of the device and the measured shots."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from classical.checks import Floats
from classical.statistics import hellinger_fidelity

from ..running.aer import sample
from ..running.device_model import noise_model
from ..running.requests import Task
from ..running.transpiling import Cost, cost_of, for_simulator
from .planning.batch import Compiled, Group, Slot

MAX_CIRCUITS = 6
MAX_BINDINGS = 12
MODEL_SHOTS = 8192
MAX_IDEAL_QUBITS = 16
# Gates × amplitudes × trajectories: a few seconds of Aer.
MAX_MODEL_WORK = 2e9
IMPOSSIBLE = 1e-14
SOURCES = ("ideal", "device_model", "hardware", "uniform_noise")
NoiseOfQubits = Callable[[tuple[int, ...]], NoiseModel]


class Score(NamedTuple):
    """How near one source of shots comes to the ideal circuit."""

    fidelity: float
    """Hellinger fidelity to the ideal distribution, averaged over the compared bindings."""
    impossible: float
    """The share of shots to which the ideal circuit gives no probability. Invalid shots are among them."""


class Quality(NamedTuple):
    """One circuit. A source that is too large to simulate is missing from `scores` and `distributions`."""

    name: str
    shots: int
    copies: int
    cost: Cost
    bindings: int
    scores: Mapping[str, Score]
    distributions: Mapping[str, Floats]
    """Of the first compared binding, which has the most shots."""
    remark: str | None = None
    """Why a source is missing, unless it is too large."""


class Binding(NamedTuple):
    """A value for each parameter, and the slots that ran with them."""

    values: Mapping[str, float]
    slots: Sequence[Slot]


@dataclass
class _Circuit:
    compiled: Compiled
    bindings: list[Binding]
    shots: int = 0
    copies: int = 0


class ShotSample:
    """Keeps a sample of each circuit's bindings, with the shots that they got."""

    def __init__(self) -> None:
        self._circuits: dict[int, _Circuit] = {}

    def add(self, groups: Sequence[Group], slots: list[list[list[Slot]]]) -> None:
        """Take in a finished batch. `slots` go by circuit and binding."""
        for group, own in zip(groups, slots, strict=True):
            order = np.argsort(-group.shots, kind="stable")
            kept = [
                Binding({name: float(column[index]) for name, column in group.columns.items()}, own[index])
                for index in order[_evenly_spaced(len(order), MAX_BINDINGS)]
            ]
            circuit = self._circuits.setdefault(id(group.compiled), _Circuit(group.compiled, kept))
            circuit.shots += int(group.shots.sum())
            circuit.copies = max(circuit.copies, len({slot.qubits[0] for each in own for slot in each}))

    def assess(self, target: Target | None) -> list[Quality]:
        """`target` is the device that gave all the shots, if one did."""
        wanted = [circuit for circuit in self._circuits.values() if not circuit.compiled.is_calibration]
        busiest = sorted(wanted, key=lambda circuit: -circuit.shots)[:MAX_CIRCUITS]
        noise = functools.cache(functools.partial(noise_model, target))
        return [_assess(circuit, target, noise) for circuit in busiest]


def _assess(circuit: _Circuit, target: Target | None, noise: NoiseOfQubits) -> Quality:
    logical, routed, compact, *_ = circuit.compiled
    bindings = circuit.bindings
    found = Quality(logical.name, circuit.shots, circuit.copies, cost_of(routed), len(bindings), {}, {})
    if max(logical.num_qubits, logical.num_clbits) > MAX_IDEAL_QUBITS:
        return found
    rng, size = np.random.default_rng(0), 2**logical.num_clbits
    rows: dict[str, list[Floats]] = {}
    amplitudes = 2**compact.circuit.num_qubits
    try:
        ideal = functools.partial(ideal_distribution, for_simulator(logical))
        rows = {
            "ideal": [ideal(binding.values) for binding in bindings],
            "hardware": [_shares([slot.outcomes for slot in each.slots], size) for each in bindings],
            "uniform_noise": [np.full(size, 1 / size)] * len(bindings),
        }
        used = {tuple(slot.qubits.tolist()) for binding in bindings for slot in binding.slots}
        if target is None or not all(_is_calibrated(compact.circuit, qubits, target) for qubits in used):
            found = found._replace(remark="The saved calibration does not cover the qubits that ran it.")
        elif (
            len(compact.circuit) * amplitudes * min(amplitudes, MODEL_SHOTS) * MAX_BINDINGS <= MAX_MODEL_WORK
        ):
            places = MAX_BINDINGS // len(bindings)
            rows["device_model"] = [
                _shares(_modelled(compact.circuit, binding, places, noise, rng), size) for binding in bindings
            ]
    except Exception as error:  # The shots are paid for, and no fault in a comparison may cost their result.
        found = found._replace(remark=f"Its simulation failed ({type(error).__name__}: {error}).")
    sources = [source for source in SOURCES if source in rows]
    return found._replace(
        scores={source: _score(rows["ideal"], rows[source]) for source in sources},
        distributions={source: rows[source][0] for source in sources},
    )


def _is_calibrated(circuit: QuantumCircuit, qubits: tuple[int, ...], target: Target) -> bool:
    """A resumed run may have used qubits that had no calibration when it began, or another routing."""
    return len(qubits) == circuit.num_qubits and all(
        tuple(qubits[circuit.find_bit(qubit).index] for qubit in gate.qubits) in target.get(gate.name, ())
        for gate in circuit.data
    )


def ideal_distribution(circuit: QuantumCircuit, values: Mapping[str, float]) -> Floats:
    """The probability of each outcome of a circuit that measures at its end."""
    bound = circuit.assign_parameters({parameter: values[parameter.name] for parameter in circuit.parameters})
    states = np.arange(2**circuit.num_qubits)
    codes = np.zeros_like(states)
    for gate in bound.data:
        if gate.name == "measure":
            qubit, clbit = bound.find_bit(gate.qubits[0]).index, bound.find_bit(gate.clbits[0]).index
            codes |= ((states >> qubit) & 1) << clbit
    probabilities = Statevector(bound.remove_final_measurements(inplace=False)).probabilities()
    return np.bincount(codes, probabilities, 2**circuit.num_clbits).astype(float)


def _modelled(
    circuit: QuantumCircuit, binding: Binding, places: int, noise: NoiseOfQubits, rng: np.random.Generator
) -> list[np.ndarray]:
    """About as many shots as the hardware gave, on some of the qubits that gave them."""
    slots = [binding.slots[index] for index in _evenly_spaced(len(binding.slots), places)]
    shots = min(sum(len(slot.outcomes) for slot in binding.slots), MODEL_SHOTS) // len(slots)
    columns = {name: np.array([value]) for name, value in binding.values.items()}
    task = Task(circuit, shots, 1, columns, "automatic")
    return [
        sample(AerSimulator(), task, rng, noise_model=noise(tuple(slot.qubits.tolist())))[0][0]
        for slot in slots
    ]


def _score(ideal: Sequence[Floats], rows: Sequence[Floats]) -> Score:
    figures = [
        (hellinger_fidelity(exact, row), row[exact < IMPOSSIBLE].sum())
        for exact, row in zip(ideal, rows, strict=True)
    ]
    return Score(*np.mean(figures, axis=0).round(10).tolist())


def _shares(outcomes: Sequence[np.ndarray], size: int) -> Floats:
    codes = np.concatenate(outcomes).astype(np.int64)
    return np.bincount(codes, minlength=size) / len(codes)


def _evenly_spaced(count: int, limit: int) -> list[int]:
    """At most so many of `count` indices, evenly spaced from the first to the last."""
    return [round(place) for place in np.linspace(0, count - 1, min(count, limit))]
