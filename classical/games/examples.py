"""The built-in games. The prisoner's dilemma is Rajagopal's Table 4.1."""

import numpy as np

from .payoffs import Game, outcome_actions

MINORITY_PLAYERS = 4
# The row player's payoffs in the symmetric games.
_SYMMETRIC = {
    "prisoners-dilemma": ("Prisoner's dilemma", [[3, 0], [5, 1]]),
    "chicken": ("Chicken", [[3, 1], [4, 0]]),
    "stag-hunt": ("Stag hunt", [[4, 0], [3, 2]]),
}
BUILT_IN_GAMES = (*_SYMMETRIC, "battle-of-the-sexes", "minority")


def built_in_game(name: str, players: int | None) -> Game:
    """One of `BUILT_IN_GAMES`. Without `players`, it has two, or four for `minority`."""
    if name == "battle-of-the-sexes":
        return Game.from_array([[3, 2], [0, 0], [0, 0], [2, 3]], "Battle of the sexes")
    players = players or (MINORITY_PLAYERS if name == "minority" else 2)
    actions = outcome_actions(players)
    other_defectors = actions.sum(axis=1, keepdims=True) - actions
    other_cooperators = players - 1 - other_defectors
    if name == "minority":
        side = 1 + np.where(actions, other_defectors, other_cooperators)
        return Game.from_array(2 * side < players, "Minority game")
    # Each player meets each of the others once, with the same action.
    title, pairwise = _SYMMETRIC[name]
    against = np.array(pairwise)[actions]
    return Game.from_array(against[..., 0] * other_cooperators + against[..., 1] * other_defectors, title)
