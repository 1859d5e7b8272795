"""Learning curves, regret and lists of cases."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sweep_files import rows, write

import qagents
from classical.errors import InputError
from qagents.sweeps.plan import read_plan

pytestmark = pytest.mark.usefixtures("cli")
CASES = """
command = "game"
[options]
game = "prisoners-dilemma"
play = ["Q", "Q"]
noise-model = "depolarizing=0"
[grid]
gamma = ["pi/2"]
noise-model.readout = [0, 1]
[[cases]]
label = "ideal"
[[cases]]
channel.dephasing = 0.1
[[cases]]
channel = "depolarizing=1"
play = ["D", "D"]
"""


def test_curves_and_regret_are_those_of_the_runs_and_survive_a_resume():
    options = {"env": "FrozenLake-v1", "rule": "epsilon", "episodes": 300}
    sweep = {"command": "learn", "seeds": [1, 2, 3], "options": options}
    qagents.sweep(sweep, out="run", workers=1)
    result = qagents.sweep(sweep, out="run")
    runs = [qagents.learn(**options, seed=seed) for seed in (1, 2, 3)]
    [curves] = result.curves
    ends = curves["regret"].episodes
    regrets = np.array([np.cumsum(run.optimal_return - run.returns)[ends - 1] for run in runs])
    assert (result.ran, ends[0], ends[-1]) == (0, 1, 300)
    assert curves["regret"].mean == pytest.approx(regrets.mean(axis=0))
    assert curves["steps"].mean[-1] == pytest.approx(np.mean([run.steps[ends[-2] :] for run in runs]))
    assert [row["regret"] for row in result.rows] == pytest.approx(regrets[:, -1])
    last = rows("run/curves.csv")[-1]
    interval = stats.t.interval(0.95, 2, regrets[:, -1].mean(), stats.sem(regrets[:, -1]))
    assert (last["metric"], last["episode"]) == ("regret", "300")
    assert (float(last["low"]), float(last["high"])) == pytest.approx(interval)
    assert result.plot_curves().axes[1].lines[0].get_ydata() == pytest.approx(regrets.mean(axis=0))
    given = qagents.sweep(sweep | {"optimum": 1}, out="run")
    assert given.rows[0]["regret"] == pytest.approx(300 - runs[0].returns.sum())


def test_each_case_meets_each_point_of_the_grid_with_its_noise():
    result = qagents.sweep(write("cases.toml", CASES), out="run", workers=1)
    found = rows("run/results.csv")
    assert [float(row["payoffs.0"]) for row in found] == pytest.approx([3, 3, 2.64, 2.64, 2.25, 2.25])
    assert [row["counts.CC"] for row in found[:2]] == ["4096", "0"]
    assert [(row["label"], row["play"]) for row in found[::2]] == [("ideal", "Q,Q"), ("", "Q,Q"), ("", "D,D")]
    assert len(result.plot().axes[0].containers) == 3
    assert not Path("run/curves.csv").exists()


def test_a_case_has_the_key_of_the_same_point_of_a_grid():
    base = {"command": "learn", "options": {"env": "maze"}}
    as_grid = read_plan(base | {"grid": {"rule": ["ucb"]}})
    assert read_plan(base | {"cases": [{"rule": "ucb", "label": "mine"}]}).tasks == as_grid.tasks
    with pytest.raises(InputError, match="in both"):
        read_plan(base | {"cases": [{"rule": "ucb"}], "grid": {"rule": ["auto"]}})
    with pytest.raises(InputError, match="twice"):
        read_plan(base | {"cases": [{"rule": "ucb"}, {"rule": "ucb"}]})
