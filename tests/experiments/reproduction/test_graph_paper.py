"""Abouheaf and Gueaieb's Figures 1–3, recomputed in their quick form."""

import pytest

from qagents.reproduction import graph_paper
from qagents.reproduction.exhibit import Setup


@pytest.fixture(scope="module")
def setup():
    return Setup(True, "exact", 0)


def test_only_algorithm_1_settles_in_a_few_iterations(setup):
    first, second, printed, _ = graph_paper.critic_weights(setup).findings
    assert (first.reproduced, second.reproduced) == (True, False)
    assert (printed.as_printed, printed.ours) == (True, "no usable weights")


@pytest.mark.parametrize("figure", [graph_paper.tracking_errors, graph_paper.states])
def test_the_agents_synchronise_only_once_the_algorithms_are_corrected(setup, figure):
    exhibit = figure(setup)
    assert [each.ours for each in exhibit.findings[:3]] == [f"in {runs} of 3 runs" for runs in (3, 3, 0)]
    assert exhibit.verdict == "reproduced once corrected"
