"""The jobs and estimated QPU seconds of two runs that must fit IBM's free plan. Nothing contacts IBM."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from qiskit import QuantumCircuit

from classical.checks import Ints
from classical.wording import counted
from qcircuits.hardware.planning.batch import Batch, Compiled
from qcircuits.hardware.planning.calibration import Calibration
from qcircuits.hardware.planning.packing import JobPlan
from qcircuits.running.device_model import DeviceModelExecutor, device_model
from qcircuits.running.requests import Executor, Provider, Tally, Task

from ...assignment.command import assign
from ...learning.command import learn
from ..measurement import Measurement


class PricedModel(DeviceModelExecutor, Provider):
    """A device model that is treated as queued, and plans each batch as hardware would."""

    queued = True

    def __init__(self, name: str) -> None:
        super().__init__(device_model(name))
        self.plans: list[JobPlan] = []
        self._calibration = Calibration.of(device_model(name))
        self._compiled: dict[int, Compiled] = {}

    def executor(self, seed: int, tally: Tally) -> Executor:
        """This model, with no plans yet."""
        self.plans = []
        return self

    def transpile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        """Route the circuit for the model, and also compile it as hardware would."""
        routed = super().transpile(circuit)
        if id(routed) not in self._compiled:
            self._compiled[id(routed)] = Compiled.of(circuit, self._calibration, self.name)
        return routed

    def execute(self, tasks: Sequence[Task], rng: np.random.Generator) -> list[Ints]:
        """Record the jobs that hardware would need, and sample the model."""
        self.plans += Batch(tasks, self._compiled).plan(self._calibration)
        return super().execute(tasks, rng)


def measure(quick: bool) -> Iterator[Measurement]:
    """The jobs and the QPU seconds of each run on each device model."""
    seeds, episodes, runs = (1, 20, 1) if quick else (10, 1000, 10)
    workloads: dict[str, Callable[..., object]] = {
        f"Maze, {episodes:,} episodes": partial(learn, "maze", rule="auto", episodes=episodes),
        f"Case I, approach2, {counted(runs, 'run')}": partial(
            assign, case="I", method="approach2", runs=runs
        ),
    }
    for device in ("fake_kingston",) if quick else ("fake_kingston", "fake_fez", "fake_miami"):
        model = PricedModel(device)
        for name, run in workloads.items():
            jobs, seconds = [], []
            for seed in range(seeds):
                run(backend=model, seed=seed)
                jobs.append(len(model.plans))
                seconds.append(sum(plan.seconds for plan in model.plans))
            label, detail = f"{name}, on {device}", f"the worst of {seeds} seeds; mean"
            yield Measurement(f"{label}: jobs", max(jobs), at_most=3, detail=f"{detail} {np.mean(jobs):.1f}")
            yield Measurement(
                f"{label}: estimated QPU time",
                max(seconds),
                "s",
                at_most=30,
                detail=f"{detail} {np.mean(seconds):.1f}",
            )
