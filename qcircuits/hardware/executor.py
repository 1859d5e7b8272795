"""The executors behind a `Runner` on one of IBM's devices: the real one, and the one that only prices."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from qiskit import QuantumCircuit

from classical.checks import Ints
from classical.errors import InputError

from ..running.aer import is_dynamic
from ..running.layout import moved
from ..running.mitigation import calibration_circuits
from ..running.requests import Executor, Placed, Provider, Tally, Task
from ..running.transpiling import CircuitCache
from .journal import DONE, Job, Origin
from .planning.batch import Batch, Compiled
from .planning.packing import JobPlan
from .planning.placement import CompactCircuit
from .quality import Quality, ShotSample
from .run import HardwareRun


class _DeviceExecutor:
    """Routes circuits for the run's device."""

    noisy = True
    queued = True

    def __init__(self, hardware: HardwareRun, seed: int) -> None:
        self.hardware, self.seed = hardware, seed
        self.name = hardware.device
        self.jobs = 0
        self._compiled: dict[int, Compiled] = {}
        self._places: dict[int, Sequence[Sequence[int]]] = {}
        self._routed = CircuitCache(self._route)

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        return self._routed(circuit)

    def calibration_circuits(self, transpiled: QuantumCircuit) -> list[QuantumCircuit]:
        """The two circuits that measure its readout errors. All three then run on one set of qubits."""
        own, calibration = self._compiled[id(transpiled)], self.hardware.calibration
        self._compiled[id(transpiled)] = own._replace(anchor=own.compact)
        forms = [calibration_circuits(each) for each in (own.logical, transpiled, own.compact.circuit)]
        for logical, routed, compact in zip(*forms, strict=True):
            seconds = calibration.pause + routed.estimate_duration(calibration.connected_target)
            placed = own.compact._replace(circuit=compact)
            self._compiled[id(routed)] = Compiled(logical, routed, placed, seconds, anchor=own.compact)
        return forms[1]

    def as_run(self, transpiled: QuantumCircuit) -> Placed:
        """Its first copy, on the qubits that the job gave it, or without a job on those of the routing."""
        routed_on, calibration = CompactCircuit.of(transpiled).physical_qubits, self.hardware.calibration
        copies = self._places.get(id(transpiled), [self._compiled[id(transpiled)].compact.physical_qubits])
        if len(copies[0]) != len(routed_on):  # The saved job was routed by another release.
            return Placed(transpiled, copies)
        physical = dict(zip(routed_on, copies[0], strict=True))
        return Placed(
            moved(transpiled, physical, max(calibration.target.num_qubits, 1 + max(copies[0]))), copies
        )

    def _note_places(self, batch: Batch, plans: Iterable[JobPlan]) -> None:
        for plan in plans:
            for number, layout in plan.layouts.items():
                self._places[id(batch.groups[number].compiled.routed)] = layout.places.tolist()

    def _route(self, circuit: QuantumCircuit) -> QuantumCircuit:
        if is_dynamic(circuit):
            raise InputError(
                f"On hardware, a circuit may measure only at its end, without resets or control flow, and "
                f"{circuit.name!r} does more. Use a local backend for it."
            )
        if not self.hardware.calibration.usable_qubits:
            raise self.hardware.unusable(f"{self.hardware.device} has no calibrated qubits.")
        compiled = Compiled.of(circuit, self.hardware.calibration, self.hardware.device)
        # The cache keeps the routed circuit alive, so its id stays its own.
        self._compiled[id(compiled.routed)] = compiled
        return compiled.routed


class HardwareExecutor(_DeviceExecutor):
    """One call's use of a run."""

    def __init__(self, hardware: HardwareRun, seed: int, tally: Tally) -> None:
        super().__init__(hardware, seed)
        self.tally = tally
        self.finished: list[Job] = []
        self.call: int | None = None
        self._batches = 0
        self._is_saved = hardware.command is not None
        self._sample = ShotSample()

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        """For each task, outcomes of shape (bindings, shots), from saved jobs or new ones."""
        if not tasks:
            return []
        batch = Batch(tasks, self._compiled)
        jobs = self.hardware.fill(batch, self.call, self._batches, self.seed)
        self.call = jobs[0].origin.call
        self._batches += 1
        self.finished += jobs
        self.jobs = len(self.finished)
        self.name = " and ".join(dict.fromkeys(job.device for job in self.finished))
        self._note_places(batch, [job.plan for job in jobs])
        slots = batch.slots([job.delivery() for job in jobs])
        self._sample.add(batch.groups, slots)
        return batch.outcomes(slots, rng)

    def claim_folder(self) -> Path | None:
        """Where to save this call's result: given out once, and never to a command, which saves its own."""
        was_saved, self._is_saved = self._is_saved, True
        return None if was_saved else self.hardware.folder / (f"call-{self.call + 1}" if self.call else "")

    @cached_property
    def quality(self) -> list[Quality]:
        """For the circuits that ran most, ideal and device model beside hardware. Ask after the last job."""
        has_moved = self.name != self.hardware.device
        return self._sample.assess(None if has_moved else self.hardware.calibration.target)


class Rehearsal(Provider):
    """A backend that plans the jobs of a run and submits none. Its shots are stand-ins."""

    is_rehearsal = True

    def __init__(self, hardware: HardwareRun) -> None:
        self.hardware = hardware
        self.plans: list[JobPlan] = []
        self._paid: dict[Origin, list[JobPlan]] = {}
        saved_jobs = [] if hardware.journal is None else hardware.journal.jobs
        stranded = {job.tag for job in hardware.stranded_jobs()}
        for job in saved_jobs:
            if (
                job.state in (DONE, None)
                and job.tag not in stranded
                and job.origin.call not in hardware.calls.taken
            ):
                self._paid.setdefault(job.origin, []).append(job.plan)

    def __str__(self) -> str:
        return str(self.hardware)

    def executor(self, seed: int, tally: Tally) -> Executor:
        """An executor that adds its jobs to `plans`."""
        return _RehearsalExecutor(self, seed)

    def add(self, batch: Batch) -> None:
        """Plan what the batch needs beyond the jobs that an interrupted call has left for it."""
        digest = batch.digest()
        origin = next((origin for origin in self._paid if origin.digest == digest), None)
        self.plans += self.hardware.plan(batch, [] if origin is None else self._paid.pop(origin))


class _RehearsalExecutor(_DeviceExecutor):
    def __init__(self, rehearsal: Rehearsal, seed: int) -> None:
        super().__init__(rehearsal.hardware, seed)
        self._rehearsal = rehearsal

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        batch, planned = Batch(tasks, self._compiled), len(self._rehearsal.plans)
        self._rehearsal.add(batch)
        self._note_places(batch, self._rehearsal.plans[planned:])
        return [_stand_in_shots(task) for task in tasks]


def _stand_in_shots(task: Task) -> Ints:
    """Every outcome in turn, as from a device that is all noise."""
    codes = np.arange(task.shots) & (2**task.circuit.num_clbits - 1)
    return np.broadcast_to(codes, (task.bindings, task.shots))
