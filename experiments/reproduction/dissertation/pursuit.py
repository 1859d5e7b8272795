"""Rajagopal, Figures 2.8–2.13 and Table 2.1: a Grover and a softmax learner chase a moving prey."""

from typing import Any, NamedTuple

import numpy as np

from classical import plotting
from classical.checks import Floats, Ints
from classical.statistics import estimate
from classical.tasks.pursuit import Race

from ...learning.command import learn
from ...learning.result import LearnResult
from ...racing.command import race
from ..exhibit import Exhibit, Setup, drawing
from ..findings import Finding, claim, repeated, shown
from .maze import ALPHA


class Stage(NamedTuple):
    """A row of Table 2.1. Each pair is the Grover learner's figure, then the softmax learner's."""

    episodes: int
    wins: tuple[int, int]
    ties: int
    steps: tuple[float, float]


STAGES = {
    "initial": Stage(100, (14_722, 31_795), 3482, (32.76, 41.23)),
    "intermediate": Stage(1000, (28_463, 11_129), 10_407, (18.27, 19.73)),
    "final": Stage(20_000, (33_511, 15_494), 994, (10.53, 10.71)),
}
GROVER, SOFTMAX = 0, 1
NAMES = ("Grover", "softmax")
RULES: tuple[dict[str, Any], ...] = ({"rule": "paper"}, {"rule": "softmax", "exploration": 0.9})
PUBLISHED_MAX_STEPS = (45, 70)
RACES = 50_000
EARLY, LATE = 10, 1000
UNSTATED = "The dissertation gives no α or γ for this case, nor its rules for moving and for ties."


def training(setup: Setup, learner: int) -> Exhibit:
    """Figures 2.8 and 2.9: the steps of each training episode, for `GROVER` or `SOFTMAX`."""
    steps = _steps(setup, learner)
    early, late = steps[:, :EARLY].mean(axis=1), steps[:, -LATE:]
    findings = [
        claim(f"Mean steps, first {EARLY} episodes", "more than 100", estimate(early), above=100),
        shown("Mean steps, first 100", None, estimate(steps[:, :100].mean(axis=1)), "For comparison."),
        claim(f"Mean steps, last {LATE:,}", "fewer than 50", estimate(late.mean(axis=1)), below=50),
        repeated(f"Fewest steps, last {LATE:,}", 1, late.min(axis=1)),
        repeated(f"Most steps, last {LATE:,}", PUBLISHED_MAX_STEPS[learner], late.max(axis=1)).because(
            "The dissertation does not say how many episodes it counted."
        ),
    ]
    if learner == SOFTMAX:
        ratio = estimate(late.var(axis=1) / _steps(setup, GROVER)[:, -LATE:].var(axis=1))
        findings.append(claim("Variance of those steps, over Grover's", "slightly higher", ratio, above=1))

    def draw(axes: Any) -> None:
        episodes = np.arange(1, steps.shape[1] + 1)
        axes.plot(episodes, steps[0], ".", ms=2, mew=0, alpha=0.5, label="one agent's episodes")
        axes.plot(episodes[::100] + 50, steps.mean(axis=0).reshape(-1, 100).mean(axis=1), label="mean")
        axes.set(xlabel="episode", ylabel="steps to the catch", yscale="log")
        axes.legend(markerscale=4)

    source = (
        "Each decision is one draw from a Grover selection." if learner == GROVER else "Softmax is classical."
    )
    method = f"{len(steps)} agents each train alone for {steps.shape[1]:,} episodes. {source}"
    caption = (
        "Each dot is one episode of one agent, and the line is the mean of all agents over 100 episodes. "
        "See how soon it falls, and where it levels off. The scale of steps is logarithmic."
    )
    return Exhibit(
        method, findings, [drawing(draw, caption)], setup.cached(_train, learner)[0]["final"].logical_circuit
    )


def statistics(setup: Setup) -> Exhibit:
    """Table 2.1: wins, ties and mean steps in races, at each stage of the training."""
    findings = []
    for name, stage in STAGES.items():
        races = setup.cached(_races, name)
        tallies = np.array([(each.first_wins, each.second_wins, each.ties) for each in races], dtype=float)
        tallies *= RACES / len(races[0].steps)
        labels = ("Grover wins alone", "softmax wins alone", "both win")
        for label, published, ours in zip(labels, (*stage.wins, stage.ties), tallies.T, strict=True):
            finding = repeated(f"{name.capitalize()}: {label}", published, ours, maximum=RACES)
            findings.append(finding.because(UNSTATED))
        findings += [_mean_steps(setup, name, learner) for learner in (GROVER, SOFTMAX)]
        leader = int(np.argmax(stage.wins))
        share = estimate(tallies[:, leader] / tallies[:, :2].sum(axis=1))
        published_share = stage.wins[leader] / sum(stage.wins)
        quantity = f"{name.capitalize()}: {NAMES[leader]}'s share of the lone wins"
        findings.append(claim(quantity, f"it leads ({published_share:.2f})", share, above=0.5))
        ratio = estimate([_won(each, GROVER).mean() / _won(each, SOFTMAX).mean() for each in races])
        findings.append(claim(f"{name.capitalize()}: Grover's steps over softmax's", "fewer", ratio, below=1))
    return Exhibit(_race_method(setup, "initial"), findings)


def wins(setup: Setup, stage: str, learner: int) -> Exhibit:
    """Figures 2.10–2.13: the steps of the races that one learner wins, at one stage."""
    races = setup.cached(_races, stage)
    steps = np.concatenate([_won(each, learner) for each in races])

    def draw(axes: Any) -> None:
        axes.hist(steps, np.arange(0.5, np.percentile(steps, 99) + 1.5), density=True, alpha=0.7)
        axes.axvline(steps.mean(), color="black", label="our mean")
        axes.axvline(STAGES[stage].steps[learner], color=plotting.RED, ls="--", label="published mean")
        axes.set(xlabel="steps to the catch", ylabel=f"share of the races that {NAMES[learner]} won")
        axes.legend()

    median = estimate([np.median(_won(each, learner)) for each in races])
    findings = [
        _mean_steps(setup, stage, learner),
        shown("Median steps", None, median, "The text gives none."),
    ]
    caption = (
        "How long the races took in which this learner caught the prey, without the longest 1%. Compare "
        "our mean, the solid line, with the published one, which is dashed."
    )
    return Exhibit(_race_method(setup, stage), findings, [drawing(draw, caption)])


def _race_method(setup: Setup, stage: str) -> str:
    races = setup.cached(_races, stage)
    scaled = f", scaled to {RACES:,}" if len(races[0].steps) != RACES else ""
    return (
        f"{len(races)} pairs of agents train with Case A's α and γ, and Eq. 47 corrected. After 100, 1,000 "
        f"and 20,000 episodes, each pair runs {len(races[0].steps):,} races{scaled}. "
        "Races are greedy, and so classical."
    )


def _mean_steps(setup: Setup, stage: str, learner: int) -> Finding:
    means = [_won(each, learner).mean() for each in setup.cached(_races, stage)]
    quantity = f"{stage.capitalize()}: mean steps when {NAMES[learner]} wins"
    return repeated(quantity, STAGES[stage].steps[learner], means).because(UNSTATED)


def _won(races: Race, learner: int) -> Ints:
    """The steps of each race in which this learner caught the prey."""
    return np.asarray(races.steps[races.first_caught if learner == GROVER else races.second_caught])


def _steps(setup: Setup, learner: int) -> Floats:
    """The steps of each training episode, of shape (repeats, episodes)."""
    repeats = setup.cached(_train, learner)
    return np.array([np.concatenate([run.steps for run in runs.values()]) for runs in repeats])


def _train(setup: Setup, learner: int) -> list[dict[str, LearnResult]]:
    """For each repeat, one agent's training up to each stage."""
    repeats = []
    for repeat in range(setup.size(30, 8)):
        runs: dict[str, LearnResult] = {}
        agent, done = None, 0
        for name, stage in STAGES.items():
            runs[name] = learn(
                "pursuit",
                **RULES[learner],
                alpha=ALPHA,
                episodes=stage.episodes - done,
                load=agent,
                backend=setup.backend,
                seed=setup.seed_for("pursuit", learner, repeat, name),
            )
            agent, done = runs[name].agent, stage.episodes
        repeats.append(runs)
    return repeats


def _races(setup: Setup, stage: str) -> list[Race]:
    pairs = zip(setup.cached(_train, GROVER), setup.cached(_train, SOFTMAX), strict=True)
    count = setup.size(RACES, 5000)
    return [
        race(
            first[stage].agent, second[stage].agent, races=count, seed=setup.seed_for("race", stage, repeat)
        ).races
        for repeat, (first, second) in enumerate(pairs)
    ]
