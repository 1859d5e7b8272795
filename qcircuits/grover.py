"""Grover's iteration with a φ1 oracle and a φ2 diffusion (Rajagopal, Eq. 37–44), in two forms.

- register: Eq. 44 itself. The qubits hold the rank of an action among the valid ones, lowest bit first.
- flag: the same distribution from a far shallower circuit. The iteration runs on qubit 0 alone, which
  says whether the action is marked. One uniform register then picks among the marked actions, another
  among the rest.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Parameter
from qiskit.circuit.library import UniformSuperpositionGate

from classical.checks import Ints, one_of, whole_number
from classical.errors import InputError
from classical.grover import MAX_ITERATIONS, Choice, Schedule

FORMS = ("register", "flag")
NO_ACTION = -1
MAX_REGISTER_WORK = 2**18
PHI1, PHI2 = Parameter("phi1"), Parameter("phi2")


def grover_circuit(
    actions: int,
    marked: int | Iterable[int],
    *,
    valid: Iterable[int] | None = None,
    iterations: int = 1,
    form: str = "register",
    measure: bool = True,
) -> QuantumCircuit:
    """The circuit that amplifies the marked actions, with parameters `phi1` and `phi2`.

    `decode_actions` turns its outcomes into actions.

    >>> [parameter.name for parameter in grover_circuit(4, marked=[2]).parameters]
    ['phi1', 'phi2']
    """
    choice = Choice.of(actions, marked, valid)
    iterations = whole_number("iterations", iterations, 0, MAX_ITERATIONS)
    build = _flag_form if one_of("circuit", form, FORMS) == "flag" else _register_form
    circuit = build(choice, iterations)
    if measure:
        circuit.add_register(ClassicalRegister(circuit.num_qubits, "c"))
        circuit.measure(circuit.qubits, circuit.clbits)
    return circuit


def phase_values(schedule: Schedule) -> dict[str, float]:
    """The values of the circuit's parameters by name, in radians."""
    return {PHI1.name: schedule.phi1, PHI2.name: schedule.phi2}


def bound_grover(circuit: QuantumCircuit, schedule: Schedule) -> QuantumCircuit:
    """A copy with the schedule's phases. With no iterations, the circuit has no parameters to bind."""
    return circuit.assign_parameters({PHI1: schedule.phi1, PHI2: schedule.phi2}, strict=False)


def decode_actions(codes: Ints, choice: Choice, form: str = "register") -> Ints:
    """The action of each outcome, or `NO_ACTION` where noise has produced a code that is none."""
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
    if iterations * count > MAX_REGISTER_WORK:
        raise InputError(
            f"The register circuit takes at most {MAX_REGISTER_WORK // count:,} iterations on {count:,} "
            f"valid actions, not {iterations:,}. Use the flag circuit."
        )
    width = max(1, _width(count))
    prepare = _uniform(count, width)
    step = _phase_on(np.searchsorted(choice.valid, choice.marked).tolist(), PHI1, width)
    for part in (prepare.inverse(), _phase_on([0], PHI2, width), prepare):
        step.compose(part, inplace=True)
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
    for name, count in (("marked", len(choice.marked)), ("other", len(choice.unmarked))):
        if count > 1:
            register = QuantumRegister(_width(count), name)
            circuit.add_register(register)
            circuit.compose(_uniform(count, register.size), register, inplace=True)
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
