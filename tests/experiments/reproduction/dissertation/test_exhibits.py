"""The dissertation's tables and figures, recomputed in their quick form."""

import pytest

import qagents
from classical.assignment.published import PUBLISHED
from qagents.reproduction.dissertation import amplitudes, critic, maze, pursuit, swarms
from qagents.reproduction.exhibit import Setup
from qcircuits.running import Runner


def found(exhibit, words):
    return next(finding for finding in exhibit.findings if words in finding.quantity)


@pytest.fixture(scope="module")
def setup():
    """Shared, so that each experiment runs once."""
    return Setup(True, "exact", 0)


def test_the_circuit_figures_come_from_shots(monkeypatch):
    ids = ["figure-2.1", "figure-2.2", "game-4.1", "table-4.2"]
    result = qagents.reproduce(ids, quick=True, seed=0)
    assert list(result.verdicts.values()) == [
        "reproduced",
        "reproduced",
        "partly reproduced",
        "reproduced once corrected",
    ]
    wrong = [finding for finding in result.exhibits["game-4.1"].findings if finding.reproduced is False]
    assert [(finding.published, round(finding.ours.mean, 1)) for finding in wrong] == [(1, 0.5)]

    real = Runner.run
    monkeypatch.setattr(Runner, "run", lambda *arguments: [codes ^ 1 for codes in real(*arguments)])
    flipped = qagents.reproduce(ids, quick=True, seed=0)
    assert flipped.verdicts["figure-2.1"] == "not reproduced"
    assert found(flipped.exhibits["figure-2.2"], "marked action").reproduced is False
    assert found(flipped.exhibits["game-4.1"], "Eq. 157").reproduced is False
    assert flipped.verdicts["table-4.2"] != result.verdicts["table-4.2"]


def test_a_phase_that_is_one_percent_off_is_noticed(monkeypatch):
    real = Runner.sample

    def sample(runner, circuit, shots, values):
        return real(runner, circuit, shots, {**values, "phi1": 1.01 * values["phi1"]})

    monkeypatch.setattr(Runner, "sample", sample)
    assert found(amplitudes.one_parameter(Setup(True, "aer", 0)), "marked action").reproduced is False


def test_a_cost_table_is_judged_against_the_published_numbers(setup, monkeypatch):
    assert swarms.table(setup, "4.4").verdict == "reproduced"
    assert found(swarms.table(setup, "4.4"), "fictitious play: mean").published == 12.5975
    gains = swarms.table(setup, "4.6")
    assert (found(gains, "K = 5: mean").reproduced, found(gains, "+ c): mean").reproduced) == (True, False)
    monkeypatch.setattr(swarms, "PUBLISHED", [PUBLISHED[0]._replace(mean=14.0)])
    assert swarms.table(setup, "4.4").verdict == "partly reproduced"


def test_learning_is_judged_as_printed_and_corrected(setup):
    history = maze.history(setup, "S1", slips=False)
    assert found(history, "optimal policy").ours == pytest.approx(42)
    assert found(history, "Steps in the last tenth, as printed").ours.mean > 60
    table = pursuit.statistics(setup)
    assert found(table, "Final: mean steps when Grover wins").reproduced
    ties = found(table, "Final: both win")
    assert (ties.published, ties.ours.mean > 5000, bool(ties.reproduced)) == (994, True, False)


def test_the_neural_critic_matches_equation_139_only_once_it_is_corrected():
    pytest.importorskip("torch")
    result = qagents.reproduce("figure-3.3 figure-3.4 figure-3.5 figure-3.6", quick=True, seed=0)
    assert result.verdicts == dict.fromkeys(result.verdicts, "reproduced") | {
        "figure-3.4": "reproduced once corrected"
    }
    # √10 against √5.
    assert found(result.exhibits["figure-3.4"], "as printed").ours == pytest.approx(100 * (2**0.5 - 1), abs=4)


def test_a_critic_that_diverges_is_not_reproduced(monkeypatch):
    pytest.importorskip("torch")

    def diverge(*_, **__):
        raise qagents.RunError("Training diverged.")

    monkeypatch.setattr(critic, "solve", diverge)
    assert qagents.reproduce("figure-3.7").verdicts == {"figure-3.7": "not reproduced"}


def test_the_critic_brings_the_oscillator_to_rest(setup):
    pytest.importorskip("torch")
    for start in ((0.7, -0.7), (1.0, 1.0)):
        exhibit = critic.oscillator(setup, start=start)
        assert exhibit.verdict == "reproduced"
        assert found(exhibit, "no control").ours.mean > 1


def test_the_linear_iterations_reach_riccatis_solution_in_six_passes(setup):
    scalar, vector = critic.scalar_iteration(setup), critic.vector_iteration(setup)
    assert scalar.verdict == vector.verdict == "reproduced"
    assert found(vector, "from T = Qf").ours > critic.TOLERANCE_PERCENT


def test_the_maze_has_the_cells_that_the_text_numbers(setup, monkeypatch):
    exhibit = maze.environment(setup)
    assert [finding.ours for finding in exhibit.judged] == [400, 22, 39, 379, 23, 0]
    assert exhibit.verdict == "reproduced"
    monkeypatch.setitem(maze.STARTS, "S1", (2, 1))
    assert found(maze.environment(setup), "State of S1").reproduced is False


def test_both_pursuers_learn_and_win_in_about_the_published_steps(setup):
    for learner, published in ((pursuit.GROVER, 10.53), (pursuit.SOFTMAX, 10.71)):
        training = pursuit.training(setup, learner)
        assert found(training, "Mean steps, first 10 ").ours.mean > 100
        assert found(training, "Mean steps, last").ours.mean < 50
        steps = found(pursuit.wins(setup, "final", learner), "mean steps")
        assert (steps.published, steps.reproduced) == (published, True)


def test_the_agents_of_a_run_end_at_different_targets(setup):
    for case, method in (("I", "fictitious"), ("II", "approach1"), ("III", "approach2")):
        assert found(swarms.run(setup, case, method), "own target").ours.mean > 95


def test_the_methods_cost_alike_in_case_one_and_approach_2_saves_in_case_two(setup):
    assert all(abs(finding.ours.mean) < 5 for finding in swarms.cost_comparison(setup, "I").findings)
    assert found(swarms.cost_comparison(setup, "II"), "over Approach 1").reproduced
