"""The speed of learning on Aer, and the quality of its circuit on a device model."""

import time
from collections.abc import Iterator

import gymnasium
import numpy as np
from qiskit import transpile
from qiskit_aer import AerSimulator

from classical.grover import paper_phases
from classical.learning.actors import uniform_numbers
from classical.tasks.stepper import TableStepper
from classical.tasks.task import open_task
from qcircuits.grover import PHI1, PHI2, grover_circuit

from ...amplification.command import amplify
from ...learning.command import learn
from ...learning.learner import Learner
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
    own = learn(LAKE, rule=_QLearning(), episodes=episodes // 2, seed=0)
    rates = {"A user's rule in Python": _rate(own)}
    rates |= {f"Learner with {rule}": _learner_rate(rule, 25 * episodes) for rule in ("paper", "auto")}
    for name, rate in rates.items():
        detail = f"{rate:,.0f} decisions/s"
        yield Measurement(f"{name} on Aer, against that", rate / single, "×", at_least=50, detail=detail)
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


class _QLearning:
    """A user's rule in plain Python, whose best actions get 0.9."""

    def setup(self, states: int, actions: int, gamma: float, rng: np.random.Generator) -> None:
        self.values, self.gamma = [[0.0] * actions for _ in range(states)], gamma

    def mark(self, state: int, valid: list[int]) -> tuple[list[int], float]:
        values = self.values[state]
        best = max([values[action] for action in valid])
        return [action for action in valid if values[action] == best], 0.9

    def update(self, state: int, action: int, reward: float, next_state: int, terminated: bool) -> None:
        target = reward if terminated else reward + self.gamma * max(self.values[next_state])
        self.values[state][action] += 0.1 * (target - self.values[state][action])


def _learner_rate(rule: str, decisions: int) -> float:
    """`select` and `update` in a Python loop over the lake's tables, whose time counts too."""
    Learner(1, 1, rule=rule, backend="exact")  # This compiles the kernels.
    with open_task(LAKE) as task:
        assert task.tables is not None
        lake = TableStepper(task.tables, task.max_steps, uniform_numbers(np.random.default_rng(0)))
    start = time.perf_counter()
    learner, state = Learner(task.numbering.states, task.numbering.actions, rule=rule, seed=0), lake.reset()
    for _ in range(decisions):
        action = learner.select(state)
        reward, successor, terminated, truncated = lake.step(action)
        learner.update(state, action, reward, successor, terminated, truncated)
        state = lake.reset() if terminated or truncated else successor
    return decisions / (time.perf_counter() - start)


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
