"""The opening of a game's report says who is paid what, and cites no equation."""

import pytest

import qagents

EXACT = {"backend": "exact", "seed": 0}


@pytest.mark.parametrize(
    ("play", "paid"),
    [
        ("CD", "0 to player 0 and 5 to player 1."),
        ("CC", "3 to each player."),
        ("DCC", "{0:g} to player 0, {1:g} to player 1 and {2:g} to player 2."),
        ("CDCC", "{0:g}, {1:g}, {2:g}, {3:g} to players 0 to 3, in that order."),
    ],
)
def test_each_payoff_is_given_to_its_player(play, paid):
    result = qagents.game("prisoners-dilemma", players=len(play), gamma=0, play=list(play), **EXACT)
    assert f"these strategies pay {paid.format(*result.payoffs)}" in result.finding()


def test_equilibria_and_sweeps_name_their_moves_by_a_term_of_the_report():
    found = qagents.game("prisoners-dilemma", gamma=0.55, equilibria=True, starts=5, **EXACT)
    first, second = found.equilibria[0].payoffs
    assert f"pays {first:.5g} to player 0 and {second:.5g} to player 1." in found.finding()
    for result in (found, qagents.game("prisoners-dilemma", sweep=True, points=2, **EXACT)):
        assert result.title.endswith("among the moves with two angles (ewl)")
        assert "two angles" in result.terms()["ewl"]
        assert "Eq." not in " ".join([*result.introduction(), *result.terms().values()])
