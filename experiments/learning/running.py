"""Joins a task, an agent and a backend."""

import numbers
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from classical.checks import resolve_seed, whole_number
from classical.compiled import stopwatch
from classical.errors import InputError
from classical.learning.agent import Agent
from classical.learning.rules import RuleSettings, default_gamma
from classical.learning.training import MAX_EPISODES, Training, agent_on_failure
from classical.storage import PathLike
from classical.tasks.maze import MazeEnv
from classical.tasks.spaces import NO_BINNING, Binning
from classical.tasks.tables import Env
from classical.tasks.task import Task, open_task
from qcircuits.running import Backend, backend_name, open_runner, run_pooled
from qcircuits.selections import SelectionCircuits

from ..backends import takes_backend
from ..runs.exporting import check_export
from .result import AgentLike, LearnResult, Selection, agents_read, as_agent


@takes_backend
def learn(
    env: PathLike | Env,
    *,
    env_args: Mapping[str, Any] | None = None,
    rule: str | None = None,
    episodes: int = 1000,
    max_steps: int | None = None,
    gamma: float | None = None,
    alpha: float | str | None = None,
    exploration: float | None = None,
    decay: float | None = None,
    bins: int | None = None,
    bound: float | None = None,
    mask: bool = True,
    load: AgentLike | None = None,
    evaluate: bool = False,
    circuit: str = "flag",
    backend: Backend = "aer",
    seed: int | None = None,
) -> LearnResult:
    """Train an agent on `maze`, `pursuit`, a map file, a Gymnasium id or a Gymnasium environment.

    The rule is `auto` and `gamma` is 0.99 (more where the rewards lie far off), unless they are given or
    come with the agent in `load`. That agent is left as it is: the result holds a copy that has learned on,
    or with `evaluate`, only played. `bins` and `bound` make a `Box` of real numbers finite.

    An exception that breaks off the learning, Ctrl-C included, has what was learned as its `agent`.

    >>> int(learn("maze", episodes=100, seed=0).steps[-1])
    42
    """
    episodes, seed = whole_number("episodes", episodes, 1, MAX_EPISODES), resolve_seed(seed)
    options = {"rule": rule, "gamma": gamma, "alpha": alpha, "exploration": exploration, "decay": decay}
    mask, evaluate = _switch("mask", mask), _switch("evaluate", evaluate)
    if evaluate and load is None:
        raise InputError("Evaluating needs a trained agent. Add --load DIR (load=).")
    loaded, binning = None if load is None else as_agent(load), Binning.of(bins, bound)
    if loaded is not None and binning == NO_BINNING:
        binning = loaded.numbering.binning
    training, runner = None, None

    def learned() -> Agent | None:
        # Until a queued backend has run a job, the training is a rehearsal on the closed form.
        is_rehearsal = runner is not None and runner.queued and not runner.jobs
        return None if training is None or is_rehearsal else training.learned()

    with (
        agent_on_failure(learned),
        open_task(env, env_args, max_steps=max_steps, mask=mask, binning=binning) as task,
    ):
        start = _starting_agent(
            task, loaded, {name: value for name, value in options.items() if value is not None}
        )
        training = Training(start, task, episodes, seed, evaluate=evaluate)
        circuits = SelectionCircuits(task.numbering.actions, circuit)
        runner = open_runner(backend, seed)
        if not start.settings.uses_circuit:
            runner = None
        method = "playing a learnt policy" if evaluate else f"the rule {start.settings.rule}"
        check_export(method, has_circuit=start.settings.uses_circuit and not evaluate)
        with stopwatch() as elapsed:
            (agent, log), pool = run_pooled(training.run, circuits, runner, seed)
            policy, seconds = agent.policy, elapsed()
    usage = pool.usage() if start.settings.uses_circuit else {}
    return LearnResult(
        settings={
            "env": task.name,
            "env_args": dict(env_args or {}),
            **asdict(agent.settings),
            "episodes": episodes,
            "max_steps": task.max_steps,
            **binning._asdict(),
            "mask": mask,
            "load": None if load is None else str(start if isinstance(load, LearnResult) else load),
            "evaluate": evaluate,
            "circuit": circuit,
            "backend": backend_name(runner),
            "seed": seed,
        },
        read=[*_map_read(task), *agents_read([(load, start)])],
        task=task,
        agent=agent,
        returns=log.returns,
        steps=log.steps,
        policy=policy,
        shots_used=0 if runner is None else pool.used,
        shots_drawn=0 if runner is None else runner.shots,
        jobs=0 if runner is None else runner.jobs,
        seconds=seconds,
        selections=[
            Selection(*circuits.describe(key), usage[key])
            for key in sorted(usage, key=lambda key: -usage[key])
            if usage[key]
        ],
    )


def _switch(name: str, value: Any) -> bool:
    if not (isinstance(value, numbers.Integral | np.bool_) and value in (False, True)):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _map_read(task: Task) -> list[str]:
    maze = task.env.unwrapped
    return [f"{maze.file}: {maze.summary()}"] if isinstance(maze, MazeEnv) and maze.file else []


def _starting_agent(task: Task, agent: Agent | None, given: dict[str, Any]) -> Agent:
    if agent is None:
        return Agent.new(RuleSettings.of(**{"gamma": default_gamma(task.horizon), **given}), task.numbering)
    for name, value in given.items():
        own = getattr(agent.settings, name)
        if not isinstance(value, str | numbers.Real) or value != own:
            raise InputError(
                f"The loaded agent has {name} {own!r}, not {value!r}. Leave {name} out, or train a new agent."
            )
    return agent
