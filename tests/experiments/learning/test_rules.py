"""A user's own rule, through `learn`, the command line and sweeps."""

import inspect
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from learning_helpers import SMALL_MAP, Greedy, exact

import qagents
from classical.learning.selection import Selections

SMALL = "learn small.txt --seed 0"


class Fixed:
    def __init__(self, answer):
        self.answer, self.steps = answer, []

    def mark(self, state, valid):
        return self.answer

    def update(self, *step):
        self.steps.append(step)


class WithEveryMethod(Greedy):
    def setup(self, states, actions, gamma, rng):
        self.told, self.number, self.episodes = (states, actions, gamma), rng.random(), 0

    def end_episode(self):
        self.episodes += 1

    def action_values(self):
        return np.tile([0, 0, 1, 0], (12, 1))


@pytest.fixture
def rule_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("small.txt").write_text("\n".join(SMALL_MAP["map"]))
    Path("my_rules.py").write_text(inspect.getsource(Greedy))


@pytest.mark.parametrize(
    ("answer", "probabilities"),
    [
        (([3, 1], 0.8), [0.1, 0.4, 0.1, 0.4]),
        ((np.int64(2), np.float32(0.1)), [0.3, 0.3, 0.1, 0.3]),
        ((np.array([0]), 1), [1, 0, 0, 0]),
        (({0, 1, 2}, 0), [0, 0, 0, 1]),
        ((range(4), 0.7), [0.25] * 4),
    ],
)
def test_measured_shots_give_the_marked_actions_their_probability(answer, probabilities, fits, monkeypatch):
    monkeypatch.setattr(Selections, "exact", lambda *arguments: pytest.fail("The closed form was used."))
    result = qagents.learn("FrozenLake-v1", rule=Fixed(answer), episodes=500, max_steps=20, seed=0)
    actions = [step[1] for step in result.agent.rule.steps]
    assert result.shots_used == result.steps.sum() == len(actions)
    assert fits(np.bincount(actions, minlength=4), probabilities)
    assert result.agent.values[0] == pytest.approx(probabilities)


def test_a_rule_meets_the_task_that_its_tables_describe(fits):
    steps = exact("FrozenLake-v1", rule=Fixed(([2], 1)), episodes=2000, max_steps=1).agent.rule.steps
    assert fits(np.bincount([step[3] for step in steps]), [1 / 3, 1 / 3, 0, 0, 1 / 3])


@pytest.mark.parametrize("wrap", [lambda env: env, gymnasium.Wrapper])
def test_a_copy_learns_and_is_asked_once_for_each_decision(wrap):
    rule, env = Greedy(), wrap(gymnasium.make("qagents/Maze-v0", **SMALL_MAP))
    first, again = (exact(env, rule=rule, episodes=100) for _ in range(2))
    assert (rule.q, rule.marks) == ({}, 0)
    assert first.steps.tolist() == again.steps.tolist()
    assert first.agent.rule.marks == first.agent.rule.updates == first.steps.sum()
    more = exact(env, load=first, episodes=10)
    assert more.agent.rule.updates == first.agent.rule.updates + more.steps.sum()
    assert exact(env, load=more, evaluate=True, episodes=1).steps.tolist() == [5]


def test_masks_reach_the_rule():
    steps, taxi = exact("Taxi-v4", rule=Greedy(0.5), episodes=3).agent.rule.q, gymnasium.make("Taxi-v4")
    assert all(taxi.unwrapped.action_mask(state)[action] for state, action in steps)


def test_the_optional_methods_are_called():
    first, again, other = (
        exact("maze", env_args=SMALL_MAP, rule=WithEveryMethod, gamma=0.5, episodes=7, max_steps=3, seed=seed)
        for seed in (1, 1, 2)
    )
    assert (first.agent.rule.told, first.agent.rule.episodes) == ((12, 4, 0.5), 7)
    assert first.agent.rule.number == again.agent.rule.number != other.agent.rule.number
    assert first.policy.tolist() == [2] * 12


@pytest.mark.usefixtures("rule_file")
def test_the_command_line_saves_a_report_and_a_policy_but_no_code(cli):
    run = cli(f"{SMALL} --rule my_rules.py:Greedy --rule-arg probability=0.8 --episodes 60 --out run --json")
    same = qagents.learn("maze", env_args=SMALL_MAP, rule=Greedy(0.8), episodes=60, seed=0)
    assert run.json["steps"] == same.steps.tolist()
    assert run.json["policy_return"] == run.json["optimal_return"] == 96
    assert "Greedy" in Path("run/report.html").read_text("utf-8")
    assert cli(f"{SMALL} --load run --evaluate --episodes 1 --json").json["steps"] == [5]
    assert "but not its code" in cli(f"{SMALL} --load run").err
    assert "The file defines: Greedy" in cli(f"{SMALL} --rule my_rules.py:Other").err


@pytest.mark.usefixtures("rule_file")
def test_a_sweep_takes_the_rules_file_to_its_workers():
    options = {"env": "maze", "env-arg": SMALL_MAP, "episodes": 50, "backend": "exact", "rule": "my_rules.py"}
    plan = {"command": "learn", "options": options, "grid": {"rule-arg.probability": [0.3, 1.0]}}
    loose, sure = qagents.sweep(plan, workers=1).rows
    assert loose["returns.final"] < sure["returns.final"] == 96


@pytest.mark.usefixtures("rule_file")
def test_hardware_starts_afresh_after_its_rehearsal_and_resumes_with_the_rule_that_it_had(ibm, cli):
    rule = Greedy()
    hardware = qagents.IBM(yes=True)
    result = qagents.learn("maze", env_args=SMALL_MAP, rule=rule, episodes=5, backend=hardware, seed=0)
    assert (rule.updates, result.agent.rule.updates) == (0, result.shots_used)
    first = cli(f"{SMALL} --rule my_rules.py:Greedy --episodes 5 --backend ibm --yes --out run --json").json
    for file in [*Path("run").glob("run.*"), *Path("run").glob("agent.*"), Path("my_rules.py")]:
        file.unlink()
    assert cli("jobs resume run --json").json["steps"] == first["steps"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        *[(answer, "Return .marked actions") for answer in (None, [0], ([0], "high"), ([[0]], 0.5))],
        *[((marked, 0.5), "each once") for marked in ([], [4], [-1], [1, 0, 0, 0], [False, True], "0")],
        *[(([0], probability), "from 0 to 1") for probability in (1.1, -0.1, np.nan)],
    ],
)
def test_a_wrong_answer_is_named(answer, cause):
    with pytest.raises(qagents.InputError, match=f"Fixed returned .* in state 0. .*{cause}"):
        exact("FrozenLake-v1", rule=Fixed(answer))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rule": 3}, "methods mark and update"),
        ({"rule": type("Half", (), {"mark": Greedy.mark})}, "no method update"),
        ({"rule": Fixed}, "Cannot make the rule Fixed"),
        ({"rule": Fixed(threading.Lock())}, "cannot be copied"),
        ({"rule": Greedy(), "alpha": 0.1}, "never see alpha"),
        ({"rule": Greedy(), "gamma": 0.1}, "never see gamma"),
        ({"rule": Greedy(), "rule_args": {"probability": 1}}, "made already"),
        ({"rule": "paper", "rule_args": {"probability": 1}}, "not for paper"),
        ({"rule": "missing.py:Rule"}, "not a file"),
        ({"rule": WithEveryMethod, "episodes": 1}, r"of shape \(16, 4\)"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(options, cause):
    with pytest.raises(qagents.InputError, match=cause):
        exact("FrozenLake-v1", **options)


def test_an_exception_in_the_rule_names_its_line_and_keeps_the_agent():
    class Tiring(Greedy):
        def update(self, *step):
            super().update(*step)
            return 1 / (100 - self.updates)

    with pytest.raises(qagents.RunError, match=r"Tiring failed in update.*test_rules.py, line") as caught:
        exact("FrozenLake-v1", rule=Tiring())
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert caught.value.agent.rule.updates == 100
