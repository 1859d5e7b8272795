"""Measures many rounds of a game in one job."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit

from classical.checks import Floats, Ints, resolve_seed, whole_number
from classical.errors import InputError, option
from classical.games import Game, Profile
from classical.games.ewl import probabilities_at_points
from classical.games.strategies import mixed_moments
from classical.statistics import counted_estimates
from qcircuits.games import count_outcomes, ewl_circuit, ewl_qubits, ewl_values, outcome_codes
from qcircuits.running import MAX_SHOTS, Backend, Request, backend_name, open_runner

MAX_BINDINGS = 100_000
MAX_PROBABILITIES = 20_000_000
MAX_AMPLITUDES = 300_000_000
MAX_QUBITS = 20
# About what one more binding costs, counted in shots.
_BINDING_COST = 100


class Player(NamedTuple):
    """What one player does at each point."""

    angles: Floats
    """Shape (points, strategies, 3), or (1, strategies, 3) for the same at all points."""
    weights: ArrayLike = (1.0,)
    """Shape (strategies,), or (points, strategies)."""


def fixed_players(profile: Profile) -> list[Player]:
    """Players who keep to this profile at all points."""
    return [Player(np.array([mixture.strategies]), mixture.weights) for mixture in profile]


def profile_players(profiles: Sequence[Profile]) -> list[Player]:
    """From one pure or mixed profile for each point."""
    players = []
    for mixtures in zip(*profiles, strict=True):
        weights = np.zeros((len(mixtures), max(len(mixture.weights) for mixture in mixtures)))
        angles = np.zeros((*weights.shape, 3))
        for point, (strategies, shares) in enumerate(mixtures):
            # The last place takes what rounding leaves of a multinomial draw, so the padding goes first.
            angles[point, -len(shares) :], weights[point, -len(shares) :] = strategies, shares
        players.append(Player(angles, weights))
    return players


def pure_players(angles: ArrayLike) -> list[Player]:
    """From one pure profile for each point, of shape (points, players, 3)."""
    return [Player(column[:, None]) for column in np.asarray(angles, dtype=float).swapaxes(0, 1)]


class Rounds(NamedTuple):
    """One row for each point: its outcomes, and each player's payoff with its 95% margin."""

    exact: Floats
    counts: Ints
    payoffs: Floats
    sampled: Floats
    margins: Floats
    mitigated: Floats | None = None


class Sampler:
    """The options `shots`, `backend` and `seed`. On the backend `exact`, it draws from the closed form."""

    def __init__(self, shots: int, backend: Backend, seed: int | None, *, mitigate: bool = False) -> None:
        self.shots = whole_number("shots", shots, 1, MAX_SHOTS)
        self.seed = resolve_seed(seed)
        self.runner = open_runner(backend, self.seed, mitigate=mitigate)
        self._rng = np.random.default_rng(self.seed)

    @property
    def settings(self) -> dict[str, Any]:
        """The three options, as a run records them."""
        return {"shots": self.shots, "backend": backend_name(self.runner), "seed": self.seed}

    @property
    def noisy(self) -> bool:
        """Whether the backend adds noise of its own, of which the exact figures know nothing."""
        return self.runner is not None and self.runner.noisy

    def count(
        self, circuit: QuantumCircuit, values: Mapping[str, ArrayLike], exact: Floats
    ) -> tuple[Ints, Floats | None]:
        """Counts of outcomes and their mitigated distribution, with a row for each binding like `exact`."""
        if self.runner is None:
            return self._rng.multinomial(self.shots, exact), None
        [codes] = self.runner.run([Request(circuit, self.shots, values)])
        return count_outcomes(codes, circuit.num_clbits), self._mitigated(circuit, codes)

    def _mitigated(self, circuit: QuantumCircuit, codes: Ints) -> Floats | None:
        if self.runner is None or not self.runner.mitigates:
            return None
        return self.runner.readout(circuit).mitigated(codes)[:, outcome_codes(circuit.num_clbits)]

    def play(self, game: Game, gamma: ArrayLike, players: Sequence[Player]) -> Rounds:
        """The EWL circuit, `shots` times at each point."""
        points = max(np.size(gamma), *(len(player.angles) for player in players))
        self._check_size(game, points, players)
        exact = probabilities_at_points(gamma, [mixed_moments(*player) for player in players], game.referee)
        if self.runner is None:
            counts, mitigated = self._rng.multinomial(self.shots, exact), None
        else:
            point, angles, shots = self._draw_profiles(points, players)
            # A job has one shot count, so a profile takes whole bindings, and leaves its spare shots unread.
            size = _binding_size(shots)
            bindings = _ceil_divide(shots, size)
            gammas = np.broadcast_to(gamma, points)[point]
            values = ewl_values(gammas.repeat(bindings), angles.repeat(bindings, axis=0))
            circuit = ewl_circuit(game.players, game.referee)
            [codes] = self.runner.run([Request(circuit, size, values)])
            wanted = np.full(len(codes), size)
            wanted[bindings.cumsum() - 1] -= bindings * size - shots
            read = codes[np.arange(size) < wanted[:, None]]
            counts = count_outcomes(read.reshape(points, self.shots), game.players)
            mitigated = self._mitigated(circuit, read.reshape(points, self.shots))
        return Rounds(
            exact, counts, exact @ game.payoffs, *counted_estimates(counts, game.payoffs), mitigated
        )

    def _draw_profiles(self, points: int, players: Sequence[Player]) -> tuple[Ints, Floats, Ints]:
        """Every shot draws from each mixture afresh. Gives each drawn profile's point, angles and shots."""
        point, angles, shots = np.arange(points), np.empty((points, 0, 3)), np.full(points, self.shots)
        for player in players:
            weights = np.atleast_2d(player.weights)
            split = self._rng.multinomial(shots, weights[point % len(weights)])
            rows, choices = np.nonzero(split)
            point, shots = point[rows], split[rows, choices]
            chosen = player.angles[point % len(player.angles), choices]
            angles = np.concatenate([angles[rows], chosen[:, None]], axis=1)
        return point, angles, shots

    def _check_size(self, game: Game, points: int, players: Sequence[Player]) -> None:
        outcomes = 2 ** len(players)
        profiles = points * min(self.shots, math.prod(player.angles.shape[1] for player in players))
        sizes = [("probabilities", points * outcomes, MAX_PROBABILITIES)]
        if self.runner is not None:
            if (qubits := ewl_qubits(game.players, game.referee)) > MAX_QUBITS:
                raise InputError(
                    f"With this channel, {game.players} players need {qubits} qubits, over the limit of "
                    f"{MAX_QUBITS}. Use fewer players, or {option('backend', 'exact')}."
                )
            sizes += [
                ("shots", points * self.shots, MAX_SHOTS),
                ("bindings of the circuit", profiles, MAX_BINDINGS),
                ("amplitudes", profiles * 2**qubits, MAX_AMPLITUDES),
            ]
        for name, size, limit in sizes:
            if size > limit:
                raise InputError(
                    f"This needs {size:,} {name}, over the limit of {limit:,}. "
                    "Use fewer points, shots, players or mixed strategies."
                )


def _ceil_divide(dividend: Ints, divisor: Ints | int) -> Ints:
    return np.asarray((dividend + divisor - 1) // divisor, np.int64)


def _binding_size(shots: Ints) -> int:
    """The shots of each binding that serve these demands at the least cost."""
    sizes = _ceil_divide(shots.max(), np.arange(1, 33))
    return int(min(sizes, key=lambda size: _ceil_divide(shots, size).sum() * (size + _BINDING_COST)))
