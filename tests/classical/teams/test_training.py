"""Learning from the reward alone."""

import numpy as np
import pytest

from classical.teams import examples
from classical.teams.strategy import closed_form_source
from classical.teams.training import train


@pytest.mark.parametrize(
    ("game", "dimension", "least"),
    [(examples.apart(), 2, 0.913), (examples.ghz(), 2, 0.99), (examples.chsh(), 1, 0.75)],
    ids=["apart", "ghz", "classical"],
)
def test_agents_learn_from_exactly_their_rounds(game, dimension, least):
    rng, played = np.random.default_rng(0), []

    def source(strategy, inputs, rounds):
        played.append(rounds.sum())
        return closed_form_source(rng)(strategy, inputs, rounds)

    training = train(game, dimension, 100_001, source, rng)
    assert sum(played) == training.rounds[-1] == 100_001
    assert training.strategy.value(game) == training.values[-1] >= least


def test_outcomes_that_ignore_the_state_teach_no_advantage():
    rng = np.random.default_rng(0)
    noise = lambda strategy, inputs, rounds: rng.multinomial(rounds, [0.25] * 4)  # noqa: E731
    assert train(examples.odd_cycle(), 2, 20_000, noise, rng).values[-1] < 0.9
