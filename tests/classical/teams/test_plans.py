"""The classical optimum, against trying every plan."""

import itertools

import networkx
import numpy as np
import pytest

from classical.errors import InputError
from classical.teams import plans
from classical.teams.examples import rendezvous
from classical.teams.game import TeamGame


def value_of(game, plan):
    return sum(
        game.prior[x] * game.reward[(*x, *(own[k] for own, k in zip(plan, x, strict=True)))]
        for x in np.ndindex(game.inputs)
    )


@pytest.mark.parametrize(
    "shape", [(4, 2, 2, 3), (3, 3, 3, 3), (1, 3, 4, 1), (2, 1, 3, 3, 2, 2), (2, 2, 1, 2, 2, 3, 2, 2)]
)
def test_the_best_plan_is_the_best_of_all(shape, monkeypatch):
    monkeypatch.setattr(plans, "BATCH_ENTRIES", 20)
    rng = np.random.default_rng(shape)
    for _ in range(3):
        prior = rng.integers(3, size=shape[: len(shape) // 2]) * 1.0
        prior.flat[0] += 1
        game = TeamGame(prior / prior.sum(), rng.normal(-5, 100, shape))
        own = [itertools.product(range(a), repeat=x) for x, a in zip(game.inputs, game.actions, strict=True)]
        best = plans.best_plan(game)
        assert best.value == pytest.approx(max(value_of(game, plan) for plan in itertools.product(*own)))
        assert best.value == pytest.approx(value_of(game, best.actions))


def test_billions_of_plans_are_searched_and_too_many_are_refused():
    assert plans.best_plan(rendezvous("dodecahedron")).value == pytest.approx(0.14)
    assert plans.best_plan(rendezvous(networkx.star_graph(10))).value == pytest.approx(101 / 121)
    with pytest.raises(InputError, match="over the limit"):
        plans.best_plan(TeamGame(None, np.random.default_rng(0).random((30, 30, 4, 4))))
