"""Rajagopal, Figures 2.3–2.7: one predator learns its way to a fixed prey."""

from typing import Any

import numpy as np
from scipy import ndimage

from classical import plotting
from classical.checks import Floats
from classical.statistics import estimate
from classical.tasks.maps import GOAL, WALL
from classical.tasks.maze import PAPER_SLIP, MazeEnv

from ...learning.command import learn
from ...learning.result import LearnResult
from ..exhibit import Exhibit, Setup, drawing
from ..findings import Finding, claim, shown

STARTS = {"S1": (1, 1), "S2": (1, 18)}
EPISODES, MAX_STEPS, ALPHA = 2000, 8000, 0.04
TENTH = EPISODES // 10
RULES = {"paper": "corrected", "printed": "as printed"}


def environment(setup: Setup) -> Exhibit:
    """Figure 2.3: our maze against the cell numbers that the text gives."""
    cells = MazeEnv().cells

    def state(place: tuple[int, int]) -> int:
        """The dissertation counts cells along the rows, from 1."""
        return int(np.ravel_multi_index(place, cells.shape)) + 1

    def same(quantity: str, published: int, ours: int) -> Finding:
        is_equal = ours == published
        return Finding(quantity, published, ours, is_equal, "Equal." if is_equal else "Not equal.")

    def draw(axes: Any) -> None:
        axes.imshow(cells == WALL, cmap="Greys", vmax=1.4)
        for name, (row, column) in places.items():
            axes.text(column, row, name, ha="center", va="center", color=plotting.RED, weight="bold", size=8)
        axes.set_axis_off()

    places = {**STARTS, "G": tuple(np.argwhere(cells == GOAL)[0])}
    numbers = {"S1": 22, "S2": 39, "G": 379}
    walls = np.array([*range(1, 22), 260, 301])
    is_wall = cells.ravel() == WALL
    findings = [
        same("States", 400, cells.size),
        *(same(f"State of {name}", number, state(places[name])) for name, number in numbers.items()),
        same("Walls among states 1–21, 260 and 301", len(walls), int(is_wall[walls - 1].sum())),
        same("Walls at state 146", 0, int(is_wall[146 - 1])),
        shown("The other walls", "in the figure only", "our own", "The figure was not available to us."),
    ]
    method = "Our maze is built to fit the text. Its inner walls may differ from the figure's."
    caption = (
        "Dark cells are walls. Trace the way that an agent must learn, from the start S1 or S2 to the goal G."
    )
    return Exhibit(method, findings, [drawing(draw, caption, size=(4.6, 4.6))])


def history(setup: Setup, start: str, *, slips: bool) -> Exhibit:
    """Figures 2.4–2.7: the steps of each episode from S1 or S2, with Eq. 47 corrected and as printed."""
    runs = {rule: setup.cached(_train, start, slips, rule) for rule in RULES}
    steps = {rule: np.array([run.steps for run in results]) for rule, results in runs.items()}
    findings = []
    for rule in RULES:
        first, last = steps[rule][:, :TENTH].mean(axis=1), _final_steps(runs[rule])
        decrease = estimate(last / first)
        own = [
            claim("Steps in the last tenth, over the first", "progressively decrease", decrease, below=0.5),
            shown("Steps in the last tenth", None, estimate(last), "The text gives no number."),
        ]
        if slips:
            ratio = estimate(last / _final_steps(setup.cached(_train, start, False, rule)))
            own.append(claim("Final steps, over those without noise", "not much change", ratio, below=2))
        findings += own if rule == "paper" else [finding.printed() for finding in own]
    optimal_return = runs["paper"][0].optimal_return
    assert optimal_return is not None
    # The last step earns 100, and each other costs 1.
    fewest = 101 - optimal_return
    findings.append(shown("Steps of the optimal policy", None, fewest, "Solved exactly, for comparison."))

    def draw(axes: Any) -> None:
        for rule, label in RULES.items():
            smoothed = ndimage.uniform_filter1d(steps[rule].mean(axis=0), 10, mode="nearest")
            axes.plot(smoothed, lw=1.2, label=label)
        axes.axhline(fewest, color=plotting.GREY, ls="--", label="optimal")
        axes.set(xlabel="episode", ylabel="steps, mean of 10 episodes", yscale="log")
        axes.legend()

    noise = f", and {PAPER_SLIP:.0%} of the moves go astray" if slips else ""
    method = (
        f"{len(steps['paper'])} agents learn for {EPISODES:,} episodes with α = {ALPHA} and γ = 0.99{noise}. "
        "Each decision is one draw from a Grover selection, with Eq. 47 corrected or as printed."
    )
    caption = (
        "The steps that an episode takes, averaged over the agents, on a logarithmic scale. A falling "
        "curve is learning. See how near each form of the rule comes to the dashed line, the best "
        "possible mean."
    )
    return Exhibit(method, findings, [drawing(draw, caption)], runs["paper"][0].logical_circuit)


def _final_steps(runs: list[LearnResult]) -> Floats:
    return np.array([run.steps[-TENTH:].mean() for run in runs])


def _train(setup: Setup, start: str, slips: bool, rule: str) -> list[LearnResult]:
    return [
        learn(
            "maze",
            env_args={"start": STARTS[start], "slip": PAPER_SLIP if slips else 0.0},
            rule=rule,
            alpha=ALPHA,
            episodes=EPISODES,
            max_steps=MAX_STEPS,
            backend=setup.backend,
            seed=setup.seed_for("maze", start, slips, rule, repeat),
        )
        for repeat in range(setup.size(8, 3))
    ]
