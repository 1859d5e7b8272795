"""Tasks on which learners are judged, beyond those that Gymnasium and qagents register."""

import gymnasium
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

from classical.errors import InputError
from classical.tasks.maze import MazeEnv
from classical.tasks.tables import Env, TableEnv, make_tables


def river_swim(length: int = 6) -> TableEnv:
    """Drifting left pays 0.005 at the bank. Swimming right often fails, and pays 1 at the far end."""
    states = np.arange(length)
    chance = np.tile([[1.0, 0, 0], [0.05, 0.6, 0.35]], (length, 1, 1))
    chance[0, 1], chance[-1, 1] = (0, 0.4, 0.6), (0.4, 0.6, 0)
    successor = np.clip(states[:, None, None] + np.array([-1, 0, 1]), 0, length - 1)
    reward = np.zeros((length, 2, 1))
    reward[0, 0], reward[-1, 1] = 0.005, 1
    return TableEnv(make_tables(chance, successor, reward, False, states == 0))


def decoy_chain(length: int = 20, slip: float = 0.0) -> TableEnv:
    """In each state one action ends the episode for 1. The other leads on, to 10 at the far end."""
    states = np.arange(length)
    onward = (np.arange(2) == np.random.default_rng(length).integers(2, size=(length, 1)))[:, :, None]
    successor = np.minimum(states[:, None, None] + np.array([1, 0]), length - 1)
    arrives = onward & (states[:, None, None] == length - 1) & np.array([True, False])
    return TableEnv(
        make_tables(
            [1 - slip, slip], successor, np.where(onward, 10 * arrives, 1), arrives | ~onward, states == 0
        )
    )


def random_task(states: int, actions: int, seed: int, *, shift: float = 0.0) -> TableEnv:
    """Each action leads to one of four random states, with rewards that are mostly small. Nothing ends."""
    rng = np.random.default_rng(seed)
    chance = rng.dirichlet(np.ones(4), (states, actions))
    reward = rng.random(chance.shape) ** 4 + shift
    return TableEnv(
        make_tables(chance, rng.integers(states, size=chance.shape), reward, False, np.ones(states))
    )


def random_lake(size: int, seed: int, frozen: float = 0.95) -> Env:
    """A slippery FrozenLake on a random map, with the share `frozen` of safe cells."""
    return gymnasium.make(
        "FrozenLake-v1", desc=generate_random_map(size, frozen, seed), max_episode_steps=25 * size
    )


def random_maze(size: int, seed: int, slip: float) -> MazeEnv:
    """A quarter of the cells are walls, and a way leads from one corner to the opposite one."""
    rng = np.random.default_rng(seed)
    while True:
        cells = rng.choice(["#", "."], (size, size), p=[0.25, 0.75])
        cells[0, 0], cells[-1, -1] = "S", "G"
        try:
            return MazeEnv(["".join(row) for row in cells], slip)
        except InputError:
            continue
