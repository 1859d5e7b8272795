"""All equilibria of two players who mix a finite set of strategies, by vertex enumeration.

The method is that of Avis, Rosenberg, Savani and von Stengel, Economic Theory 42, 9–37 (2010). Unlike support
enumeration, it also solves degenerate games, which EWL games of named strategies often are.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...checks import Bools, Floats
from ...errors import InputError, option
from ..ewl import probabilities
from ..payoffs import Game
from ..strategies import Mixture, Strategy, coordinates_of, pure_moments

MAX_STRATEGIES = 8
TOLERANCE = 1e-9
"""Payoffs that differ by less than this share of their spread count as equal."""


class MixedEquilibrium(NamedTuple):
    """An extreme equilibrium: one that is no average of others."""

    strategies: tuple[Mixture, ...]
    payoffs: Floats
    regret: float
    """The most that a player could gain by a switch within the set: 0, apart from rounding."""
    continuum: bool
    """Whether it is a corner of a convex set of equilibria."""
    weights: Floats
    """Each player's probability of each strategy of the set. Shape (2, strategies)."""


class MixedEquilibria(NamedTuple):
    """Every equilibrium of the finite game."""

    equilibria: list[MixedEquilibrium]
    """The highest total payoff first."""
    convex_sets: list[list[int]]
    """Indices of `equilibria`. Within a set, any average of one player's mixtures is in equilibrium with any
    average of the other's. These are the maximal Nash subsets with more than one point."""
    equivalent: list[list[Strategy]]
    """Groups of strategies that give the same outcomes against the whole set. The first stands for all."""


def mixed_equilibria(game: Game, gamma: float, strategies: Sequence[Strategy]) -> MixedEquilibria:
    """The equilibria at γ, in radians, when both players keep to mixtures of `strategies`.

    >>> from classical.games import as_game, as_strategies
    >>> found = mixed_equilibria(as_game("battle-of-the-sexes"), 0, as_strategies("C,D"))
    >>> found.equilibria[2].weights.round(9).tolist()
    [[0.6, 0.4], [0.4, 0.6]]
    """
    if game.players != 2:
        raise InputError(
            f"{option('mixed')} is for two players, not {game.players}. "
            f"Use {option('play')}, which gives the regret of one mixed profile."
        )
    if not 1 <= len(strategies) <= MAX_STRATEGIES:
        raise InputError(f"{option('mixed')} takes 1 to {MAX_STRATEGIES} strategies, not {len(strategies)}.")
    moments = pure_moments(coordinates_of(strategies))
    pairs = np.stack(np.broadcast_arrays(moments[:, None], moments), axis=2)
    outcomes = probabilities(gamma, pairs, game.referee)
    groups = _equivalent_groups(outcomes)
    kept = [group[0] for group in groups]
    x, y, is_equilibrium = extreme_equilibria(
        *(outcomes[np.ix_(kept, kept)] @ game.normalised().payoffs).transpose(2, 0, 1)
    )
    table = outcomes @ game.payoffs
    found = {}
    for row, column in np.argwhere(is_equilibrium).tolist():
        weights = np.zeros((2, len(strategies)))
        weights[:, kept] = x[row], y[column]
        is_shared = is_equilibrium[row].sum() + is_equilibrium[:, column].sum() > 2
        found[row, column] = _described(strategies, table, weights, bool(is_shared))
    scale = np.ptp(game.payoffs) or 1
    order = sorted(found, key=lambda pair: -round(found[pair].payoffs.sum() / scale, 8))
    equivalent = [[strategies[index] for index in group] for group in groups if len(group) > 1]
    return MixedEquilibria([found[pair] for pair in order], _convex_sets(order), equivalent)


def extreme_equilibria(row_payoffs: Floats, column_payoffs: Floats) -> tuple[Floats, Floats, Bools]:
    """The candidate mixtures x and y of a bimatrix game with payoffs from 0 to 1, and which pairs hold.

    A pair is an equilibrium when each strategy is either unplayed or a best response to the other player.
    """
    x, unplayed_rows, best_columns = _vertices(column_payoffs.T + 1)
    y, unplayed_columns, best_rows = _vertices(row_payoffs + 1)
    rows_hold = (unplayed_rows[:, None] | best_rows).all(axis=-1)
    return x, y, np.logical_and(rows_hold, (best_columns[:, None] | unplayed_columns).all(axis=-1))


def _vertices(payoffs: Floats) -> tuple[Floats, Bools, Bools]:
    """The vertices other than 0 of the best-response polytope {x ≥ 0, payoffs·x ≤ 1}, scaled to sum to 1.

    With each come its labels: the strategies that it leaves unplayed, and the opponent's best responses.
    """
    replies, size = payoffs.shape
    normals, bounds = np.vstack([-np.eye(size), payoffs]), np.repeat([0.0, 1.0], [size, replies])
    # A vertex is where `size` independent inequalities are tight. The first such choice gives 0.
    tight = np.array(list(itertools.combinations(range(size + replies), size))[1:])
    tight = tight[np.linalg.matrix_rank(normals[tight], tol=TOLERANCE / 100) == size]
    points = np.linalg.solve(normals[tight], bounds[tight, None])[..., 0]
    slack = bounds - points @ normals.T
    is_feasible = (slack > -TOLERANCE).all(axis=1)
    labels, first = np.unique(slack[is_feasible] < TOLERANCE, axis=0, return_index=True)
    vertices = np.where(labels[:, :size], 0.0, points[is_feasible][first])
    return vertices / vertices.sum(axis=1, keepdims=True), labels[:, :size], labels[:, size:]


def _equivalent_groups(outcomes: Floats) -> list[list[int]]:
    """From the probabilities of shape (strategies, strategies, outcomes)."""
    effects = np.concatenate([outcomes, outcomes.swapaxes(0, 1)], axis=1)
    first_alike = (np.abs(effects[:, None] - effects).max(axis=(2, 3)) < TOLERANCE).argmax(axis=1)
    return [np.flatnonzero(first_alike == first).tolist() for first in np.unique(first_alike)]


def _described(
    strategies: Sequence[Strategy], table: Floats, weights: Floats, continuum: bool
) -> MixedEquilibrium:
    x, y = weights
    payoffs = np.einsum("i,j,ijk->k", x, y, table)
    gains = np.array([(table[..., 0] @ y).max(), (x @ table[..., 1]).max()]) - payoffs
    regret = np.where(gains > TOLERANCE * np.abs(table).max(axis=(0, 1)), gains, 0).max()
    mixtures = tuple(
        Mixture(tuple(itertools.compress(strategies, row)), tuple(row[row > 0].tolist())) for row in weights
    )
    return MixedEquilibrium(mixtures, payoffs, float(regret), continuum, weights)


def _convex_sets(pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
    """The maximal bicliques of the graph that joins each x to the y with which it is in equilibrium."""
    import networkx as nx

    holds, graph = set(pairs), nx.Graph()
    for (first, (x0, y0)), (second, (x1, y1)) in itertools.combinations(enumerate(pairs), 2):
        if (x0, y1) in holds and (x1, y0) in holds:
            graph.add_edge(first, second)
    return sorted(map(sorted, nx.find_cliques(graph)))
