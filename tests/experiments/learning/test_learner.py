import gymnasium
import numpy as np
import pytest
from learning_helpers import SMALL_MAP, Greedy, exact

import qagents
from classical.learning.rules import RULES
from qagents import Learner
from qcircuits.selections import SelectionCircuits


def play(learner, episodes):
    """Episodes of the small maze, and their steps."""
    env, steps = gymnasium.make("qagents/Maze-v0", **SMALL_MAP, max_episode_steps=50), []
    for _ in range(episodes):
        state, over = env.reset(seed=0)[0], False
        while not over:
            action = learner.select(state)
            successor, reward, terminated, truncated, _ = env.step(action)
            steps.append((state, action, reward, successor, terminated, truncated))
            learner.update(*steps[-1])
            state, over = successor, terminated or truncated
    return steps


@pytest.mark.parametrize("rule", [*(name for name in RULES if name != "printed"), Greedy])
def test_each_rule_solves_a_maze_and_repeats_with_its_seed(rule):
    learner = Learner(12, 4, rule=rule, seed=1)
    steps, again = play(learner, 300), play(Learner(12, 4, rule=rule, seed=1), 5)
    assert again == steps[: len(again)]
    assert learner.shots_used == (len(steps) if rule in ("auto", "paper", "dong", Greedy) else 0)
    assert learner.episodes == 300
    assert exact("maze", env_args=SMALL_MAP, load=learner.agent, evaluate=True, episodes=1).steps[0] == 5


@pytest.mark.parametrize("rule", ["auto", "paper", "ucb"])
def test_a_saved_learner_goes_on_like_one_that_never_stopped(rule, tmp_path):
    whole = Learner(12, 4, rule=rule, backend="exact", seed=0)
    play(whole, 3)
    whole.save(tmp_path)
    loaded = Learner.load(tmp_path, backend="exact")
    for step in play(whole, 5):
        loaded.update(*step)
    assert np.array_equal(loaded.agent.values, whole.agent.values)
    assert loaded.episodes == 8


def test_learners_share_jobs_but_never_a_shot(monkeypatch, fits):
    decode, measured = SelectionCircuits.decode, []
    monkeypatch.setattr(
        SelectionCircuits, "decode", lambda *given: measured.extend(ranks := decode(*given)) or ranks
    )
    first = Learner(1, 3, rule=Greedy, seed=0)
    second = Learner(1, 3, rule=Greedy, share=first)
    actions = [learner.select(0) for _ in range(1500) for learner in (first, second)]
    assert actions == measured[:3000]  # With all three marked, a rank is its action.
    assert fits(np.bincount(3 * np.array(actions[::2]) + actions[1::2]), np.full(9, 1 / 9))
    assert first.shots_used == second.shots_used == 1500
    assert first.jobs == second.jobs < 10
    wider = Learner(1, 9, share=second)
    assert {wider.select(0) for _ in range(200)} == set(range(9))


def test_classical_learners_that_share_do_not_act_in_step():
    first = Learner(1, 50, rule="epsilon", seed=0)
    second = Learner(1, 50, rule="epsilon", share=first)
    assert sum(first.select(0) == second.select(0) for _ in range(100)) < 10


@pytest.mark.parametrize("rule", ["auto", "paper", "softmax", Greedy])
def test_a_mask_holds_for_one_decision(rule):
    learner = Learner(2, 4, rule=rule, backend="exact", seed=0)
    assert {learner.select(1, [0, 1, 0, 1]) for _ in range(60)} == {1, 3}
    assert {learner.select(1) for _ in range(60)} == {0, 1, 2, 3}


def test_the_model_grows_with_updates_that_follow_no_selection():
    learner = Learner(300, 1, rule="paper", backend="exact")
    for step in range(40_000):
        learner.update(step % 300, 0, 1, step // 300, False)
    assert learner.agent.memory.model.edges["count"].sum() == 40_000


def test_sarsa_does_not_join_steps_that_did_not_follow_each_other():
    learner = Learner(3, 1, rule="paper", alpha=1, backend="exact")
    for step in [(2, 0, 10, 0, True), (0, 0, 0, 1, False), (2, 0, 10, 0, True)]:
        learner.update(*step)
    assert learner.agent.values.ravel().tolist() == [0, 0, 10]


def test_noise_reaches_the_decisions():
    for noise, actions in ((None, {1}), ({"readout": 0.3}, {0, 1})):
        learner = Learner(1, 2, rule=Greedy(1), noise_model=noise, seed=0)
        learner.update(0, 1, 1, 0, True)
        assert {learner.select(0) for _ in range(50)} == actions


def test_hardware_needs_consent_and_few_jobs(ibm):
    with pytest.raises(qagents.InputError, match="yes"):
        Learner(12, 4, backend="ibm", seed=0).select(0)
    assert not ibm.jobs
    learner = Learner(12, 4, rule="paper", backend=qagents.IBM(yes=True), seed=0)
    assert len(play(learner, 30)) == learner.shots_used
    assert learner.jobs == len(ibm.jobs) < 8


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda learner: learner.select(3), "state must be"),
        (lambda learner: learner.select(0.0), "state must be"),
        (lambda learner: learner.select(0, [0, 0]), "allows no action"),
        (lambda learner: learner.select(0, [1]), "each of the 2 actions"),
        (lambda learner: learner.update(-1, 0, 0, 0, False), "state must be"),
        (lambda learner: learner.update(0, 2, 0, 0, False), "action must be"),
        (lambda learner: learner.update(0, 0, np.nan, 0, False), "reward must be"),
        (lambda learner: learner.update(0, 0, 0, 3, False), "next_state must be"),
        (lambda learner: learner.update(0, 0, 0, 0, "no"), "terminated must be"),
        (lambda learner: Learner(0, 2), "states must be"),
        (lambda learner: Learner(1, 2, share="aer"), "share must be a Learner"),
        (lambda learner: Learner(1, 2, share=learner, backend="aer"), "Leave those out"),
    ],
)
def test_bad_input_is_refused_before_anything_is_learned(call, cause):
    learner = Learner(3, 2, backend="exact")
    with pytest.raises(qagents.InputError, match=cause):
        call(learner)
    assert not learner.agent.memory.model.pairs["visits"].any()


@pytest.mark.parametrize("mask", [[0, -np.inf, 0], [0, 1, 2], [0.5, 1, 0]])
def test_a_mask_that_is_not_flags_is_refused(mask):
    with pytest.raises(qagents.InputError, match="mask"):
        qagents.Learner(states=1, actions=3, backend="exact").select(0, mask=mask)


def test_load_copies_a_learner_and_refuses_other_options():
    learner = qagents.Learner(states=1, actions=2, backend="exact")
    learner.update(0, 1, 1.0, 0, True)
    assert qagents.Learner.load(learner, backend="exact").episodes == 1
    with pytest.raises(qagents.InputError, match="not 'rule'"):
        qagents.Learner.load(learner, rule="auto")
