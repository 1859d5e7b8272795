"""The regret of a profile in the game that a backend really plays, noise included, from shots alone.

Under noise that does not depend on a move's angles, a payoff is still a quadratic form in the coordinates of
that player's strategy. One job estimates each form from ten strategies. A second plays the most promising
switch on fresh shots, so that picking the largest of several noisy estimates does not bias the gain.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from classical.arguments import flag
from classical.checks import Floats
from classical.games import Game, Mixture, Profile, Strategy
from classical.games.equilibria.responses import best_coordinates
from classical.games.strategies import pure_moments
from classical.statistics import Estimate

from .sampling import Rounds, Sampler, profile_players

_AXES = np.eye(4)
PROBES = np.array([*_AXES, *((a + b) / math.sqrt(2) for a, b in itertools.combinations(_AXES, 2))])
"""The coordinates of ten strategies whose payoffs determine a symmetric 4×4 form."""


class MeasuredRegret(NamedTuple):
    """What `player` gained by switching to `strategy`. Its expectation is at most the true regret."""

    player: int
    strategy: Strategy
    gain: Estimate

    def data(self) -> dict[str, Any]:
        """As `--json` gives it."""
        mean, margin = self.gain
        return {"regret": mean, "margin": margin, "player": self.player, "strategy": self.strategy.text}

    def __str__(self) -> str:
        if self.gain.mean <= self.gain.margin:
            return f"{self.gain}: no gain seen"
        return f"{self.gain}: player {self.player} switches to {self.strategy}"


def measures_regret(measure_regret: bool, sampler: Sampler) -> bool:
    """Whether to measure equilibria's regrets: when asked, and on a noisy simulator, whose shots are free."""
    runner = sampler.runner
    return flag("measure_regret", measure_regret) or (
        runner is not None and runner.noisy and not runner.queued
    )


def measured_regrets(
    sampler: Sampler,
    game: Game,
    gamma: float,
    profiles: Sequence[Profile],
    played: Rounds,
    sets: Sequence[str],
) -> list[dict[str, MeasuredRegret]]:
    """For each profile, the regret within each of `sets`: `ewl` or `su2`. `played` has the profiles' rows."""
    from_coordinates = game.referee.strategy_type.from_coordinates
    payoffs = _payoffs_of_switches(sampler, game, gamma, profiles, list(map(from_coordinates, PROBES)))
    # The least-norm solution is the symmetric one.
    forms = payoffs @ np.linalg.pinv(pure_moments(PROBES).reshape(len(PROBES), -1)).T
    switches = []
    for row, own_forms in enumerate(forms.reshape(len(profiles), game.players, 4, 4)):
        for name in sets:
            best, values = best_coordinates(own_forms, name)
            player = int((values - played.sampled[row]).argmax())
            switches.append((row, player, from_coordinates(best[player])))
    gains = iter(_gains(sampler, game, gamma, profiles, played, switches))
    return [{name: next(gains) for name in sets} for _ in profiles]


def measured_regrets_among(
    sampler: Sampler,
    game: Game,
    gamma: float,
    profiles: Sequence[Profile],
    played: Rounds,
    strategies: Sequence[Strategy],
) -> list[MeasuredRegret]:
    """For each profile, the regret within a finite set of strategies."""
    switches = []
    for row, payoffs in enumerate(_payoffs_of_switches(sampler, game, gamma, profiles, strategies)):
        player, best = divmod(int((payoffs - played.sampled[row, :, None]).argmax()), len(strategies))
        switches.append((row, player, strategies[best]))
    return _gains(sampler, game, gamma, profiles, played, switches)


def _payoffs_of_switches(
    sampler: Sampler, game: Game, gamma: float, profiles: Sequence[Profile], strategies: Sequence[Strategy]
) -> Floats:
    """The sampled payoff of the player who switches. Shape (profiles, players, strategies)."""
    cases = itertools.product(profiles, range(game.players), strategies)
    sampled = sampler.play(game, gamma, profile_players([_switched(*case) for case in cases])).sampled
    own: Floats = np.einsum("pksk->pks", sampled.reshape(len(profiles), game.players, -1, game.players))
    return own


def _gains(
    sampler: Sampler,
    game: Game,
    gamma: float,
    profiles: Sequence[Profile],
    played: Rounds,
    switches: Sequence[tuple[int, int, Strategy]],
) -> list[MeasuredRegret]:
    """Play each switch, given as the profile's row, the player and the new strategy."""
    switched = [_switched(profiles[row], player, strategy) for row, player, strategy in switches]
    rounds = sampler.play(game, gamma, profile_players(switched))
    regrets = []
    for index, (row, player, strategy) in enumerate(switches):
        gain = rounds.sampled[index, player] - played.sampled[row, player]
        margin = math.hypot(rounds.margins[index, player], played.margins[row, player])
        regrets.append(MeasuredRegret(player, strategy, Estimate(float(gain), margin)))
    return regrets


def _switched(profile: Profile, player: int, strategy: Strategy) -> Profile:
    return [*profile[:player], Mixture((strategy,)), *profile[player + 1 :]]
