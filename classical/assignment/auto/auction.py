"""Bertsekas's auction, warm from the last step: each agent holds a target within `slack` of its cheapest."""

import numpy as np

from ...checks import Floats, Ints
from ...compiled import kernel
from .candidates import Lists, Shortlists
from .tree import NO_NODE, ROOT, Market, Tree, cheapest_nodes, squared_gap, update_floors

NOBODY = -1
SLACK = 0.06
"""As a share of the temperature."""
FINEST_SLACK = 1e-5
"""With no noise, as a share of the temperature at which the agents became certain."""
SCALING = 4.0
OPENING_ROUNDS = 40
BIDS_EACH = 10
DISCOUNT_WORK = 200_000_000


@kernel
def release(
    points: Floats, centre: Floats, fees: Floats, lists: Lists, slack: float, choice: Ints, owner: Ints
) -> int:
    """Free each agent whose list has a target cheaper by more than `slack`. Returns how many are free."""
    starts, nodes = lists
    free = 0
    for agent, held in enumerate(choice):
        if held != NO_NODE:
            bearable = squared_gap(points, agent, centre, held) + fees[held] - slack
            for entry in range(starts[agent], starts[agent + 1]):
                if squared_gap(points, agent, centre, nodes[entry]) + fees[nodes[entry]] < bearable:
                    choice[agent], owner[held] = NO_NODE, NOBODY
                    break
        free += choice[agent] == NO_NODE
    return free


@kernel
def bid(
    points: Floats, tree: Tree, market: Market, slack: float, budget: int, choice: Ints, owner: Ints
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
            cheapest_nodes(points, agent, tree, market, 0.0, len(found), found, costs, stack, bounds)
            target = found[0]
            market.fees[target] += costs[1] - costs[0] + slack
            outbid, owner[target], choice[agent] = owner[target], agent, target
            if outbid != NOBODY:
                choice[outbid] = NO_NODE
            agent = outbid
    return True


@kernel
def discount(
    points: Floats, centre: Floats, fees: Floats, slack: float, budget: int, choice: Ints, owner: Ints
) -> bool:
    """Cut each spare target's fee to 0, or until it draws an agent. False if `budget` cuts are too few."""
    paying = np.empty(len(points))
    for agent, held in enumerate(choice):
        paying[agent] = squared_gap(points, agent, centre, held) + fees[held]
    for first in range(len(owner)):
        target = first
        while owner[target] == NOBODY and fees[target] > 0:
            if budget == 0:
                return False
            budget -= 1
            best, second, keenest = 0.0, 0.0, NOBODY
            for agent in range(len(points)):
                offer = paying[agent] - squared_gap(points, agent, centre, target) - slack
                if offer > second:
                    second = min(offer, best)
                    if offer > best:
                        best, keenest = offer, agent
            fees[target] = second
            if keenest != NOBODY:
                left = choice[keenest]
                owner[left], owner[target], choice[keenest] = NOBODY, keenest, target
                paying[keenest] = squared_gap(points, keenest, centre, target) + second
                target = left
    return True


class Auction:
    """Starts from the prices that soft shares had at `temperature`. `aims` is always free of conflicts."""

    def __init__(self, tree: Tree, market: Market, agents: int, remaining: float, temperature: float) -> None:
        self._tree, self._market, self._remaining = tree, market, remaining
        self._choice, self._owner = np.full(agents, NO_NODE), np.full(len(tree.size), NOBODY)
        self._slack, self._finest = temperature, FINEST_SLACK * temperature
        self._shortlists: Shortlists | None = None

    def follow(self, points: Floats, remaining: float, temperature: float) -> None:
        left, self._remaining = remaining / self._remaining, remaining
        self._market.fees[:] *= left
        self._finest *= left
        wanted, opening = max(SLACK * temperature, self._finest), self._shortlists is None
        for _ in range(OPENING_ROUNDS if opening else 1):
            self._slack = max(self._slack / SCALING, wanted)
            if opening or self._shortlists is None or self._shortlists.stale(points, remaining, self.aims):
                self._locate(points)
                span = max(temperature, self._slack)
                self._shortlists = Shortlists(points, remaining, self._tree, self._market, span)
            self._hold_round(points, self._shortlists.lists)
            if self._slack == wanted:
                break
        self.aims: Floats = self._tree.centre[self._choice]

    def _locate(self, points: Floats) -> None:
        placed = self._choice != NO_NODE
        self._market.origins[self._choice[placed]] = points[placed]

    def _hold_round(self, points: Floats, lists: Lists) -> None:
        tree, market, choice, owner = self._tree, self._market, self._choice, self._owner
        if release(points, tree.centre, market.fees, lists, 2 * self._slack, choice, owner):
            self._locate(points)
            update_floors(tree, market)
            # A price war ends sooner with larger raises. Later steps bring the slack down again.
            while not bid(points, tree, market, self._slack, BIDS_EACH * len(points), choice, owner):
                self._slack *= SCALING
        if tree.size[ROOT] > len(points):
            budget = min(BIDS_EACH * len(points), DISCOUNT_WORK // len(points))
            while not discount(points, tree.centre, market.fees, self._slack, budget, choice, owner):
                self._slack *= SCALING
