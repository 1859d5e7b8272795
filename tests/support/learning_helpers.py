"""What the tests of learning share: a small maze, quick runs, and rules to call by hand."""

import numpy as np

import qagents
from classical.learning.selection import Selections
from classical.learning.settings import RuleSettings
from classical.pool import Pool

SMALL_MAP = {"map": ["S...", ".##.", "...G"]}
ALLOWED = np.ones((5, 4), bool)


def exact(env, **options):
    return qagents.learn(env, backend="exact", **{"seed": 0, **options})


def new_rule(name, **options):
    """A rule for 5 states and 4 actions, with γ = 0.5."""
    rule = RuleSettings.of(name, 0.5, **options).new_rule(5, 4)
    return rule._replace(model=rule.model.with_room(100)) if hasattr(rule, "model") else rule


def choices(rule, allowed=ALLOWED, draws=8000):
    """How often the rule selects each action in state 0."""
    rng, selections = np.random.default_rng(0), Selections(4)
    pool = Pool(
        selections.keys, lambda wanted: {key: selections.exact(key, n, rng) for key, n in wanted.items()}
    )
    counts = np.zeros(4, int)
    for uniform in rng.random(draws):
        while (action := rule.select(allowed, pool.draws, 0, uniform)) < 0:
            pool.refill({~action: 1})
        counts[action] += 1
    return counts


class Greedy:
    """A user's rule: Q-learning, whose best actions get a fixed probability."""

    def __init__(self, probability=0.9):
        self.probability, self.q, self.marks, self.updates = probability, {}, 0, 0

    def mark(self, state, valid):
        self.marks += 1
        values = [self.q.get((state, action), 0) for action in valid]
        return [action for action in valid if self.q.get((state, action), 0) == max(values)], self.probability

    def update(self, state, action, reward, next_state, terminated):
        self.updates += 1
        future = 0 if terminated else max(self.q.get((next_state, each), 0) for each in range(4))
        self.q[state, action] = reward + 0.99 * future
