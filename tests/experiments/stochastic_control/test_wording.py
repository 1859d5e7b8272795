"""The opening of a control report agrees with its cost and its gap."""

from dataclasses import replace

import pytest

from classical.statistics import Estimate
from qagents import control

pytest.importorskip("torch")


@pytest.fixture(scope="module")
def result():
    return control("scalar", paths=1, noise=False, seed=0)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"cost": Estimate(2, 0.1), "excess": Estimate(0.1, 0.02)}, "5% ± 1% of that cost"),
        ({"excess": None}, "unknown"),
        ({"cost": Estimate(-2, 0.1), "excess": Estimate(0.1, 0.02)}, "0.1 ± 0.02 in the cost's own units"),
        ({"excess": Estimate(-0.01, 0.02)}, "No true gap is negative"),
        ({"stopped": "time_limit"}, "cut short by the time limit"),
    ],
)
def test_the_gap_is_told_as_far_as_it_is_known(result, changes, words):
    assert words in replace(result, policy=replace(result.policy, **changes)).introduction()[1]


def test_the_task_and_the_cost_of_noise_free_paths_are_explained(result):
    question, _, paths = result.introduction()
    assert "to zero" in question
    assert "noise was switched off" in paths
    assert "to zero" not in replace(result, is_built_in=False).introduction()[0]
