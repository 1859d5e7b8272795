"""The opening of a synchronisation report agrees with its certificate and its costs."""

from qagents import sync


def test_a_certified_cost_is_set_beside_the_alternatives():
    result = sync("six", method="least-squares", seed=0)
    finding, change = result.introduction()[1], result.cost / result.textbook_cost - 1
    assert f"{abs(change):.1%} {'more' if change > 0 else 'less'} than the textbook gain" in finding
    assert f"{1 - result.cost / result.cost_doing_nothing:.1%} less than doing nothing" in finding
    assert "refining" not in finding


def test_an_unstable_leader_gives_no_saving_over_doing_nothing():
    finding = sync("chain", agents=3, leader="growing", seed=0).introduction()[1]
    assert "Doing nothing has no finite cost" in finding
    assert "than doing nothing" not in finding


def test_an_uncertified_policy_is_given_no_cost_and_no_promise():
    result = sync("six", method="printed-actor-critic", iterations=10, seed=0)
    assert not result.certified
    assert "should not be used" in result.introduction()[1]
    assert "cost" not in result.introduction()[1]
    assert "not certified" in result.sections()[0].items[0].caption
