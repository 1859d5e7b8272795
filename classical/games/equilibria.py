"""The search for pure equilibria: profiles of named strategies, then Newton's method from many starts."""

from typing import NamedTuple

import numpy as np

from ..checks import Bools, Floats, one_of, whole_number
from ..errors import InputError
from .ewl import probabilities
from .newton import Conditions
from .payoffs import Game, outcome_actions
from .responses import EWL, STRATEGY_SETS, SU2, regrets
from .strategies import Strategy, coordinates_of, pure_moments

MAX_SEARCH_PLAYERS = 10
MAX_STARTS = 4096
TOLERANCE = 1e-10
"""The largest regret of an equilibrium, as a share of the spread of that player's payoffs."""
# Where the conditions are flat, a solution's probabilities are known only this well.
_RESOLUTION = 1e-3
_NUDGE = 0.05
_PROBES = 3
_ALL_PHASES_PLAYERS = 5


class Equilibrium(NamedTuple):
    """One profile, standing for all the equilibria that give the same probabilities of outcomes."""

    strategies: tuple[Strategy, ...]
    payoffs: Floats
    regret: float
    """The most that any one player could gain by switching."""
    continuum: bool = False
    """Whether it is one point of an unbroken family of equilibria, along which the probabilities change."""


class Search(NamedTuple):
    equilibria: list[Equilibrium]
    """The highest total payoff first."""
    closest: Equilibrium | None
    """If there is none, the profile of least regret that the search met."""
    starts: int


def find_equilibria(game: Game, gamma: float, strategies: str = EWL, *, starts: int | None = None) -> Search:
    """Pure equilibria within `ewl` or `su2`. Each regret is exact, but the search may miss an equilibrium."""
    one_of("strategies", strategies, STRATEGY_SETS)
    if game.players > MAX_SEARCH_PLAYERS:
        raise InputError(
            f"The search for equilibria is limited to {MAX_SEARCH_PLAYERS} players, not {game.players}. "
            "Use --play, which gives the regret of one profile."
        )
    starts = whole_number(
        "starts", max(64, 2048 // game.players**2) if starts is None else starts, 4, MAX_STARTS
    )
    conditions = Conditions(game.normalised(), gamma, strategies)
    # The starts are fixed, so that the answer does not depend on the seed of the shots.
    rng = np.random.default_rng(0)
    named = named_profiles(game.players, strategies)
    solved, errors = conditions.solve(_starts(conditions, starts, rng))
    profiles = np.concatenate([named, _tidy(solved, strategies)])
    regret = regrets(game, gamma, pure_moments(profiles), strategies)
    is_equilibrium = regret.max(axis=1) <= TOLERANCE
    is_equilibrium[len(named) :] &= errors <= TOLERANCE

    def report(index: int, continuum: bool = False) -> Equilibrium:
        return Equilibrium(
            tuple(map(Strategy.from_coordinates, profiles[index])),
            probabilities(gamma, pure_moments(profiles[index])) @ game.payoffs,
            float((regret[index] * np.ptp(game.payoffs, axis=0)).max()),
            continuum,
        )

    found = np.flatnonzero(is_equilibrium)
    if not found.size:
        return Search([], report(int(regret.max(axis=1).argmin())), starts)
    kept = _representatives(conditions, profiles[found], int(is_equilibrium[: len(named)].sum()), rng)
    equilibria = [report(found[index], continuum) for index, continuum in kept]
    scale = np.ptp(game.payoffs) or 1
    return Search(sorted(equilibria, key=lambda entry: -round(entry.payoffs.sum() / scale, 8)), None, starts)


def named_profiles(players: int, strategies: str) -> Floats:
    """Profiles of C, D and Q, and in SU(2) of X, with the plainest first.

    Q and X are C and D with a phase. A pair of phases cancels, so among many players it is enough to give one
    to nobody, to one player, to all but one and to all.
    """
    flips = outcome_actions(players)
    eligible = 1 - flips if strategies == EWL else np.ones_like(flips)
    if players <= _ALL_PHASES_PLAYERS:
        phases = flips[np.argsort(flips.sum(axis=1), kind="stable"), None] * eligible
    else:
        first = eligible * (eligible.cumsum(axis=1) == 1)
        phases = np.stack([0 * first, first, eligible - first, eligible])
    indices = (2 * flips + phases).reshape(-1, players)
    profiles: Floats = np.eye(4)[indices[np.sort(np.unique(indices, axis=0, return_index=True)[1])]]
    return profiles


def _starts(conditions: Conditions, count: int, rng: np.random.Generator) -> Floats:
    """A quarter each: without phases, all playing alike, after rounds of best responses, and at random."""
    starts = np.abs(rng.normal(size=(count, conditions.game.players, 4)))
    if conditions.strategies == SU2:
        starts *= rng.choice([-1, 1], starts.shape)
    plain, alike, responding, _ = np.array_split(starts, 4)
    plain[..., 1::2] = 0
    alike[:] = alike[:, :1]
    responding[:] = conditions.take_turns(conditions.legal(responding), rounds=2)
    return starts


def _tidy(profiles: Floats, strategies: str) -> Floats:
    """In SU(2), phases that players apply first count only by their sum. Leave the last player the only ψ."""
    if strategies == SU2:
        c, q, d, x = np.moveaxis(profiles, -1, 0)
        phi, psi = np.arctan2(q, c), np.arctan2(x, d)
        shift = np.concatenate([psi[:, :-1], -psi[:, :-1].sum(axis=1, keepdims=True)], axis=1)
        theta = 2 * np.arctan2(np.hypot(d, x), np.hypot(c, q))
        profiles = coordinates_of(np.stack([theta, phi + shift, psi - shift], axis=-1))
    return np.where(np.abs(profiles) < 1e-9, 0.0, profiles)


def _representatives(
    conditions: Conditions, profiles: Floats, named: int, rng: np.random.Generator
) -> list[tuple[int, bool]]:
    """Which equilibria to list, and whether each lies on a continuum. The first `named` are exact."""
    shares = probabilities(conditions.gamma, pure_moments(profiles))
    payoffs = shares @ conditions.game.payoffs
    distinct = sorted(np.unique(shares[:named].round(9), axis=0, return_index=True)[1].tolist())
    listed = [(index, False) for index in distinct]
    for index in range(named, len(profiles)):
        if not _is_among(shares[index], shares[distinct]):
            distinct.append(index)
    others = np.array(distinct[len(listed) :], dtype=int)
    if not others.size:
        return listed
    on_continuum, payoffs_vary = _probe(conditions, profiles[others], shares[others], rng)
    listed += [(index, False) for index in others[~on_continuum]]
    # A continuum has endless points. List one for each payoff, or where that varies, each player's best.
    varying = others[payoffs_vary]
    favourites = varying[payoffs[varying].argmax(axis=0)] if varying.size else []
    chosen: list[int] = []
    for index in (*others[on_continuum & ~payoffs_vary], *favourites):
        if not _is_among(payoffs[index], payoffs[chosen]):
            chosen.append(index)
    return listed + [(index, True) for index in chosen]


def _is_among(row: Floats, rows: Floats) -> bool:
    return bool((np.abs(rows - row).sum(axis=1) < _RESOLUTION).any())


def _probe(
    conditions: Conditions, profiles: Floats, shares: Floats, rng: np.random.Generator
) -> tuple[Bools, Bools]:
    """Nudge each equilibrium and solve again. Whether its probabilities have moved, and its payoffs."""
    nudged = profiles + _NUDGE * rng.normal(size=(_PROBES, *profiles.shape)) * (profiles != 0)
    ends, errors = conditions.solve(nudged.reshape(-1, *profiles.shape[1:]))
    ends = ends.reshape(nudged.shape)
    is_near = np.linalg.norm(ends - profiles, axis=-1).max(axis=-1) < 4 * _NUDGE
    is_neighbour = is_near & (errors.reshape(_PROBES, -1) <= TOLERANCE)
    change = (probabilities(conditions.gamma, pure_moments(ends)) - shares) * is_neighbour[..., None]
    on_continuum = np.abs(change).sum(axis=-1).max(axis=0) > _RESOLUTION / 10
    return on_continuum, on_continuum & (np.abs(change @ conditions.game.payoffs).max(axis=(0, 2)) > 1e-6)
