"""The opening of a benchmark's report agrees with its tables."""

from qagents.benchmarks import wording
from qagents.benchmarks.command import suite_names
from qagents.benchmarks.measurement import Measurement


def test_misses_and_absent_figures_are_not_counted_as_met():
    rows = {
        "games": [Measurement("a", 3, at_least=2), Measurement("b", None, at_least=2)],
        "files": [Measurement("c", 1, at_least=2), Measurement("d", 1)],
    }
    text = wording.finding(rows, is_quick=False)
    assert "met 1 of 2 targets. It fell short in files. 1 figure could not be measured" in text
    assert "No measured figure" in wording.finding({"files": rows["files"][1:]}, is_quick=True)


def test_every_suite_is_explained():
    assert sorted(wording.SUITES) == sorted(suite_names())
