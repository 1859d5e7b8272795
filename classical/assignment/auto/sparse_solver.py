"""`auto` for thousands of agents: Sinkhorn while the agents are uncertain, then an auction.

The shares balance W², the elementwise square of the optimal weights. That is much closer to the optimal
marginals than balancing W, and has half as many entries that matter.
"""

import numpy as np

from ...checks import Floats
from ..swarm import MIN_TEMPERATURE, Swarm, has_shrunk
from .auction import Auction
from .multiscale import MultiscaleSinkhorn
from .tree import ROOT, Tree, build_tree

JITTER = 1e-3
"""Agents on one point would all bid for one target, so they are parted by this share of their noise."""
RETRY = 0.85
"""Shares that failed while the agents were still uncertain are tried again at this share of the time left."""
PRECISION = 1e-13
"""Below this share of the largest squared distance, a temperature is lost in rounding."""


def lowest_temperature(points: Floats, tree: Tree) -> float:
    """The least that rounding leaves usable, in squared distance."""
    return max(PRECISION * float(np.abs(points).max() ** 2 + tree.extent[ROOT]), MIN_TEMPERATURE)


def centred(points: Floats, middle: Floats) -> Floats:
    """The points as seen from `middle`, with three coordinates, so that loops unroll."""
    padded = np.zeros((*points.shape[:-1], 3))
    for axis, coordinate in enumerate(middle):
        padded[..., axis] = points[..., axis] - coordinate
    return padded


class SparseRun:
    """One run, which switches between the two stages."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._stage: MultiscaleSinkhorn | Auction | None = None
        self._retry_below = 0.0

    def aims(
        self, points: Floats, remaining: float, temperature: float, commit: bool, max_spread: float
    ) -> Floats:
        """Mean targets, of shape (agents, 3). With `commit`, they are a matching."""
        stage, usable = self._stage, max(temperature, lowest_temperature(points, self._tree))
        if stage is None:
            points = np.random.default_rng(0).normal(points, JITTER * np.sqrt(temperature))
        if isinstance(stage, Auction) and has_shrunk(remaining, self._retry_below, 1) and not commit:
            trial = MultiscaleSinkhorn(self._tree, points, remaining, usable)
            self._retry_below = 0.0 if trial.certain else RETRY * remaining
            stage = stage if trial.settled else trial
        if not isinstance(stage, Auction):
            if stage is None or not stage.update(points, remaining, usable):
                stage = MultiscaleSinkhorn(self._tree, points, remaining, usable)
            if not (commit or stage.settled) and stage.spans_more_than(max_spread):
                # Commit for this step alone. Hedging between nearer targets may yet pay.
                self._stage = None
                return SparseRun(self._tree).aims(points, remaining, 0.0, True, max_spread)
            if commit or stage.settled or temperature < usable:
                self._retry_below = 0.0 if stage.certain or temperature < usable else RETRY * remaining
                duals = stage.single_targets(points)
                stage = Auction(self._tree, duals, len(points), remaining, stage.temperature)
        if isinstance(stage, Auction):
            stage.update(points, remaining, usable)
        self._stage = stage
        return stage.aims


class SparseSolver:
    """A batch of runs, centred on the targets."""

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._variance, self._middle = swarm.variance, swarm.targets.mean(axis=0)
        tree = build_tree(centred(swarm.slots, self._middle))
        self._runs = [SparseRun(tree) for _ in range(runs)]

    def aims(self, positions: Floats, remaining: float, commit: bool, max_spread: float = np.inf) -> Floats:
        """Mean targets. A run commits for now if its shares span a squared distance over `max_spread`."""
        aims = np.empty_like(positions)
        for run, points in enumerate(centred(positions, self._middle)):
            found = self._runs[run].aims(points, remaining, self._variance * remaining, commit, max_spread)
            for axis, middle in enumerate(self._middle):
                aims[run, :, axis] = found[:, axis] + middle
        return aims
