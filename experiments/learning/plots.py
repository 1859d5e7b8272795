"""The learning curve and the policy."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import Floats
from classical.learning.agent import Agent
from classical.tasks.task import Task

from .grids import Grid, grid_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_POINTS = 4000
MAX_ARROWS = 3600
MAX_LABELS = 50
IN_CELL_UNITS = {"angles": "xy", "scale_units": "xy", "units": "xy"}
ARROW_STYLE = {"scale": 1.7, "width": 0.07, "headwidth": 4, "pivot": "middle", "minlength": 2}
LABEL_STYLE = {"color": "white", "size": 8, "weight": "bold", "ha": "center", "va": "center"}


def overview(task: Task, agent: Agent, returns: Floats, optimum: float | None) -> "Figure":
    """The learning curve beside the policy, which is drawn on a grid where the task has one."""
    with plotting.figure(1, 2, size=(10, 4.2)) as (canvas, (curve, policy)):
        draw_returns(curve, returns, optimum)
        if grid := grid_of(task):
            draw_grid_policy(policy, grid, agent)
        else:
            draw_listed_policy(policy, agent)
        canvas.legend(*curve.get_legend_handles_labels(), loc="outside lower left", ncols=3)
    return canvas


def draw_returns(axes: Any, returns: Floats, optimum: float | None) -> None:
    """Each episode's return, their moving mean, and the best possible mean if it is known."""
    episodes = np.arange(1, len(returns) + 1)
    # The window grows with the episode, to suit the logarithmic axis.
    window = np.maximum(episodes // 4, 1)
    totals = np.concatenate([[0], np.cumsum(returns)])
    mean = (totals[episodes] - totals[episodes - window]) / window
    shown = np.unique(np.geomspace(1, len(returns), MAX_POINTS).round().astype(int)) - 1
    axes.plot(episodes[shown], returns[shown], ".", color=plotting.SKY, alpha=0.5, ms=4, label="episode")
    axes.plot(episodes[shown], mean[shown], color=plotting.BLUE, label="mean of the latest quarter")
    if optimum is not None:
        axes.axhline(optimum, color=plotting.ORANGE, ls="--", label=f"optimal: {optimum:.4g}")
    axes.set(xlabel="episode", ylabel="return", xscale="log", title="Returns")


def draw_grid_policy(axes: Any, grid: Grid, agent: Agent) -> None:
    """An arrow for each cell's best action, over the colour of its value."""
    from matplotlib.colors import ListedColormap

    values = np.where(agent.allowed, agent.values, -np.inf).max(axis=1)[grid.states]
    acts = np.isfinite(values) & ~np.isin(grid.cells, ["#", "H"]) & ((grid.cells != "G") | bool(grid.fences))
    meaning = "learned value" if agent.settings.is_built_in else "value, or else probability, of the action"
    image = axes.imshow(np.where(acts, values, np.nan), cmap="YlGnBu_r", alpha=0.6)
    axes.figure.colorbar(image, ax=axes, label=meaning, shrink=0.8)
    for symbol, colour in (("#", "#39424e"), ("H", "#b9c0c9")):
        axes.imshow(np.where(grid.cells == symbol, 1, np.nan), cmap=ListedColormap([colour]))
    if grid.cells.size <= MAX_ARROWS:
        rows, columns = np.nonzero(acts)
        down, right = np.array(grid.moves)[agent.policy[grid.states[acts]]].T
        axes.quiver(columns, rows, right, down, color="#1c2430", **IN_CELL_UNITS, **ARROW_STYLE)
    for symbol, colour in (("S", plotting.GREEN), ("G", plotting.RED)):
        circle = {"boxstyle": "circle,pad=0.15", "color": colour}
        for row, column in np.argwhere(grid.cells == symbol)[:MAX_LABELS]:
            shift = 0.3 if acts[row, column] else 0.0  # Out of the arrow's way.
            axes.text(column - shift, row - shift, symbol, bbox=circle, **LABEL_STYLE)
    for row, column in grid.fences:
        axes.vlines(column + 0.5, row - 0.5, row + 0.5, color="#39424e", lw=4)
    axes.set_title(grid.title)
    axes.set_axis_off()


def draw_listed_policy(axes: Any, agent: Agent) -> None:
    """The best action against the state's number."""
    states = np.flatnonzero(np.isfinite(agent.values).any(axis=1))
    states = states[:: max(1, math.ceil(len(states) / MAX_POINTS))]
    axes.plot(states, agent.policy[states], "s", ms=6 if len(states) < 60 else 2)
    axes.set(xlabel="state", ylabel="best action", title="Policy")
    axes.locator_params(integer=True)
