import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from classical.errors import InputError

from .options import BackendOption, SeedOption

if TYPE_CHECKING:
    from ..learning import Agent
    from ..runs import Result

PYTHON_WORDS = {"True": True, "False": False, "None": None}


def _keep_agent(context: typer.Context, env: str) -> str:
    """As a parameter's callback, this reaches `--out` in the command itself, but not in a sweep's tasks."""
    context.with_resource(_saving_agent_on_failure(context))
    return env


@contextmanager
def _saving_agent_on_failure(context: typer.Context) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if (agent := getattr(error, "agent", None)) is not None:
            print(_save_agent(agent, context.params["out"]), file=sys.stderr)
        raise


def _save_agent(agent: "Agent", out: str | None) -> str:
    stopped = f"The learning stopped early (episodes finished: {agent.episodes:,})."
    if out is None:
        return f"{stopped} To keep the agent another time, add --out DIR."
    try:
        agent.save(out)
    except (InputError, OSError) as error:
        return f"{stopped} The agent could not be saved: {error}"
    return f"{stopped} The agent is saved in {out}. To continue, add --load {out} and choose a new --out."


def learn(
    env: Annotated[
        str,
        typer.Argument(
            metavar="ENV",
            help="maze, pursuit, a map file, or a Gymnasium id such as Taxi-v4.",
            callback=_keep_agent,
        ),
    ],
    env_arg: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=JSON", help="An argument of the environment, such as slip=0.2. Repeatable."
        ),
    ] = None,
    rule: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="With circuits: auto (the default), paper, printed or dong. "
            "Classical: epsilon, softmax, ucb or greedy.",
        ),
    ] = None,
    episodes: Annotated[int, typer.Option(metavar="N", help="How many episodes to run.")] = 1000,
    max_steps: Annotated[
        int | None, typer.Option(metavar="N", help="Cut episodes off here. Default: the environment's limit.")
    ] = None,
    gamma: Annotated[
        float | None, typer.Option(metavar="G", help="The discount. Default: 0.99, or more for a long way.")
    ] = None,
    alpha: Annotated[
        str | None,
        typer.Option(
            metavar="RATE", help="The learning rate: a number, auto or sqrt. Not for the rule auto."
        ),
    ] = None,
    exploration: Annotated[
        float | None, typer.Option(metavar="X", help="A baseline's ε, temperature or bonus weight.")
    ] = None,
    decay: Annotated[
        float | None, typer.Option(metavar="N", help="Fade a baseline's exploration as N / (N + episode).")
    ] = None,
    bins: Annotated[
        int | None, typer.Option(metavar="N", help="Put each real-valued observation or action in N bins.")
    ] = None,
    bound: Annotated[
        float | None, typer.Option(metavar="X", help="Clip to ±X the values that have no bound of their own.")
    ] = None,
    mask: Annotated[bool, typer.Option(help="Honour the environment's action masks.")] = True,
    load: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Start from the agent of a saved run.")
    ] = None,
    evaluate: Annotated[
        bool, typer.Option("--evaluate", help="Follow the loaded agent's policy, and learn nothing.")
    ] = False,
    circuit: Annotated[
        str, typer.Option(metavar="FORM", help="flag (shallow) or register (Eq. 44 itself).")
    ] = "flag",
    backend: BackendOption = "aer",
    seed: SeedOption = None,
) -> "Result":
    """Train an agent whose every decision is one measured shot."""
    from classical.learning.training import agent_on_failure

    from .. import learning

    result = learning.learn(
        env,
        env_args=dict(map(_env_argument, env_arg or [])),
        rule=rule,
        episodes=episodes,
        max_steps=max_steps,
        gamma=gamma,
        alpha=None if alpha is None else _number_or_word(alpha),
        exploration=exploration,
        decay=decay,
        bins=bins,
        bound=bound,
        mask=mask,
        load=load,
        evaluate=evaluate,
        circuit=circuit,
        backend=backend,
        seed=seed,
    )
    # The exact returns can take seconds, and are found before the run is saved.
    with agent_on_failure(lambda: result.agent if isinstance(backend, str) and not evaluate else None):
        result.data()
    return result


def race(
    first: Annotated[Path, typer.Argument(metavar="DIR", help="A saved run of: qagents learn pursuit")],
    second: Annotated[Path, typer.Argument(metavar="DIR", help="Another such run.")],
    races: Annotated[int, typer.Option(metavar="N", help="How many races to run.")] = 50_000,
    max_steps: Annotated[int, typer.Option(metavar="N", help="Call a race off here.")] = 1000,
    seed: SeedOption = None,
) -> "Result":
    """Let two trained predators chase one prey."""
    from .. import learning

    return learning.race(first, second, races=races, max_steps=max_steps, seed=seed)


def recorded_defaults(recorded: dict[str, Any]) -> dict[str, Any]:
    """The discount and step limit with which a hardware run began, if it is older than `--bins`.

    Those did not yet grow with the way, and the shots that were paid for fit no others.
    """
    if "bins" in recorded:
        return {}
    defaults: dict[str, Any] = {} if recorded["load"] else {"gamma": 0.99}
    if recorded["env"] in ("maze", "qagents/Maze-v0") or Path(recorded["env"]).is_file():
        defaults["max_steps"] = dict(map(_env_argument, recorded["env_arg"] or [])).get(
            "max_episode_steps", 8000
        )
    return {name: value for name, value in defaults.items() if recorded[name] is None}


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _env_argument(text: str) -> tuple[str, Any]:
    """Shells strip quotes, so a bare word is text. `False` must not be: as text it would count as true."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"--env-arg must look like KEY=JSON, such as slip=0.2, not {text!r}.")
    if value.capitalize() in PYTHON_WORDS:
        return key, PYTHON_WORDS[value.capitalize()]
    try:
        return key, json.loads(value)
    except ValueError as error:
        if value[0] in "[{(\"'" or value.lower() in ("yes", "no", "on", "off"):
            raise InputError(
                f'--env-arg {key} is not JSON: {value}. Write true, false, 0.2, "text" or [1, 2].'
            ) from error
        return key, _number_or_word(value)
