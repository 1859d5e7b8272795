import gymnasium
import numpy as np
import pytest
from learning_helpers import SMALL_MAP
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError

import qagents
from classical.learning.selection import Selections
from qcircuits.running import Runner
from qcircuits.selections import SelectionCircuits


@pytest.mark.parametrize("form", ["flag", "register"])
def test_taxi_is_learned_on_measured_shots(cli, monkeypatch, form):
    monkeypatch.setattr(Selections, "exact", lambda *arguments: pytest.fail("The closed form was used."))
    run = cli(f"learn Taxi-v4 --circuit {form} --seed 0 --json").json
    assert run["shots_used"] == sum(run["steps"])
    assert 0 < run["jobs"] < 100
    assert np.mean(run["returns"][-300:]) > 7.3
    taxi = gymnasium.make("Taxi-v4").unwrapped
    assert all(taxi.action_mask(state)[action] for state, action in enumerate(run["policy"]))


def test_the_backends_shots_make_the_decisions():
    noise = NoiseModel()
    noise.add_all_qubit_readout_error(ReadoutError([[0.5, 0.5], [0.5, 0.5]]))
    clean, scrambled = (
        qagents.learn("maze", env_args=SMALL_MAP, episodes=100, backend=backend, seed=0).steps[50:].mean()
        for backend in (AerSimulator(), AerSimulator(noise_model=noise))
    )
    assert clean < 5.5 < 8 < scrambled


@pytest.mark.parametrize("form", ["flag", "register"])
def test_every_key_measures_its_closed_form(form, fits):
    circuits, runner = SelectionCircuits(5, form), Runner(seed=0)
    levels = circuits.keys // 15
    for key in [shape * levels + level for shape in (1, 4, 6, 11, 13) for level in (0, 2, 5, 9, 11)]:
        choice, schedule = circuits.describe(key)
        ranks = circuits.decode(key, runner.run([circuits.request(key, 3000)])[0])
        assert len(ranks) == 3000
        assert fits(np.bincount(ranks, minlength=choice.actions), choice.probabilities(schedule))


def test_learning_on_a_device_model_drops_invalid_shots():
    result = qagents.learn("maze", env_args=SMALL_MAP, episodes=100, backend="fake_kingston", seed=0)
    assert result.shots_used == result.steps.sum()
    assert result.policy_return == result.optimal_return == 96
