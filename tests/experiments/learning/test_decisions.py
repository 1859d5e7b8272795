"""The decisions that `learn` takes from measured shots have the distribution of the closed form."""

import math

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qagents
from classical.grover import paper_phases
from classical.learning.selection import Selections


class Bandit(gymnasium.Env):
    """One step, in which the `best` actions pay 1 and the others nothing."""

    observation_space = gymnasium.spaces.Discrete(1)

    def __init__(self, mask, best):
        self.action_space, self.mask, self.best = gymnasium.spaces.Discrete(len(mask)), mask, best
        self.counts = np.zeros(len(mask), int)

    def reset(self, *, seed=None, options=None):
        return 0, {"action_mask": self.mask}

    def step(self, action):
        self.counts[action] += 1
        return 0, float(action in self.best), True, False, {}


@st.composite
def bandits(draw, most_actions):
    actions = draw(st.integers(2, most_actions))
    valid = draw(st.lists(st.integers(0, actions - 1), min_size=1, unique=True) | st.just(range(actions)))
    best = draw(st.lists(st.sampled_from(valid), min_size=1, unique=True))
    return np.isin(range(actions), valid), best


def decisions(mask, best, count, **options):
    """The actions of a `paper` agent that has tried each action once, and so keeps marking the best ones."""
    agent, start = None, {"rule": "paper", "alpha": 1, "episodes": 1, "backend": "exact", "seed": 0}
    for only in np.eye(len(mask), dtype=bool)[mask]:
        agent = qagents.learn(Bandit(only, best), load=agent, **start).agent
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Selections, "exact", lambda *arguments: pytest.fail("The closed form was used."))
        result = qagents.learn(env := Bandit(mask, best), load=agent, episodes=count, seed=1, **options)
    assert result.shots_used == env.counts.sum() == count
    return env.counts


def one_iteration(mask, best, phi1, phi2):
    """Eq. 44 by dense matrices, on the valid actions."""
    uniform = mask / math.sqrt(mask.sum())
    oracle = np.diag(np.where(np.isin(range(len(mask)), best), np.exp(1j * phi1), 1))
    diffusion = (1 - np.exp(1j * phi2)) * np.outer(uniform, uniform) - np.eye(len(mask))
    return abs(diffusion @ oracle @ uniform) ** 2


def expected(mask, best, evaluate):
    """A winning move has a goodness of 1. An evaluation amplifies the first best action to certainty."""
    return np.eye(len(mask))[min(best)] if evaluate else one_iteration(mask, best, *paper_phases(1.0))


@pytest.mark.parametrize("form", ["flag", "register"])
@settings(max_examples=20)
@given(bandit=bandits(18), evaluate=st.booleans())
def test_on_aer(form, fits, bandit, evaluate):
    assert fits(decisions(*bandit, 2000, circuit=form, evaluate=evaluate), expected(*bandit, evaluate))


@pytest.mark.parametrize(("form", "most_actions", "distance"), [("flag", 12, 0.05), ("register", 6, 0.15)])
@settings(max_examples=6)
@given(data=st.data(), evaluate=st.booleans())
def test_on_a_device_model_within_its_noise(form, most_actions, distance, data, evaluate):
    mask, best = data.draw(bandits(most_actions))
    counts = decisions(mask, best, 4000, circuit=form, evaluate=evaluate, backend="fake_kingston")
    assert not counts[~mask].any()
    assert abs(counts / 4000 - expected(mask, best, evaluate)).sum() / 2 < distance


def test_a_planted_error_in_a_phase_would_be_seen(fits):
    mask, (phi1, phi2) = np.ones(6, bool), paper_phases(1.0)
    counts = decisions(mask, [2], 2000, circuit="register")
    assert fits(counts, one_iteration(mask, [2], phi1, phi2))
    assert not fits(counts, one_iteration(mask, [2], phi1 - 0.5, phi2))
