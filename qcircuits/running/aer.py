"""Sampling on Aer, around its traps."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from classical.checks import Ints
from classical.errors import InputError, RunError, option

from .aer_job import LONG_JOB_SECONDS, estimated_seconds, run_job
from .requests import Executor, Task
from .shots import fresh_seed, shuffled_outcomes
from .transpiling import CircuitCache, for_simulator, used_qubits
from .users_simulator import SimulatorCompiler

# Aer seeds the experiments of a job this far apart, and where it simulates shot by shot, each shot with
# the next seed. Beyond this many shots, bindings would share their samples.
SEED_SPACING = 2113
PACKED_QUBITS = 12
MAX_NOISY_SECONDS = 180
# Aer holds tens of kilobytes for each binding until its job ends.
BINDINGS_PER_JOB = 4096


def is_dynamic(circuit: QuantumCircuit) -> bool:
    """Whether Aer has to simulate each shot on its own."""
    measured: set[Any] = set()
    for gate in circuit.data:
        if gate.name == "measure":
            measured.update(gate.qubits)
        elif gate.name != "barrier" and (
            gate.name == "reset" or gate.is_control_flow() or not measured.isdisjoint(gate.qubits)
        ):
            return True
    return False


def side_by_side(circuit: QuantumCircuit, copies: int) -> QuantumCircuit:
    """Copies of a circuit on disjoint qubits and bits, the first copy lowest."""
    qubits, clbits = circuit.num_qubits, circuit.num_clbits
    packed = QuantumCircuit(copies * qubits, copies * clbits)
    for copy in range(copies):
        packed.compose(
            circuit,
            range(copy * qubits, (copy + 1) * qubits),
            range(copy * clbits, (copy + 1) * clbits),
            inplace=True,
        )
    return packed


def with_plain_parameters(task: Task) -> Task:
    """Evaluate each parameter expression once, and put a new parameter in its place.

    Aer would evaluate it slowly, and again for each use. It would also hash it, which Qiskit cannot do
    for an expression that cancels to a negative number.
    """
    circuit, columns = task.circuit.copy_empty_like(), dict(task.columns)
    circuit.global_phase = 0
    replacements: dict[str, Parameter] = {}

    def plain(angle: Any) -> Any:
        if not isinstance(angle, ParameterExpression) or angle.is_symbol():
            return angle
        if not (inputs := list(angle.parameters)):
            return float(angle)
        if (text := str(angle)) not in replacements:
            rows = zip(*(columns[parameter.name].tolist() for parameter in inputs), strict=True)
            values = [angle.bind_all(dict(zip(inputs, row, strict=True))) for row in rows]
            replacements[text] = Parameter(f"<expression {len(replacements)}>")
            columns[replacements[text].name] = np.real(values)
        return replacements[text]

    for gate in task.circuit.data:
        if gate.is_standard_gate() and gate.is_parameterized():
            gate = gate.replace(params=list(map(plain, gate.params)))
        circuit.append(gate, copy=False)
    return task._replace(circuit=circuit, columns=columns)


def _jobs(task: Task, batch: int) -> Iterator[tuple[QuantumCircuit, Any]]:
    """The circuit and the `parameter_binds` of each Aer job, with up to `batch` bindings in each."""
    circuit = task.circuit
    # Aer ignores `parameter_binds` in controlled gates, and runs a circuit once if it has no parameters.
    if (
        min(batch, task.bindings) == 1
        or not circuit.num_parameters
        or any(gate.is_parameterized() and len(gate.qubits) > 1 for gate in circuit.data)
    ):
        for row in range(task.bindings):
            values = [task.columns[parameter.name][row] for parameter in circuit.parameters]
            yield circuit.assign_parameters(values), None
        return
    task = with_plain_parameters(task)
    for first in range(0, task.bindings, batch):
        rows = slice(first, first + batch)
        yield task.circuit, [{p: task.columns[p.name][rows].tolist() for p in task.circuit.parameters}]


def sample(simulator: AerSimulator, task: Task, rng: np.random.Generator, **options: Any) -> tuple[Ints, int]:
    """The task's outcomes, of shape (bindings, shots), and the number of Aer jobs that gave them."""
    circuit = task.circuit
    shot_by_shot = bool(options.get("noise_model", simulator.options.noise_model)) or is_dynamic(circuit)
    seconds = estimated_seconds(len(circuit), used_qubits(circuit), task.shots, shot_by_shot=shot_by_shot)
    if shot_by_shot and task.shots > SEED_SPACING:
        batch = 1
    else:
        batch = int(np.clip(LONG_JOB_SECONDS / seconds, 1, BINDINGS_PER_JOB))
    outcomes, jobs = np.empty((task.bindings, task.shots), np.int64), 0
    rows = iter(outcomes)
    for bound, binds in _jobs(task, batch):
        own = {"parameter_binds": binds, "shots": task.shots, "seed_simulator": fresh_seed(rng)}
        answer = run_job(simulator, bound, options | own, seconds)
        if isinstance(answer, str):
            raise RunError(f"Aer could not run the circuit: {answer}")
        jobs += 1
        for counts in answer:
            next(rows)[:] = shuffled_outcomes({int(code, 16): count for code, count in counts.items()}, rng)
    return outcomes, jobs


def refuse_long_work(circuit: QuantumCircuit, shots: int) -> None:
    """Refuse a circuit that would take many minutes with noise, and say how many shots would do."""
    qubits = used_qubits(circuit)
    seconds = functools.partial(estimated_seconds, len(circuit), qubits, shot_by_shot=True)
    if seconds(shots) > MAX_NOISY_SECONDS:
        most = min(int(MAX_NOISY_SECONDS / seconds(1)), 2**qubits)
        fewer = f"{option('shots', most)} or fewer, " if most else ""
        raise InputError(
            f"With noise, {shots:,} shots of {len(circuit):,} gates on {qubits} joined qubits "
            f"would take many minutes to simulate. Use {fewer}a smaller circuit, or aer without noise."
        )


class AerExecutor(Executor):
    """Aer with no noise or with a model of noise on `u` and `cx` gates, or else a user's own simulator."""

    queued = False

    def __init__(self, simulator: AerSimulator | None = None, noise_model: NoiseModel | None = None) -> None:
        self._is_ours = simulator is None
        self._simulator = AerSimulator(noise_model=noise_model) if simulator is None else simulator
        self.name = "aer" if simulator is None else str(simulator.name)
        self.noisy = self._simulator.options.noise_model is not None
        self._has_gate_noise = noise_model is not None and "cx" in noise_model.noise_instructions
        self.jobs = 0
        self._transpiled = CircuitCache(for_simulator if simulator is None else SimulatorCompiler(simulator))
        self._packed: dict[tuple[int, int], QuantumCircuit] = {}

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """The circuit as this backend runs it."""
        return self._transpiled(circuit)

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        """For each task, outcomes of shape (bindings, shots)."""
        if self._has_gate_noise:
            for task in tasks:
                refuse_long_work(task.circuit, task.shots)
        return [self._sample_packed(task, rng) for task in tasks]

    def _sample_packed(self, task: Task, rng: np.random.Generator) -> Ints:
        """Aer's cost goes by the shot, so small circuits run as copies side by side."""
        circuit, copies = task.circuit, self._copies(task)
        if copies > 1:
            # The transpile cache keeps `circuit` alive, so its id stays its own.
            if (id(circuit), copies) not in self._packed:
                self._packed[id(circuit), copies] = side_by_side(circuit, copies)
            wide = task._replace(circuit=self._packed[id(circuit), copies], shots=-(-task.shots // copies))
        else:
            wide = task
        options = {"method": task.method} if self._is_ours else {}
        codes, jobs = sample(self._simulator, wide, rng, **options)
        self.jobs += jobs
        if copies == 1:
            return codes
        shifts = circuit.num_clbits * np.arange(copies)
        unpacked: Ints = codes[:, :, None] >> shifts
        unpacked &= (1 << circuit.num_clbits) - 1
        return unpacked.reshape(task.bindings, -1)[:, : task.shots]

    def _copies(self, task: Task) -> int:
        if self.noisy or not self._is_ours or task.method != "automatic" or is_dynamic(task.circuit):
            return 1
        # Keep the state smaller than the sample, or simulating it costs more than the shots saved.
        room = min(PACKED_QUBITS, task.shots.bit_length() - 3 - len(task.circuit).bit_length() // 4)
        return max(1, room // int(max(task.circuit.num_qubits, task.circuit.num_clbits)))
