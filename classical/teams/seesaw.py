"""The quantum value from below, by a see-saw (Werner and Wolf, 2001; Pál and Vértesi, 2010).

Each sweep improves every agent's measurements in turn, and then makes the state the top eigenvector of the
Bell operator Σ W[x, a]·P[x0, a0] ⊗ P[x1, a1] ⊗ …. Random starts run as one batch.
"""

import math

import numpy as np

from ..checks import Bools, Floats
from .game import TeamGame, interleaved
from .measurements import Complexes, Measurements, adjoint, improved, random_measurements
from .strategy import Strategy, contracted, maximally_entangled

STARTS = 48
WARM_UP_SWEEPS = 8
STAGES = ((6, 16), (16, 6), (40, 2), (600, 1))
"""After the warm-up: the most sweeps of each stage, and how many of the best starts go on from it."""
CONVERGED = 1e-11
"""A share of what the value lacks of 1. Beside one huge penalty, all else is tiny on the game's weights."""
ROUNDING = 4e-15
MOMENTUM_DELAY = 8
MAX_DENSE_STATE = 16
KRYLOV_VECTORS = 6


def see_saw(game: TeamGame, dimension: int, rng: np.random.Generator, starts: int = STARTS) -> Strategy:
    """The best strategy found in this dimension. It is a local optimum, and may be below the classical one.

    >>> from classical.teams.examples import example
    >>> chsh = example("chsh")
    >>> round(see_saw(chsh, 2, np.random.default_rng(0)).value(chsh), 8)
    0.85355339
    """
    batch = _Batch(game, dimension, starts, rng)
    # Left free, most starts collapse to a classical plan. So at first each keeps its maximally entangled
    # state, or the ranks of its projectors, or both. Optima with little entanglement need the second kind.
    kinds = np.arange(starts) % 3
    for _ in range(WARM_UP_SWEEPS):
        batch.sweep(keep_state=kinds != 1, keep_ranks=kinds != 0)
    for sweeps, survivors in STAGES:
        batch.keep_best(batch.climb(sweeps), math.ceil(survivors * starts / STARTS))
    own = [Measurements(bases[0], labels[0]) for bases, labels in batch.measurements]
    return Strategy(batch.states[0].reshape((dimension,) * game.agents), own)


class _Batch:
    """One strategy for each start. An agent's projectors are flattened to (starts, inputs·actions, d²)."""

    def __init__(self, game: TeamGame, dimension: int, starts: int, rng: np.random.Generator) -> None:
        self.game, self.dimension = game, dimension
        sizes = list(zip(game.inputs, game.actions, strict=True))
        self.weights = interleaved(game.weights).reshape([x * a for x, a in sizes]).astype(complex)
        self.states = np.tile(maximally_entangled(game.agents, dimension).ravel(), (starts, 1))
        self.measurements = [random_measurements((starts, x), a, dimension, rng) for x, a in sizes]
        self.projectors = [self._flat_projectors(agent) for agent in range(game.agents)]
        self.operators: dict[int, Complexes] = {}

    def _flat_projectors(self, agent: int) -> Complexes:
        projectors = self.measurements[agent].projectors(self.game.actions[agent])
        return projectors.reshape(len(projectors), -1, self.dimension**2)

    def climb(self, sweeps: int) -> Floats:
        """Sweep freely until no start gains, and give the values.

        Nesterov's momentum speeds up flat valleys. It restarts where a value falls (O'Donoghue and Candès,
        2015), and the last sweep has none.
        """
        free, streak = np.zeros(len(self.states), bool), np.zeros(len(self.states))
        values = self.sweep(free, free)
        for _ in range(sweeps):
            before, values = values, self.sweep(free, free, streak / (streak + MOMENTUM_DELAY))
            if (np.abs(values - before) < CONVERGED * (1 - values) + ROUNDING).all():
                break
            streak = np.where(values > before, streak + 1, 0)
        return self.sweep(free, free)

    def sweep(self, keep_state: Bools, keep_ranks: Bools, momentum: Floats | None = None) -> Floats:
        """Improve every start once. Gives the values on the game's weights, of those whose state is free."""
        starts, agents, d = len(self.states), self.game.agents, self.dimension
        pairs = 1 + np.arange(2 * agents).reshape(2, agents).T
        # ⟨ψ|r⟩⟨c|ψ⟩, with each agent's row and column side by side.
        density = (self.states.conj()[:, :, None] * self.states[:, None, :]).reshape(
            starts, *[d] * 2 * agents
        )
        for agent in range(agents):
            others = [other for other in range(agents) if other != agent]
            ordered = density.transpose(0, *pairs[others].ravel(), *pairs[agent, ::-1])
            steered = contracted(ordered, [self.projectors[other].swapaxes(1, 2) for other in others])
            weights = self.weights.transpose(agent, *others).reshape(self.weights.shape[agent], -1)
            operators = weights @ steered.reshape(starts, d * d, -1).swapaxes(1, 2)
            operators = operators.reshape(starts, -1, self.game.actions[agent], d, d)
            previous, self.operators[agent] = self.operators.get(agent), operators
            if momentum is not None:
                operators = operators + momentum.reshape(-1, 1, 1, 1, 1) * (operators - previous)
            self.measurements[agent] = improved(self.measurements[agent], operators, keep_ranks[:, None])
            self.projectors[agent] = self._flat_projectors(agent)
        free = np.flatnonzero(~keep_state)
        weights = np.broadcast_to(self.weights, (len(free), *self.weights.shape))
        bell = contracted(weights, [own[free] for own in self.projectors]).reshape(-1, *[d] * 2 * agents)
        bell = bell.transpose(0, *range(1, 2 * agents, 2), *range(2, 2 * agents + 1, 2))
        values, self.states[free] = _top_eigenpairs(bell.reshape(-1, d**agents, d**agents), self.states[free])
        return values

    def keep_best(self, values: Floats, count: int) -> None:
        """Keep the best starts, best first. Of those with one value, only one goes on."""
        rows = np.unique(np.log(np.maximum(1 - values, ROUNDING)).round(9), return_index=True)[1][:count]
        self.states = self.states[rows]
        self.measurements = [Measurements(bases[rows], labels[rows]) for bases, labels in self.measurements]
        self.projectors = [own[rows] for own in self.projectors]


def _top_eigenpairs(matrices: Complexes, guesses: Complexes) -> tuple[Floats, Complexes]:
    """Of large matrices, the best pairs within each guess's Krylov subspace (Rayleigh–Ritz)."""
    if matrices.shape[-1] <= MAX_DENSE_STATE:
        values, vectors = np.linalg.eigh(matrices)
        return values[:, -1], vectors[..., -1]
    powers = [guesses[..., None]]
    while len(powers) < KRYLOV_VECTORS:
        powers.append(matrices @ powers[-1])
    basis = np.linalg.qr(np.concatenate(powers, axis=-1)).Q
    values, vectors = np.linalg.eigh(adjoint(basis) @ (matrices @ basis))
    return values[:, -1], (basis @ vectors[..., -1:])[..., 0]
