"""A user's oracle: read from a circuit or an OpenQASM file, and checked by one simulation.

It must map |x⟩|0…0⟩|0⟩ to |x⟩|0…0⟩|f(x)⟩, up to a global phase. The first qubits hold x, lowest bit first,
the last is the output, and those between are ancillas.
"""

import contextlib
import io
import os
import re
import reprlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.circuit import Instruction
from qiskit.circuit.library import MCXGate
from qiskit.exceptions import QiskitError
from qiskit.transpiler import PassManager, passes
from qiskit.transpiler.preset_passmanagers import generate_translation_passmanager

from classical.errors import InputError, option
from classical.files.text import read_text
from classical.wording import counted

from .running.aer_job import estimated_seconds

MAX_QUBITS = 24
MAX_FILE_BYTES = 2_000_000
MAX_CHECK_SECONDS = 60
GATES = ["u", "x", "h", "cx", "ccx"]
# An amplitude may be off by this share of itself, which lets a file give its angles to six decimals.
TOLERANCE = 1e-4


class Oracle(NamedTuple):
    """A checked oracle. `marked` is for the closed form and the report: no circuit is built from it."""

    name: str
    circuit: QuantumCircuit
    """In `GATES` alone."""
    inputs: int
    marked: tuple[int, ...]

    def summary(self) -> str:
        """How it was understood, in one line."""
        ancillas = counted(self.circuit.num_qubits - self.inputs - 1, "ancilla")
        marks = counted(len(self.marked), "action")
        return (
            f"{self.name}: {counted(self.inputs, 'input qubit')}, {ancillas} and the output. It marks {marks}"
        )


def load_oracle(given: Any, actions: int) -> Oracle:
    """From a circuit, a gate or the name of an OpenQASM 2 or 3 file, for the inputs 0 to `actions` − 1.

    >>> circuit = QuantumCircuit(3)
    >>> _ = circuit.ccx(0, 1, 2)
    >>> load_oracle(circuit, 4).marked
    (3,)
    """
    if isinstance(given, str | os.PathLike):
        name, circuit = str(given), read_qasm(Path(given))
    elif isinstance(given, QuantumCircuit):
        name, circuit = "The oracle", given
    elif isinstance(given, Instruction):
        name, circuit = "The oracle", QuantumCircuit(given.num_qubits, given.num_clbits)
        circuit.append(given, circuit.qubits, circuit.clbits)
    else:
        raise InputError(
            f"{option('oracle')} must be a QuantumCircuit or an OpenQASM file, not {reprlib.repr(given)}."
        )
    inputs = max(1, (actions - 1).bit_length())
    if not inputs < circuit.num_qubits <= MAX_QUBITS:
        raise InputError(
            f"{name} has {counted(circuit.num_qubits, 'qubit')}. For {counted(actions, 'action')} it needs "
            f"{inputs + 1} to {MAX_QUBITS}: {inputs} for the action, any ancillas, and a last one to flip."
        )
    circuit = _plain_gates(circuit, name)
    return Oracle(name, circuit, inputs, _marked_inputs(circuit, inputs, actions, name))


def read_qasm(path: Path) -> QuantumCircuit:
    """The circuit in a file. It is OpenQASM 2 if it says so or includes `qelib1.inc`, and else OpenQASM 3."""
    text = read_text(path, max_bytes=MAX_FILE_BYTES)
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", text)
    is_version_2 = re.search(r'\bOPENQASM\s+2|"qelib1\.inc"', code) is not None
    # Qiskit writes gates that `qelib1.inc` lacks, but a file's own definition of one must hold.
    defined = set(re.findall(r"\bgate\s+(\w+)", code))
    known = [gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if gate.name not in defined]
    try:
        with contextlib.redirect_stderr(printed := io.StringIO()):
            if is_version_2:
                return qasm2.loads(text, include_path=[path.parent], custom_instructions=known)
            return qasm3.loads(text)
    except Exception as error:  # The two parsers share no kind of error, and one only prints its reasons.
        reason = getattr(error, "message", "") or str(error) or printed.getvalue() or "its syntax is wrong"
        version = 2 if is_version_2 else 3
        raise InputError(f"{path} cannot be read as OpenQASM {version}: {reason.strip()}") from None


def _plain_gates(circuit: QuantumCircuit, name: str) -> QuantumCircuit:
    if circuit.parameters:
        raise InputError(f"{name} has the parameter {circuit.parameters[0].name}. Give it a value first.")
    inlined = QuantumCircuit(circuit.num_qubits)
    _inline(PassManager([passes.UnrollForLoops()]).run(circuit), range(circuit.num_qubits), inlined, name)
    try:
        # Its inputs do not start at 0, so Qiskit may borrow no qubit as a clean ancilla.
        plain = generate_translation_passmanager(None, GATES, qubits_initially_zero=False).run(inlined)
    except QiskitError as error:
        raise InputError(f"{name} cannot be made of plain gates. Qiskit says: {error.message}") from None
    plain.name = "oracle"
    return plain


def _inline(part: QuantumCircuit, qubits: Sequence[int], whole: QuantumCircuit, name: str) -> None:
    """Append the part's gates, with the user's own written out: Qiskit would go by their names alone."""
    for gate in part.data:
        operation, places = gate.operation, [qubits[part.find_bit(qubit).index] for qubit in gate.qubits]
        if gate.name in ("barrier", "delay"):
            continue
        if (
            gate.is_standard_gate()
            or isinstance(operation, MCXGate)
            or not isinstance(operation, Instruction)
        ):
            whole.append(operation, places)
        elif gate.is_control_flow() or gate.name in ("measure", "reset", "initialize", "store"):
            what = "a measurement" if gate.name == "measure" else f"the instruction {gate.name}"
            raise InputError(
                f"{name} has {what}. A search runs it in superposition and then backwards, so it may hold "
                "gates only. Remove its measurements, resets and conditions."
            )
        elif operation.definition is None:
            raise InputError(f"{name} has the gate {gate.name}, which has no definition. Give it one.")
        else:
            _inline(operation.definition, places, whole, name)


def _marked_inputs(circuit: QuantumCircuit, inputs: int, actions: int, name: str) -> tuple[int, ...]:
    """Run it on all inputs at once, each with a random amplitude, so that any change to one shows."""
    rng = np.random.default_rng(0)
    before = rng.permutation(np.linspace(1, 3, actions)) * np.exp(2j * np.pi * rng.random(actions))
    before /= np.linalg.norm(before)
    after = _evolved(circuit, np.pad(before, (0, 2**inputs - actions)), name)
    by_qubits = after.reshape(2, -1, 2**inputs)  # The output, the ancillas and the input.
    limit = TOLERANCE * np.abs(before).min()
    if (dirt := np.abs(by_qubits[:, 1:])).max(initial=0) > limit:
        _, ancillas, action = map(int, np.unravel_index(dirt.argmax(), dirt.shape))
        qubit = inputs + (ancillas + 1).bit_length() - 1
        raise InputError(
            f"{name} leaves its ancillas dirty: qubit {qubit} is not back at 0 for the input {action}. "
            f"Uncompute them, or check {option('actions')}: {actions:,} take {counted(inputs, 'qubit')}."
        )
    clean = by_qubits[:, 0, :actions]
    if (changed := np.abs(np.linalg.norm(clean, axis=0) - np.abs(before)) > limit).any():
        raise InputError(
            f"{name} changes its input qubits, as for the input {changed.argmax()}. It must leave the first "
            f"{counted(inputs, 'qubit')} as it found them, and flip only its last."
        )
    if (undecided := np.abs(clean).min(axis=0) > limit).any():
        raise InputError(
            f"{name} leaves its last qubit in a superposition for the input {undecided.argmax()}. It must "
            "flip that qubit from 0 to 1, or leave it. Do not prepare it in |−⟩."
        )
    is_marked = np.abs(clean).argmax(axis=0)
    phases = clean[is_marked, range(actions)] / before
    if (turned := np.abs(np.angle(phases / phases[0])) > TOLERANCE).any():
        raise InputError(
            f"{name} changes the phase of the input {turned.argmax()} against that of 0. It must only "
            "flip its last qubit, as the search adds φ1 itself. In a phase oracle, put an X there for the Z."
        )
    return tuple(np.flatnonzero(is_marked).tolist())


def _evolved(circuit: QuantumCircuit, inputs: np.ndarray, name: str) -> np.ndarray:
    """The state that the circuit makes of these amplitudes on its first qubits."""
    from qiskit_aer import AerSimulator

    if estimated_seconds(len(circuit), circuit.num_qubits, 1, shot_by_shot=False) > MAX_CHECK_SECONDS:
        raise InputError(
            f"{name} has {len(circuit):,} gates on {circuit.num_qubits} qubits, and would take minutes to "
            "check. Use fewer ancillas."
        )
    run = QuantumCircuit(circuit.num_qubits)
    run.initialize(inputs, range(len(inputs).bit_length() - 1))
    run.compose(circuit, inplace=True)
    run.save_statevector()
    return np.asarray(AerSimulator(method="statevector").run(run, shots=1).result().get_statevector())
