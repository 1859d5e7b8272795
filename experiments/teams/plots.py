"""The pictures of a team: its values, its problem, and each agent's strategy."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import Floats
from classical.statistics import Estimate
from classical.teams.game import TeamGame, interleaved
from classical.teams.measurements import Complexes
from classical.teams.solution import Solution
from classical.teams.strategy import Strategy
from classical.teams.training import Training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LABELS = 20
MAX_NAMED_CELLS = 40


def values(solution: Solution, sampled: Estimate, trainings: Sequence[Training]) -> "Figure":
    """The values on one axis. `trainings` is empty, or has the entangled and then the classical learners."""
    lines = [
        ("best classical plan", solution.classical.value, plotting.GREY),
        ("best quantum strategy", solution.quantum, plotting.ORANGE),
    ]
    if solution.upper_bound is not None:
        lines.append(("proven upper bound", solution.upper_bound, plotting.RED))
    rows = 2 if trainings else 1
    with plotting.figure(rows, size=(7, 5.6 if trainings else 2.6), squeeze=False) as (canvas, grid):
        axes = grid[0, 0]
        for place, (_, value, colour) in enumerate(lines):
            axes.plot(value, place, "o", color=colour, ms=9)
        mean, margin = np.nan_to_num(sampled, posinf=0)
        axes.errorbar(mean, len(lines), xerr=margin, fmt="o", ms=9, capsize=5, color=plotting.BLUE)
        axes.axvline(solution.classical.value, color=plotting.GREY, ls="--", lw=1)
        axes.axvspan(solution.classical.value, solution.quantum, color=plotting.ORANGE, alpha=0.12, lw=0)
        axes.set_yticks(range(len(lines) + 1), [*(line[0] for line in lines), "measured, with 95% interval"])
        axes.set(xlabel="mean reward", ylim=(len(lines) + 0.6, -0.6))
        axes.use_sticky_edges = False
        axes.margins(x=0.12)
        if trainings:
            _learning_curves(grid[1, 0], trainings, lines[:2])
    return canvas


def _learning_curves(axes: Any, trainings: Sequence[Training], lines: list[tuple[str, float, str]]) -> None:
    for name, value, colour in lines:
        axes.axhline(value, color=colour, ls="--", lw=1, label=name)
    styles = [("entangled learners", plotting.BLUE), ("classical learners", plotting.GREEN)]
    for training, (name, colour) in zip(trainings, styles, strict=True):
        axes.plot(training.rounds, training.values, color=colour, label=name)
    axes.set(xlabel="rounds of learning", ylabel="exact value")
    axes.legend(loc="lower right")


def problem(game: TeamGame) -> "Figure":
    """The prior, and the reward with a block for each combination of inputs that can occur."""
    prior = game.prior.reshape(game.inputs[0], -1)
    reward = game.reward.copy()
    reward[game.prior == 0] = np.nan
    inner = [*range(2, 2 * game.agents, 2), *range(3, 2 * game.agents, 2)]
    blocks = interleaved(reward).transpose(0, 1, *inner).reshape(len(prior) * game.actions[0], -1)
    others = [", ".join(map(str, names)) for names in itertools.product(*game.input_names[1:])]
    with plotting.figure(1, 2) as (canvas, panels):
        extent = (-0.5, prior.shape[1] - 0.5, len(prior) - 0.5, -0.5)
        pictures = [
            ("Prior", prior, "Blues", 0),
            ("Reward, by actions within each block", blocks, "viridis", None),
        ]
        for axes, (title, table, colours, low) in zip(panels, pictures, strict=True):
            image = axes.imshow(
                table, cmap=colours, vmin=low, extent=extent, aspect="auto", interpolation="none"
            )
            canvas.colorbar(image, ax=axes)
            whose = "agent 1's input" if game.agents == 2 else "the other agents' inputs"
            axes.set(title=title, xlabel=whose, ylabel="agent 0's input")
            _label(axes.xaxis, others, rotation=90 if sum(map(len, others)) > 30 else 0)
            _label(axes.yaxis, game.input_names[0])
            if max(prior.shape) <= MAX_LABELS:
                axes.vlines(np.arange(prior.shape[1] - 1) + 0.5, *extent[2:], color="white")
                axes.hlines(np.arange(len(prior) - 1) + 0.5, *extent[:2], color="white")
    return canvas


def strategies(game: TeamGame, strategy: Strategy, plan: Sequence[Sequence[int]]) -> "Figure":
    """A column for each agent: its actions by input, and below them its measurements."""
    rows, exact = (2 if strategy.dimension > 1 else 1), strategy.probabilities(game)
    with plotting.figure(rows, game.agents, squeeze=False) as (canvas, grid):
        for agent, projectors in enumerate(strategy.projectors(game)):
            own = np.moveaxis(exact, (agent, game.agents + agent), (0, 1))
            marginal = own.reshape(*own.shape[:2], -1).sum(axis=2) * game.inputs[agent] / game.prior.size
            _actions(grid[0, agent], game, agent, marginal, plan[agent])
            if rows == 2:
                _directions(grid[1, agent], projectors, game.input_names[agent])
                grid[1, agent].set_title(f"Agent {agent}'s measurements")
    return canvas


def _actions(axes: Any, game: TeamGame, agent: int, marginal: Floats, plan: Sequence[int]) -> None:
    axes.imshow(marginal, cmap="Oranges", vmin=0, vmax=1.5, aspect="auto")
    is_named = marginal.size <= MAX_NAMED_CELLS and len(marginal) <= 10
    if is_named:
        for x, a in np.ndindex(marginal.shape):
            ring = {"boxstyle": "round", "fc": "none", "ec": plotting.BLUE, "lw": 2} if plan[x] == a else None
            name = plotting.literal(game.action_names[agent][x][a])
            axes.text(a, x, f"{name}: {marginal[x, a]:.0%}", ha="center", va="center", bbox=ring, size=9)
    else:
        axes.plot(plan, range(len(plan)), "o", mfc="none", color=plotting.BLUE)
    axes.set(title=f"Agent {agent}", xlabel="action", ylabel="own input")
    _label(axes.xaxis, () if is_named else range(marginal.shape[1]))
    _label(axes.yaxis, game.input_names[agent])


def _directions(axes: Any, projectors: Complexes, names: Sequence[Any]) -> None:
    """The first two principal components of each input's first non-zero projector, less its trace."""
    dimension = projectors.shape[-1]
    ranks = np.einsum("xaii->xa", projectors).real
    first = projectors[np.arange(len(ranks)), (ranks > 0.5).argmax(axis=1)]
    traceless = first - np.einsum("xii->x", first)[:, None, None] * np.eye(dimension) / dimension
    vectors = np.concatenate([traceless.real, traceless.imag], axis=1).reshape(len(first), -1)
    points = vectors @ np.linalg.svd(vectors).Vh[:2].T / (np.linalg.norm(vectors, axis=1).max().round(9) or 1)
    circle = np.linspace(0, 2 * math.pi, 100)
    axes.plot(np.cos(circle), np.sin(circle), color=plotting.GREY, lw=0.5)
    for point in points:
        axes.plot([0, point[0]], [0, point[1]], "-o", color=plotting.ORANGE, markevery=[1])
    places = points.round(1)
    for place in np.unique(places, axis=0) if len(names) <= MAX_LABELS else ():
        here = [plotting.literal(names[int(x)]) for x in np.flatnonzero((places == place).all(axis=1))]
        axes.text(*(1.2 * place), "; ".join(here), ha="center", va="center", size=9)
    axes.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal")
    axes.set_axis_off()


def _label(axis: Any, names: Sequence[Any], **style: Any) -> None:
    step = math.ceil(len(names) / MAX_LABELS) or 1
    axis.set_ticks(range(0, len(names), step), [plotting.literal(name) for name in names[::step]], **style)
