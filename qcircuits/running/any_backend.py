"""Any other Qiskit backend, through its `run` method. One that is not a local simulator needs consent."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import TypeGuard

import numpy as np
from qiskit import QuantumCircuit
from qiskit.providers import BackendV2
from qiskit.result import Counts

from classical.checks import Ints
from classical.errors import InputError, RunError
from classical.wording import counted

from ..hardware import is_hardware
from ..hardware.consent import Console, Question, check_switches, refuse_in_rehearsal
from .requests import Executor, Provider, Tally, Task
from .shots import fresh_seed, shuffled_outcomes
from .transpiling import CircuitCache, for_device

LOCAL_MODULES = ("qiskit.providers.", "qiskit_aer.", "qiskit_ibm_runtime.fake_provider.")
# Outcomes too rare to round to one count may together make up this share of the shots.
MAX_ROUNDED_SHARE = 0.1


def is_remote(backend: object) -> TypeGuard[BackendV2]:
    """Whether this is another vendor's backend that may cost money: any that is not known to run here.

    A simulator's name or options prove nothing, because simulators in the cloud are billed too.
    """
    if not isinstance(backend, BackendV2) or is_hardware(backend):
        return False
    from qiskit_aer import AerSimulator

    is_known = isinstance(backend, AerSimulator) or type(backend).run.__module__.startswith(LOCAL_MODULES)
    return not (is_known or (_configured(backend, "local") and _configured(backend, "simulator")))


class RemoteBackend(Provider):
    """Another vendor's Qiskit backend, under one consent for all the calls that get this object.

    Before its first job, the work is shown and a confirmation is asked, unless `yes` is set.

    >>> qagents.game("different-targets", backend=RemoteBackend(backend, yes=True))  # doctest: +SKIP
    """

    console = Console()

    def __init__(self, backend: BackendV2, *, yes: bool = False) -> None:
        if is_hardware(backend) or not isinstance(backend, BackendV2):
            raise InputError(f"backend must be a Qiskit backend, not {backend!r}. IBM's take qagents.IBM.")
        check_switches(yes=yes)
        self.backend, self._has_consent = backend, yes

    def executor(self, seed: int, tally: Tally) -> Executor:
        """An executor that asks this object for consent."""
        return BackendExecutor(self.backend, self)

    def approve(self, jobs: int, shots: int) -> None:
        """Ask for consent, once."""
        refuse_in_rehearsal()
        if not self._has_consent:
            cost = (
                f"{self.backend.name} is not a local simulator, and may cost money. The next step takes "
                f"{shots:,} shots in {counted(jobs, 'job')}. More may follow, and no budget applies."
            )
            remedy = (
                f"{self.backend.name} may cost money, so it needs a confirmation. In a script, pass "
                "backend=qagents.RemoteBackend(..., yes=True)."
            )
            self.console.tell(cost)
            self.console.confirm(Question(f"Submit to {self.backend.name}?", cost, remedy))
            self._has_consent = True


class BackendExecutor(Executor):
    """Binds circuits itself, and assumes of the backend only `run` and counts."""

    noisy = True

    def __init__(self, backend: BackendV2, remote: RemoteBackend | None = None) -> None:
        self.name = str(backend.name)
        self.jobs = 0
        self.queued = remote is not None
        self._backend, self._remote = backend, remote
        self._is_seeded = hasattr(backend.options, "seed_simulator")
        self._max_shots = _max_shots(backend)
        self._transpiled = CircuitCache(lambda circuit: for_device(circuit, backend.target, self.name))

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """The circuit as this backend runs it."""
        return self._transpiled(circuit)

    def calibration_circuits(self, transpiled: QuantumCircuit) -> list[QuantumCircuit]:
        """The two circuits that measure its readout errors, in the backend's gates and on the same qubits."""
        in_place = {"optimization_level": 0, "layout_method": "trivial"}
        circuits = super().calibration_circuits(transpiled)
        return [for_device(circuit, self._backend.target, self.name, **in_place) for circuit in circuits]

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        """For each task, outcomes of shape (bindings, shots)."""
        if tasks and self._remote is not None:
            jobs = sum(
                len(self._split_shots(task)) * math.ceil(task.bindings / self._circuits_per_job(task))
                for task in tasks
            )
            self._remote.approve(jobs, sum(task.shots * task.bindings for task in tasks))
        return [self._sample(task, rng) for task in tasks]

    def _split_shots(self, task: Task) -> list[int]:
        """The task's shots in nearly equal parts, none above the backend's limit."""
        parts = math.ceil(task.shots / (self._max_shots or task.shots))
        return [(task.shots + part) // parts for part in range(parts)]

    def _circuits_per_job(self, task: Task) -> int:
        """Circuits in one job. A simulator may be Aer in disguise, whose experiments can share samples."""
        return 1 if self._is_seeded else self._backend.max_circuits or task.bindings

    def _sample(self, task: Task, rng: np.random.Generator) -> Ints:
        circuit, batch = task.circuit, self._circuits_per_job(task)
        bound = [
            circuit.assign_parameters({each: task.columns[each.name][row] for each in circuit.parameters})
            for row in range(task.bindings)
        ]
        rows: list[list[Ints]] = [[] for _ in bound]
        for first, shots in itertools.product(range(0, len(bound), batch), self._split_shots(task)):
            circuits = bound[first : first + batch]
            seed = {"seed_simulator": fresh_seed(rng) % 2**31} if self._is_seeded else {}
            result = self._backend.run(circuits, shots=shots, **seed).result()
            self.jobs += 1
            for index in range(len(circuits)):
                counts = Counts(dict(result.get_counts(index))).int_outcomes()
                whole = self._whole_counts(counts, shots, circuit.num_clbits)
                rows[first + index].append(shuffled_outcomes(whole, rng))
        return np.block(rows)

    def _whole_counts(self, counts: Mapping[int, float], shots: int, bits: int) -> dict[int, int]:
        """Some vendors round each outcome's probability times `shots`, so their counts miss that sum.

        Each outcome can be off by one. Within that, they are rounded anew, by largest remainders.
        """
        given = np.array(list(counts.values()), float)
        total = given.sum()
        if not total or abs(total - shots) > min(2**bits, max(len(given), MAX_ROUNDED_SHARE * shots)):
            raise RunError(f"{self.name} gave {total:,g} shots, not {shots:,}.")
        remainders, whole = np.modf(given * shots / total)
        whole[np.argsort(-remainders, kind="stable")[: shots - int(whole.sum())]] += 1
        return dict(zip(counts, whole.astype(int).tolist(), strict=True))


def _configured(backend: BackendV2, name: str) -> object:
    """A field of the configuration that some vendors have kept from Qiskit's first backends."""
    configuration = getattr(backend, "configuration", None)
    return getattr(configuration() if callable(configuration) else configuration, name, None)


def _max_shots(backend: BackendV2) -> int | None:
    """Qiskit has no one place for this limit."""
    allowed = backend.options.validator.get("shots")
    limits = [
        getattr(backend, "max_shots", None),
        getattr(backend.options, "max_shots", None),
        _configured(backend, "max_shots"),
        allowed[1] if isinstance(allowed, tuple) else None,
    ]
    known = [int(each) for each in limits if isinstance(each, int | np.integer) and each > 0]
    return min(known, default=None)
