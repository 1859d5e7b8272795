"""The circuits of quantum games (Rajagopal, §4.1). Player k is qubit k and classical bit k, and C is 0."""

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression, ParameterVector

from classical.checks import Ints, whole_number
from classical.games.payoffs import MAX_PLAYERS, outcome_actions

from .running import Request


def ewl_circuit(players: int = 2) -> QuantumCircuit:
    """J(γ), each player's U(θ, φ, ψ), J(γ)†, and a measurement (Eq. 153).

    The parameters are `gamma` and the vectors `theta`, `phi` and `psi`, with one entry for each player. ψ = 0
    gives Eq. 148's family. The barriers keep a transpiler from cancelling J against J† once they are bound.
    """
    players = whole_number("players", players, 2, MAX_PLAYERS)
    gamma = Parameter("gamma")
    circuit = QuantumCircuit(players, players, name="ewl")
    _entangle(circuit, gamma)
    circuit.barrier()
    angles = zip(*(ParameterVector(name, players) for name in ("theta", "phi", "psi")), strict=True)
    for qubit, (theta, phi, psi) in enumerate(angles):
        circuit.u(-theta, -phi - psi, psi - phi, qubit)
    circuit.barrier()
    _entangle(circuit, -gamma)
    circuit.measure(circuit.qubits, circuit.clbits)
    return circuit


def ewl_values(gamma: ArrayLike, angles: ArrayLike) -> dict[str, ArrayLike]:
    """The values of `ewl_circuit`, from (θ, φ, ψ) of shape (players, 3) or (bindings, players, 3)."""
    theta, phi, psi = np.moveaxis(np.asarray(angles, dtype=float), -1, 0)
    return {"gamma": gamma, "theta": theta, "phi": phi, "psi": psi}


def bound_ewl(gamma: float, angles: ArrayLike) -> QuantumCircuit:
    """`ewl_circuit` for one γ, and one (θ, φ, ψ) for each player."""
    rows = np.asarray(angles, dtype=float)
    circuit = ewl_circuit(len(rows))
    columns = Request(circuit, 1, ewl_values(gamma, rows)).columns()
    return circuit.assign_parameters({name: column[0] for name, column in columns.items()})


def decision_circuit() -> QuantumCircuit:
    """Player 0 means to defect and imagines U(θ, 0), then J(γ) acts (Eq. 160). Takes `gamma` and `theta`."""
    circuit = QuantumCircuit(2, 2, name="decision")
    circuit.ry(-np.pi, 0)
    circuit.ry(-Parameter("theta"), 1)
    _entangle(circuit, Parameter("gamma"))
    circuit.measure(circuit.qubits, circuit.clbits)
    return circuit


def bell_game_circuit() -> QuantumCircuit:
    """A Bell pair, then each player's own RY, by the entries of the vector `angle`."""
    circuit = QuantumCircuit(2, 2, name="bell_game")
    circuit.h(0)
    circuit.cx(0, 1)
    circuit.barrier()
    for qubit, angle in enumerate(ParameterVector("angle", 2)):
        circuit.ry(angle, qubit)
    circuit.measure(circuit.qubits, circuit.clbits)
    return circuit


def count_outcomes(codes: Ints, players: int) -> Ints:
    """From shots of shape (bindings, shots) to counts of shape (bindings, outcomes), as CC, CD, DC, DD."""
    by_code = np.stack([np.bincount(row, minlength=2**players) for row in codes])
    return by_code[:, outcome_codes(players)]


def outcome_codes(players: int) -> Ints:
    """The measured integer that stands for each outcome, in the order CC, CD, DC, DD."""
    codes: Ints = outcome_actions(players) @ (1 << np.arange(players))
    return codes


def _entangle(circuit: QuantumCircuit, gamma: ParameterExpression) -> None:
    """J = exp(iγG/2), where G = ±Y⊗…⊗Y. With X in place of Y, (C, D) would be paid as (D, C)."""
    players = circuit.num_qubits
    if players == 2:
        circuit.ryy(gamma, 0, 1)
        return
    # Two ladders gather the parity in the middle, in half the depth of one.
    middle = players // 2
    ladder = [(k, k + 1) for k in range(middle)] + [(k, k - 1) for k in range(players - 1, middle, -1)]
    circuit.sx(circuit.qubits)
    for control, target in ladder:
        circuit.cx(control, target)
    circuit.rz(gamma if players % 4 in (2, 3) else -gamma, middle)
    for control, target in reversed(ladder):
        circuit.cx(control, target)
    circuit.sxdg(circuit.qubits)
