"""The pair state and the three forms of the choice circuit, against their closed forms."""

import numpy as np
import pytest
from qiskit.quantum_info import Operator, Statevector

from classical.assignment.dissertation.choice import assignment_probabilities, permutations
from classical.assignment.posterior import INVALID
from qcircuits import Runner, pair_angle, pair_circuit, target_choice_angles, target_choice_circuit
from qcircuits.assignment.choice import measure_assignments
from qcircuits.assignment.pairs import PairCoins
from qcircuits.assignment.rank import RankSampler, rank_indices
from qcircuits.assignment.swap import swap_assignments
from qcircuits.running import circuit_cost


def matrices(agents):
    rng = np.random.default_rng(agents)
    soft = rng.uniform(size=(agents, agents))
    return [soft, np.where(rng.random(soft.shape) < 0.5, soft.round(), soft), soft.round(), 0 * soft, soft**0]


def amplitudes(circuit):
    """The state as {basis index: amplitude}, by each gate's dense matrix. It holds 25 qubits with ease."""
    state = {0: 1 + 0j}
    for gate in circuit.data:
        places, matrix = (
            [circuit.find_bit(qubit).index for qubit in gate.qubits],
            Operator(gate.operation).data,
        )
        mask, after = sum(1 << place for place in places), {}
        for index, amplitude in state.items():
            column = sum((index >> place & 1) << bit for bit, place in enumerate(places))
            for row in np.flatnonzero(matrix[:, column]).tolist():
                moved = index & ~mask | sum((row >> bit & 1) << place for bit, place in enumerate(places))
                after[moved] = after.get(moved, 0) + matrix[row, column] * amplitude
        state = {index: amplitude for index, amplitude in after.items() if abs(amplitude) > 1e-15}
    return state


def basis_index(form, assignment):
    """The basis state of an assignment, written out from each form's description."""
    agents, ranks = (
        len(assignment),
        [sorted(assignment[a:]).index(target) for a, target in enumerate(assignment)],
    )
    if form == "rank":
        fields = [(rank, (agents - 1 - agent).bit_length()) for agent, rank in enumerate(ranks)]
    else:
        fields = [(target, (agents - 1).bit_length()) for target in assignment]
        fields += [(int(k < rank), 1) for agent, rank in enumerate(ranks) for k in range(agents - 1 - agent)]
    index = 0
    for value, width in reversed(fields):
        index = index << width | value
    return index


def bound(acceptance, form):
    circuit = target_choice_circuit(len(acceptance), form, measure=False)
    return circuit.assign_parameters(target_choice_angles(acceptance, form))


@pytest.mark.parametrize("probability", [0, 0.3, 1])
def test_the_pair_state_is_eq_179(probability):
    state = Statevector(pair_circuit(measure=False).assign_parameters([pair_angle(probability)]))
    assert state.data == pytest.approx([0, 1j * probability**0.5, (1 - probability) ** 0.5, 0], abs=1e-12)


@pytest.mark.parametrize(
    ("form", "agents"), [*((f, n) for f in ("swap", "rank") for n in range(2, 6)), ("swap", 6)]
)
def test_amplitudes_are_the_roots_of_the_closed_form(form, agents):
    for acceptance in matrices(agents)[: 1 if agents > 5 else None]:
        state = amplitudes(bound(acceptance, form))
        expected = np.sqrt(assignment_probabilities(acceptance, permutations(agents)))
        found = [state.pop(basis_index(form, row), 0) for row in permutations(agents).tolist()]
        assert np.abs(found - expected).max() < 1e-12
        assert max(map(abs, state.values()), default=0) < 1e-12


def test_the_chained_circuit_is_a_product_of_pair_states():
    for acceptance in matrices(3):
        expected = np.ones(1)
        for probability in acceptance[:2, :2].ravel():
            expected = np.kron([0, 1j * probability**0.5, (1 - probability) ** 0.5, 0], expected)
        assert Statevector(bound(acceptance, "chained")).data == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("form", "agents"), [("swap", 4), ("swap", 5), ("rank", 5), ("chained", 5)])
def test_counts_follow_the_closed_form(fits, form, agents):
    acceptance = np.random.default_rng(0).uniform(0.25, 0.55, (agents, agents))
    (drawn,) = measure_assignments(acceptance, form, 4000, Runner(seed=0))
    counts = np.array([(drawn == row).all(axis=1).sum() for row in permutations(agents)])
    assert counts.sum() == 4000
    assert fits(counts, assignment_probabilities(acceptance, permutations(agents)))
    assert not fits(counts, assignment_probabilities(acceptance.T, permutations(agents)))


def test_rank_loads_any_distribution_at_each_binding(fits):
    distributions = np.random.default_rng(0).dirichlet(np.ones(24), 3)
    sampler = RankSampler(4, Runner(seed=0))
    for distribution, samples in zip(distributions, sampler(distributions, 5000), strict=True):
        assert fits(np.bincount(samples, minlength=24), distribution)
    assert (sampler.used, sampler.invalid) == (15_000, 0)


def test_invalid_shots_are_recognised():
    assert swap_assignments(np.array([0b10_01_00, 0b10_01_01, 0b11_01_00]), 3).tolist() == [[0, 1, 2]]
    assert rank_indices(np.array([0b0_00, 0b1_10, 0b0_11]), 3).tolist() == [0, 5, INVALID]
    coins = PairCoins()
    assert coins.decode(0, np.array([[0b01, 0b00, 0b10, 0b11]])).tolist() == [1, 0]
    assert coins.invalid == 2


def test_five_agents_take_at_most_600_cz_on_a_heron():
    assert circuit_cost(target_choice_circuit(5, "swap"), Runner("fake_kingston")).two_qubit_gates <= 600
