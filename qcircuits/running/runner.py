"""From a backend's name or object to measured shots."""

import sys
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit
from qiskit.providers import BackendV2

from classical.arguments import flag
from classical.checks import Ints, one_of, resolve_seed
from classical.errors import InputError, option

from ..hardware import ANY_DEVICE, is_hardware
from ..recording import Executed, record
from .any_backend import BackendExecutor, RemoteBackend, is_remote
from .mitigation import Readout
from .requests import Executor, Provider, Request, Tally, Task, checked_task
from .transpiling import Cost, cost_of, for_simulator

Backend: TypeAlias = str | BackendV2 | Provider
EXACT = "exact"
MIN_CALIBRATION_SHOTS = 2048


class Runner:
    """Runs circuits on one backend. The same seed and requests give the same shots on local backends.

    An outcome is an integer whose bit k is classical bit k. With `mitigate`, each circuit's first job also
    measures the readout errors of its qubits, which `readout` then gives. Outcomes stay raw.

    >>> circuit = QuantumCircuit(2)
    >>> _ = circuit.x(0)
    >>> circuit.measure_all()
    >>> Runner("aer", seed=1).sample(circuit, 3).tolist()
    [[1, 1, 1]]
    """

    def __init__(self, backend: Backend = "aer", *, seed: int | None = None, mitigate: bool = False) -> None:
        self.seed, self.mitigates = resolve_seed(seed), flag("mitigate", mitigate)
        self._tally = Tally()
        self.executor = executor_for(backend, self.seed, self._tally)
        self.is_rehearsal = isinstance(backend, Provider) and backend.is_rehearsal
        # A stream of its own, so that callers may use the same seed for their own generators.
        self._rng = np.random.default_rng([self.seed, *b"shots"])
        self.kept: list[tuple[Readout, Ints]] = []
        """With `mitigate`, the readout errors and the outcomes of every request so far."""
        # These go by the `id` of a transpiled circuit, which the executor's cache keeps alive.
        self._executed: dict[int, Executed] = {}
        self._calibration_circuits: dict[int, list[QuantumCircuit]] = {}
        self._readouts: dict[int, Readout] = {}

    @property
    def name(self) -> str:
        """The backend's name, as results record it."""
        return self.executor.name

    @property
    def noisy(self) -> bool:
        """Whether its shots have noise."""
        return self.executor.noisy

    @property
    def queued(self) -> bool:
        """Whether each job waits in a queue, so that few large jobs beat many small ones."""
        return self.executor.queued

    @property
    def shots(self) -> int:
        """How many shots it has returned."""
        return self._tally.shots

    @property
    def jobs(self) -> int:
        """How many jobs have run."""
        return self.executor.jobs

    def run(self, requests: Sequence[Request]) -> list[Ints]:
        """For each request, outcomes of shape (bindings, shots), from as few jobs as the backend allows."""
        tasks = [checked_task(request, self.executor) for request in requests]
        calibrations = self._calibrations(tasks) if self.mitigates else {}
        further = [task for pair in calibrations.values() for task in pair]
        answers = self.executor.execute([*tasks, *further], self._rng)
        outcomes, readings = answers[: len(tasks)], iter(answers[len(tasks) :])
        for request, task in zip(requests, tasks, strict=True):
            self._note(request.circuit.name, task)
        for key, (first, _) in calibrations.items():
            measured = Readout.measured(next(readings), next(readings), first.circuit.num_clbits)
            # A rehearsal's stand-in shots say nothing about the device.
            self._readouts[key] = Readout(*np.zeros_like(measured)) if self.is_rehearsal else measured
            self._executed[key].calibration_shots += 2 * first.shots
        if self.mitigates:
            self.kept += zip([self._readouts[id(task.circuit)] for task in tasks], outcomes, strict=True)
        self._tally.shots += sum(codes.size for codes in outcomes)
        return outcomes

    def readout(self, circuit: QuantumCircuit) -> Readout:
        """The measured readout errors of a circuit that has run with `mitigate`."""
        key = id(self.executor.transpile(circuit))
        if key not in self._readouts:
            raise InputError(f"The circuit {circuit.name!r} has not run on this runner with mitigate=True.")
        return self._readouts[key]

    def _calibrations(self, tasks: Sequence[Task]) -> dict[int, list[Task]]:
        """Two tasks for each new circuit. A real device drifts, so there each job has them."""
        calibrations = {}
        for task in tasks:
            key = id(task.circuit)
            if key not in self._calibration_circuits:
                self._calibration_circuits[key] = self.executor.calibration_circuits(task.circuit)
            if self.queued or key not in self._readouts:
                shots = max(task.shots, MIN_CALIBRATION_SHOTS)
                calibrations[key] = [
                    Task(circuit, shots, 1, {}, task.method) for circuit in self._calibration_circuits[key]
                ]
        return calibrations

    def _note(self, name: str, task: Task) -> None:
        values = None if task.bindings > 1 else {key: float(value) for key, [value] in task.columns.items()}
        if id(task.circuit) not in self._executed:
            placed = self.executor.as_run(task.circuit)
            self._executed[id(task.circuit)] = Executed(name, *placed, values, self.noisy)
            record(self._executed[id(task.circuit)])
        executed = self._executed[id(task.circuit)]
        executed.shots += task.shots * task.bindings
        if executed.values != values:
            executed.values = None

    def note_dropped(self, shots: int) -> None:
        """Tell a backend that reports on its quality how many shots were invalid."""
        self._tally.dropped += shots

    def sample(
        self, circuit: QuantumCircuit, shots: int, values: Mapping[str, ArrayLike] | None = None
    ) -> Ints:
        """`run`, for one circuit."""
        return self.run([Request(circuit, shots, values or {})])[0]


def open_runner(backend: Backend, seed: int, *, mitigate: bool = False) -> Runner | None:
    """A runner, or None for `exact`, where the caller uses the closed form and says so."""
    if not (isinstance(backend, str) and backend == EXACT):
        return Runner(backend, seed=seed, mitigate=mitigate)
    if flag("mitigate", mitigate):
        raise InputError(
            f"The backend exact reads no qubits, so {option('mitigate')} has nothing to correct. Use a "
            f"device model, hardware, or aer with {option('noise_model')}."
        )
    return None


def backend_name(runner: Runner | None) -> str:
    """The runner's name, or `exact` where there is none."""
    return EXACT if runner is None else runner.name


def circuit_cost(circuit: QuantumCircuit, runner: Runner | None) -> Cost:
    """The size of the circuit as it runs: routed on a device, or else in `u` and `cx` gates."""
    return cost_of(for_simulator(circuit) if runner is None else runner.executor.transpile(circuit))


def executor_for(backend: Backend, seed: int, tally: Tally) -> Executor:
    """The executor for a backend's name or object."""
    if isinstance(backend, Provider):
        return backend.executor(seed, tally)
    if is_hardware(backend):
        from ..hardware.ibm import IBM

        return IBM(backend).executor(seed, tally)
    if is_remote(backend):
        return RemoteBackend(backend).executor(seed, tally)
    return _other_executor(backend)


def _other_executor(backend: str | BackendV2) -> Executor:
    from qiskit_aer import AerSimulator, QasmSimulator

    from .aer import AerExecutor
    from .device_model import DeviceModelExecutor, device_model, device_models

    if isinstance(backend, str):
        if backend == "aer":
            return AerExecutor()
        if backend == EXACT:
            raise InputError("The backend exact is the closed form, which runs no circuit. Use aer here.")
        if backend not in device_models():
            one_of("backend", backend, ["aer", EXACT, ANY_DEVICE, "ibm_NAME", *device_models()])
        return DeviceModelExecutor(device_model(backend))
    if isinstance(backend, AerSimulator | QasmSimulator):
        return AerExecutor(backend)
    if not isinstance(backend, BackendV2):
        raise InputError(f"backend must be a name such as 'aer', or a Qiskit backend, not {backend!r}.")
    # Whoever holds one of IBM's device models has imported their slow package already.
    models = sys.modules.get("qiskit_ibm_runtime.fake_provider.fake_backend")
    if models and isinstance(backend, models.FakeBackendV2):
        return DeviceModelExecutor(backend)
    return BackendExecutor(backend)
