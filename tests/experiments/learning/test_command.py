from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from learning_helpers import SMALL_MAP, exact
from qiskit import qasm3

import qagents
from classical.tasks.maze import MazeEnv
from classical.tasks.pursuit import PursuitEnv

RULES = ["auto", "paper", "dong", "epsilon", "softmax", "ucb"]
SAVED = Path(__file__).parents[2] / "saved"


class Corridor(gymnasium.Env):
    """Cells 10 to 13 and actions −1 to 1. Action 1 would pay most, but is masked everywhere."""

    observation_space = spaces.Tuple([spaces.Discrete(4, start=10), spaces.Discrete(2)])
    action_space = spaces.Discrete(3, start=-1)
    mask = (1, 1, 0)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 10
        return (self.cell, 1), {"action_mask": np.array(self.mask, np.int8)}

    def step(self, action):
        assert action in self.action_space
        self.cell += action == -1
        reward = 50 if action == 1 else -1
        return (self.cell, 1), reward, self.cell == 13, False, {"action_mask": np.array(self.mask, np.int8)}


class StayOrLeave(gymnasium.Env):
    """Staying pays 1 and is cut off. Leaving pays 3 and ends. Staying wins only with bootstrapping."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return (0, 1, False, True, {}) if action == 2 else (0, 3, True, False, {})


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_solves_a_small_maze_and_repeats_with_its_seed(rule):
    first, again, other = (
        qagents.learn("maze", env_args=SMALL_MAP, rule=rule, episodes=300, seed=seed) for seed in (1, 1, 2)
    )
    assert first.policy_return == 96
    assert first.steps.tolist() == again.steps.tolist() != other.steps.tolist()
    assert first.shots_used == (first.steps.sum() if rule in ("auto", "paper", "dong") else 0)


@pytest.mark.parametrize("rule", RULES)
def test_starts_tuples_and_masks_are_honoured(rule):
    result = exact(Corridor(), rule=rule, episodes=200)
    assert result.returns.max() == -3
    assert result.policy[[1, 3, 5]].tolist() == [-1, -1, -1]
    assert 1 not in result.policy
    assert result.agent.act((11, 1)) == -1
    assert result.agent.act((11, 1), mask=[0, 1, 0]) == 0


def test_masks_can_be_ignored():
    assert exact(Corridor(), mask=False, episodes=20, max_steps=10).policy[1] == 1


@pytest.mark.parametrize("rule", ["auto", "paper", "epsilon"])
def test_truncation_is_not_termination(rule):
    assert exact(StayOrLeave(), rule=rule, episodes=6000).policy[0] == 2


def test_wrappers_count_and_both_loops_agree():
    def lake():
        return gymnasium.make("FrozenLake-v1", is_slippery=False)

    turned = gymnasium.wrappers.TransformAction(lake(), lambda action: (action + 1) % 4, spaces.Discrete(4))
    doubled = gymnasium.wrappers.TransformReward(turned, lambda reward: 2 * reward)
    stepped, compiled = exact(doubled, episodes=100), exact(lake(), episodes=100)
    assert stepped.returns[-10:].tolist() == [2] * 10
    assert stepped.agent.values[0] == pytest.approx(2 * np.roll(compiled.agent.values[0], -1))
    assert compiled.agent.values[0].max() == pytest.approx(0.99**5)


def test_max_steps_replaces_the_environments_limit():
    assert (
        exact("Taxi-v4", rule="epsilon", exploration=1, episodes=5, max_steps=250, mask=False).steps.max()
        == 250
    )
    assert (
        exact(gymnasium.Wrapper(gymnasium.make("Taxi-v4")), episodes=3, max_steps=4).steps.tolist() == [4] * 3
    )


def test_train_save_evaluate_and_race_from_the_command_line(cli):
    trained = cli("learn pursuit --episodes 3000 --seed 0 --out one --qasm c.qasm --json").json
    played = cli("learn pursuit --load one --evaluate --episodes 2000 --seed 1 --json").json
    assert played["policy"] == trained["policy"]
    assert np.mean(played["returns"]) == pytest.approx(trained["policy_return"], abs=0.5)
    assert [parameter.name for parameter in qasm3.loads(Path("c.qasm").read_text()).parameters] == [
        "phi1",
        "phi2",
    ]
    assert Path("one/report.html").read_text(encoding="utf-8").count("<img") == 2
    cli("learn pursuit --rule softmax --episodes 20 --seed 0 --out two")
    race = cli("race one two --races 1000 --seed 0 --json").json
    assert race["first_wins"] > 5 * race["second_wins"]
    assert "Use the environment" in cli("learn maze --load one").err
    assert "has rule 'auto'" in cli("learn pursuit --load one --rule paper").err


def test_a_users_map_and_module_work_and_their_text_stays_text(cli):
    Path("a&b $x$.txt").write_text("S.\n.G\n")
    assert cli("learn --episodes 20 --seed 0 --out run --json", "a&b $x$.txt").json["steps"][-1] == 2
    assert "a&amp;b $x$.txt" in Path("run/report.html").read_text(encoding="utf-8")
    Path("chatty_env.py").write_text(
        "import gymnasium\nprint('hello')\ngymnasium.register('Mine-v0', 'classical.tasks.maze:MazeEnv')\n"
    )
    assert len(cli("learn chatty_env:Mine-v0 --episodes 2 --json").json["steps"]) == 2


@pytest.mark.parametrize("word", ["false", "False"])
def test_a_false_argument_is_false(cli, word):
    arguments = f"--env-arg is_slippery={word} --env-arg map_name=8x8"
    run = cli(f"learn FrozenLake-v1 {arguments} --episodes 200 --seed 0 --json")
    assert run.json["steps"][-1] == 14


@pytest.mark.parametrize("env", ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "Blackjack-v1"])
def test_each_kind_of_task_has_a_policy_plot(env):
    assert any(axes.get_title().startswith("Policy") for axes in exact(env, episodes=20).plot().axes)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("CartPole-v1", "observations must be finite"),
        ("CartPole-v1 --bins 1", "bins must be"),
        ("Taxi-v99", "Taxi-v99"),
        ("missing.txt", "missing.txt"),
        ("maze --env-arg slip", "KEY=JSON"),
        ("maze --env-arg slip=2", "slip must be"),
        ("maze --env-arg slop=0.1", "unexpected keyword argument 'slop'\")."),
        ("one.txt --env-arg map=other.txt", "is a map already"),
        ("maze --env-arg start=[0,0]", "free cell"),
        ("maze --rule papers", "Did you mean 'paper'"),
        ("maze --alpha 0.1", "has no alpha"),
        ("maze --gamma 1.5", "gamma"),
        ("maze --episodes 0", "episodes"),
        ("maze --episodes 99999999999", "10,000,000"),
        ("maze --evaluate", "--load"),
        ("maze --load nowhere", "no saved agent"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, words, message):
    run = cli(f"learn {words}")
    assert run.status == 2
    assert message in run.err


def test_a_mask_that_allows_nothing_is_an_error():
    env = Corridor()
    env.mask = (0, 0, 0)
    with pytest.raises(qagents.InputError, match="allows no action"):
        exact(env)


def test_a_reward_that_is_not_finite_is_an_error():
    with pytest.raises(qagents.InputError, match="reward nan"):
        exact(gymnasium.wrappers.TransformReward(Corridor(), lambda reward: np.nan))


def test_a_reward_may_be_an_array_of_one_number():
    boxed = gymnasium.wrappers.TransformReward(Corridor(), lambda reward: np.array([reward]))
    assert exact(boxed, episodes=20).returns.tolist() == exact(Corridor(), episodes=20).returns.tolist()


def test_a_result_stands_for_its_agent():
    first = exact("pursuit", env_args={"size": 3}, episodes=20)
    assert exact("pursuit", env_args={"size": 3}, episodes=5, load=first).agent.episodes == 25
    assert qagents.race(first, first.agent, races=10, seed=0).races.first_wins == 0


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        (Corridor, {}, "one gymnasium.Env object"),
        ("maze", {"env_args": "slip=0.2"}, "must be a mapping"),
        ("maze", {"load": 3}, "3 is no agent"),
        ("maze", {"mask": "no"}, "mask must be True or False"),
        ("maze", {"evaluate": "no", "load": SAVED / "agent-1-auto"}, "evaluate must be True or False"),
        ("maze", {"env_args": {"map": 5}}, "map must be a file's name"),
        ("maze", {"env_args": {"start": [[1], 1]}}, "start must be"),
        ("maze", {"env_args": {1: 2}}, "Cannot make 'maze'"),
        (
            "maze",
            {"env_args": SMALL_MAP, "load": SAVED / "agent-1-auto", "gamma": np.ones(2)},
            "has gamma 0.99",
        ),
        (Corridor(), {"env_args": np.ones(2)}, "must be a mapping"),
        (gymnasium.Env(), {}, "needs an observation_space"),
    ],
)
def test_arguments_of_the_wrong_kind_are_named(env, options, message):
    with pytest.raises(qagents.InputError, match=message):
        exact(env, **options)


@pytest.mark.parametrize("wrong", [None, 1.5, object(), [[1], 2], {"a": 1}, b"run"], ids=type)
def test_agents_races_and_tasks_refuse_wrong_types(wrong):
    agent = qagents.Agent.load(SAVED / "agent-1-auto")
    for call in (
        qagents.Agent.load,
        agent.save,
        agent.act,
        lambda wrong: agent.act(0, mask=[wrong]),
        lambda wrong: qagents.Agent(*[wrong] * 5),
        lambda wrong: qagents.race(wrong, agent),
        lambda wrong: qagents.race(agent, agent, races=wrong),
        lambda wrong: MazeEnv([wrong, 1]),
        lambda wrong: MazeEnv(slip=wrong),
        lambda wrong: MazeEnv(start=[wrong, 1]),
        MazeEnv().step,
        PursuitEnv,
    ):
        with pytest.raises(qagents.InputError):
            call(wrong)


def test_what_was_read_is_said(cli):
    Path("garden.txt").write_text("S..#\n.#.G\nS#..\n")
    first = cli("learn garden.txt --episodes 7 --backend exact --out one --json").json
    assert first["read"] == ["garden.txt: 3 × 4 cells, 3 walls, 2 starts, 1 goal"]
    again = cli("learn maze --env-arg map=garden.txt --load one --episodes 1 --backend exact --json").json
    agent = "one: an agent with the rule auto, 12 states and 4 actions, trained for 7 episodes"
    assert again["read"] == [*first["read"], agent]
    chaser = exact("pursuit", env_args={"size": 2}, episodes=3)
    chaser.agent.save("chaser")
    assert not chaser.read
    assert [line.partition(":")[0] for line in qagents.race(chaser, "chaser", races=1).read] == ["chaser"]
