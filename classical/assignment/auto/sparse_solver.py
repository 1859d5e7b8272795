"""Large swarms: soft shares while the agents are in doubt, and an auction once they are not.

The shares balance W², the elementwise square of the optimal weights. That is much closer to the optimal
marginals than balancing W, and has half as many entries that matter.
"""

import numpy as np

from ...checks import Floats
from ..swarm import COLDEST, Swarm
from .auction import Auction
from .multiscale import SoftShares
from .tree import ROOT, Tree, build_tree

PARTING = 1e-3
"""Agents on one point would all bid for one target, so they are parted by this share of their noise."""
RETRY = 0.85
"""Shares that failed while the agents were still in doubt are tried again at this share of the time left."""
PRECISION = 1e-13
"""Below this share of the largest squared distance, a temperature is lost in rounding."""


class Flock:
    """One run."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._stage: SoftShares | Auction | None = None
        self._retry_below = 0.0

    def aims(
        self, points: Floats, remaining: float, temperature: float, closing: bool, widest: float
    ) -> Floats:
        coldest = max(PRECISION * float(np.abs(points).max() ** 2 + self._tree.extent[ROOT]), COLDEST)
        stage, usable = self._stage, max(temperature, coldest)
        if stage is None:
            points = np.random.default_rng(0).normal(points, PARTING * np.sqrt(temperature))
        if isinstance(stage, Auction) and remaining < self._retry_below and not closing:
            trial = SoftShares(self._tree, points, remaining, usable)
            self._retry_below = 0.0 if trial.certain else RETRY * remaining
            stage = stage if trial.settled else trial
        if not isinstance(stage, Auction):
            if stage is None or not stage.follow(points, remaining, usable):
                stage = SoftShares(self._tree, points, remaining, usable)
            if not (closing or stage.settled) and stage.spans_more_than(widest):
                # Commit for this step alone. Doubts between nearer targets may yet be worth keeping.
                self._stage = None
                return Flock(self._tree).aims(points, remaining, 0.0, True, widest)
            if closing or stage.settled or temperature < coldest:
                self._retry_below = 0.0 if stage.certain or temperature < coldest else RETRY * remaining
                stage = Auction(
                    self._tree, stage.single_targets(points), len(points), remaining, stage.temperature
                )
        if isinstance(stage, Auction):
            stage.follow(points, remaining, usable)
        self._stage = stage
        return stage.aims


class Flocks:
    """A batch of runs, moved to three dimensions and centred on the targets."""

    def __init__(self, swarm: Swarm, runs: int) -> None:
        self._variance, self._middle = swarm.variance, swarm.targets.mean(axis=0)
        tree = build_tree(self._centred(swarm.slots))
        self._flocks = [Flock(tree) for _ in range(runs)]

    def _centred(self, points: Floats) -> Floats:
        padded = np.zeros((*points.shape[:-1], 3))
        for axis, middle in enumerate(self._middle):
            padded[..., axis] = points[..., axis] - middle
        return padded

    def aims(self, positions: Floats, remaining: float, closing: bool, widest: float = np.inf) -> Floats:
        """A run commits for this step if its doubt spans a squared distance above `widest`."""
        aims = np.empty_like(positions)
        for run, (flock, points) in enumerate(zip(self._flocks, self._centred(positions), strict=True)):
            centred = flock.aims(points, remaining, self._variance * remaining, closing, widest)
            for axis, middle in enumerate(self._middle):
                aims[run, :, axis] = centred[:, axis] + middle
        return aims
