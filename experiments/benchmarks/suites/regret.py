"""The rule `auto` against baselines tuned for each task, and against itself with greedy selection."""

import statistics
from collections.abc import Iterator, Sequence

import gymnasium

from classical.learning.settings import RuleSettings

from ..measurement import Measurement
from ._learning_tasks import decoy_chain, random_lake, random_maze, random_task, river_swim
from ._regret import RegretEvaluator, Trial, best_baseline, described

SIX = [
    Trial("maze", lambda: "maze", 1000),
    Trial("pursuit", lambda: "pursuit", 5000),
    Trial("FrozenLake 4×4", lambda: "FrozenLake-v1", 5000),
    Trial("FrozenLake 8×8", lambda: "FrozenLake8x8-v1", 8000),
    Trial("CliffWalking", lambda: "CliffWalking-v1", 500, 1000),
    Trial("Taxi", lambda: "Taxi-v4", 3000),
]
ALSO_DEVELOPED_ON = [
    Trial("RiverSwim, 20 states", lambda: river_swim(20), 500, 200),
    Trial("slippery decoy chain, 20 states", lambda: decoy_chain(20, 0.3), 500, 100),
    Trial("maze with slip", lambda: gymnasium.make("qagents/Maze-v0", slip=0.2), 1000),
    Trial("rainy Taxi", lambda: gymnasium.make("Taxi-v4", is_rainy=True), 5000),
    Trial("slippery CliffWalking", lambda: gymnasium.make("CliffWalking-v1", is_slippery=True), 1000, 1000),
]
HELD_OUT = [
    Trial("RiverSwim, 12 states", lambda: river_swim(12), 500, 100),
    Trial("decoy chain, 50 states", lambda: decoy_chain(50), 500, 100),
    Trial("pursuit on 6×6", lambda: gymnasium.make("qagents/Pursuit-v0", size=6), 3000),
    Trial("random lake, 10×10", lambda: random_lake(10, 11, 0.9), 4000),
    Trial("random lake, 20×20", lambda: random_lake(20, 12), 3000),
    Trial("random maze with slip 0.1, 25×25", lambda: random_maze(25, 13, 0.1), 1000, 5000),
    Trial("random task, 1,000 states", lambda: random_task(1000, 4, 14), 2000, 100),
]
AUTO, GREEDY = RuleSettings.of("auto"), RuleSettings.of("greedy")
NEAR_OPTIMAL = 0.05


def measure(quick: bool) -> Iterator[Measurement]:
    """Regret over the best tuned baseline's, and how often the final policy is near the optimum."""
    if quick:
        yield from _compare("two tasks", [trial._replace(episodes=50) for trial in (SIX[2], SIX[4])], 2, 2)
        return
    yield from _compare("the six", SIX, 10, 30, at_most=0.25)
    yield from _compare("other development tasks", ALSO_DEVELOPED_ON, 4, 20)
    yield from _compare("held-out tasks", HELD_OUT, 4, 20)


def _compare(
    group: str, trials: Sequence[Trial], tuning_seeds: int, seeds: int, at_most: float | None = None
) -> Iterator[Measurement]:
    fresh, ratios, greedy_ratios = range(1000, 1000 + seeds), [], []
    for trial in trials:
        evaluator = RegretEvaluator(trial)
        baseline = best_baseline(evaluator.regret, range(tuning_seeds))
        theirs, greedy = evaluator.regret(baseline, fresh), evaluator.regret(GREEDY, fresh)
        ours, gaps = evaluator.regret_and_gaps(AUTO, fresh)
        ratios.append(ours / theirs)
        greedy_ratios.append(greedy / theirs)
        detail = f"auto {ours:.3g}; greedy {greedy:.3g}; baseline {theirs:.3g} ({described(baseline)})"
        yield Measurement(
            f"{trial.name}: regret over the best baseline's", ratios[-1], "×", at_most=1, detail=detail
        )
        near = 100 * float((gaps <= NEAR_OPTIMAL).mean())
        yield Measurement(
            f"{trial.name}: final policy within 5%",
            near,
            "%",
            at_least=90,
            detail=f"of {seeds} seeds; optimum {evaluator.optimum:.4g}, worst gap {max(gaps.max(), 0):.1%}",
        )
    yield Measurement(
        f"Geometric mean on {group}: auto", statistics.geometric_mean(ratios), "×", at_most=at_most
    )
    yield Measurement(
        f"Geometric mean on {group}: greedy selection", statistics.geometric_mean(greedy_ratios), "×"
    )
