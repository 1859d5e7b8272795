"""Grover's iteration with a φ1 oracle and a φ2 diffusion (Rajagopal, Eq. 37–44), in two forms.

- register: Eq. 44 itself. The qubits hold the rank of an action among the valid ones, lowest bit first.
- flag: the same distribution from a far shallower circuit. The iteration runs on qubit 0 alone, which
  says whether the action is marked. One uniform register then picks among the marked actions, another
  among the rest.

A prior replaces each uniform superposition. With a user's oracle, the register holds the action itself.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Parameter
from qiskit.circuit.library import UniformSuperpositionGate

from classical.checks import Floats, Ints, one_of, whole_number
from classical.errors import InputError
from classical.grover import MAX_ITERATIONS, Choice, Schedule

from .assignment.multiplexer import gate_angles, multiplex, rotation_for

FORMS = ("register", "flag")
NO_ACTION = -1
MAX_REGISTER_WORK = 2**18
MAX_SEARCH_GATES = 1_000_000
PHI1, PHI2 = Parameter("phi1"), Parameter("phi2")


def grover_circuit(
    actions: int,
    marked: int | Iterable[int],
    *,
    valid: Iterable[int] | None = None,
    weights: ArrayLike | None = None,
    iterations: int = 1,
    form: str = "register",
    measure: bool = True,
) -> QuantumCircuit:
    """The circuit that amplifies the marked actions, with parameters `phi1` and `phi2`.

    `decode_actions` turns its outcomes into actions.

    >>> [parameter.name for parameter in grover_circuit(4, marked=[2]).parameters]
    ['phi1', 'phi2']
    """
    choice = Choice.of(actions, marked, valid, weights)
    iterations = whole_number("iterations", iterations, 0, MAX_ITERATIONS)
    build = _flag_form if one_of("circuit", form, FORMS) == "flag" else _register_form
    circuit = build(choice, iterations)
    if measure:
        circuit.add_register(ClassicalRegister(circuit.num_qubits, "c"))
        circuit.measure(circuit.qubits, circuit.clbits)
    return circuit


def search_circuit(oracle: QuantumCircuit, prior: Floats, iterations: int) -> QuantumCircuit:
    """Grover's search with an oracle that flips its last qubit, from a prior of shape (actions,).

    Nothing but the oracle says which actions are marked. Each iteration runs it, turns its last qubit by
    `phi1`, runs it backwards, and applies the diffusion with `phi2`. An outcome is the action itself.
    """
    iterations = whole_number("iterations", iterations, 0, MAX_ITERATIONS)
    width = max(1, _width(len(prior)))
    prepare = _superposition(prior, width)
    if iterations * (gates := 2 * (len(oracle) + len(prepare) + width)) > MAX_SEARCH_GATES:
        raise InputError(
            f"With about {gates:,} gates in each, a search takes at most {MAX_SEARCH_GATES // gates:,} "
            f"iterations, not {iterations:,}."
        )
    action, output = QuantumRegister(width, "action"), QuantumRegister(1, "out")
    ancillas = [QuantumRegister(count, "ancilla")] if (count := oracle.num_qubits - width - 1) else []
    circuit = QuantumCircuit(action, *ancillas, output, ClassicalRegister(width, "c"), name="grover_oracle")
    query, undo, diffusion = oracle.to_gate(), oracle.inverse().to_gate(), _diffusion(prepare)
    circuit.compose(prepare, action, inplace=True)
    for _ in range(iterations):
        circuit.append(query, circuit.qubits, copy=False)
        circuit.p(PHI1, output)
        circuit.append(undo, circuit.qubits, copy=False)
        circuit.compose(diffusion, action, inplace=True)
    circuit.measure(action, circuit.clbits)
    return circuit


def phase_values(schedule: Schedule) -> dict[str, float]:
    """The values of the circuit's parameters by name, in radians."""
    return {PHI1.name: schedule.phi1, PHI2.name: schedule.phi2}


def bound_grover(circuit: QuantumCircuit, schedule: Schedule) -> QuantumCircuit:
    """A copy with the schedule's phases. With no iterations, the circuit has no parameters to bind."""
    return circuit.assign_parameters({PHI1: schedule.phi1, PHI2: schedule.phi2}, strict=False)


def decode_actions(codes: Ints, choice: Choice, form: str = "register") -> Ints:
    """The action of each outcome, or `NO_ACTION` where noise has produced a code that is none.

    `form` is that of `grover_circuit`, or `oracle` for `search_circuit`.
    """
    if form == "oracle":
        return np.where(np.isin(codes, choice.valid), codes, NO_ACTION)
    if form == "register":
        return _labels(choice.valid, max(1, _width(len(choice.valid)))).take(codes)
    width = _width(len(choice.marked))
    if_marked = _labels(choice.marked, width)[(codes >> 1) & (2**width - 1)]
    if_unmarked = _labels(choice.unmarked, _width(len(choice.unmarked)))[codes >> (1 + width)]
    actions: Ints = np.where(codes & 1, if_marked, if_unmarked)
    return actions


def _width(count: int) -> int:
    return max(count - 1, 0).bit_length()


def _labels(actions: Sequence[int], width: int) -> Ints:
    labels = np.full(2**width, NO_ACTION, np.int64)
    labels[: len(actions)] = actions
    return labels


def _superposition(weights: Floats, width: int) -> QuantumCircuit:
    """Amplitudes in proportion to √weights on the first codes: each qubit is turned given those below it."""
    if (weights == weights[0]).all():
        return _uniform(len(weights), width)
    circuit, padded = QuantumCircuit(width), np.pad(weights, (0, 2**width - len(weights)))
    for qubit in range(width):
        zero, one = padded.reshape(-1, 2, 2**qubit).sum(axis=0)
        multiplex(circuit, range(qubit), qubit, iter(gate_angles(rotation_for(one, zero))))
    return circuit


def _diffusion(prepare: QuantumCircuit) -> QuantumCircuit:
    """Eq. 38, up to a global phase: the phase `phi2` on the state that `prepare` makes."""
    return prepare.inverse().compose(_phase_on([0], PHI2, prepare.num_qubits)).compose(prepare)


def _uniform(count: int, width: int) -> QuantumCircuit:
    """Equal amplitudes on the codes below `count`."""
    circuit = QuantumCircuit(width)
    if count == 2**width:
        circuit.h(range(width))
    elif count > 1:
        circuit.compose(UniformSuperpositionGate(count, width).definition, inplace=True)
    return circuit


def _register_form(choice: Choice, iterations: int) -> QuantumCircuit:
    """Eq. 45, and then the oracle of Eq. 43 and the diffusion of Eq. 38 in turn, up to a global phase."""
    count = len(choice.valid)
    work = count if choice.weights is None else 4 * count
    if iterations * work > MAX_REGISTER_WORK:
        raise InputError(
            f"The register circuit takes at most {MAX_REGISTER_WORK // work:,} iterations on {count:,} "
            f"valid actions, not {iterations:,}. Use the flag circuit."
        )
    width = max(1, _width(count))
    prepare = _superposition(choice.prior[list(choice.valid)], width)
    step = _phase_on(np.searchsorted(choice.valid, choice.marked).tolist(), PHI1, width)
    step.compose(_diffusion(prepare), inplace=True)
    circuit = QuantumCircuit(QuantumRegister(width, "action"), name="grover_register")
    for part in [prepare] + [step] * iterations:
        circuit.compose(part, inplace=True)
    return circuit


def _flag_form(choice: Choice, iterations: int) -> QuantumCircuit:
    circuit = QuantumCircuit(QuantumRegister(1, "flag"), name="grover_flag")
    angle = 2 * math.asin(math.sqrt(choice.share))
    circuit.ry(angle, 0)
    for _ in range(iterations):
        circuit.p(PHI1, 0)
        circuit.ry(-angle, 0)
        circuit.p(-PHI2, 0)  # φ2 on |0⟩, up to a global phase.
        circuit.ry(angle, 0)
    for name, group in (("marked", choice.marked), ("other", choice.unmarked)):
        if len(group) > 1:
            register = QuantumRegister(_width(len(group)), name)
            circuit.add_register(register)
            circuit.compose(_superposition(choice.prior[list(group)], register.size), register, inplace=True)
    return circuit


def _phase_on(codes: Sequence[int], phase: Parameter, width: int) -> QuantumCircuit:
    """Multiply the amplitudes of these codes by exp(i·phase), up to a global phase."""
    if len(codes) > 2:
        return _phase_by_parities(codes, phase, width)
    circuit = QuantumCircuit(width)
    for code in codes:
        zeros = [qubit for qubit in range(width) if not code >> qubit & 1]
        for qubit in zeros:
            circuit.x(qubit)
        if width == 1:
            circuit.p(phase, 0)
        else:
            circuit.mcp(phase, list(range(width - 1)), width - 1)
        for qubit in zeros:
            circuit.x(qubit)
    return circuit


def _phase_by_parities(codes: Sequence[int], phase: Parameter, width: int) -> QuantumCircuit:
    """A phase on each parity of the qubits, in Gray-code order: under 2^width CX, however many codes."""
    circuit = QuantumCircuit(width)
    chosen = np.array(codes)
    for top in range(width):
        for step in range(2**top):
            subset = 2**top | (step ^ step >> 1)
            walsh = len(codes) - 2 * int((np.bitwise_count(chosen & subset) & 1).sum())
            if walsh:
                circuit.p(-2 * walsh / 2**width * phase, top)
            if top:
                changing = ((step + 1) & -(step + 1)).bit_length() - 1
                circuit.cx(min(changing, top - 1), top)
    return circuit
