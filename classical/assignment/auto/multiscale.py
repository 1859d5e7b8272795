"""Soft shares of groups of targets, followed from step to step.

While an agent's doubt spans many targets it weighs groups of them, so its list stays short however
clumped the swarm is. A group splits once its agents can tell its halves apart. The first solution comes
from cooling: high temperatures need few groups, and each stage starts from the prices of the last.
"""

import numpy as np

from ...checks import Floats, Ints
from . import sinkhorn
from .candidates import Shortlists
from .tree import ROOT, Market, Tree

HOLD = 0.004
"""Aims are kept for this share of the time that remains, over which they hardly move."""
FOLLOWING_SWEEPS = 6
LONG_STEP = 0.02
"""After this share of the time that remains, later steps cannot be relied on to mend the prices."""
ATTEMPTS = 4
COOLING = 0.6
LOST = 0.1
"""With this share of the agents misplaced, the prices are of no use."""
CERTAIN = 0.7
"""With this mean sum of squared shares, an auction does as well."""
STRANDED = 0.25
"""A group with this many agents too many or too few must trade with its neighbours."""
UNRESOLVED = 0.2
"""The share of the agents that may sit on groups that are far too coarse."""
SHARPEST, DISAGREEMENT = 0.25, 1.0
"""A group splits when its agents' mean share of it, or the variance of their log-odds in it, passes these."""
TINY_GROUP = 0.01
"""A group whose squared diagonal is this share of the temperature counts as one point."""


class SoftShares:
    """Prices are in units of squared distance, and `temperature` is the one at which they were balanced."""

    aims: Floats
    _active: Ints
    _coarse: Ints
    _shortlists: Shortlists
    _misplaced: float
    _unresolved: float

    def __init__(self, tree: Tree, points: Floats, remaining: float, temperature: float) -> None:
        self._tree, self._remaining = tree, remaining
        self._has_spares = tree.size[ROOT] > len(points)
        self._log_sizes = np.log(tree.size)
        count = len(tree.size)
        self._market = Market(np.zeros(count, bool), np.zeros(count), tree.centre.copy(), np.empty(count))
        self._prices, self._momenta = np.zeros((2, count))
        self._market.origins[ROOT] = points.mean(axis=0)
        self._rates = np.zeros(len(points))
        self._cool(points, temperature)

    @property
    def certain(self) -> bool:
        return self._certainty > CERTAIN

    @property
    def settled(self) -> bool:
        """Whether nothing is left to gain over an auction: the agents are certain, or the prices astray."""
        return self.certain or self._misplaced > LOST or self._is_stranded

    def spans_more_than(self, widest: float) -> bool:
        """Whether the targets between which the agents waver lie more than this squared distance apart."""
        spread, doubt = sinkhorn.doubts(self._lists, self._shares, self._tree.centre, self.aims)
        return bool(spread > widest * doubt)

    def follow(self, points: Floats, remaining: float, temperature: float) -> bool:
        """Bring `aims` up to date. False if the swarm has changed too much for that."""
        stale = self._shortlists.stale(points, remaining, self.aims)
        if not stale and remaining > (1 - HOLD) * self._remaining:
            return True
        sweeps = sinkhorn.SWEEPS if remaining < (1 - LONG_STEP) * self._remaining else FOLLOWING_SWEEPS
        # In units of cost, squared distance over τ, the prices stay put along straight paths.
        self._prices *= remaining / self._remaining
        self._remaining, self.temperature = remaining, temperature
        if stale:
            self._survey(points, temperature)
            self._split(points, self._coarse)
            self._rebalance(points, sweeps, relist=True)
            self._survey(points, temperature)
            return self._misplaced < LOST and self._unresolved < UNRESOLVED
        self._rebalance(points, sweeps, relist=False)
        return self._misplaced < LOST

    def single_targets(self, points: Floats) -> Market:
        """Split every group, and hand over the prices as fees."""
        self._survey(points, self.temperature)
        while len(groups := self._active[self._tree.size[self._active] > 1]):
            self._split(points, groups)
        return self._market._replace(fees=np.where(self._market.active, self._prices, 0))

    def _cool(self, points: Floats, wanted: float) -> None:
        farthest = ((points - self._tree.centre[ROOT]) ** 2).sum(axis=1).max()
        self.temperature = max(float(farthest + self._tree.extent[ROOT]), wanted)
        self._split(points, np.array([ROOT]))
        while True:
            self._rebalance(points, sinkhorn.SWEEPS, relist=True)
            self._survey(points, wanted)
            if self._unresolved < UNRESOLVED:
                if self.temperature == wanted or self.certain:
                    return
                self.temperature = max(self.temperature * COOLING, wanted)
            self._split(points, self._coarse)

    def _rebalance(self, points: Floats, sweeps: int, relist: bool) -> None:
        tree, active, fees, temperature = self._tree, self._active, self._market.fees, self.temperature
        for attempt in range(ATTEMPTS):
            fees[:] = self._prices - temperature * self._log_sizes
            if relist or attempt > 1:
                self._shortlists = Shortlists(points, self._remaining, tree, self._market, temperature)
            self._lists, self._shares = sinkhorn.weigh(
                points, tree.centre, fees, self._shortlists.lists, temperature
            )
            # A node with room to spare must not pay agents to come.
            with np.errstate(over="ignore"):
                ceilings = (
                    np.exp(self._prices[active] / temperature)
                    if self._has_spares
                    else np.full(len(active), np.inf)
                )
            scales, self._misplaced = sinkhorn.balance(
                self._lists, self._shares, active, tree.size, ceilings, self._momenta, sweeps
            )
            self._prices[active] -= temperature * np.log(scales[active])
            if self._misplaced < sinkhorn.BALANCED:
                break
        self.aims = sinkhorn.share_out(self._lists, self._shares, scales, tree.centre)

    def _survey(self, points: Floats, wanted: float) -> None:
        """Find the groups that are too coarse, and how certain the agents are at the `wanted` temperature."""
        tree, origins, temperature = self._tree, self._market.origins, self.temperature
        loads, squares = sinkhorn.survey(points, self._lists, self._shares, origins)
        groups = self._active[tree.extent[self._active] > TINY_GROUP * wanted]
        deviations = sinkhorn.disagreements(points, self._lists, self._shares, tree, origins, temperature)
        load, extent = np.maximum(loads[groups], 1e-9), tree.extent[groups]
        sharpness = squares[groups] / load * (extent > TINY_GROUP * temperature)
        # Agents that already weigh many groups have no room in their lists for more.
        disagree = (deviations[groups] > DISAGREEMENT * load) & (squares[groups] > SHARPEST / 5 * load)
        coarse = (sharpness > SHARPEST) | disagree
        if self._has_spares:
            fees = self._prices - temperature * self._log_sizes
            self._rates = sinkhorn.going_rates(points, self._lists, tree.centre, fees, temperature)
            way = np.linalg.norm(origins[groups] - tree.centre[groups], axis=1)
            partly_unwanted = self._prices[groups] < way * np.sqrt(extent) + extent / 4
            coarse |= partly_unwanted & (extent > 4 * temperature)
        self._coarse = groups[coarse]
        self._is_stranded = self._crossings(loads) > len(points) * temperature
        self._unresolved = float(load[sharpness > 2 * SHARPEST].sum() / len(points))
        self._certainty = float((squares.sum() - squares[groups].sum()) / len(points))

    def _crossings(self, loads: Floats) -> float:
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
        return float((below * tree.isolation)[below > STRANDED].sum())

    def _split(self, points: Floats, nodes: Ints) -> None:
        """Replace groups by their halves, priced so that they cost the same from the group's origin."""
        centre, (active, _, origins, _) = self._tree.centre, self._market
        active[nodes] = False
        for halves in (nodes + 1, self._tree.right[nodes]):
            saving = (centre[halves] - centre[nodes]) * (2 * origins[nodes] - centre[halves] - centre[nodes])
            prices = self._prices[nodes] + saving.sum(axis=1)
            if self._has_spares:
                # A group with room to spare says nothing of what its nearer half is worth.
                unknown = (self._prices[nodes] < TINY_GROUP * self.temperature) | (prices < 0)
                places = centre[halves[unknown]]
                prices[unknown] = sinkhorn.opening_prices(points, self._rates, places, self.temperature)
            active[halves], origins[halves] = True, origins[nodes]
            self._prices[halves], self._momenta[halves] = prices, self._momenta[nodes]
        self._active = np.flatnonzero(active)
