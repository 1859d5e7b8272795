"""Multiscale Sinkhorn: each agent's shares of groups of targets, updated from step to step.

While an agent's shares span many targets it weighs groups of them, so its list stays short however clumped
the swarm is. A group splits once its agents can tell its halves apart. The first solution comes from
annealing: high temperatures need few groups, and each stage starts from the prices of the last.
"""

import numpy as np

from ...checks import Floats, Ints
from ..swarm import has_shrunk
from . import sinkhorn
from .candidates import Candidates
from .tree import ROOT, DualPotentials, Tree

UPDATE_INTERVAL = 0.004
"""Aims are kept for this share of the time that remains, over which they hardly move."""
WARM_SWEEPS = 6
LONG_STEP = 0.02
"""After this share of the time that remains, later steps cannot be relied on to mend the prices."""
MAX_ATTEMPTS = 4
COOLING = 0.6
MAX_MISPLACED = 0.1
"""With this share of the agents misplaced, the prices are of no use."""
MAX_CERTAINTY = 0.7
"""With this mean sum of squared shares, an auction does as well."""
MAX_GROUP_EXCESS = 0.25
"""A group with this many agents too many or too few must trade with its neighbours."""
MAX_UNRESOLVED = 0.2
"""The share of the agents that may sit on groups that are far too coarse."""
MAX_SHARPNESS, MAX_LOG_ODDS_VARIANCE = 0.25, 1.0
"""A group splits when its agents' mean share of it, or the variance of their log-odds in it, passes these."""
TINY_GROUP = 0.01
"""A group whose squared diagonal is this share of the temperature counts as one point."""


class MultiscaleSinkhorn:
    """Prices are in units of squared distance, and `temperature` is the one at which they were balanced."""

    aims: Floats
    _active: Ints
    _coarse: Ints
    _candidates: Candidates
    _misplaced: float
    _unresolved: float

    def __init__(self, tree: Tree, points: Floats, remaining: float, temperature: float) -> None:
        self._tree, self._remaining = tree, remaining
        self._has_spares = tree.size[ROOT] > len(points)
        self._log_sizes = np.log(tree.size)
        count, origins = len(tree.size), tree.centre.copy()
        self._duals = DualPotentials(np.zeros(count, bool), np.zeros(count), origins, np.empty(count))
        self._prices, self._momenta = np.zeros((2, count))
        origins[ROOT] = points.mean(axis=0)
        self._agent_costs = np.zeros(len(points))
        self._anneal(points, temperature)

    @property
    def certain(self) -> bool:
        """Whether most agents have nearly all their share on one target."""
        return self._certainty > MAX_CERTAINTY

    @property
    def settled(self) -> bool:
        """Whether nothing is left to gain over an auction: the agents are certain, or the prices astray."""
        return self.certain or self._misplaced > MAX_MISPLACED or self._must_cross_gap

    def spans_more_than(self, max_spread: float) -> bool:
        """Whether the targets between which the agents waver lie more than this squared distance apart."""
        spread, impurity = sinkhorn.dispersion(self._lists, self._shares, self._tree.centre, self.aims)
        return bool(spread > max_spread * impurity)

    def update(self, points: Floats, remaining: float, temperature: float) -> bool:
        """Bring `aims` up to date. False if the swarm has changed too much for that."""
        is_stale = self._candidates.is_stale(points, remaining, self.aims)
        if not is_stale and not has_shrunk(remaining, self._remaining, 1 - UPDATE_INTERVAL):
            return True
        sweeps = sinkhorn.MAX_SWEEPS if has_shrunk(remaining, self._remaining, 1 - LONG_STEP) else WARM_SWEEPS
        # In units of cost, squared distance over τ, the prices stay put along straight paths.
        self._prices *= remaining / self._remaining
        self._remaining, self.temperature = remaining, temperature
        if not is_stale:
            self._rebalance(points, sweeps, relist=False)
            return self._misplaced < MAX_MISPLACED
        self._assess_groups(points, temperature)
        self._split(points, self._coarse)
        self._rebalance(points, sweeps, relist=True)
        self._assess_groups(points, temperature)
        return self._misplaced < MAX_MISPLACED and self._unresolved < MAX_UNRESOLVED

    def single_targets(self, points: Floats) -> DualPotentials:
        """Split every group, and hand over the prices."""
        self._assess_groups(points, self.temperature)
        while len(groups := self._active[self._tree.size[self._active] > 1]):
            self._split(points, groups)
        return self._duals._replace(potentials=np.where(self._duals.active, self._prices, 0))

    def _anneal(self, points: Floats, wanted: float) -> None:
        farthest = ((points - self._tree.centre[ROOT]) ** 2).sum(axis=1).max()
        self.temperature = max(float(farthest + self._tree.extent[ROOT]), wanted)
        self._split(points, np.array([ROOT]))
        while True:
            self._rebalance(points, sinkhorn.MAX_SWEEPS, relist=True)
            self._assess_groups(points, wanted)
            if self._unresolved < MAX_UNRESOLVED:
                if self.temperature == wanted or self.certain:
                    return
                self.temperature = max(self.temperature * COOLING, wanted)
            self._split(points, self._coarse)

    def _rebalance(self, points: Floats, sweeps: int, relist: bool) -> None:
        tree, active, temperature = self._tree, self._active, self.temperature
        for attempt in range(MAX_ATTEMPTS):
            # A group of n targets is as attractive as n targets at one point.
            self._duals.potentials[:] = self._prices - temperature * self._log_sizes
            if relist or attempt > 1:
                self._candidates = Candidates(points, self._remaining, tree, self._duals, temperature)
            lists, potentials = self._candidates.lists, self._duals.potentials
            self._lists, self._shares = sinkhorn.weigh(points, tree.centre, potentials, lists, temperature)
            # A node with room to spare must not pay agents to come.
            ceilings = np.full(len(active), np.inf)
            if self._has_spares:
                with np.errstate(over="ignore"):
                    ceilings = np.exp(self._prices[active] / temperature)
            scales, self._misplaced = sinkhorn.balance(
                self._lists, self._shares, active, tree.size, ceilings, self._momenta, sweeps
            )
            self._prices[active] -= temperature * np.log(scales[active])
            if self._misplaced < sinkhorn.TOLERANCE:
                break
        self.aims = sinkhorn.normalise_rows(self._lists, self._shares, scales, tree.centre)

    def _assess_groups(self, points: Floats, wanted: float) -> None:
        """Find the groups that are too coarse, and how certain the agents are at the `wanted` temperature."""
        tree, origins, temperature = self._tree, self._duals.origins, self.temperature
        loads, squares = sinkhorn.node_loads(points, self._lists, self._shares, origins)
        groups = self._active[tree.extent[self._active] > TINY_GROUP * wanted]
        deviations = sinkhorn.logit_scatter(points, self._lists, self._shares, tree, origins, temperature)
        load, extent = np.maximum(loads[groups], 1e-9), tree.extent[groups]
        sharpness = np.where(extent > TINY_GROUP * temperature, squares[groups] / load, 0.0)
        # Agents that already weigh many groups have no room in their lists for more.
        has_room = squares[groups] > MAX_SHARPNESS / 5 * load
        disagree = deviations[groups] > MAX_LOG_ODDS_VARIANCE * load
        coarse = (sharpness > MAX_SHARPNESS) | (disagree & has_room)
        if self._has_spares:
            potentials = self._prices - temperature * self._log_sizes
            self._agent_costs = sinkhorn.softmin(points, self._lists, tree.centre, potentials, temperature)
            way = np.linalg.norm(origins[groups] - tree.centre[groups], axis=1)
            partly_unwanted = self._prices[groups] < way * np.sqrt(extent) + extent / 4
            coarse |= partly_unwanted & (extent > 4 * temperature)
        self._coarse = groups[coarse]
        self._must_cross_gap = self._crossing_cost(loads) > len(points) * temperature
        self._unresolved = float(load[sharpness > 2 * MAX_SHARPNESS].sum() / len(points))
        self._certainty = float((squares.sum() - squares[groups].sum()) / len(points))

    def _crossing_cost(self, loads: Floats) -> float:
        """The summed squared gaps that misplaced agents have yet to cross.

        One agent too many in a large group moves its prices far too slowly to push it over a wide gap.
        """
        tree, active = self._tree, self._active
        excess = np.zeros(len(loads) + 1)
        excess[active + 1] = loads[active] - tree.size[active]
        if self._has_spares:
            unpriced = active[self._prices[active] < TINY_GROUP * self.temperature] + 1
            excess[unpriced] = np.maximum(excess[unpriced], 0)
        # In preorder, the nodes below each one are consecutive.
        running, nodes = excess.cumsum(), np.arange(len(loads))
        below = np.abs(running[nodes + 2 * tree.size - 1] - running[nodes])
        return float((below * tree.isolation)[below > MAX_GROUP_EXCESS].sum())

    def _split(self, points: Floats, nodes: Ints) -> None:
        """Replace groups by their halves, priced so that they cost the same from the group's origin."""
        centre, active, origins = self._tree.centre, self._duals.active, self._duals.origins
        active[nodes] = False
        for halves in (nodes + 1, self._tree.right[nodes]):
            saving = (centre[halves] - centre[nodes]) * (2 * origins[nodes] - centre[halves] - centre[nodes])
            prices = self._prices[nodes] + saving.sum(axis=1)
            if self._has_spares:
                # A group with room to spare says nothing of what its nearer half is worth.
                unknown = (self._prices[nodes] < TINY_GROUP * self.temperature) | (prices < 0)
                places = centre[halves[unknown]]
                prices[unknown] = sinkhorn.initial_prices(points, self._agent_costs, places, self.temperature)
            active[halves], origins[halves] = True, origins[nodes]
            self._prices[halves], self._momenta[halves] = prices, self._momenta[nodes]
        self._active = np.flatnonzero(active)
