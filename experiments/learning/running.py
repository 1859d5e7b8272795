"""Joins a task, an agent and a backend."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from classical.checks import resolve_seed, whole_number
from classical.compiled import stopwatch
from classical.errors import InputError
from classical.learning.agent import Agent
from classical.learning.rules import RuleSettings, default_gamma
from classical.learning.training import MAX_EPISODES, run_episodes
from classical.storage import PathLike
from classical.tasks.tables import Env
from classical.tasks.task import Task, open_task
from qcircuits.running import Backend, backend_name, open_runner, run_pooled
from qcircuits.selections import SelectionCircuits

from .result import AgentLike, LearnResult, Selection, as_agent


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
    mask: bool = True,
    load: AgentLike | None = None,
    evaluate: bool = False,
    circuit: str = "flag",
    backend: Backend = "aer",
    seed: int | None = None,
) -> LearnResult:
    """Train an agent on `maze`, `pursuit`, a map file, a Gymnasium id or a Gymnasium environment.

    The rule is `auto` and `gamma` is 0.99, unless they are given or come with the agent in `load`. That
    agent is left as it is: the result holds a copy that has learned on, or with `evaluate`, only played.

    >>> int(learn("maze", episodes=100, seed=0).steps[-1])
    42
    """
    episodes, seed = whole_number("episodes", episodes, 1, MAX_EPISODES), resolve_seed(seed)
    options = {"rule": rule, "gamma": gamma, "alpha": alpha, "exploration": exploration, "decay": decay}
    if evaluate and load is None:
        raise InputError("--evaluate needs a trained agent. Add --load DIR.")
    with open_task(env, env_args, max_steps=max_steps, mask=mask) as task:
        start = _starting_agent(
            task, load, {name: value for name, value in options.items() if value is not None}
        )
        circuits = SelectionCircuits(task.numbering.actions, circuit)
        runner = open_runner(backend, seed)
        if not start.settings.uses_circuit:
            runner = None
        with stopwatch() as elapsed:
            (agent, log), pool = run_pooled(
                lambda pool: run_episodes(start, task, episodes, pool, seed, evaluate=evaluate),
                circuits,
                runner,
                seed,
            )
            policy, seconds = agent.policy, elapsed()
    usage = pool.usage() if start.settings.uses_circuit else {}
    return LearnResult(
        settings={
            "env": task.name,
            "env_args": dict(env_args or {}),
            **asdict(agent.settings),
            "episodes": episodes,
            "max_steps": task.max_steps,
            "mask": mask,
            "load": None if load is None else str(start if isinstance(load, LearnResult) else load),
            "evaluate": evaluate,
            "circuit": circuit,
            "backend": backend_name(runner),
            "seed": seed,
        },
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


def _starting_agent(task: Task, load: AgentLike | None, given: dict[str, Any]) -> Agent:
    if load is None:
        return Agent.new(RuleSettings.of(**{"gamma": default_gamma(task.horizon), **given}), task.numbering)
    agent = as_agent(load)
    for name, value in given.items():
        if value != (own := getattr(agent.settings, name)):
            raise InputError(
                f"The loaded agent has {name} {own!r}, not {value!r}. Leave {name} out, or train a new agent."
            )
    return agent
