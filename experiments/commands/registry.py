"""Every command, with the line that `qagents --help` shows. A command is imported only when it is used."""

import pkgutil
from typing import NamedTuple

from .declaration import Command


class Entry(NamedTuple):
    """Where a command's function is, as `folder.module:function`, and what it does."""

    location: str
    summary: str
    can_be_swept: bool = True


COMMANDS = {
    "demo": Entry(
        "demonstration.command:demo",
        "See learning, a team, a game, a swarm and a network.",
        can_be_swept=False,
    ),
    "amplify": Entry("amplification.command:amplify", "Select an action with one Grover circuit."),
    "learn": Entry("learning.command:learn", "Train an agent whose every decision is one measured shot."),
    "race": Entry("racing.command:race", "Let two trained predators chase one prey."),
    "game": Entry("games.command:game", "Play a quantum game, or find its equilibria."),
    "team": Entry("teams.command:team", "Find, prove and measure what entanglement gains a silent team."),
    "choose": Entry("target_choice.command:choose", "Give each agent its own target, with one measurement."),
    "assign": Entry("assignment.command:assign", "Steer noisy agents to different targets."),
    "control": Entry("stochastic_control.command:control", "Solve a stochastic control problem."),
    "sync": Entry("synchronisation.command:sync", "Learn gains that make a network follow its leader."),
    "reproduce": Entry("reproduction.command:reproduce", "Recompute and judge the papers' results."),
    "bench": Entry("benchmarks.command:bench", "Measure speed and quality beside the alternatives."),
    "sweep": Entry(
        "sweeps.command:sweep", "Run a command over a grid of options and seeds.", can_be_swept=False
    ),
    "course init": Entry(
        "course.notebooks:init", "Write the notebooks with one student's exercises.", can_be_swept=False
    ),
    "course grade": Entry(
        "course.grading.command:grade",
        "Check every submission again. No student's code runs.",
        can_be_swept=False,
    ),
    "jobs list": Entry(
        "hardware.jobs:list_jobs", "Show the jobs of saved runs, and their states.", can_be_swept=False
    ),
    "jobs resume": Entry(
        "cli.hardware:resume",
        "Finish an interrupted run, without paying for a shot twice.",
        can_be_swept=False,
    ),
    "jobs cancel": Entry(
        "hardware.jobs:cancel_jobs",
        "Cancel a run's waiting jobs. Finished shots are kept.",
        can_be_swept=False,
    ),
}
GROUPS = {
    "course": "Write a student's lessons, or grade a class.",
    "jobs": "List, resume or cancel runs on IBM hardware.",
}


def find_command(name: str) -> Command:
    """Import the command of this name."""
    package = __package__.rpartition(".")[0]
    found: Command = pkgutil.resolve_name(f"{package}.{COMMANDS[name].location}").command
    return found
