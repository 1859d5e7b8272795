"""`auto` for a fleet that changes: the best matching of moving agents to moving targets, by a warm auction.

The fewer, agents or targets, bid for the others, which are called *objects*. An auction is quick only from
nearly right prices, so each step first moves the prices along with the points.
"""

import numpy as np
from scipy.spatial import KDTree

from ...checks import Floats, Ints
from ...compiled import kernel
from ..hungarian import linear_assignment
from ..matching import FREE, inverse
from ..swarm import Swarm
from .auction import (
    EPSILON_SCALING,
    NOBODY,
    Auction,
    listed_auction,
    run_phase,
    unassign_violators,
    update_origins,
)
from .candidates import Candidates
from .coordinator import MAX_DENSE_PAIRS
from .multiscale import MultiscaleSinkhorn
from .sparse_solver import centred, lowest_temperature
from .tree import DualPotentials, Tree, build_tree, move_leaves

EPSILON = 0.25
"""As a share of the temperature. It is coarse: what a finer one would gain, the next steps undo."""
MOTION_TEMPERATURE = 0.3
"""With little noise, the temperature starts at this share of the targets' squared spacing."""
LIST_SPAN, DRIFT_ALLOWANCE = 0.3, 2.5
"""Against Sinkhorn's candidates, these span this share of the costs, and bear this many times the drift."""
MAX_JUMP = 3.0
"""A point that strays by this many spacings in one step makes the prices useless."""
MAX_LIST_AGE, MAX_TREE_AGE = 25, 200
"""In steps."""
MAX_SPARE_SHARE = 0.05
"""With no more spare targets than this, prices follow a shift of all targets as they would with none."""


def match(points: Floats, targets: Floats) -> Ints:
    """Each point's target, or `FREE`, in the best matching: exact for tens, and nearly so for thousands."""
    if len(points) * len(targets) <= MAX_DENSE_PAIRS:
        return linear_assignment(points, targets)
    if len(points) > len(targets):
        return inverse(match(targets, points), len(points))
    nearest: Ints = KDTree(targets).query(points)[1]
    if len(np.unique(nearest)) == len(points):
        return nearest
    middle = targets.mean(axis=0)
    return _cold_auction(centred(points, middle), centred(targets, middle), 0.0)[0]


def _cold_auction(bidders: Floats, objects: Floats, temperature: float) -> tuple[Ints, Floats]:
    """Each bidder's object and each object's price, by annealing and then ε-scaling."""
    tree = build_tree(objects)
    lowest = max(temperature, lowest_temperature(bidders, tree))
    annealed = MultiscaleSinkhorn(tree, bidders, 1.0, lowest)
    duals = annealed.single_targets(bidders)
    auction = Auction(tree, duals, len(bidders), 1.0, annealed.temperature)
    auction.update(bidders, 1.0, lowest)
    return inverse(tree.leaves, len(tree.size))[auction.choice], duals.potentials[tree.leaves]


@kernel
def _follow_agents(
    old: Floats, new: Floats, targets: Floats, choice: Ints, prices: Floats, drifts: Floats
) -> float:
    """Move the prices along with the agents, and add to `drifts`. Returns the largest squared drift.

    When every agent covers the same share of its way, the targets' prices shrink by that share and the
    matching stays the best. The rest of an agent's step is its drift.
    """
    covered = total = worst = 0.0
    for agent, target in enumerate(choice):
        for axis in range(3 if target != FREE else 0):
            way = targets[target, axis] - old[agent, axis]
            covered, total = covered + way * (new[agent, axis] - old[agent, axis]), total + way**2
    share = min(covered / total, 1.0) if covered > 0 else 0.0
    agents_bid = len(old) <= len(targets)
    if agents_bid:
        prices *= 1 - share
    for agent, target in enumerate(choice):
        before = after = strayed = 0.0
        for axis in range(3):
            way = 0.0 if target == FREE else targets[target, axis] - old[agent, axis]
            step = new[agent, axis] - old[agent, axis]
            before, after = before + way**2, after + (way - step) ** 2
            strayed += (step - share * way) ** 2
            if target != FREE:
                drifts[agent if agents_bid else target, axis] += step - share * way
        worst = max(worst, strayed)
        if not agents_bid and target != FREE:
            # The target's price is what it pays for the agent: the way and the agent's price.
            prices[agent] = (1 - share) * (prices[agent] + before) - after
    return worst


@kernel
def _follow_targets(
    old: Floats, new: Floats, agents: Floats, choice: Ints, prices: Floats, drifts: Floats
) -> float:
    """Move the prices along with the targets, and add to `drifts`. Returns the largest squared drift.

    Shifting or scaling all targets leaves the best matching as it is, with prices in closed form. The rest
    of a target's step is its drift, and its price makes up for that to the agent that holds it.
    """
    count, scale, worst = len(old), 1.0, 0.0
    old_mean, new_mean, expected = np.zeros(3), np.zeros(3), np.empty_like(old)
    agents_bid = len(agents) <= count
    if abs(len(agents) - count) <= MAX_SPARE_SHARE * count:
        for target in range(count):
            for axis in range(3):
                old_mean[axis] += old[target, axis] / count
                new_mean[axis] += new[target, axis] / count
        product = total = 0.0
        for target in range(count):
            for axis in range(3):
                offset = old[target, axis] - old_mean[axis]
                product, total = product + offset * (new[target, axis] - new_mean[axis]), total + offset**2
        scale = product / total if product > 0 else 1.0
    for target in range(count):
        before = after = strayed = 0.0
        for axis in range(3):
            expected[target, axis] = new_mean[axis] + scale * (old[target, axis] - old_mean[axis])
            before, after = before + old[target, axis] ** 2, after + expected[target, axis] ** 2
            strayed += (new[target, axis] - expected[target, axis]) ** 2
        worst = max(worst, strayed)
        if agents_bid:
            prices[target] = scale * (prices[target] + before) - after
    for agent, target in enumerate(choice):
        if not agents_bid:
            prices[agent] *= scale
        for axis in range(3):
            place = agents[agent, axis]
            if not agents_bid:
                prices[agent] += (scale - 1) * place**2 + 2 * place * (
                    new_mean[axis] - scale * old_mean[axis]
                )
            if target != FREE:
                drifts[agent if agents_bid else target, axis] -= new[target, axis] - expected[target, axis]
                if agents_bid:
                    prices[target] += (expected[target, axis] - place) ** 2 - (new[target, axis] - place) ** 2
    return worst


class Rematching:
    """Call it at each step of one run with the same agents. It gives each agent's target, or `FREE`."""

    _tree: Tree
    _choice: Ints

    def __init__(self, swarm: Swarm) -> None:
        self._swarm, self._middle = swarm, swarm.targets.mean(axis=0)
        self._last: tuple[Floats, Floats] | None = None

    def __call__(self, points: Floats, targets: Floats, remaining: float) -> Ints:
        """For points of shape (agents, dimensions), and targets of shape (targets, dimensions)."""
        if len(points) * len(targets) <= MAX_DENSE_PAIRS:
            return linear_assignment(points, targets)
        points, targets = centred(points, self._middle), centred(targets, self._middle)
        agents_bid = len(points) <= len(targets)
        bidders, objects = (points, targets) if agents_bid else (targets, points)
        if not self._follow(points, targets, remaining):
            gaps = KDTree(targets).query(targets, self._swarm.beta + 1)[0][:, -1]
            self._spacing = float(np.median(gaps[np.isfinite(gaps)])) if np.isfinite(gaps).any() else 0.0
            coarse = EPSILON_SCALING * self._temperature(remaining)
            self._held, self._prices = _cold_auction(bidders, objects, coarse)
            self._epsilon, self._age, self._drifts = 0.0, 0, np.zeros_like(bidders)
        self._bid(bidders, objects, self._temperature(remaining))
        self._last = points, targets
        self._choice = self._held if agents_bid else inverse(self._held, len(points))
        return self._choice

    def _temperature(self, remaining: float) -> float:
        swarm = self._swarm
        return max(swarm.variance, MOTION_TEMPERATURE * self._spacing**2 / swarm.horizon) * remaining

    def _follow(self, points: Floats, targets: Floats, remaining: float) -> bool:
        """Move the prices along. False if there are none yet, or the points have jumped."""
        if self._last is None:
            return False
        (old_points, old_targets), state = self._last, (self._choice, self._prices, self._drifts)
        strayed = max(
            _follow_agents(old_points, points, old_targets, *state),
            _follow_targets(old_targets, targets, points, *state),
        )
        return strayed <= MAX_JUMP**2 * max(self._spacing**2, self._swarm.variance * remaining)

    def _bid(self, bidders: Floats, objects: Floats, temperature: float) -> None:
        if self._age % MAX_TREE_AGE == 0:
            self._tree = tree = build_tree(objects)
            self._objects, count = inverse(tree.leaves, len(tree.size)), len(tree.size)
            self._duals = DualPotentials(tree.size == 1, np.zeros(count), tree.centre.copy(), np.empty(count))
            self._lowest = lowest_temperature(bidders, tree)
        tree, duals, temperature = self._tree, self._duals, max(temperature, self._lowest)
        move_leaves(tree, objects)
        choice, owner = tree.leaves[self._held], np.full(len(tree.size), NOBODY)
        owner[choice] = np.arange(len(bidders))
        duals.potentials[tree.leaves] = self._prices
        if len(objects) > len(bidders):
            # Prices count from that of the spare objects, which must be the lowest.
            spare = owner[tree.leaves] == NOBODY
            prices = np.maximum(self._prices - self._prices[spare].mean(), 0)
            duals.potentials[tree.leaves] = np.where(spare, 0, prices)
        if self._age % MAX_LIST_AGE == 0 or not self._candidates.tolerate(self._drifts / DRIFT_ALLOWANCE):
            update_origins(bidders, duals, choice)
            self._candidates: Candidates = Candidates(bidders, 1.0, tree, duals, LIST_SPAN * temperature)
            self._drifts[:] = 0.0
        epsilon = max(self._epsilon / EPSILON_SCALING, EPSILON * temperature)
        lists, prices = self._candidates.lists, duals.potentials
        unassign_violators(bidders, tree.centre, prices, lists, 2 * epsilon, choice, owner)
        listed_auction(bidders, tree.centre, prices, lists, epsilon, choice, owner)
        self._epsilon = run_phase(bidders, tree, duals, lists, epsilon, choice, owner)
        self._held, self._prices = self._objects[choice], duals.potentials[tree.leaves]
        self._age += 1
