"""A team's circuit, against the closed form and the rule that no agent can signal."""

import numpy as np
import pytest
from qiskit.quantum_info import Statevector

from classical.teams.measurements import random_measurements
from classical.teams.strategy import Strategy
from qcircuits.teams import TeamCircuit


def random_strategy(agents, dimension):
    rng = np.random.default_rng([agents, dimension])
    state = rng.normal(size=(dimension,) * agents) + 1j * rng.normal(size=(dimension,) * agents)
    measurements = [random_measurements((2,), 3, dimension, rng) for _ in range(agents)]
    measurements[0].bases[0] = np.eye(dimension)[::-1]
    return Strategy(state / np.linalg.norm(state), measurements)


def probabilities(team, inputs):
    by_code = Statevector(team.bound(inputs).remove_final_measurements(inplace=False)).probabilities()
    return np.bincount(team.outcomes(np.arange(len(by_code))), by_code)


@pytest.mark.parametrize(("agents", "dimension"), [(2, 1), (2, 2), (2, 3), (2, 4), (3, 2), (3, 3), (4, 2)])
def test_the_circuit_gives_the_closed_form_and_no_signal(agents, dimension):
    strategy = random_strategy(agents, dimension)
    team, inputs = TeamCircuit(strategy), np.array([[0] * agents, [0] + [1] * (agents - 1)])
    simulated = np.array([probabilities(team, row) for row in inputs])
    assert simulated == pytest.approx(strategy.outcome_probabilities(inputs), abs=1e-8)
    own = simulated.reshape(2, dimension, -1).sum(axis=2)
    assert own[0] == pytest.approx(own[1])


def test_after_the_preparation_each_gate_belongs_to_one_agent():
    circuit = TeamCircuit(random_strategy(3, 4)).circuit
    barrier = [gate.name for gate in circuit.data].index("barrier")
    assert not any(gate.is_parameterized() for gate in circuit.data[:barrier])
    for gate in circuit.data[barrier + 1 :]:
        [agent] = {circuit.find_bit(qubit).index // 2 for qubit in gate.qubits}
        assert all(angle.name.startswith(f"agent{agent}[") for angle in gate.params)
