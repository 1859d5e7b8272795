"""The opening of a team's report agrees with its values and its evidence."""

import pytest

from classical.statistics import Estimate
from classical.teams.examples import EXAMPLES, example
from classical.teams.game import TeamGame
from qagents import team
from qagents.teams import wording

CHSH = example("chsh")


def opening(game, **options):
    return " ".join(team(game, **{"backend": "exact", "seed": 0, "shots": 2000, **options}).introduction())


def test_an_advantage_is_claimed_only_where_there_is_one():
    assert "hardly ever" in opening("chsh")
    assert "one is not ruled out" in opening("chsh", dimension=1)
    noisy = opening("chsh", backend="aer", noise_model={"readout": 0.3})
    assert "does not beat the classical limit" in noisy
    assert "through noise in the circuit" in noisy


def test_a_lucky_mean_above_a_proven_limit_is_explained():
    results = [team("ffl", shots=20, backend="exact", seed=seed) for seed in range(10)]
    lucky = [" ".join(result.introduction()) for result in results if result.measured > result.upper_bound]
    assert lucky
    for text in lucky:
        assert all(words in text for words in ("cannot raise", "luck is not ruled out", "by luck"))


@pytest.mark.parametrize(
    ("mean", "cause"), [(0.84, "sampling error or noise"), (0.7, "noise in the circuit")]
)
def test_noise_alone_is_blamed_only_beyond_the_margin(mean, cause):
    assert f"through {cause}." in wording.discrepancy(CHSH, 0.85, Estimate(mean, 0.02), is_noisy=True)


def test_learners_who_fall_short_are_not_said_to_win():
    assert "does not beat" in wording.learning(CHSH, 0.75, 0.7, 0.75, 1000)
    assert "which beats" in wording.learning(CHSH, 0.75, 0.8, 0.75, 1000)


def test_one_round_has_no_margin():
    assert "±" not in opening("chsh", shots=1)


def test_only_built_in_games_have_their_rule_told():
    assert all("Here" in wording.question(example(name), is_built_in=True) for name in EXAMPLES)
    assert "Here" not in opening(TeamGame(None, 1 - CHSH.reward, name="CHSH"))


def test_rounds_at_the_measured_mean_are_told_only_under_noise():
    def row(result):
        return dict(result.tables()[0].rows)["Enough rounds for p ≤ 0.001"]

    quiet = team("chsh", shots=200, seed=0)
    assert row(quiet) == f"{quiet.rounds_needed:,}"
    noisy = team("chsh", shots=2000, noise_model={"readout": 0.03}, seed=0)
    assert noisy.measured_rounds_needed > noisy.rounds_needed
    assert row(noisy) == (
        f"{noisy.rounds_needed:,} without noise, and {noisy.measured_rounds_needed:,} at the measured mean"
    )
    assert "no number is enough" in row(team("chsh", shots=200, noise_model={"readout": 0.3}, seed=0))


def test_a_run_that_is_significant_in_fewer_rounds_is_not_said_to_need_more():
    runs = (team("chsh", shots=100, backend="exact", seed=seed) for seed in range(30))
    result = next(run for run in runs if run.p_value <= 0.001 and run.rounds_needed > 100)
    assert "needed" not in str(result)
    assert "fewer may do" in result.terms()["Enough rounds"]
