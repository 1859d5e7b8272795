"""The opening of a sweep's report agrees with its means."""

import math

import pytest

from classical.statistics import Estimate
from qagents.sweeps import wording
from qagents.sweeps.plan import read_plan
from qagents.sweeps.result import SweepResult
from qagents.sweeps.summary import Summary

PLAN = read_plan(
    {"command": "learn", "seeds": 3, "options": {"env": "maze"}, "grid": {"rule": ["auto", "paper"]}}
)


@pytest.mark.parametrize(
    ("estimates", "words"),
    [
        ([(1, 0.1), (2, 0.1)], "highest at rule = paper (2 ± 0.1), and lowest at rule = auto"),
        ([(2, 0.1), (1, 0.1)], "do not overlap"),
        ([(1, 0.6), (2, 0.6)], "may be chance"),
        ([(1, math.inf), (2, 0.1)], "more seeds"),
        ([(1, 0.1), (1, 0.2)], "at every point"),
        ([(math.nan, 0), (2, 0.1)], "2 ± 0.1, at rule = paper"),
    ],
)
def test_a_difference_is_claimed_only_beyond_the_intervals(estimates, words):
    summaries = [{"regret": Summary(Estimate(*each), 3)} for each in estimates]
    assert words in wording.finding(PLAN, summaries, "regret")


def test_missing_tasks_are_counted():
    assert (
        SweepResult.of(PLAN, {}, ran=0, seconds=0, read=[]).introduction()[1] == "6 of 6 tasks have not run."
    )
    assert wording.shortfall(6, 2, 0)[0].startswith("2 of 6 tasks failed")


def test_the_options_their_values_and_the_metrics_are_explained():
    terms = wording.terms(PLAN, ["returns.final", "jobs"])
    assert {"rule", "auto", "paper", "jobs"} <= terms.keys()
    assert "last tenth" in terms["returns.final"]
