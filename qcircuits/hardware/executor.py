"""The executor behind a `Runner` on one of IBM's devices."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from qiskit import QuantumCircuit

from classical.checks import Ints
from classical.errors import InputError

from ..running.aer import is_dynamic
from ..running.requests import Task
from ..running.transpiling import CircuitCache, for_device
from .batch import Batch, Compiled
from .ibm import IBM
from .journal import Job, Origin
from .quality import Evidence, Quality


class DeviceName(str):
    """A device's name. Every result records it, and through it finds the jobs that gave its shots."""

    executor: "HardwareExecutor"

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class HardwareExecutor:
    """One call's use of an `IBM`."""

    noisy = True
    queued = True

    def __init__(self, hardware: IBM, seed: int) -> None:
        self.hardware, self.seed = hardware, seed
        name = DeviceName(hardware.device)
        name.executor = self
        self.name: str = name
        self.jobs = 0
        self.finished: list[Job] = []
        self.dropped = 0
        self.is_rehearsal = hardware.rehearsed is not None
        self.call: int | None = None
        self._batches = 0
        self._is_saved = hardware.command is not None
        self._compiled: dict[int, Compiled] = {}
        self._routed = CircuitCache(self._route)
        self._evidence = Evidence()

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        return self._routed(circuit)

    def _route(self, circuit: QuantumCircuit) -> QuantumCircuit:
        if is_dynamic(circuit):
            raise InputError(
                f"On hardware, a circuit may measure only at its end, without resets or control flow, and "
                f"{circuit.name!r} does more. Use a local backend for it."
            )
        target = self.hardware.target
        routed = for_device(circuit, target, self.name)
        # The cache keeps `routed` alive, so its id stays its own.
        self._compiled[id(routed)] = Compiled.of(circuit, routed, target, self.hardware.calibration.pause)
        return routed

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        if not tasks:
            return []
        batch = Batch(tasks, self._compiled)
        if self.hardware.rehearsed is not None:
            self.hardware.rehearsed.extend(self.hardware.plan(batch))
            return [_stand_in_shots(task) for task in tasks]
        digest = batch.digest()
        if self.call is None:
            self.call = self.hardware.calls.number(self.hardware.journal, digest, self.seed)
        jobs = self.hardware.fill(batch, Origin(self.call, self._batches, digest, self.seed))
        self._batches += 1
        self.finished += jobs
        self.jobs = len(self.finished)
        slots = batch.slots([job.delivery() for job in jobs])
        self._evidence.add(batch.groups, slots)
        return batch.outcomes(slots, rng)

    def claim_folder(self) -> Path | None:
        """Where to save this call's result: given out once, and never to a command, which saves its own."""
        was_saved, self._is_saved = self._is_saved, True
        return None if was_saved else self.hardware.folder / (f"call-{self.call + 1}" if self.call else "")

    @cached_property
    def quality(self) -> list[Quality]:
        """For the circuits that ran most, ideal and device model beside hardware. Ask after the last job."""
        return self._evidence.assess(self.hardware.target)


def _stand_in_shots(task: Task) -> Ints:
    """Every outcome in turn, as from a device that is all noise."""
    codes = np.arange(task.shots) & (2**task.circuit.num_clbits - 1)
    return np.broadcast_to(codes, (task.bindings, task.shots))
