import errno
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from qiskit import qasm3
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, ReadoutError

import qagents
from classical.learning.selection import Selections
from classical.tasks.maze import MazeEnv
from classical.tasks.pursuit import PursuitEnv
from qagents.benchmarks.suites._learning_tasks import decoy_chain, random_maze, random_task, river_swim
from qcircuits.running import Runner
from qcircuits.selections import SelectionCircuits

RULES = ["auto", "paper", "dong", "epsilon", "softmax", "ucb"]
SMALL_MAP = {"map": ["S...", ".##.", "...G"]}
SAVED = Path(__file__).parents[2] / "saved"


def exact(env, **options):
    return qagents.learn(env, backend="exact", **{"seed": 0, **options})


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


def test_the_papers_maze_as_printed_and_repaired():
    printed, repaired = (
        np.mean([exact("maze", rule=rule, episodes=2000, seed=seed).steps[-200:].mean() for seed in range(3)])
        for rule in ("printed", "paper")
    )
    assert 42 < repaired < 47
    assert printed > 60


@pytest.mark.parametrize(
    ("make", "max_steps", "episodes"),
    [
        (river_swim, 50, 300),
        (lambda: decoy_chain(25), 100, 300),
        (lambda: random_maze(20, 3, 0.2), 2000, 1000),
    ],
    ids=["RiverSwim", "decoy", "slippery maze"],
)
def test_auto_ends_near_the_optimum(make, max_steps, episodes):
    for seed in range(3):
        result = exact(make(), max_steps=max_steps, episodes=episodes, seed=seed)
        assert result.policy_return >= 0.95 * result.optimal_return


@pytest.mark.parametrize(("gamma", "attainable"), [(0.99, 0.8630), (0.995, 0.9132)])
def test_auto_ends_near_the_best_on_the_large_lake(gamma, attainable):
    """The policy that is optimal at γ = 0.99 gets 0.8630, because it hurries."""
    for seed in range(3):
        result = exact("FrozenLake8x8-v1", gamma=gamma, episodes=3000, seed=seed)
        assert 0.95 * attainable <= result.policy_return < result.optimal_return


def test_auto_does_not_depend_on_the_unit_of_reward():
    def steps(unit):
        env = gymnasium.wrappers.TransformReward(
            gymnasium.make("FrozenLake-v1"), lambda reward: unit * reward
        )
        return exact(env, episodes=200).steps.tolist()

    assert steps(2.0**-20) == steps(2.0**20)


def test_auto_is_not_thrown_by_a_shift_of_rewards():
    def regret(shift):
        results = [
            exact(random_task(30, 3, 0, shift=shift), max_steps=100, episodes=200, seed=seed)
            for seed in range(3)
        ]
        return np.mean([result.optimal_return - result.returns.mean() for result in results])

    assert max(regret(1000), regret(-1000)) < 2 * regret(0)


@pytest.mark.parametrize("rule", ["auto", "paper", "ucb"])
def test_a_saved_agent_learns_on_exactly_like_the_one_in_memory(rule, tmp_path):
    first = exact("FrozenLake-v1", rule=rule, episodes=300)
    values = first.agent.memory.values.copy()
    first.agent.save(tmp_path)
    from_disk, from_memory = (
        exact("FrozenLake-v1", load=load, episodes=100) for load in (tmp_path, first.agent)
    )
    assert from_disk.steps.tolist() == from_memory.steps.tolist()
    assert from_disk.agent.episodes == 400
    assert np.array_equal(first.agent.memory.values, values)


@pytest.mark.parametrize("rule", ["auto", "paper", "dong", "epsilon"])
def test_agents_of_format_1_still_open(rule):
    agent = qagents.Agent.load(SAVED / f"agent-1-{rule}")
    assert exact("maze", env_args=SMALL_MAP, load=agent, evaluate=True, episodes=1).steps.tolist() == [5]
    assert exact("maze", env_args=SMALL_MAP, load=agent, episodes=20).policy_return == 96


def test_an_agent_of_format_2_still_opens():
    agent = qagents.Agent.load(SAVED / "agent-2-binned")
    assert [agent.act([0, 0, 0.1 * side, 0.9 * side]) for side in (-1, 1)] == [0, 1]
    assert exact("CartPole-v1", load=agent, episodes=2).agent.episodes == 102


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


def test_an_agent_with_another_agents_arrays_is_refused(tmp_path):
    exact("FrozenLake-v1", episodes=5).agent.save(tmp_path)
    shutil.copy(SAVED / "agent-1-auto" / "agent.npz", tmp_path)
    with pytest.raises(qagents.InputError, match="damaged"):
        qagents.Agent.load(tmp_path)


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


def winding(rows, columns):
    """A corridor that turns at each side."""
    cells = np.full((rows, columns), ".")
    cells[1::2] = "#"
    cells[1::4, -1] = cells[3::4, 0] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    return ["".join(row) for row in cells]


@pytest.mark.parametrize(
    "make", [lambda rows: "maze", lambda rows: gymnasium.make("qagents/Maze-v0", map=rows)]
)
def test_the_defaults_solve_a_way_longer_than_the_papers_step_limit(make):
    rows, way = winding(9, 2000), 5 * 1999 + 8
    env = make(rows)
    result = exact(env, env_args={"map": rows} if env == "maze" else None, episodes=8)
    assert result.returns[-1] == result.policy_return == result.optimal_return == 101 - way
    assert "Advice" not in str(result)


def test_the_defaults_solve_a_slippery_winding_maze():
    result = exact("maze", env_args={"map": winding(41, 50), "slip": 0.2}, episodes=40)
    assert result.policy_return == pytest.approx(result.optimal_return, rel=0.002)
    assert result.returns[-10:].mean() == pytest.approx(result.optimal_return, rel=0.05)


def test_the_default_discount_suits_a_long_way_in_any_task():
    corridor = gymnasium.make("FrozenLake-v1", desc=["S" + "F" * 3500 + "G"], is_slippery=False)
    result = exact(gymnasium.wrappers.TimeLimit(corridor.unwrapped, 20_000), episodes=30)
    assert result.policy_return == 1
    assert result.steps[-1] < 3600


def test_ordinary_tasks_keep_the_papers_discount_and_step_limit():
    for name, arguments in (("maze", {}), ("maze", {"slip": 0.2}), ("Taxi-v4", {}), ("Blackjack-v1", {})):
        settings = exact(name, env_args=arguments, episodes=1).settings
        assert settings["gamma"] == 0.99
        assert name != "maze" or settings["max_steps"] == 8000
    assert gymnasium.make("qagents/Maze-v0").spec.max_episode_steps == 8000
    assert exact(gymnasium.make("qagents/Maze-v0", max_episode_steps=9000), episodes=1).task.max_steps == 9000


def test_settings_that_hide_the_goal_get_advice():
    result = exact("maze", env_args={"map": winding(1, 601)}, episodes=1, gamma=0.99, max_steps=500)
    words = " ".join(str(result).split())
    assert "about 600 steps. Train a new agent with the default gamma. Leave the step limit" in words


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


def test_a_full_disk_leaves_no_part_of_a_run_and_still_shows_the_result(cli, monkeypatch):
    def no_room(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    command = "learn maze --episodes 3 --backend exact --out run"
    with monkeypatch.context() as patch:
        patch.setattr("qagents.runs.result.save_record", no_room)
        run = cli(command)
    assert (run.status, Path("run").exists()) == (1, False)
    assert "No space left" in run.err
    assert "Mean return" in run.out
    assert cli(command).status == 0


def test_a_run_never_replaces_a_saved_agent(cli):
    exact("FrozenLake-v1", episodes=5).agent.save("mine")
    assert "already holds a saved agent" in cli("learn maze --out mine").err
    assert qagents.Agent.load("mine").episodes == 5
