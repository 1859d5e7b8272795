"""Algorithm 1 on hubs, slow modes and short steps."""

import numpy as np
import pytest
from sync_networks import SIX

from classical.sync import Network, example, learn
from classical.sync.analysis.costs import agent_costs
from classical.sync.analysis.references import team_optimum


@pytest.mark.parametrize(("graph", "agents"), [("star", 2000), ("scale-free", 10_000)])
def test_hubs_learn_stable_gains_from_a_bounded_view(graph, agents):
    policy = learn(example(graph, agents=agents), method="least-squares", seed=0)
    assert policy.certified
    assert np.diff(policy.views.first_channel).max() <= 9


def test_sampling_error_does_not_make_a_slow_mode_run_away():
    assert learn(example("tree", agents=5000, leader="drifting"), method="least-squares", seed=0).certified


def test_a_plant_with_short_steps_is_not_learned_shortsightedly():
    base = example("random", agents=100)
    network = Network(A=[[1, 0.01], [0, 1]], B=[0, 0.01], graph=base.weights, pinning=base.pinning)
    policy = learn(network, method="least-squares", seed=0)
    assert (
        agent_costs(policy.model, policy.gain.toarray()).sum()
        < 1.25 * agent_costs(policy.model, team_optimum(policy.model)).sum()
    )


def test_the_learned_policy_is_no_nash_equilibrium():
    assert learn(SIX, method="least-squares", seed=0).evaluate().savings.max() > 0.01
