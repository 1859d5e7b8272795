"""The exact classical optimum: the best plan, which gives each agent one action for each of its inputs.

Shared randomness only averages plans, so it does no better. The agent with the most plans best-responds to
the others. Their plans are enumerated, or for two agents searched by branch and bound.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ..checks import Floats, Ints
from ..errors import InputError, RunError
from .game import TeamGame, interleaved

MAX_PAIR_PLANS = 2**40
MAX_TEAM_PLANS = 50_000_000
MAX_SEARCHED_ENTRIES = 2e10
BATCH_ENTRIES = 200_000
ROUNDING = 4e-15

Options: TypeAlias = list[Ints]
"""The actions worth trying at each of an agent's inputs."""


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
    options = [_distinct_actions(game, agent) for agent in range(game.agents)]
    plans = [_count(own) for own in options]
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
    free = [options[agent] for agent in others]
    chosen = [_russian_doll_search(table, *free)] if game.agents == 2 else _enumerate(table, free)
    for own in chosen:
        table = table[np.arange(len(own)), own].sum(axis=0)
    by_agent = dict(zip([*others, responder], [*chosen, table.argmax(axis=0)], strict=True))
    actions = [by_agent[agent] for agent in range(game.agents)]
    paid = game.reward[(*np.indices(game.inputs, sparse=True), *np.ix_(*actions))]
    return Plan(tuple(tuple(own.tolist()) for own in actions), math.fsum((game.prior * paid).ravel()))


def _response_values(tables: Floats) -> Floats:
    """The best response's score on each of (batch, actions, inputs)."""
    return np.asarray(tables.max(axis=1).sum(axis=1))


def _distinct_actions(game: TeamGame, agent: int) -> Options:
    """For each input, one of each set of actions that score alike, such as the repeats of a short list."""
    own = np.moveaxis(game.weights, (agent, game.agents + agent), (0, 1))
    firsts = [{action.tobytes(): a for a, action in reversed(list(enumerate(row)))} for row in own]
    return [np.array(sorted(first.values())) for first in firsts]


def _count(options: Options) -> int:
    return math.prod(map(len, options))


def _plans_at(options: Options, numbers: Ints) -> Ints:
    """The plans with these numbers, as (plans, inputs). The last input is the least significant digit."""
    digits = [own[numbers // _count(options[x + 1 :]) % len(own)] for x, own in enumerate(options)]
    return np.stack(digits, axis=-1)


def _enumerate(table: Floats, options: list[Options]) -> list[Ints]:
    """The best plans of all agents but the last. The first has the most, and takes them in batches."""

    def indicators(agent: int, numbers: Ints) -> Floats:
        return np.eye(table.shape[2 * agent + 1])[_plans_at(options[agent], numbers)].reshape(
            len(numbers), -1
        )

    counts = [_count(own) for own in options]
    later = [indicators(agent, np.arange(counts[agent])) for agent in range(1, len(options))]
    step = max(1, BATCH_ENTRIES // (math.prod(counts[1:]) * math.prod(table.shape[-2:])))
    best, best_index = -1.0, 0
    for first in range(0, counts[0], step):
        sums = table.reshape(1, -1)
        for own in [indicators(0, np.arange(first, min(first + step, counts[0]))), *later]:
            sums = (own @ sums.reshape(len(sums), own.shape[1], -1)).reshape(len(sums) * len(own), -1)
        values = _response_values(sums.reshape(-1, *table.shape[-2:]))
        if values.max() > best:
            best, best_index = values.max(), first * math.prod(counts[1:]) + int(values.argmax())
    places = np.unravel_index(best_index, counts)
    return [_plans_at(own, np.asarray(place)) for own, place in zip(options, places, strict=True)]


def _russian_doll_search(table: Floats, options: Options) -> Ints:
    """The first agent's best plan on `table[x, a, b, y]` (Verfaillie, Lemaître and Schiex, 1996).

    It solves the games of the last input, the last two, and so on. A best response to a sum scores at most
    the sum of best responses, so each optimum bounds what those inputs can add to a partial plan.
    """
    inputs = len(table)
    optima, plan, entries = np.zeros(inputs + 1), np.zeros(0, np.int64), 0
    batch = max(1, BATCH_ENTRIES // table[0].size)
    for first in reversed(range(inputs)):
        extended = _response_values(table[first] + table[np.arange(first + 1, inputs), plan].sum(axis=0))
        plan, optima[first] = np.insert(plan, 0, extended.argmax()), extended.max()
        # A partial plan is a number, with a digit for each input so far.
        stack = [(first, np.zeros(1, np.int64), np.zeros((1, *table.shape[2:])))]
        while stack:
            x, codes, sums = stack.pop()
            codes = (codes[:, None] * len(options[x]) + np.arange(len(options[x]))).ravel()
            sums = (sums[:, None] + table[x, options[x]]).reshape(len(codes), *table.shape[2:])
            bounds = _response_values(sums) + optima[x + 1]
            hopeful = np.flatnonzero(bounds > optima[first] + ROUNDING)
            if x + 1 < inputs:
                parts = (hopeful[start : start + batch] for start in range(0, len(hopeful), batch))
                stack += [(x + 1, codes[part], sums[part]) for part in parts]
            elif len(hopeful):
                plan = _plans_at(options[first:], codes[bounds.argmax()])
                optima[first] = bounds.max()
            if (entries := entries + sums.size) > MAX_SEARCHED_ENTRIES:
                raise RunError(
                    "The search for the classical optimum reached its limit before it had a proof. "
                    "Use fewer inputs or actions."
                )
    return plan
