"""Bertsekas's forward and reverse auction with ε-scaling, warm from the last step.

It keeps ε-complementary slackness: a bid leaves an agent within ε of its cheapest target, and it bids again
once a candidate is cheaper by more than 2ε. Here each active node of the tree is one target, and its
potential is its price. `choice` is each agent's node, and `owner` each node's agent.
"""

import numpy as np

from ...checks import Floats, Ints
from ...compiled import kernel
from .candidates import Candidates, Lists
from .tree import NO_NODE, ROOT, DualPotentials, Tree, cheapest_nodes, squared_distance, update_lower_bounds

NOBODY = -1
EPSILON = 0.06
"""As a share of the temperature."""
MIN_EPSILON = 1e-5
"""With no noise, as a share of the temperature at which the agents became certain."""
EPSILON_SCALING = 4.0
MAX_SCALING_PHASES = 40
MAX_BIDS_PER_AGENT = 10
MAX_LISTED_BID_LENGTH = 20
"""Long lists mean a crowd, which shares its candidates and would bid them up far beyond the unlisted ones."""
MAX_REVERSE_WORK = 200_000_000


@kernel
def unassign_violators(
    points: Floats, centre: Floats, prices: Floats, lists: Lists, epsilon: float, choice: Ints, owner: Ints
) -> int:
    """Free each agent whose list has a target cheaper by more than `epsilon`. Returns how many are free."""
    starts, nodes = lists
    free = 0
    for agent, held in enumerate(choice):
        if held != NO_NODE:
            threshold = squared_distance(points, agent, centre, held) + prices[held] - epsilon
            for entry in range(starts[agent], starts[agent + 1]):
                if squared_distance(points, agent, centre, nodes[entry]) + prices[nodes[entry]] < threshold:
                    choice[agent], owner[held] = NO_NODE, NOBODY
                    break
        free += choice[agent] == NO_NODE
    return free


@kernel
def forward_auction(
    points: Floats, tree: Tree, duals: DualPotentials, epsilon: float, budget: int, choice: Ints, owner: Ints
) -> bool:
    """Let free agents outbid others until all are placed. False if that takes more than `budget` bids."""
    found, costs = np.empty(2, np.int64), np.empty(2)
    stack, bounds = np.empty(len(owner), np.int64), np.empty(len(owner))
    for first in range(len(points)):
        agent = first if choice[first] == NO_NODE else NOBODY
        while agent != NOBODY:
            if budget == 0:
                return False
            budget -= 1
            # The two cheapest targets, by squared distance plus price.
            cheapest_nodes(points, agent, tree, duals, 0.0, len(found), found, costs, stack, bounds)
            target = found[0]
            # Bertsekas's bid: raise the price until the second best is cheaper by ε.
            duals.potentials[target] += costs[1] - costs[0] + epsilon
            outbid = owner[target]
            owner[target], choice[agent] = agent, target
            if outbid != NOBODY:
                choice[outbid] = NO_NODE
            agent = outbid
    return True


@kernel
def listed_auction(
    points: Floats, centre: Floats, prices: Floats, lists: Lists, epsilon: float, choice: Ints, owner: Ints
) -> None:
    """A forward auction within the agents' lists, which needs no search. It may leave some agents free."""
    (starts, nodes), bids = lists, np.zeros(len(points), np.int64)
    for first in range(len(points)):
        agent = first if choice[first] == NO_NODE else NOBODY
        while agent != NOBODY and bids[agent] < MAX_BIDS_PER_AGENT:
            if starts[agent + 1] - starts[agent] > MAX_LISTED_BID_LENGTH:
                break
            bids[agent] += 1
            best, second, target = np.inf, np.inf, NO_NODE
            for entry in range(starts[agent], starts[agent + 1]):
                cost = squared_distance(points, agent, centre, nodes[entry]) + prices[nodes[entry]]
                second = min(second, max(cost, best))
                if cost < best:
                    best, target = cost, nodes[entry]
            prices[target] += second - best + epsilon
            outbid = owner[target]
            owner[target], choice[agent] = agent, target
            if outbid != NOBODY:
                choice[outbid] = NO_NODE
            agent = outbid


@kernel
def reverse_auction(
    points: Floats, centre: Floats, prices: Floats, epsilon: float, budget: int, choice: Ints, owner: Ints
) -> bool:
    """Cut each spare target's price to 0, or until it draws an agent. False if `budget` cuts are too few."""
    agent_costs = np.empty(len(points))
    for agent, held in enumerate(choice):
        agent_costs[agent] = squared_distance(points, agent, centre, held) + prices[held]
    for first in range(len(owner)):
        target = first
        while owner[target] == NOBODY and prices[target] > 0:
            if budget == 0:
                return False
            budget -= 1
            best, second, best_agent = 0.0, 0.0, NOBODY
            for agent in range(len(points)):
                offer = agent_costs[agent] - squared_distance(points, agent, centre, target) - epsilon
                if offer > second:
                    second = min(offer, best)
                    if offer > best:
                        best, best_agent = offer, agent
            prices[target] = second
            if best_agent != NOBODY:
                vacated = choice[best_agent]
                owner[vacated], owner[target], choice[best_agent] = NOBODY, best_agent, target
                agent_costs[best_agent] = squared_distance(points, best_agent, centre, target) + second
                target = vacated
    return True


def update_origins(points: Floats, duals: DualPotentials, choice: Ints) -> None:
    """Make each agent the origin of the target that it holds."""
    placed = choice != NO_NODE
    duals.origins[choice[placed]] = points[placed]


def run_phase(
    points: Floats, tree: Tree, duals: DualPotentials, lists: Lists, epsilon: float, choice: Ints, owner: Ints
) -> float:
    """Restore ε-complementary slackness. Returns the ε that this took, which a price war raises."""
    prices, max_bids = duals.potentials, MAX_BIDS_PER_AGENT * len(points)
    if unassign_violators(points, tree.centre, prices, lists, 2 * epsilon, choice, owner):
        update_origins(points, duals, choice)
        update_lower_bounds(tree, duals)
        while not forward_auction(points, tree, duals, epsilon, max_bids, choice, owner):
            epsilon *= EPSILON_SCALING
    if tree.size[ROOT] > len(points):
        budget = min(max_bids, MAX_REVERSE_WORK // len(points))
        while not reverse_auction(points, tree.centre, prices, epsilon, budget, choice, owner):
            epsilon *= EPSILON_SCALING
    return epsilon


class Auction:
    """Starts from the prices that Sinkhorn reached at `temperature`. `aims` is always free of conflicts."""

    def __init__(
        self, tree: Tree, duals: DualPotentials, agents: int, remaining: float, temperature: float
    ) -> None:
        self._tree, self._duals, self._remaining = tree, duals, remaining
        self.choice, self._owner = np.full(agents, NO_NODE), np.full(len(tree.size), NOBODY)
        self._epsilon, self._min_epsilon = temperature, MIN_EPSILON * temperature
        self._is_first = True

    def update(self, points: Floats, remaining: float, temperature: float) -> None:
        """Bring `aims`, of shape (agents, 3), up to date. The first call scales ε down in phases."""
        time_ratio, self._remaining = remaining / self._remaining, remaining
        self._duals.potentials[:] *= time_ratio
        self._min_epsilon *= time_ratio
        wanted = max(EPSILON * temperature, self._min_epsilon)
        for _ in range(MAX_SCALING_PHASES if self._is_first else 1):
            self._epsilon = max(self._epsilon / EPSILON_SCALING, wanted)
            if self._is_first or self._candidates.is_stale(points, remaining, self.aims):
                update_origins(points, self._duals, self.choice)
                span = max(temperature, self._epsilon)
                self._candidates: Candidates = Candidates(points, remaining, self._tree, self._duals, span)
            self._epsilon = run_phase(
                points,
                self._tree,
                self._duals,
                self._candidates.lists,
                self._epsilon,
                self.choice,
                self._owner,
            )
            if self._epsilon == wanted:
                break
        self._is_first = False
        self.aims: Floats = self._tree.centre[self.choice]
