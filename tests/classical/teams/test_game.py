"""Stating a team game: arrays, functions and files, and what is refused."""

import networkx
import numpy as np
import pytest

from classical.errors import InputError
from classical.teams.examples import chsh, example, rendezvous
from classical.teams.file import read_team
from classical.teams.game import TeamGame
from classical.teams.plans import best_plan

PRIOR, REWARD = np.full((2, 2), 0.25), chsh().reward


@pytest.mark.parametrize(
    ("prior", "reward", "cause"),
    [
        (PRIOR * 0.9, REWARD, "sums to 0.9"),
        ([[0.75, -0.25], [0.25, 0.25]], REWARD, r"prior\[0, 1\] is -0.25"),
        (PRIOR, REWARD[0], "reward has the shape"),
        (np.full((2, 3), 1 / 6), REWARD, r"prior has \(2, 3\)"),
        (PRIOR, REWARD * np.nan, "finite"),
        ([1], [[1, 2]], "2 to 4 agents"),
        (None, np.zeros((1,) * 10), "2 to 4 agents"),
        (None, np.zeros((2, 2, 0, 2)), "actions"),
        (None, np.zeros((50, 2, 3, 2)), "limit"),
        (PRIOR, lambda x, a: 1, "needs actions"),
    ],
)
def test_a_bad_game_is_refused_with_the_cause(prior, reward, cause):
    with pytest.raises(InputError, match=cause):
        TeamGame(prior, reward)


def test_a_function_must_give_numbers_and_is_not_called_past_the_limits():
    with pytest.raises(InputError, match=r"reward\(\(0, 0\), \(0, 0\)\) gave None"):
        TeamGame(PRIOR, lambda x, a: None, actions=[2, 2])
    with pytest.raises(InputError, match="limit"):
        TeamGame(None, pytest.fail, inputs=[20] * 4, actions=[4] * 4)


def test_rendezvous_on_a_graph_of_unequal_degrees():
    # Two leaves meet at the centre. The centre meets only itself.
    assert best_plan(rendezvous(networkx.star_graph(3))).value == pytest.approx(10 / 16)
    with pytest.raises(InputError, match="no edge"):
        rendezvous(networkx.empty_graph(2))
    with pytest.raises(InputError, match="targets does not apply"):
        example("chsh", targets=3)


def test_a_file_with_rules_equals_the_table(tmp_path):
    text = """
        inputs = [["a", "b"], 2]
        actions = [2, 2]
        prior = [["1/4", 0.25], [0.25, 0.25]]
        rules = [
            {actions = [0, 0], reward = 1},
            {actions = [1, 1], reward = 1},
            {inputs = ["b", 1], actions = ["*", "*"], reward = 0},
            {inputs = ["b", 1], actions = [0, 1], reward = 1},
            {inputs = ["b", 1], actions = [1, 0], reward = 1},
        ]"""
    path = tmp_path / "team.toml"
    for spelling in (text, f"reward = {REWARD.tolist()}"):
        path.write_text(spelling)
        assert np.array_equal(read_team(path).reward, REWARD)
        assert np.array_equal(read_team(path).prior, PRIOR)
    path.write_text(text.replace('["b", 1]', '["c", 1]'))
    with pytest.raises(InputError, match=r"team.toml: rules\[2\].inputs has 'c'"):
        read_team(path)
