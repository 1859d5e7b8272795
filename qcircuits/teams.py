"""The circuit of a team: one state preparation, then gates that depend only on each agent's own input.

An agent has one qubit up to dimension 2, and else two. Agent 0 has the lowest qubits, and its outcome is
their value, lowest bit first. One parameterised circuit serves all inputs.
"""

import functools
from collections.abc import Sequence

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import StatePreparation
from qiskit.synthesis import OneQubitEulerDecomposer, TwoQubitWeylDecomposition

from classical.checks import Floats, Ints
from classical.teams.measurements import Complexes, adjoint
from classical.teams.strategy import Source, Strategy

from .running import Request, Runner
from .running.transpiling import for_simulator

ANGLES = {1: 2, 2: 15}
"""How many angles set an agent's measurement, by its number of qubits."""


class TeamCircuit:
    """A strategy as gates.

    Attributes:
        circuit: Its parameters are the vectors `agent0`, `agent1` and so on.
        angles: `angles[agent][input]` is the value of that agent's vector.
        levels: How many values an agent's qubits can be read as.

    >>> from classical.teams.examples import example
    >>> from classical.teams.solution import solve
    >>> TeamCircuit(solve(example("chsh")).strategy).bound([0, 1]).count_ops()["cx"]
    1
    """

    def __init__(self, strategy: Strategy) -> None:
        self._dimension, self._agents = strategy.dimension, strategy.state.ndim
        self._width = width = 1 if strategy.dimension <= 2 else 2
        self.levels = 2**width
        state, measurements = strategy.padded(self.levels)
        self.circuit = QuantumCircuit(self._agents * width, self._agents * width, name="team")
        frames = (_prepare_pair if self._agents == 2 else _prepare_many)(self.circuit, state)
        self.circuit.barrier()
        for agent in range(self._agents):
            _turn(self.circuit, agent * width, _parameters(agent, width))
        self.circuit.measure(self.circuit.qubits, self.circuit.clbits)
        self.angles: list[Floats] = [
            np.array([_angles(unitary) for unitary in adjoint(own.bases) @ frame])
            for own, frame in zip(measurements, frames, strict=True)
        ]

    def values(self, inputs: Ints) -> dict[str, Floats]:
        """The parameters' values, for inputs of shape (rows, agents)."""
        return {f"agent{agent}": own[inputs[:, agent]] for agent, own in enumerate(self.angles)}

    def bound(self, inputs: Sequence[int]) -> QuantumCircuit:
        """The circuit of one round, given the index of each agent's input."""
        columns = Request(self.circuit, 1, self.values(np.array([inputs]))).columns()
        return self.circuit.assign_parameters({name: column[0] for name, column in columns.items()})

    def outcomes(self, codes: Ints) -> Ints:
        """Each shot's index in the strategy's flattened state.

        Noise can give a value that the dimension lacks. It counts as the last one, so no round is dropped.
        """
        own = [(codes >> (agent * self._width)) % self.levels for agent in range(self._agents)]
        return np.asarray(np.ravel_multi_index(own, (self._dimension,) * self._agents, mode="clip"))

    def measure(self, runner: Runner, inputs: Ints, rounds: Ints) -> tuple[Ints, Floats | None]:
        """Play `rounds[k]` rounds with the inputs of row k, each as one shot, and on hardware in one job.

        Gives counts of shape (rows, dimension**agents), and the same without readout errors if the runner
        mitigates them.
        """
        groups = [np.flatnonzero(rounds == shots) for shots in np.unique(rounds[rounds > 0])[::-1]]
        requests = [Request(self.circuit, int(rounds[rows[0]]), self.values(inputs[rows])) for rows in groups]
        size = 2**self.circuit.num_clbits
        counts, corrected = np.zeros((len(inputs), size)), np.zeros((len(inputs), size))
        for rows, codes in zip(groups, runner.run(requests), strict=True):
            counts[rows] = [np.bincount(row, minlength=size) for row in codes]
            if runner.mitigates:
                corrected[rows] = runner.readout(self.circuit).quasi_probabilities(codes) * codes.shape[1]
        merged = np.eye(self._dimension**self._agents)[self.outcomes(np.arange(size))]
        return (counts @ merged).astype(np.int64), corrected @ merged if runner.mitigates else None


def circuit_source(runner: Runner) -> Source:
    """Outcomes for learning, as measured."""
    return lambda strategy, inputs, rounds: TeamCircuit(strategy).measure(runner, inputs, rounds)[0]


@functools.cache
def _parameters(agent: int, width: int) -> ParameterVector:
    """Circuits that share their parameters are equal, so that a runner transpiles them once."""
    return ParameterVector(f"agent{agent}", ANGLES[width])


def _prepare_pair(circuit: QuantumCircuit, state: Complexes) -> list[Complexes]:
    """Prepare Σ s_k|k, k⟩, and give the local unitaries that turn this Schmidt form into `state`."""
    left, schmidt, right = np.linalg.svd(state)
    width = circuit.num_qubits // 2
    if width == 1:
        circuit.ry(2 * np.arctan2(schmidt[1], schmidt[0]), 0)
    else:
        circuit.ry(2 * np.arctan2(np.hypot(*schmidt[2:]), np.hypot(*schmidt[:2])), 1)
        # Qubit 0 turns by `low` or `high`, as qubit 1 is 0 or 1. It starts in |0⟩, so one CX is enough.
        low, high = 2 * np.arctan2(schmidt[1::2], schmidt[::2])
        circuit.ry((low - high + np.pi) / 2, 0)
        circuit.cx(1, 0)
        circuit.ry((low + high - np.pi) / 2, 0)
    if schmidt[1] > 0:
        circuit.cx(range(width), range(width, 2 * width))
    return [left, right.T]


def _prepare_many(circuit: QuantumCircuit, state: Complexes) -> list[Complexes]:
    """Prepare the state itself, so that the local unitaries are identities."""
    preparation = QuantumCircuit(circuit.num_qubits)
    # Qiskit's most significant qubit is its last.
    preparation.append(StatePreparation(state.T.ravel().round(12), normalize=True), preparation.qubits)
    circuit.compose(for_simulator(preparation), inplace=True)
    return [np.eye(len(state), dtype=complex)] * state.ndim


def _turn(circuit: QuantumCircuit, first: int, angles: ParameterVector) -> None:
    """Any change of basis of one qubit, or of two with three CX (Vatan and Williams, 2004, Fig. 6)."""
    if len(angles) == ANGLES[1]:
        circuit.u(angles[0], 0, angles[1], first)
        return
    second = first + 1
    circuit.u(*angles[0:3], first)
    circuit.u(*angles[3:6], second)
    circuit.cx(second, first)
    circuit.rz(angles[6], first)
    circuit.ry(angles[7], second)
    circuit.cx(first, second)
    circuit.ry(angles[8], second)
    circuit.cx(second, first)
    circuit.u(*angles[9:12], first)
    circuit.u(*angles[12:15], second)


_euler_angles = OneQubitEulerDecomposer("U").angles


def _angles(unitary: Complexes) -> list[float]:
    """The angles with which `_turn` gives this unitary, up to phases that no measurement sees."""
    if len(unitary) == 2:
        theta, _, lam = _euler_angles(unitary)
        return [theta, lam]
    weyl = TwoQubitWeylDecomposition(unitary, fidelity=None)
    quarter = np.diag([1, 1j])
    return [
        *_euler_angles(weyl.K2r),
        *_euler_angles(quarter.conj() @ weyl.K2l),
        *(-np.pi / 2 - 2 * weyl.c, np.pi / 2 + 2 * weyl.a, -np.pi / 2 - 2 * weyl.b),
        *_euler_angles(weyl.K1r @ quarter),
        *_euler_angles(weyl.K1l),
    ]
