"""`learn`: trains an agent on a task, with each decision taken from a measured shot."""

import numbers
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any

from classical.arguments import flag
from classical.checks import resolve_seed, whole_number
from classical.compiled import stopwatch
from classical.errors import InputError, option
from classical.learning.agent import Agent
from classical.learning.rules import RULES
from classical.learning.settings import default_gamma
from classical.learning.training import MAX_EPISODES, Training, agent_on_failure
from classical.storage import PathLike
from classical.tasks.maze import MazeEnv
from classical.tasks.spaces import NO_BINNING, Binning
from classical.tasks.tables import Env
from classical.tasks.task import Task, open_task
from qcircuits.running import backend_name, open_runner, run_pooled
from qcircuits.selections import SelectionCircuits

from ..backends import BackendOption, NoiseModelOption, takes_backend
from ..commands import Argument, Flag, Option, command, kinds
from ..commands.options import Seed
from ..runs.exporting import check_export
from .result import AgentLike, LearnResult, Selection, agents_read, as_agent
from .rules import RuleLike, new_agent, rule_read


def _rule_names(with_circuit: bool) -> str:
    return ", ".join(name for name, entry in RULES.items() if entry.uses_circuit == with_circuit)


RULE_HELP = (
    f"Default: auto. With circuits: {_rule_names(True)}, or your own as FILE.py:CLASS. "
    f"Classical: {_rule_names(False)}."
)


@command(metrics=["returns.mean", "returns.final", "policy_return"])
@takes_backend
def learn(
    env: Annotated[PathLike | Env, Argument("ENV", "maze, pursuit, a map file, or an id such as Taxi-v4.")],
    *,
    env_args: Annotated[
        Mapping[str, Any] | None,
        Option("KEY=JSON", "Arguments of the environment, such as slip=0.2.", kinds.keywords, name="env-arg"),
    ] = None,
    rule: Annotated[RuleLike | None, Option("NAME", RULE_HELP, kinds.as_given)] = None,
    rule_args: Annotated[
        Mapping[str, Any] | None,
        Option("KEY=JSON", "Arguments of your own rule's class.", kinds.keywords, name="rule-arg"),
    ] = None,
    episodes: Annotated[int, Option("N", "How many episodes to run.")] = 1000,
    max_steps: Annotated[int | None, Option("N", "Cut episodes off here. Default: the task's limit.")] = None,
    gamma: Annotated[float | None, Option("G", "The discount. Default: 0.99, or more on a long way.")] = None,
    alpha: Annotated[
        float | str | None,
        Option(
            "RATE", "The learning rate: a number, auto or sqrt. Not for the rule auto.", kinds.number_or_word
        ),
    ] = None,
    exploration: Annotated[float | None, Option("X", "A baseline's ε, temperature or bonus weight.")] = None,
    decay: Annotated[float | None, Option("N", "Fade a baseline's exploration as N / (N + episode).")] = None,
    bins: Annotated[int | None, Option("N", "Put each real-valued observation or action in N bins.")] = None,
    bound: Annotated[float | None, Option("X", "Clip to ±X the values that have no bounds.")] = None,
    mask: Annotated[bool, Flag("Honour the environment's action masks.")] = True,
    load: Annotated[AgentLike | None, Option("DIR", "Start from a saved run's agent.", kinds.path)] = None,
    evaluate: Annotated[bool, Flag("Follow the loaded agent's policy, and learn nothing.")] = False,
    circuit: Annotated[str, Option("FORM", "flag (shallow) or register (Eq. 44 itself).")] = "flag",
    backend: BackendOption = "aer",
    noise_model: NoiseModelOption = None,
    seed: Seed = None,
) -> LearnResult:
    """Train an agent on `maze`, `pursuit`, a map file, a Gymnasium id or a Gymnasium environment.

    `rule` may be your own object with `mark` and `update`, or its class. The object is left as it is, and
    the result's `agent.rule` is its trained copy.

    `load` may also be an agent or a result, whose rule and discount then hold. It is left as it is: the
    result has a copy. An exception that breaks off the learning, Ctrl-C too, has what was learnt as `agent`.

    >>> int(learn("maze", episodes=100, seed=0).steps[-1])
    42
    """
    episodes, seed = whole_number("episodes", episodes, 1, MAX_EPISODES), resolve_seed(seed)
    options = {"rule": rule, "gamma": gamma, "alpha": alpha, "exploration": exploration, "decay": decay}
    mask, evaluate = flag("mask", mask), flag("evaluate", evaluate)
    if evaluate and load is None:
        raise InputError(f"Evaluating needs a trained agent. Give it as {option('load')}.")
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
        start = _starting_agent(task, loaded, {**options, "rule_args": rule_args or None})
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
    usage = Counter(pool.usage() if start.settings.uses_circuit else {})
    return LearnResult(
        settings={
            "env": task.name,
            "env_args": dict(env_args or {}),
            **asdict(agent.settings),
            **({"rule_args": dict(rule_args)} if rule_args else {}),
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
        read=[*_map_read(task), *rule_read(rule, agent), *agents_read([(load, start)])],
        task=task,
        agent=agent,
        returns=log.returns,
        steps=log.steps,
        policy=policy,
        shots_used=0 if runner is None else pool.used,
        shots_drawn=0 if runner is None else runner.shots,
        jobs=0 if runner is None else runner.jobs,
        seconds=seconds,
        selections=[Selection(*circuits.describe(key), count) for key, count in usage.most_common() if count],
    )


def _map_read(task: Task) -> list[str]:
    maze = task.env.unwrapped
    return [f"{maze.file}: {maze.summary()}"] if isinstance(maze, MazeEnv) and maze.file else []


def _starting_agent(task: Task, agent: Agent | None, options: dict[str, Any]) -> Agent:
    given = {name: value for name, value in options.items() if value is not None}
    if agent is None:
        return new_agent(task.numbering, default_gamma(task.horizon), **given)
    for name, value in given.items():
        own = getattr(agent.settings, name, None)
        if not isinstance(value, str | numbers.Real) or value != own:
            raise InputError(
                f"The loaded agent has {name} {own!r}, not {value!r}. Leave {option(name)} out, or "
                "train a new agent."
            )
    return agent
