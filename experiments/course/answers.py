"""From what a student passes to a check to the data that is recorded: numbers, or OpenQASM."""

import functools
import math
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit.exceptions import QiskitError
from qiskit.transpiler import PassManager
from qiskit.transpiler.preset_passmanagers import generate_translation_passmanager

from classical.checks import finite_array
from classical.errors import InputError

from .programs import Gate, Program, refuse_oversize
from .questions import MAX_NUMBERS

_IDLE = ("barrier", "delay")


class ComplexAnswerError(InputError):
    """No exercise asks for complex numbers. `Question.why_not_complex` says why not."""


def as_data(answer: Any) -> str | list[float] | None:
    """None means unanswered: the `...` or the empty circuit with which an exercise starts."""
    if isinstance(answer, Instruction):
        gate, answer = answer, QuantumCircuit(answer.num_qubits, answer.num_clbits)
        answer.append(gate, answer.qubits, answer.clbits)
    if isinstance(answer, QuantumCircuit):
        program = flattened(answer)
        return program.qasm() if program.gates else None
    parts = answer if isinstance(answer, list | tuple) else [answer]
    if not parts or any(part is None or part is ... for part in parts):
        return None
    return _numbers(answer)


def flattened(circuit: QuantumCircuit) -> Program:
    """The circuit in U and CX gates, without its final measurements."""
    refuse_oversize(circuit.num_qubits, len(circuit))
    if circuit.parameters:
        raise InputError(f"The parameter {circuit.parameters[0]} has no value. Use `assign_parameters`.")
    angles = (value for step in circuit for value in step.params if isinstance(value, float))
    if not all(map(math.isfinite, angles)):
        raise InputError("A gate's angle is not a finite number. Look at each root and each arcsine.")
    acting = circuit.copy_empty_like()
    for step in circuit.data:
        # Barriers, and Aer's instructions that save a state, do nothing to the qubits.
        if not step.is_directive():
            acting.append(step)
    try:
        flat = _translation().run(acting)
    except (QiskitError, ValueError) as error:
        raise InputError(f"Qiskit cannot break the circuit into elementary gates: {error}") from None
    gates: list[Gate] = []
    used: set[int] = set()
    measured: set[int] = set()
    for step in flat.data:
        qubits = tuple(flat.find_bit(qubit).index for qubit in step.qubits)
        if step.name == "measure":
            measured.update(qubits)
        elif step.name in ("u", "cx") and measured.isdisjoint(qubits):
            gates.append(Gate(qubits, tuple(math.remainder(angle, math.tau) for angle in step.params)))
            used.update(qubits)
        # `initialize` starts with resets, which do nothing to fresh qubits.
        elif step.name not in _IDLE and not (step.name == "reset" and used.isdisjoint(qubits)):
            raise InputError("The circuit measures, resets or branches before its end. Use gates only.")
    refuse_oversize(circuit.num_qubits, len(gates))
    return Program(circuit.num_qubits, tuple(gates))


@functools.cache
def _translation() -> PassManager:
    """Nothing is optimised, because some exercises count gates. An oracle's qubits need not start at 0."""
    return generate_translation_passmanager(None, ["u", "cx"], qubits_initially_zero=False)


def _numbers(answer: Any) -> list[float]:
    try:
        values = np.real_if_close(np.asarray(answer, dtype=complex), tol=1e-9).ravel()
    except (TypeError, ValueError, OverflowError):
        values = None
    if values is not None and np.iscomplexobj(values) and np.isfinite(values).all():
        raise ComplexAnswerError("No exercise asks for complex numbers.")
    if values is None or values.size > MAX_NUMBERS or isinstance(answer, str):
        raise InputError(f"An answer is a circuit, a number or a short list of numbers, not {answer!r:.60}.")
    return [float(value) for value in finite_array("answer", values)]
