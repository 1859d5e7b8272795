"""`qagents control`, as a user runs it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import qagents
from classical.control import Policy, Problem, solve
from qagents.sweeps.options import SweptCommand
from qagents.sweeps.outcomes import run_task

FILE = '''
from classical.control import Problem

print("A file may print.")

def glide():
    """A problem whose optimal cost is 1/3 from x = 1, with no noise."""
    return Problem(
        drift=lambda x, t: 0 * x, running_cost=lambda x, t: 0 * t, terminal_cost=lambda x: x[:, 0] ** 2,
        B=[[1]], sigma=0, R=1, horizon=1, box=[(-1, 1)],
    )

number = 3
'''


def test_ctrl_c_saves_the_best_policy_so_far_but_is_no_result_of_a_sweep(cli, monkeypatch, tmp_path):
    def train(selection):
        selection.offer([selection.validation.models.critic()])
        raise KeyboardInterrupt

    monkeypatch.setattr("classical.control.auto.training.train", train)
    run = cli("control scalar --seed 0 --time-limit 100 --out", tmp_path / "run")
    assert run.status == 130
    assert qagents.load_run(tmp_path / "run").fields["stopped"] == "interrupt"
    assert Policy.load(tmp_path / "run")([0.5], 0.0) == pytest.approx(-1.58, abs=0.02)
    with pytest.raises(KeyboardInterrupt):
        run_task(SweptCommand("control"), {"problem": "scalar"}, 0, keep=False)


def test_a_users_file_is_solved_saved_and_loaded(cli):
    Path("mine.py").write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    solved = cli("control mine.py:glide --start 1 --paths 2 --seed 0 --json --out run").json
    assert solved["cost"] == pytest.approx(1 / 3, rel=1e-3)
    assert solved["gap"] < 1e-4
    assert qagents.load_run("run").arrays["states"][0, -1, 0] == pytest.approx(1 / 3, rel=0.01)
    assert Path("run/report.html").read_text(encoding="utf-8").count("<img") == 2
    loaded = cli("control mine.py:glide --load run --start -0.5 --json").json
    assert [loaded["cost"], loaded["path_costs"][0]] == pytest.approx([1 / 12] * 2, rel=1e-3)
    assert loaded["read"] == [
        "mine.py: 1 state, 1 input, horizon 1",
        "run: a policy trained on mine.py:glide",
    ]
    assert "loaded from run" in cli("control mine.py:glide --load run").out
    # With no noise and no drift the best control is constant, so holding it loses nothing.
    held = cli("control mine.py:glide --load run --hold 0.5 --start 1 --json --out held").json
    assert held["cost"] == pytest.approx(1 / 3, rel=1e-3)
    assert Policy.load("held").hold == 0.5
    again = cli("control mine.py:glide --load held --start 0.5 --json").json
    assert (again["cost"], again["gap"]) == pytest.approx((1 / 12, 0), abs=1e-3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("pendulm", "Did you mean 'pendulum'"),
        ("absent.py:problem", "absent.py is not a file"),
        ("mine.py:other", "There is no 'other'"),
        ("mine.py", "The file defines: glide."),
        ("mine.py:number", "must be a classical.control.Problem, not int"),
        ("broken.py:problem", "broken.py, line 2: ZeroDivisionError"),
        ("scalar --dimension 3", "double-well only"),
        ("double-well --dimension 100000", "dimension must be a whole number from 1 to"),
        ("scalar --start 1,2", "one number for each of the 1 states"),
        ("scalar --start one", "--start must list numbers"),
        ("scalar --method paper", "method must be one of"),
        ("scalar --device gpu", "device must be cpu, cuda"),
        ("scalar --hold 6", "hold must be from 0.00025 to the horizon, 5, not 6"),
        ("scalar --paths 0", "paths must be"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, words, message):
    Path("mine.py").write_text(FILE)
    Path("broken.py").write_text("\n1 / 0\n")
    finished = cli(f"control {words}")
    assert finished.status == 2
    assert message in finished.err


def test_a_warning_of_training_is_one_plain_line(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    # Beyond x = 1.6, no allowed control keeps x from escaping.
    text = FILE.replace("0 * x,", "x**3,").replace(
        "box=[(-1, 1)]", "box=[(-1, 2)], control_limits=[(-4, 4)], start=[0.5]"
    )
    Path("mine.py").write_text(text)
    words = "-m qagents control mine.py:glide --seed 0 --time-limit 2 --paths 1"
    error = subprocess.run(
        [sys.executable, *words.split()], capture_output=True, text=True, check=True
    ).stderr
    assert "Warning: Plans blow up from part of the box, as from [1." in error
    assert ".py:" not in error


def glide(weight=1, **changes):
    """Its best control takes x to x/3, at an effort of 2x²/9. Noise adds σ²·ln(3)/2 to the cost."""
    parts = {"B": [[1]], "sigma": 0, "R": 1, "horizon": 1, "box": [(-1, 1)], "start": [1]} | changes
    return Problem(
        drift=lambda x, t: 0 * x,
        running_cost=lambda x, t: 0 * t,
        terminal_cost=lambda x: weight * x[:, 0] ** 2,
        **parts,
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("glide")
    solve(glide(), seed=0).save(folder)
    return folder


@pytest.mark.parametrize(
    ("changes", "options", "cost", "has_gap"),
    [
        ({}, {}, 1 / 3, True),
        ({}, {"start": [-0.5]}, 1 / 12, True),
        ({}, {"start": [-0.5], "hold": 0.25}, 1 / 12, True),
        ({"start": None}, {}, 1 / 9, True),
        ({}, {"start": [6]}, 12, False),
        ({"weight": 10}, {}, 2 / 9 + 10 / 9, False),
        ({"weight": 10}, {"start": [0.5], "hold": 0.25}, 1 / 3, False),
        ({"R": 4}, {}, 8 / 9 + 1 / 9, False),
        ({"sigma": 0.5}, {}, 1 / 3 + np.log(3) / 8, False),
    ],
)
def test_a_loaded_policy_reports_the_cost_of_what_was_asked(saved, changes, options, cost, has_gap):
    problem = glide(name="asked", **changes)
    result = qagents.control(problem, load=saved, paths=2, seed=1, **options)
    printed = result.to_json()
    assert printed["cost"] == pytest.approx(cost, abs=0.02 * cost + 2 * result.policy.cost.margin)
    assert result.policy.cost.margin < 0.05 * cost
    assert printed["start"] == printed["settings"]["start"]
    assert [printed[key] is not None for key in ("gap", "gap_interval", "excess")] == [has_gap] * 3
    assert printed["gap"] < 0.01 if has_gap else "not trained for this" in str(result)
    assert result.title.endswith("asked")


def test_a_policy_that_was_saved_with_no_gap_gains_none(saved, tmp_path):
    qagents.control(glide(10), load=saved, seed=1).policy.save(tmp_path)
    assert Policy.load(tmp_path).gap is None
    assert qagents.control(glide(10), load=tmp_path, seed=1).policy.gap is None
