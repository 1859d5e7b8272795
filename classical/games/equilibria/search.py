"""The search for pure equilibria: profiles of named strategies, then Newton's method from many starts."""

from typing import NamedTuple

import numpy as np

from ...checks import Bools, Floats, one_of, whole_number
from ...errors import InputError, option
from ..payoffs import Game, outcome_actions
from ..strategies import Strategy, angles_of, coordinates_of, pure_moments
from .newton import NashConditions
from .responses import EWL, STRATEGY_SETS, SU2, regrets

MAX_SEARCH_PLAYERS = 10
MAX_STARTS = 20_000
TOLERANCE = 1e-10
"""The largest regret of an equilibrium, as a share of the spread of that player's payoffs."""
# Where the conditions are flat, a solution's probabilities are known only this well.
_RESOLUTION = 1e-3
_ROUND_ANGLE = np.pi / 24
_SAME_DISTANCE = 1e-5
_DISTINCT_DISTANCE = 0.25
_MAX_CONTINUUM_POINTS = 4
_PERTURBATION = 0.01
_SCREENED = 32
_TRIALS = 3
_MAX_ALL_PHASES_PLAYERS = 5


class Equilibrium(NamedTuple):
    """One profile, standing for all the equilibria that give the same probabilities of outcomes."""

    strategies: tuple[Strategy, ...]
    payoffs: Floats
    regret: float
    """The most that any one player could gain by switching."""
    continuum: bool = False
    """Whether it is one point of an unbroken family of equilibria, along which the probabilities change."""


class Search(NamedTuple):
    """What a search found, and from how many `starts`."""

    equilibria: list[Equilibrium]
    """The highest total payoff first."""
    closest: Equilibrium | None
    """If there is none, the profile of least regret that the search met."""
    starts: int


def find_equilibria(game: Game, gamma: float, strategies: str = EWL, *, starts: int | None = None) -> Search:
    """Pure equilibria within `ewl` or `su2`. Each regret is exact, but the search may miss an equilibrium.

    >>> from classical.games import as_game
    >>> find_equilibria(as_game("prisoners-dilemma"), np.pi / 2).equilibria[0].payoffs.tolist()
    [3.0, 3.0]
    """
    one_of("strategies", strategies, STRATEGY_SETS)
    if game.players > MAX_SEARCH_PLAYERS:
        raise InputError(
            f"The search for equilibria is limited to {MAX_SEARCH_PLAYERS} players, not {game.players}. "
            f"Use {option('play')}, which gives the regret of one profile."
        )
    starts = whole_number(
        "starts", _default_starts(game.players) if starts is None else starts, 5, MAX_STARTS
    )
    conditions = NashConditions(game.normalised(), gamma, strategies)
    # The starts are fixed, so that the answer does not depend on the seed of the shots.
    rng = np.random.default_rng(0)
    named = named_profiles(game.players, strategies)
    solved, errors = conditions.solve(_starts(conditions, starts, rng))
    profiles = np.concatenate([named, _round_angles(conditions, solved)])
    regret = regrets(game, gamma, pure_moments(profiles), strategies)
    is_equilibrium = regret.max(axis=1) <= TOLERANCE
    is_equilibrium[len(named) :] &= errors <= TOLERANCE

    def report(index: int, continuum: bool = False) -> Equilibrium:
        return Equilibrium(
            tuple(map(game.referee.strategy_type.from_coordinates, profiles[index])),
            conditions.probabilities(profiles[index]) @ game.payoffs,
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
    if players <= _MAX_ALL_PHASES_PLAYERS:
        phases = flips[np.argsort(flips.sum(axis=1), kind="stable"), None] * eligible
    else:
        first = eligible * (eligible.cumsum(axis=1) == 1)
        phases = np.stack([0 * first, first, eligible - first, eligible])
    indices = (2 * flips + phases).reshape(-1, players)
    profiles: Floats = np.eye(4)[indices[np.sort(np.unique(indices, axis=0, return_index=True)[1])]]
    return profiles


def _default_starts(players: int) -> int:
    """Two players have few equilibria. More have many more, but each start then costs more too."""
    return 512 if players == 2 else max(64, 40_000 // players**3)


def _starts(conditions: NashConditions, count: int, rng: np.random.Generator) -> Floats:
    """Starts of five kinds. Those that lead to the plainest strategies come first."""
    players = conditions.game.players

    def at_random(*shape: int) -> Floats:
        points = rng.normal(size=(*shape, 4))
        return conditions.project(np.abs(points) if conditions.strategies == EWL else points)

    starts = at_random(count, players)
    without_phases, best_symmetric, symmetric, responding, _ = np.array_split(starts, 5)
    without_phases[:] = np.abs(without_phases) * [1, 0, 1, 0]
    # Among many players, payoffs are nearly flat except where the phases add up, so screen for such places.
    screened = at_random(_SCREENED * len(best_symmetric), 1).repeat(players, axis=1)
    totals = conditions.probabilities(screened) @ conditions.game.payoffs.sum(axis=1)
    best_symmetric[:] = screened[np.argsort(-totals)[: len(best_symmetric)]]
    symmetric[:] = symmetric[:, :1]
    responding[:] = conditions.best_response_dynamics(responding, rounds=2)
    return starts


def _round_angles(conditions: NashConditions, profiles: Floats) -> Floats:
    """The same solutions, with angles that are easier to read."""
    angles = angles_of(profiles)
    if conditions.strategies == SU2:
        # Phases that the players apply first count only by their sum, so only the last player needs a ψ.
        shifts = angles[..., 2].copy()
        shifts[:, -1] -= shifts.sum(axis=1)
        angles += shifts[..., None] * [0, 1, -1]
    nearest = np.round(angles / _ROUND_ANGLE) * _ROUND_ANGLE
    rounded = coordinates_of(np.where(np.abs(angles - nearest) < _RESOLUTION, nearest, angles))
    regret = regrets(conditions.game, conditions.gamma, pure_moments(rounded), conditions.strategies)
    return np.where(regret.max(axis=1)[:, None, None] == 0, rounded, coordinates_of(angles))


def _representatives(
    conditions: NashConditions, profiles: Floats, named: int, rng: np.random.Generator
) -> list[tuple[int, bool]]:
    """Which equilibria to list, and whether each lies on a continuum. The first `named` are exact."""
    shares = conditions.probabilities(profiles)
    payoffs = shares @ conditions.game.payoffs
    distinct = sorted(np.unique(shares[:named].round(9), axis=0, return_index=True)[1].tolist())
    listed = [(index, False) for index in distinct]
    for index in range(named, len(profiles)):
        if (np.abs(shares[distinct] - shares[index]).sum(axis=1) > _RESOLUTION).all():
            distinct.append(index)
    others = np.array(distinct[len(listed) :], dtype=int)
    if not others.size:
        return listed
    on_continuum = _is_on_continuum(conditions, profiles[others], shares[others], rng)
    listed += [(index, False) for index in others[~on_continuum]]
    # A continuum has endless points. List the fairest, then a few whose payoffs are unlike any listed.
    room = len(listed) + _MAX_CONTINUUM_POINTS
    for rank, index in enumerate(sorted(others[on_continuum], key=lambda index: -payoffs[index].min())):
        gaps = np.abs(payoffs[[known for known, _ in listed]] - payoffs[index]).max(axis=1)
        if rank == 0 or (len(listed) < room and gaps.min() > _DISTINCT_DISTANCE):
            listed.append((index, True))
    return listed


def _is_on_continuum(
    conditions: NashConditions, profiles: Floats, shares: Floats, rng: np.random.Generator
) -> Bools:
    """Nudge each equilibrium and solve again. An isolated one returns to the same probabilities."""
    perturbed = profiles + _PERTURBATION * rng.normal(size=(_TRIALS, *profiles.shape))
    ends, errors = conditions.solve(perturbed.reshape(-1, *profiles.shape[1:]))
    change = conditions.probabilities(ends.reshape(perturbed.shape)) - shares
    is_solved = errors.reshape(_TRIALS, -1) <= TOLERANCE
    distance = np.where(is_solved, np.abs(change).sum(axis=-1), np.inf)
    returned = distance < _SAME_DISTANCE
    return np.asarray((~returned & (distance < _DISTINCT_DISTANCE)).any(axis=0) | ~returned.any(axis=0))
