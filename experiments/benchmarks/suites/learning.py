"""The speed of learning on Aer, and the quality of its circuit on a device model."""

from collections.abc import Iterator

import gymnasium
import numpy as np
from qiskit import transpile
from qiskit_aer import AerSimulator

from classical.grover import paper_phases
from qcircuits.grover import PHI1, PHI2, grover_circuit

from ...amplification.command import amplify
from ...learning.command import learn
from ...learning.result import LearnResult
from ..measurement import Measurement, best_time
from ..processes import run_python

LAKE = "FrozenLake8x8-v1"


def measure(quick: bool) -> Iterator[Measurement]:
    """Decisions per second beside one Aer job for each, and the circuits' fidelity."""
    episodes, seeds = (80, 1) if quick else (8000, 3)
    single = _single_job_rate(10 if quick else 500)
    yield Measurement(
        "One cached Aer job for each decision", single, "decisions/s", detail="the job alone, with no learner"
    )
    for rule, target in (("paper", 500), ("auto", 100)):
        on_aer, on_exact = (_median_rate(rule, episodes, backend, seeds) for backend in ("aer", "exact"))
        detail = f"{on_aer:,.0f} decisions/s; {on_exact:,.0f} on the closed form"
        yield Measurement(
            f"Rule {rule} on Aer, against that", on_aer / single, "×", at_least=target, detail=detail
        )
    stepped = learn(gymnasium.Wrapper(gymnasium.make(LAKE)), episodes=episodes // 8, seed=0)
    yield Measurement(
        "Rule auto through env.step, against that",
        _rate(stepped) / single,
        "×",
        detail=f"{_rate(stepped):,.0f} decisions/s",
    )
    command = ("-m", "qagents", "learn", "maze", "--episodes", "100", "--json")
    seconds = min(run_python(*command).seconds for _ in range(1 if quick else 3))
    yield Measurement(
        "A second run of learn, from start to finish", seconds, "s", at_most=3, detail="maze, 100 episodes"
    )
    for form, least in (("flag", 0.999), ("register", None)):
        fidelity, actions = min(
            (_fidelity(form, actions), actions) for actions in ([4] if quick else range(2, 17))
        )
        detail = f"{fidelity:.5f} at {actions} actions, the lowest of 2 to 16; invalid shots count against it"
        yield Measurement(
            f"Fidelity of the {form} form on fake_kingston", fidelity, at_least=least, detail=detail
        )


def _rate(result: LearnResult) -> float:
    return float(result.steps.sum() / result.seconds)


def _median_rate(rule: str, episodes: int, backend: str, seeds: int) -> float:
    results = [learn(LAKE, rule=rule, episodes=episodes, backend=backend, seed=seed) for seed in range(seeds)]
    return float(np.median([_rate(result) for result in results]))


def _single_job_rate(decisions: int) -> float:
    simulator = AerSimulator()
    circuit = transpile(grover_circuit(4, 0), basis_gates=["u", "cx"], optimization_level=3)
    phi1, phi2 = paper_phases(0.9)

    def decide() -> None:
        for _ in range(decisions):
            simulator.run(
                circuit, parameter_binds=[{PHI1: [phi1], PHI2: [phi2]}], shots=1
            ).result().get_counts()

    return decisions / best_time(decide)


def _fidelity(form: str, actions: int) -> float:
    return amplify(
        actions, 1, probability=0.9, circuit=form, shots=100_000, backend="fake_kingston", seed=0
    ).fidelity
