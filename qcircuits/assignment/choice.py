"""The agents' joint choice of targets (Rajagopal, Eq. 189–198), as circuits in three forms."""

import functools
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit

from classical.assignment.dissertation.choice import (
    MAX_CHOICE_AGENTS,
    assignment_probabilities,
    checked_acceptance,
    follow_coins,
    permutations,
)
from classical.assignment.posterior import INVALID
from classical.checks import Floats, Ints, one_of, whole_number
from classical.errors import InputError

from ..running import Request, Runner
from ..running.aer import SEED_SPACING
from .multiplexer import ANGLES
from .pairs import GAMMA, chained_angles, chained_circuit, pair_circuit, pair_outcomes
from .rank import rank_angles, rank_circuit, rank_indices
from .swap import swap_angles, swap_assignments, swap_circuit

BUILDERS = {"swap": swap_circuit, "rank": rank_circuit, "chained": chained_circuit}
MAX_BUILT_AGENTS = {"swap": 32, "rank": 8, "chained": MAX_CHOICE_AGENTS}
MAX_RUN_AGENTS = {"swap": 7, "rank": 7, "chained": MAX_CHOICE_AGENTS}
MAX_STATEVECTOR_AGENTS = 4
MAX_NOISY_RANK_AGENTS = 6
BATCH_SHOTS = 8_000_000
MANY_PAIRS = 100


def target_choice_circuit(agents: int, form: str = "swap", *, measure: bool = True) -> QuantumCircuit:
    """The circuit whose measurement gives each agent a different target, with the parameters `theta`.

    `swap` and `rank` are one entangled state. `chained` is separate pair states, decoded classically.

    >>> circuit = target_choice_circuit(2)
    >>> bound = circuit.assign_parameters(target_choice_angles([[0.3, 0.7], [0.7, 0.3]]))
    >>> bound.num_qubits, bound.num_parameters
    (3, 0)
    """
    _check_size(agents, form, MAX_BUILT_AGENTS)
    return BUILDERS[form](agents, measure)


def target_choice_angles(probabilities: ArrayLike, form: str = "swap") -> Floats:
    """The values of `theta` at which agent a accepts a free target j with `probabilities[a][j]`."""
    acceptance = checked_acceptance(probabilities)
    agents = len(acceptance)
    _check_size(agents, form, MAX_BUILT_AGENTS)
    if form == "rank":
        return rank_angles(assignment_probabilities(acceptance, permutations(agents)), agents)
    return swap_angles(acceptance) if form == "swap" else chained_angles(acceptance)


def choose_form(agents: int, form: str | None, *, noisy: bool) -> str:
    """The form asked for if it can run, or else one entangled state as far as the backend can hold one."""
    if form is not None:
        _check_size(agents, form, MAX_RUN_AGENTS)
        if noisy and form == "rank" and agents > MAX_NOISY_RANK_AGENTS:
            raise InputError(
                f"With noise, the circuit rank is limited to {MAX_NOISY_RANK_AGENTS} agents, not {agents}: "
                "it would need tens of thousands of two-qubit gates. Use chained, or the backend aer."
            )
        return form
    if agents <= MAX_STATEVECTOR_AGENTS:
        return "rank" if noisy else "swap"
    return "chained" if noisy or agents > MAX_RUN_AGENTS["rank"] else "rank"


def measure_assignments(acceptance: Floats, form: str, shots: int, runner: Runner) -> Iterator[Ints]:
    """Batches of measured assignments, one a row. Invalid shots are left out."""
    agents, angles = len(acceptance), target_choice_angles(acceptance, form)
    batch = shots if runner.queued else BATCH_SHOTS // agents
    if form == "chained" and runner.noisy and not runner.queued and len(angles) > MANY_PAIRS:
        batch = SEED_SPACING  # With more shots, each noisy pair would need a job of its own.
    measure = _measure_pairs if form == "chained" else functools.partial(_measure_state, form)
    for first in range(0, shots, batch):
        yield measure(agents, angles, min(batch, shots - first), runner)


def _measure_state(form: str, agents: int, angles: Floats, shots: int, runner: Runner) -> Ints:
    circuit, method = target_choice_circuit(agents, form), "automatic"
    if form == "swap" and agents > MAX_STATEVECTOR_AGENTS and not runner.noisy:
        # Aer moves qubits down the chain to join them. In reverse order, that is ten times faster.
        mirror = QuantumCircuit(circuit.num_qubits, circuit.num_clbits)
        circuit, method = mirror.compose(circuit, mirror.qubits[::-1]), "matrix_product_state"
    ((codes,),) = runner.run([Request(circuit, shots, {ANGLES: angles}, method)])
    if form == "swap":
        return swap_assignments(codes, agents)
    indices = rank_indices(codes, agents)
    valid: Ints = permutations(agents)[indices[indices != INVALID]]
    return valid


def _measure_pairs(agents: int, angles: Floats, shots: int, runner: Runner) -> Ints:
    circuit = pair_circuit()
    group = len(angles) if runner.queued else BATCH_SHOTS // shots
    # Pairs are independent, so each drops its own invalid shots. Dropping only the chains that meet one
    # would favour the assignments that consult few pairs.
    tosses = [
        pair_outcomes(codes).astype(bool)
        for first in range(0, len(angles), group)
        for codes in runner.sample(circuit, shots, {GAMMA: angles[first : first + group]})
    ]
    usable = min(map(len, tosses))
    coins = np.array([row[:usable] for row in tosses]).reshape(agents - 1, agents - 1, usable)
    return follow_coins(agents, usable, lambda agent: coins[agent])


def _check_size(agents: int, form: str, limits: dict[str, int]) -> None:
    one_of("circuit", form, BUILDERS)
    if whole_number("agents", agents, 2, MAX_CHOICE_AGENTS) > limits[form]:
        raise InputError(
            f"The circuit {form} is one entangled state, and is limited to {limits[form]} agents, "
            f"not {agents}. Use chained."
        )
