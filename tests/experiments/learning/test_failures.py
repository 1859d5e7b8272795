"""An environment that fails, and Ctrl-C, lose nothing that was learned."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from learning_helpers import exact

import qagents
from classical.learning import table_loop

LAKE = {"id": "FrozenLake-v1", "is_slippery": False}
FRAGILE = """
import gymnasium

class Fragile(gymnasium.Wrapper):
    def __init__(self, episodes=10**9):
        super().__init__(gymnasium.make("FrozenLake-v1", is_slippery=False))
        self.left = episodes

    def reset(self, **options):
        self.left -= 1
        if self.left == 10**9 - 100:
            print("under way", flush=True)
        return self.env.reset(**options)

    def step(self, action):
        return self.env.step(action) if self.left >= 0 else 1 / 0

gymnasium.register("Fragile-v0", lambda **arguments: Fragile(**arguments))
"""


class Failing(gymnasium.Wrapper):
    """After 100 episodes, one method gives way to `fault`."""

    def __init__(self, method, fault):
        super().__init__(gymnasium.make(**LAKE))
        self.method, self.fault, self.episodes = method, fault, 0

    def call(self, method, usual):
        return self.fault() if method == self.method and self.episodes > 100 else usual()

    def reset(self, **options):
        self.episodes += 1
        return self.call("reset", lambda: self.env.reset(**options))

    def step(self, action):
        return self.call("step", lambda: self.env.step(action))

    def action_masks(self):
        return self.call("action_masks", lambda: None)


def raising(error):
    def fault(*arguments):
        raise error

    return fault


@pytest.mark.parametrize(
    ("method", "fault", "kind", "message"),
    [
        ("step", lambda: 1 / 0, qagents.RunError, r"FrozenLake-v1 failed in step.*episode 101.*ZeroDivision"),
        ("reset", lambda: {}["key"], qagents.RunError, r"failed in reset.*KeyError.*test_failures.py"),
        ("action_masks", lambda: 1 / 0, qagents.RunError, "failed in action_masks"),
        ("step", raising(gymnasium.error.DependencyNotInstalled("pygame")), qagents.InputError, "pygame"),
        ("step", raising(KeyboardInterrupt()), KeyboardInterrupt, "exception's `agent`"),
        ("step", lambda: (0, 0.0, False, {}), qagents.InputError, "terminated, truncated, info"),
        ("step", lambda: (99, 0.0, False, False, {}), qagents.InputError, "99 is outside"),
        ("reset", lambda: 0, qagents.InputError, r"Return \(observation, info\)"),
        ("action_masks", lambda: [1, 1], qagents.InputError, "each of the 4 actions"),
    ],
)
def test_the_exception_carries_the_agent_of_the_episodes_so_far(method, fault, kind, message):
    with pytest.raises(kind, match=message) as failure:
        exact(Failing(method, fault), episodes=500)
    saved, whole = failure.value.agent, exact(Failing(method, fault), episodes=100).agent
    assert saved.episodes == 100
    assert np.array_equal(saved.values, whole.values)


def test_an_episode_that_was_broken_off_does_not_run_into_the_next():
    steps = iter([(1, -1.0, False, False, {})] * 3)
    with pytest.raises(qagents.RunError) as failure:
        exact(Failing("step", lambda: next(steps)), rule="paper", episodes=500)
    assert failure.value.agent.memory.values[1].min() < 0
    assert failure.value.agent.memory.previous["state"] == -1


def test_a_failing_environment_leaves_an_agent_that_load_continues(cli):
    Path("fragile.py").write_text(FRAGILE)
    command = "learn fragile:Fragile-v0 --backend exact --seed 0"
    failed = cli(f"{command} --env-arg episodes=100 --out run")
    assert failed.status == 1
    assert "fragile:Fragile-v0 failed in step()" in failed.err
    assert "saved in run. To continue, add --load run" in failed.err
    assert np.mean(cli(f"{command} --load run --episodes 10 --out more --json").json["returns"]) == 1
    assert qagents.Agent.load("more").episodes == 110
    assert "add --out" in cli(f"{command} --env-arg episodes=100").err
    assert cli(f"{command} --env-arg episodes=0 --out nothing").status == 1
    assert not Path("nothing").exists()


def test_a_module_that_fails_as_it_is_imported_is_named(cli):
    Path("unfinished.py").write_text("\nundefined\n")
    failed = cli("learn unfinished:Mine-v0")
    assert failed.status == 2
    assert "NameError" in failed.err
    assert "unfinished.py, line 2" in failed.err


def test_ctrl_c_after_the_last_episode_saves_the_agent(cli, monkeypatch):
    monkeypatch.setattr("qagents.learning.result.optimal_return", raising(KeyboardInterrupt()))
    assert cli("learn maze --episodes 30 --backend exact --out run").status == 130
    assert qagents.Agent.load("run").episodes == 30


def test_pauses_of_the_compiled_loop_change_nothing(monkeypatch):
    usual = exact("FrozenLake-v1", episodes=1500)
    monkeypatch.setattr(table_loop, "STEPS_PER_CALL", 64)
    assert exact("FrozenLake-v1", episodes=1500).steps.tolist() == usual.steps.tolist()


def test_ctrl_c_in_the_compiled_loop_leaves_the_agent():
    exact("maze", episodes=1)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt) as failure:
        exact("maze", episodes=10_000_000)
    assert 0 < failure.value.agent.episodes < 10_000_000
    assert exact("maze", load=failure.value.agent, evaluate=True, episodes=1).steps.tolist() == [42]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT to send.")
def test_ctrl_c_stops_the_program_with_its_agent_saved(tmp_path):
    (tmp_path / "fragile.py").write_text(FRAGILE)
    words = ["-m", "qagents", "learn", "fragile:Fragile-v0", "--episodes=10000000", "--out=run"]
    with subprocess.Popen(
        [sys.executable, *words], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as program:
        assert program.stderr.readline() == "under way\n"
        program.send_signal(signal.SIGINT)
        assert "--load run" in program.stderr.read()
    assert program.returncode == 130
    assert qagents.Agent.load(tmp_path / "run").episodes >= 99


def test_a_rehearsal_for_hardware_leaves_no_agent(ibm, cli):
    Path("fragile_too.py").write_text(FRAGILE.replace("Fragile-v0", "FragileToo-v0"))
    failed = cli("learn fragile_too:FragileToo-v0 --env-arg episodes=5 --backend ibm --yes --out run")
    assert "failed in step()" in failed.err
    assert not Path("run/agent.json").exists()


def test_a_hardware_run_from_before_the_defaults_grew_resumes_with_its_own(ibm, cli):
    Path("long.txt").write_text("S" + "." * 500 + "G")
    first = cli(
        "learn long.txt --episodes 2 --gamma 0.99 --max-steps 8000 --backend ibm --yes --out run --json"
    ).json
    for file in [*Path("run").glob("run.*"), *Path("run").glob("agent.*")]:
        file.unlink()
    setup = json.loads(Path("run/hardware.json").read_text("utf-8"))
    arguments = setup["command"]["arguments"]
    arguments.update(gamma=None, max_steps=None, env_arg=arguments.pop("env_args"))
    del arguments["bins"], arguments["bound"]
    Path("run/hardware.json").write_text(json.dumps(setup), "utf-8")
    resumed = cli("jobs resume run --json").json
    assert (resumed["steps"], resumed["settings"]) == (first["steps"], first["settings"])
