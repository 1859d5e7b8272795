"""Large swarms: soft shares while the agents are in doubt, and an auction once they are not.

The shares balance W², the elementwise square of the optimal weights. That is much closer to the optimal
marginals than balancing W, and has half as many entries that matter.
"""

import numpy as np

from ...checks import Floats
from ..swarm import COLDEST, Swarm
from .auction import Auction
from .soft import SoftShares
from .tree import ROOT, Tree, build_tree

PRECISION = 1e-13
"""Below this share of the largest squared distance, a temperature is lost in rounding."""


class Flock:
    """One run."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._stage: SoftShares | Auction | None = None

    def aims(self, points: Floats, remaining: float, temperature: float, closing: bool) -> Floats:
        coldest = max(PRECISION * float(np.abs(points).max() ** 2 + self._tree.extent[ROOT]), COLDEST)
        stage, usable = self._stage, max(temperature, coldest)
        if not isinstance(stage, Auction):
            if stage is None or not stage.follow(points, remaining, usable):
                stage = SoftShares(self._tree, points, remaining, usable)
            if closing or stage.settled or temperature < coldest:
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

    def aims(self, positions: Floats, remaining: float, closing: bool) -> Floats:
        aims = np.empty_like(positions)
        for run, (flock, points) in enumerate(zip(self._flocks, self._centred(positions), strict=True)):
            centred = flock.aims(points, remaining, self._variance * remaining, closing)
            for axis, middle in enumerate(self._middle):
                aims[run, :, axis] = centred[:, axis] + middle
        return aims
