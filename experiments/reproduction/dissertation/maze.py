"""Figures 2.3–2.7: one predator learns its way to a fixed prey."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from classical import plotting
from classical.checks import Floats
from classical.statistics import estimate
from classical.tasks.maps import GOAL, WALL
from classical.tasks.maze import PAPER_SLIP, MazeEnv

from ...learning.command import learn
from ...learning.result import LearnResult
from ..exhibit import Exhibit, Setup
from ..findings import Finding, claim, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STARTS = {"S1": (1, 1), "S2": (1, 18)}
EPISODES, MAX_STEPS, ALPHA = 2000, 8000, 0.04
TENTH = EPISODES // 10
RULES = {"paper": "corrected", "printed": "as printed"}


def environment(setup: Setup) -> Exhibit:
    cells = MazeEnv().cells

    def state(place: tuple[int, int]) -> int:
        """The dissertation counts cells along the rows, from 1."""
        return int(np.ravel_multi_index(place, cells.shape)) + 1

    def same(quantity: str, published: int, ours: int) -> Finding:
        return Finding(
            quantity, published, ours, ours == published, "Equal." if ours == published else "Not equal."
        )

    def draw() -> "Figure":
        with plotting.figure(size=(4.6, 4.6)) as (canvas, axes):
            axes.imshow(cells == WALL, cmap="Greys", vmax=1.4)
            for name, (row, column) in places.items():
                axes.text(
                    column, row, name, ha="center", va="center", color=plotting.RED, weight="bold", size=8
                )
            axes.set_axis_off()
        return canvas

    places = {**STARTS, "G": tuple(np.argwhere(cells == GOAL)[0])}
    walls = [*range(1, 22), 260, 301]
    findings = [
        same("States", 400, cells.size),
        *(
            same(f"State of {name}", number, state(places[name]))
            for name, number in (("S1", 22), ("S2", 39), ("G", 379))
        ),
        same(
            "Walls among states 1–21, 260 and 301",
            len(walls),
            int((cells.ravel()[np.subtract(walls, 1)] == WALL).sum()),
        ),
        same("Walls at state 146", 0, int(cells.ravel()[145] == WALL)),
        shown("The other walls", "in the figure only", "our own", "The figure was not available to us."),
    ]
    return Exhibit(
        "Our maze is built to fit the text. Its inner walls may differ from the figure's.", findings, [draw]
    )


def history(setup: Setup, start: str, *, slips: bool) -> Exhibit:
    runs = {rule: setup.once(_train, start, slips, rule) for rule in RULES}
    steps = {rule: np.array([run.steps for run in results]) for rule, results in runs.items()}
    findings = []
    for rule in RULES:
        first, last = steps[rule][:, :TENTH].mean(axis=1), _settled(runs[rule])
        own = [
            claim(
                "Steps in the last tenth, over the first",
                "progressively decrease",
                estimate(last / first),
                below=0.5,
            ),
            shown("Steps in the last tenth", None, estimate(last), "The text gives no number."),
        ]
        if slips:
            ratio = estimate(last / _settled(setup.once(_train, start, False, rule)))
            own.append(claim("Final steps, over those without noise", "not much change", ratio, below=2))
        findings += own if rule == "paper" else [finding.printed() for finding in own]
    optimal_return = runs["paper"][0].optimal_return
    assert optimal_return is not None
    # The last step earns 100, and each other costs 1.
    fewest = 101 - optimal_return
    findings.append(shown("Steps of the optimal policy", None, fewest, "Solved exactly, for comparison."))

    def draw() -> "Figure":
        with plotting.figure() as (canvas, axes):
            for rule, label in RULES.items():
                axes.plot(
                    ndimage.uniform_filter1d(steps[rule].mean(axis=0), 10, mode="nearest"),
                    lw=1.2,
                    label=label,
                )
            axes.axhline(fewest, color=plotting.GREY, ls="--", label="optimal")
            axes.set(xlabel="episode", ylabel="steps, mean of 10 episodes", yscale="log")
            axes.legend()
        return canvas

    noise = f", and {PAPER_SLIP:.0%} of the moves go astray" if slips else ""
    method = (
        f"{len(steps['paper'])} agents learn for {EPISODES:,} episodes with α = {ALPHA} and γ = 0.99{noise}. "
        "Each decision is one draw from a Grover selection, with Eq. 47 corrected or as printed."
    )
    return Exhibit(method, findings, [draw], runs["paper"][0].logical_circuit)


def _settled(runs: list[LearnResult]) -> Floats:
    return np.array([run.steps[-TENTH:].mean() for run in runs])


def _train(setup: Setup, start: str, slips: bool, rule: str) -> list[LearnResult]:
    return [
        learn(
            "maze",
            env_args={"start": STARTS[start], "slip": PAPER_SLIP * slips},
            rule=rule,
            alpha=ALPHA,
            episodes=EPISODES,
            max_steps=MAX_STEPS,
            backend=setup.backend,
            seed=setup.seed_for("maze", start, slips, rule, repeat),
        )
        for repeat in range(setup.size(8, 3))
    ]
