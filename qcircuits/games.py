"""The circuits of quantum games (Rajagopal, §4.1). Player k is qubit k and classical bit k, and C is 0."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression, ParameterVector

from classical.checks import Ints, whole_number
from classical.games.payoffs import MAX_PLAYERS, outcome_actions
from classical.games.referee import DAMPING, DEPHASING, DEPOLARIZING, IDEAL, XX, YY, Referee

from .running import Request

_ANCILLAS = {DEPHASING: 1, DEPOLARIZING: 2, DAMPING: 1}


def ewl_circuit(players: int = 2, referee: Referee = IDEAL) -> QuantumCircuit:
    """J(γ), each player's U(θ, φ, ψ), J(γ)†, and a measurement (Eq. 153).

    The parameters are `gamma` and the vectors `theta`, `phi` and `psi`, with one entry for each player. ψ = 0
    gives Eq. 148's family. The barriers keep a transpiler from cancelling J against J† once they are bound.

    The referee's channel is unitary on further qubits, which are never measured or reset. So the circuit
    measures only at its end, and runs on any backend.
    """
    players = whole_number("players", players, 2, MAX_PLAYERS)
    gamma = Parameter("gamma")
    circuit = QuantumCircuit(ewl_qubits(players, referee), players, name="ewl")
    _entangle(circuit, gamma, referee.entangler)
    circuit.barrier()
    ancillas = iter(range(players, circuit.num_qubits))
    for kind, probability in referee.channel:
        for qubit in range(players):
            _apply_channel(circuit, kind, probability, qubit, *itertools.islice(ancillas, _ANCILLAS[kind]))
        circuit.barrier()
    angles = zip(*(ParameterVector(name, players) for name in ("theta", "phi", "psi")), strict=True)
    for qubit, (theta, phi, psi) in enumerate(angles):
        phase = psi + np.pi / 2 if referee.entangler == XX else psi
        circuit.u(-theta, -phi - phase, phase - phi, qubit)
    circuit.barrier()
    _entangle(circuit, -gamma, referee.entangler)
    circuit.measure(circuit.qubits[:players], circuit.clbits)
    return circuit


def ewl_qubits(players: int, referee: Referee) -> int:
    """The width of `ewl_circuit`: the players' qubits, and the channel's ancillas."""
    return players * (1 + sum(_ANCILLAS[kind] for kind, _ in referee.channel))


def ewl_values(gamma: ArrayLike, angles: ArrayLike) -> dict[str, ArrayLike]:
    """The values of `ewl_circuit`, from (θ, φ, ψ) of shape (players, 3) or (bindings, players, 3)."""
    theta, phi, psi = np.moveaxis(np.asarray(angles, dtype=float), -1, 0)
    return {"gamma": gamma, "theta": theta, "phi": phi, "psi": psi}


def bound_ewl(gamma: float, angles: ArrayLike, referee: Referee = IDEAL) -> QuantumCircuit:
    """`ewl_circuit` for one γ, and one (θ, φ, ψ) for each player."""
    rows = np.asarray(angles, dtype=float)
    circuit = ewl_circuit(len(rows), referee)
    columns = Request(circuit, 1, ewl_values(gamma, rows)).columns()
    return circuit.assign_parameters({name: column[0] for name, column in columns.items()})


def decision_circuit() -> QuantumCircuit:
    """Player 0 means to defect and imagines U(θ, 0), then J(γ) acts (Eq. 160). Takes `gamma` and `theta`."""
    circuit = QuantumCircuit(2, 2, name="decision")
    circuit.ry(-np.pi, 0)
    circuit.ry(-Parameter("theta"), 1)
    _entangle(circuit, Parameter("gamma"), YY)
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


def _apply_channel(circuit: QuantumCircuit, kind: str, p: float, qubit: int, *ancillas: int) -> None:
    """The channel's Stinespring dilation, on ancillas that start in 0."""

    def angle(probability: float) -> float:
        """Of the RY that gives 1 with this probability."""
        return 2 * math.asin(math.sqrt(probability))

    if kind == DAMPING:
        circuit.cry(angle(p), qubit, ancillas[0])
        circuit.cx(ancillas[0], qubit)
    elif kind == DEPHASING:
        circuit.ry(angle(p), ancillas[0])
        circuit.cz(ancillas[0], qubit)
    else:
        # The ancillas say whether to apply X and whether to apply Z. Each of X, Z and both has p/4.
        with_x, with_z = ancillas
        z_alone = angle(p / (4 - 2 * p))
        circuit.ry(angle(p / 2), with_x)
        circuit.ry(z_alone, with_z)
        circuit.cry(angle(1 / 2) - z_alone, with_x, with_z)
        circuit.cx(with_x, qubit)
        circuit.cz(with_z, qubit)


def _entangle(circuit: QuantumCircuit, gamma: ParameterExpression, entangler: str) -> None:
    """J = exp(iγG/2) on the players' qubits, where G = ±Y⊗…⊗Y, or X⊗…⊗X for `xx`."""
    players = circuit.num_clbits
    if entangler == XX:
        rotate_pair, to_z, from_z, angle = circuit.rxx, circuit.h, circuit.h, -gamma
    else:
        rotate_pair, to_z, from_z = circuit.ryy, circuit.sx, circuit.sxdg
        angle = gamma if players % 4 in (2, 3) else -gamma
    if players == 2:
        rotate_pair(angle, 0, 1)
        return
    # Two ladders gather the parity in the middle, in half the depth of one.
    middle = players // 2
    ladder = [(k, k + 1) for k in range(middle)] + [(k, k - 1) for k in range(players - 1, middle, -1)]
    to_z(range(players))
    for control, target in ladder:
        circuit.cx(control, target)
    circuit.rz(angle, middle)
    for control, target in reversed(ladder):
        circuit.cx(control, target)
    from_z(range(players))
