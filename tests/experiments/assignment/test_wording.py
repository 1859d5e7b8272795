"""The sentences of a report of `assign`, against its numbers."""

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
