"""From a sweep's file to its tasks: options, keys and seeds."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sweep_files import write

from qagents.sweeps.options import SweptCommand
from qagents.sweeps.plan import read_plan


def test_options_reach_the_command_as_if_typed():
    plan = read_plan(
        {
            "command": "learn",
            "options": {"env": "-x", "Max_Steps": 5, "mask": False, "env_arg": {"start": [1, 18], "a": "1"}},
            "grid": {"env-arg": {"slip": [0, 0.2]}, "evaluate": [True]},
        }
    )
    parsed = SweptCommand("learn").arguments(plan.tasks[1].options)
    assert (parsed["env"], parsed["max_steps"], parsed["mask"], parsed["evaluate"]) == ("-x", 5, False, True)
    assert parsed["env_args"] == {"a": "1", "slip": 0.2, "start": [1, 18]}
    assert SweptCommand("learn").arguments({"env": "maze", "no-mask": True})["mask"] is False
    assert SweptCommand("learn").arguments({"env": "maze", "no-mask": False})["mask"] is True
    assert SweptCommand("game").arguments({"game": "x", "play": [[-0.9, 0.4], "Q"]})["play"] == [
        [-0.9, 0.4],
        "Q",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('command = "asign"', "Did you mean 'assign'?"),
        ('command = "sweep"', "command must be one of"),
        ('command = "assign"\n[grid]\nmethods = ["auto"]', "Did you mean 'method'?"),
        ('command = "assign"\n[grid]\nruns = [1, 2, "many"]', "many"),
        ('command = "assign"\n[grid]\nruns = [1, 2.5]', "2.5"),
        ('command = "assign"\n[grid]\nruns = 3', "must be a list"),
        ('command = "assign"\n[grid]\nruns = []', "must be a list"),
        ('command = "assign"\n[grid]\ndt = [1, 1.0]', "the same task twice"),
        ('command = "assign"\n[grid]\ndt = [nan]', "finite"),
        ('command = "assign"\n[options]\ndt = 1\n[grid]\ndt = [2]', "in both"),
        ('command = "assign"\n[options]\nseed = 1', "seeds = 20"),
        ('command = "assign"\n[grid]\nruns = [1]\nseeds = 3', "above every [table]"),
        ('command = "assign"\n[options]\nyes = true', "not an option of a single task"),
        ('command = "assign"\n[options]\nagents = "gone.csv"', "gone.csv"),
        ('command = "assign"\nseeds = 0', "seeds must be"),
        ('command = "assign"\nseeds = [1, 1]', "different seeds"),
        ('command = "assign"\nseeds = 1_000_000_000_000', "the limit is 100,000"),
        ('command = "assign"\nfiles = ["*.npy"]', "matches nothing"),
        ('command = "assign"\n[grid]\nbackend = ["ibm_a", "ibm_b"]', "one IBM device"),
        ('command = "learn"', "learn needs env"),
        ('command = "learn"\n[options]\nenv = "maze"\nmask = "false"', "true or false"),
    ],
)
def test_a_bad_file_is_refused_before_any_work(cli, text, message):
    finished = cli("sweep --out run", write("bad.toml", text))
    assert finished.status == 2
    assert "bad.toml" in finished.err
    assert message in finished.err
    assert not Path("run").exists()


@given(st.lists(st.integers(1, 99), min_size=2, max_size=5, unique=True), st.integers(1, 6))
def test_a_task_keeps_its_seed_in_any_larger_or_reordered_grid(runs, seeds):
    def tasks(values, count, **more):
        plan = read_plan({"command": "assign", "seeds": count, "grid": {"runs": values}, **more})
        return {(task.key, task.options["runs"], task.seed) for task in plan.tasks}

    large = tasks(runs, seeds + 1)
    assert tasks(runs[:0:-1], seeds) < large
    assert len({seed for *_, seed in large}) == len(runs) * (seeds + 1)
    assert not large & tasks(runs, seeds + 1, seed=1)
    assert {seed for *_, seed in tasks(runs, [4, 7])} == {4, 7}
