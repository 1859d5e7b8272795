"""The p-value, against the exact distribution of a classical team's total reward."""

import itertools

import numpy as np
import pytest
from scipy import stats

from classical.teams.evidence import p_value, rounds_needed
from classical.teams.examples import chsh
from classical.teams.game import TeamGame


def test_wins_and_losses_have_the_binomial_tail():
    counts = np.zeros((2, 2, 2, 2), int)
    counts[0, 0, 0] = 85, 15
    assert p_value(chsh(), 0.75, counts) == pytest.approx(stats.binom.sf(84, 100, 0.75))
    rounds = rounds_needed(chsh(), 0.75, 0.85)
    assert stats.binom.sf(0.85 * rounds - 1, rounds, 0.75) < 1e-3
    assert rounds_needed(chsh(), 0.75, 0.7) is None


@pytest.mark.parametrize("prior", [(0.5, 0, 0.5), (0.1, 0.85, 0.05), (0.02, 0.08, 0.9)])
def test_other_rewards_are_never_significant_more_often_than_p_says(prior):
    rewards, rounds = np.array([-40.0, 3, 10]), 25
    game = TeamGame(np.reshape(prior, (3, 1)), rewards.reshape(3, 1, 1, 1))
    splits = [
        (a, b, rounds - a - b) for a, b in itertools.product(range(rounds + 1), repeat=2) if a + b <= rounds
    ]
    chances = stats.multinomial.pmf(splits, rounds, prior)
    splits, chances = np.array(splits)[chances > 1e-14], chances[chances > 1e-14]
    values = np.array([p_value(game, rewards @ prior, split.reshape(3, 1, 1, 1)) for split in splits])
    assert values.min() < 0.5
    assert all(chances[values <= level].sum() <= level + 1e-12 for level in values)
