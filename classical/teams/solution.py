"""A game's three values, and what they prove about an advantage from entanglement."""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .bound import levels_within_limit, upper_bound
from .game import TeamGame
from .plans import Plan, best_plan
from .seesaw import STARTS, see_saw
from .strategy import MAX_DIMENSION, Strategy

# Each is a share of the gap between the classical optimum and the value of a team that shares its inputs.
AS_GOOD = 1e-7
"""A larger dimension must gain more than this."""
SOLVED = 1e-6
"""So near a bound, the search stops."""
TIGHT = 1e-5
"""So near a bound, a value counts as optimal."""
MAX_ROUNDING = 1e-4
"""A game whose values may be wrong by more than this is refused."""
PENALTY = 20
"""A loss of more than so many gaps would drown the rest in the solver's error, so a bound also caps it."""
NO_GAP = 1e-13
"""As a share of the rewards' size, the gap below which the classical plan is simply perfect."""


class Solution(NamedTuple):
    """`classical.value` ≤ `quantum` ≤ `upper_bound`. The bound needs two agents."""

    classical: Plan
    strategy: Strategy
    quantum: float
    upper_bound: float | None
    level: str | None
    """The NPA level of the bound. None if it is the value of a team that shares its inputs."""
    verdict: str
    """The advantage: `optimal`, `improvable`, `impossible` or `not found`."""


def solve(game: TeamGame, dimension: int | None = None, *, starts: int = STARTS, seed: int = 0) -> Solution:
    """The best strategy found in `dimension`, or else in the smallest dimension that is as good as any.

    >>> from classical.teams.examples import example
    >>> solution = solve(example("chsh"))
    >>> solution.strategy.dimension, solution.verdict
    (2, 'optimal')
    """
    plan = best_plan(game)
    strategy, value = Strategy.of_plan(plan.actions), plan.value
    gap = game.ceiling - plan.value
    _refuse_lost_precision(game, gap)
    levels, relaxations = list(levels_within_limit(game)), [game, *_with_capped_penalties(game, gap)]
    bound, level = game.ceiling, None

    def is_within(share: float) -> bool:
        return bound - value <= share * gap + 2 * game.rounding

    # The weakest level is cheap and often tight. The next waits until a qubit strategy falls short of it.
    for size in range(1, MAX_DIMENSION + 1):
        if 2 <= size <= (dimension or MAX_DIMENSION):
            found = see_saw(game, size, np.random.default_rng([seed, size]), starts)
            if found.value(game) > value + AS_GOOD * gap + game.rounding:
                strategy, value = found, found.value(game)
        if levels and not is_within(SOLVED):
            tried = levels.pop(0)
            if (proven := min(upper_bound(each, tried) for each in relaxations)) < bound:
                bound, level = proven, tried
        if is_within(SOLVED):
            break
    if value > plan.value:
        verdict = "optimal" if is_within(TIGHT) else "improvable"
    else:
        verdict = "impossible" if is_within(TIGHT) else "not found"
    reported = max(bound, value) if game.agents == 2 else None
    return Solution(plan, strategy.padded(dimension or strategy.dimension), value, reported, level, verdict)


def _refuse_lost_precision(game: TeamGame, gap: float) -> None:
    """Refuse a game in which rounding could hide an advantage. A gap that is itself rounding is none."""
    if gap > NO_GAP * max(1, abs(game.ceiling)) and game.rounding > MAX_ROUNDING * gap:
        raise InputError(
            f"Rewards as large as {np.abs(game.reward).max():.3g} drown the {gap:.3g} that coordination "
            "could gain in rounding errors. Use smaller penalties, subtract a constant from all rewards, or "
            "forbid actions with a mapping from each input to those that it allows."
        )


def _with_capped_penalties(game: TeamGame, gap: float) -> list[TeamGame]:
    """The game with its far lowest rewards raised, if it has any. A bound on that holds for the game too."""
    rows, prior = game.reward.reshape(game.prior.size, -1), game.prior.reshape(-1, 1)
    best = rows.max(axis=1, keepdims=True)
    is_far = prior * (best - rows) > PENALTY * gap
    if not is_far.any():
        return []
    allowed = np.divide(PENALTY * gap, prior, out=np.full(rows.shape, np.inf), where=is_far)
    raised = np.maximum(rows, best - allowed)
    return [TeamGame(game.prior, raised.reshape(game.reward.shape))]
