"""What the report of `learn` says: its question, its finding, its terms and its captions."""

import math

from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from classical.checks import Floats
from classical.tasks.maze import MazeEnv
from classical.tasks.pursuit import PursuitEnv
from classical.tasks.task import Task
from classical.wording import counted

from ..runs.content import cell_text
from .grids import grid_of

GOALS = {
    MazeEnv: "find its way through a maze to the goal",
    PursuitEnv: "catch a prey that moves at random on a grid",
    FrozenLakeEnv: "cross a frozen lake without falling into a hole",
    CliffWalkingEnv: "walk to the goal without falling off a cliff",
    TaxiEnv: "fetch a passenger by taxi and drive to the destination",
}
RULES = {
    "auto": "Plans on the moves and rewards seen so far, and is hopeful about what it has seldom tried.",
    "paper": (
        "The rule of Rajagopal's dissertation, with its formula corrected. The better the best action looks, "
        "the likelier the circuit makes it."
    ),
    "printed": "The rule of Rajagopal's dissertation, with its formula as printed, faults and all.",
    "dong": "Dong's rule: the more a state has paid, the more Grover iterations its best action gets.",
    "epsilon": "Takes the action that looks best, apart from a share ε of random ones. It is classical.",
    "softmax": "Draws an action at random, and favours those that look better. It is classical.",
    "ucb": "Takes the action that looks best after a bonus for being seldom tried. It is classical.",
    "greedy": "Plans as the rule auto does, but always takes an action that looks best. It is classical.",
}
TERMS = {
    "Return": "The sum of the rewards of one episode. Higher is better.",
    "Steps, Decisions": (
        "In each step the agent decides on one action. Decisions counts those of all episodes."
    ),
    "±": "A 95% confidence interval of the mean.",
}
SELECTION = {
    "Grover selection": "A quantum circuit that makes some marked actions likelier, and then picks an action."
}
SHOTS = {
    "Shots, jobs": (
        "A shot is one run of a circuit. They are drawn ahead in batches, or jobs, so some are left."
    )
}
POLICY_RETURN = {
    "Expected return of the policy": (
        "The exact mean return of always taking the action that the agent now rates best, with no exploring."
    )
}
OPTIMUM = {"Best possible": "The highest mean return of any policy, computed from the task's own rules."}
SELECTIONS = (
    "Each row below is one setting of the circuit: how many actions were allowed and marked, how often the "
    "oracle and the diffusion were applied, the oracle's angle φ1 in radians, the resulting probability of "
    "a marked action, and how many decisions it made. The diffusion's angle φ2 is chosen to match. The "
    "rule auto leaves out actions that it knows to be worse, so fewer may be allowed than the task has."
)


def rule_terms(*rules: str) -> dict[str, str]:
    """What each of these rules does."""
    return {rule: RULES.get(rule, "A learning rule of your own.") for rule in rules}


def question(task: Task, rule: str, episodes: int, *, evaluates: bool, is_loaded: bool) -> str:
    """The task, and what the agent did in this run."""
    goal = GOALS.get(type(task.env.unwrapped), f"earn rewards in the task {task.name}")
    attempts = (
        f"{counted(episodes, 'episode')}. An episode is one attempt, and its return is its total reward."
    )
    if evaluates:
        return (
            f"How well can a trained agent {goal}? It followed its policy, the action that it rates best in "
            f"each state, and learnt nothing new, for {attempts}"
        )
    return (
        f"Can an agent learn to {goal}, by trial and error? {'A saved' if is_loaded else 'A new'} agent "
        f"learnt with the rule {rule} for {attempts} What it ends with is a policy: an action for each state."
    )


def progress(returns: Floats, recent: int) -> str:
    """The mean of the `recent` last returns, beside that of as many first ones if those are others."""
    first, last = cell_text(returns[:recent].mean()), cell_text(returns[-recent:].mean())
    if recent == len(returns):
        return f"The mean return was {last}."
    early, late = ("episode", "one") if recent == 1 else (f"{recent:,} episodes", f"{recent:,}")
    if first == last:
        return f"The mean return was {last} both in the first {early} and in the last {late}."
    verb = "rose" if returns[-recent:].mean() > returns[:recent].mean() else "fell"
    return f"The mean return {verb} from {first} in the first {early} to {last} in the last {late}."


def standing(late_mean: float, policy_return: float | None, optimum: float | None) -> str:
    """The policy beside the best possible, and why the late episodes may differ from both."""
    if optimum is None:
        return "The best possible return is not known here, so this does not show how good the policy is."
    best = cell_text(optimum)
    if policy_return is None:
        verdict = f"The best possible mean is {best}."
    elif _is_same(policy_return, optimum):
        verdict = f"The policy's expected return is {best}, which is the best possible."
    else:
        verdict = (
            f"The policy's expected return is {cell_text(policy_return)}, which is "
            f"{cell_text(optimum - policy_return)} short of the best possible, {best}."
        )
    if late_mean > optimum and not _is_same(late_mean, optimum):
        return f"{verdict} The episodes' mean lies above that by luck: the limit holds in the long run."
    if policy_return is not None and not _is_same(late_mean, policy_return):
        return (
            f"{verdict} The episodes' own mean differs through chance, or through moves that left the policy."
        )
    return verdict


def overview_caption(task: Task, *, has_optimum: bool) -> str:
    """For the learning curve and the policy."""
    optimum = " See how near it comes to the dashed line, the best possible mean." if has_optimum else ""
    curve = (
        "Returns: each dot is an episode, and the line is the mean of the latest quarter of the episodes so "
        f"far. It rises where the agent improves.{optimum} The axis stretches the early episodes."
    )
    if (grid := grid_of(task)) is None:
        return f"{curve} Policy: the number of the action that the agent rates best, in each numbered state."
    symbols = {
        "S": "S is a start",
        "G": "G is the goal",
        "#": "dark cells are walls",
        "H": "grey cells are holes",
    }
    key = "; ".join(meaning for symbol, meaning in symbols.items() if symbol in grid.cells)
    return (
        f"{curve} Policy: a cell's colour is how highly the agent rates its best action there. Where cells "
        f"are large enough, an arrow shows that move, and a dot an action that stays in place. {key}."
    )


def _is_same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
