"""The sentences of a report of `assign`, against its numbers."""

import re

from scipy.stats import ttest_rel

import qagents


def test_a_cost_below_the_optimum_is_explained_and_no_other():
    seen = set()
    for seed in range(8):
        result = qagents.assign(case="I", method="auto", runs=2, seed=seed)
        data = result.to_json()
        is_lucky = min(result.costs.mean(), data["expected_cost"]) < data["optimum"]
        assert ("That is sampling error" in result.introduction()[1]) == is_lucky
        seen.add(is_lucky)
    assert seen == {True, False}


def test_methods_are_ranked_only_on_evidence():
    def finding(**options):
        return qagents.assign(case="II", method=["fictitious", "auto"], seed=0, **options).introduction()[1]

    assert "one run is too few" in finding(runs=1)
    assert "the method auto" in finding(runs=6)
    assert "beyond sampling error" in finding(runs=6)


def test_a_method_that_used_no_shot_is_not_said_to_come_from_a_circuit():
    result = qagents.assign(
        agents=[[0, 0], [50, 0]], targets=[[0, 1], [50, 1]], method="posterior", runs=2, seed=0
    )
    assert result.shots_used == 0
    assert "posterior used no shot" in result.origin


def test_every_method_that_ties_with_the_best_is_named():
    result = qagents.assign(
        case="II", method=["auto", "posterior", "hungarian", "fictitious"], runs=3, seed=0
    )
    costs = {name: runs.steadied_costs for name, runs in result.methods.items()}
    best = min(costs, key=lambda name: costs[name].mean())
    ties = {name for name in costs if name != best and ttest_rel(costs[name], costs[best]).pvalue > 0.05}
    assert len(ties) > 1
    told = re.search(r"ties within sampling error with (.*?\))\. ", result.introduction()[1])
    assert set(re.findall(r"(\w+) \(", told[1])) == ties
