"""The exact classical optimum: the best plan, which gives each agent one action for each of its inputs.

Shared randomness only averages plans, so it does no better. The agent with the most plans best-responds to
the others. Their plans are enumerated, or for two agents searched by branch and bound.
"""

import math
from typing import NamedTuple

import numpy as np

from ..checks import Floats, Ints
from ..errors import InputError, RunError
from .game import TeamGame, interleaved

MAX_PAIR_PLANS = 2**40
MAX_TEAM_PLANS = 50_000_000
MAX_SEARCHED_ENTRIES = 2e10
BATCH_ENTRIES = 200_000
ROUNDING = 1e-14


class Plan(NamedTuple):
    """`actions[agent][input]`, and the plan's mean reward."""

    actions: tuple[tuple[int, ...], ...]
    value: float


def best_plan(game: TeamGame) -> Plan:
    """The best that a team without entanglement can do.

    >>> from classical.teams.examples import example
    >>> best_plan(example("chsh")).value
    0.75
    """
    plans = [actions**inputs for inputs, actions in zip(game.inputs, game.actions, strict=True)]
    responder, *others = sorted(range(game.agents), key=lambda agent: (-plans[agent], -agent))
    searched = math.prod(plans[agent] for agent in others)
    if searched > (limit := MAX_PAIR_PLANS if game.agents == 2 else MAX_TEAM_PLANS):
        raise InputError(
            f"The exact classical optimum needs a search of {searched:.2g} plans, over the limit of "
            f"{limit:.2g} for {game.agents} agents. Use fewer inputs or actions."
        )
    # The responder's actions come before its inputs, because NumPy is slow to reduce a short last axis.
    axes = [2 * agent + side for agent in others for side in (0, 1)] + [2 * responder + 1, 2 * responder]
    table = np.ascontiguousarray(interleaved(game.weights).transpose(axes))
    chosen = [_russian_doll_search(table)] if game.agents == 2 else _enumerate(table)
    for own in chosen:
        table = table[np.arange(len(own)), own].sum(axis=0)
    by_agent = dict(zip([*others, responder], [*chosen, table.argmax(axis=0)], strict=True))
    actions = [by_agent[agent] for agent in range(game.agents)]
    paid = game.reward[(*np.indices(game.inputs, sparse=True), *np.ix_(*actions))]
    return Plan(tuple(tuple(own.tolist()) for own in actions), math.fsum((game.prior * paid).ravel()))


def _response_values(tables: Floats) -> Floats:
    """The best response's score on each of (batch, actions, inputs)."""
    return np.asarray(tables.max(axis=1).sum(axis=1))


def _enumerate(table: Floats) -> list[Ints]:
    """The best plans of all agents but the last. The first has the most, and takes them in batches."""
    sizes = list(zip(table.shape[:-2:2], table.shape[1:-2:2], strict=True))
    plans = [
        np.arange(actions**inputs)[:, None] // actions ** np.arange(inputs) % actions
        for inputs, actions in sizes
    ]
    indicators = [np.eye(size[1])[own].reshape(len(own), -1) for size, own in zip(sizes, plans, strict=True)]
    later = math.prod(map(len, plans[1:]))
    step = max(1, BATCH_ENTRIES // (later * math.prod(table.shape[-2:])))
    best, best_index = -1.0, 0
    for first in range(0, len(plans[0]), step):
        sums = table.reshape(1, -1)
        for own in [indicators[0][first : first + step], *indicators[1:]]:
            sums = (own @ sums.reshape(len(sums), own.shape[1], -1)).reshape(len(sums) * len(own), -1)
        values = _response_values(sums.reshape(-1, *table.shape[-2:]))
        if values.max() > best:
            best, best_index = values.max(), first * later + int(values.argmax())
    places = np.unravel_index(best_index, [len(own) for own in plans])
    return [own[place] for own, place in zip(plans, places, strict=True)]


def _russian_doll_search(table: Floats) -> Ints:
    """The first agent's best plan on `table[x, a, b, y]` (Verfaillie, Lemaître and Schiex, 1996).

    It solves the games of the last input, the last two, and so on. A best response to a sum scores at most
    the sum of best responses, so each optimum bounds what those inputs can add to a partial plan.
    """
    inputs, actions = table.shape[:2]
    optima, plan, entries = np.zeros(inputs + 1), np.zeros(0, np.int64), 0
    batch = max(1, BATCH_ENTRIES // table[0].size)
    for first in reversed(range(inputs)):
        extended = _response_values(table[first] + table[np.arange(first + 1, inputs), plan].sum(axis=0))
        plan, optima[first] = np.insert(plan, 0, extended.argmax()), extended.max()
        # A partial plan is a number, whose digits in base `actions` are its actions so far.
        stack = [(first, np.zeros(1, np.int64), np.zeros((1, *table.shape[2:])))]
        while stack:
            x, codes, sums = stack.pop()
            codes = (codes[:, None] * actions + np.arange(actions)).ravel()
            sums = (sums[:, None] + table[x]).reshape(len(codes), *table.shape[2:])
            bounds = _response_values(sums) + optima[x + 1]
            hopeful = np.flatnonzero(bounds > optima[first] + ROUNDING)
            if x + 1 < inputs:
                parts = (hopeful[start : start + batch] for start in range(0, len(hopeful), batch))
                stack += [(x + 1, codes[part], sums[part]) for part in parts]
            elif len(hopeful):
                plan = codes[bounds.argmax()] // actions ** np.arange(inputs - first)[::-1] % actions
                optima[first] = bounds.max()
            if (entries := entries + sums.size) > MAX_SEARCHED_ENTRIES:
                raise RunError(
                    "The search for the classical optimum reached its limit before it had a proof. "
                    "Use fewer inputs or actions."
                )
    return plan
