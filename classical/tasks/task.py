"""From a name, a map file or an environment object to a task that a learner can run."""

import os
import reprlib
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from ..checks import whole_number
from ..errors import InputError, RunError
from ..storage import PathLike
from . import BUILT_IN
from .maze import MazeEnv
from .pursuit import PursuitEnv
from .spaces import NO_BINNING, Binning, Numbering
from .tables import Env, TableEnv, Tables, make_tables

MAX_STEPS = 10**9
MIN_DEFAULT_STEPS = 1000
HORIZONS_PER_PATH = 5
"""Where the path to the rewards is unknown, the longest that it could be spans this many horizons."""


@dataclass(frozen=True)
class Task:
    """`tables` is there only where it is known to be the whole environment. Otherwise `env` is stepped.

    `horizon` is how many steps ahead an agent may have to look, as far as that is known. It sets the
    default discount.
    """

    name: str
    env: Env
    numbering: Numbering
    max_steps: int
    horizon: float
    use_masks: bool
    tables: Tables | None


@contextmanager
def open_task(
    env: PathLike | Env,
    arguments: Mapping[str, Any] | None = None,
    *,
    max_steps: int | None = None,
    mask: bool = True,
    binning: Binning = NO_BINNING,
) -> Iterator[Task]:
    """The task of an environment. One that is made here is closed at the end of the block."""
    if max_steps is not None:
        max_steps = whole_number("max_steps", max_steps, 1, MAX_STEPS)
    if not isinstance(arguments, Mapping | None):
        raise InputError(f"env_args must be a mapping such as {{'slip': 0.2}}, not {arguments!r}.")
    if isinstance(env, gymnasium.Env):
        if arguments:
            raise InputError("env_args are for an environment given by name. Pass them to gymnasium.make.")
        name = getattr(env.unwrapped.spec, "id", type(env.unwrapped).__name__)
        yield _describe(name, env, max_steps, mask, binning)
        return
    if not isinstance(env, str | os.PathLike):
        raise InputError(
            f"env must be a name, a map file or one gymnasium.Env object, not {reprlib.repr(env)}."
        )
    made = _make(str(env), dict(arguments or {}), max_steps)
    try:
        yield _describe(str(env), made, max_steps, mask, binning)
    except BaseException:
        with suppress(Exception):  # The first failure is the one to report.
            made.close()
        raise
    try:
        made.close()
    except Exception as error:
        raise RunError(f"{env} failed in close(). {describe_error(error)}") from error


def describe_error(error: Exception) -> str:
    """What an environment raised, and where if its own code had begun. A command shows no traceback."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    place = f" in {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
    return f"It raised {error!r}{place}."


def _make(name: str, arguments: dict[str, Any], max_steps: int | None) -> Env:
    identifier = BUILT_IN.get(name, name)
    if identifier not in gymnasium.registry and (
        Path(name).is_file() or (Path(name).suffix and ":" not in name[2:])
    ):
        if "map" in arguments:
            raise InputError(f"{name} is a map already. Leave out the argument map.")
        identifier, arguments = BUILT_IN["maze"], {**arguments, "map": name}
    # As with `python -m`, a module in `module:Id` may lie in the current folder.
    sys.path.append(folder := str(Path.cwd()))
    try:
        limit = {} if max_steps is None else {"max_episode_steps": max_steps}
        return gymnasium.make(identifier, **{"disable_env_checker": True, **arguments, **limit})
    except InputError:
        raise
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(
            f"Cannot open the environment {name!r}: {error} Give maze, pursuit, a map file or a Gymnasium id."
        ) from error
    except Exception as error:
        given = f" with the arguments {arguments}" if arguments else ""
        # Gymnasium raises a constructor's TypeError anew, from a line of its own.
        cause = error.__cause__ if isinstance(error.__cause__, TypeError) else error
        raise InputError(f"Cannot make {name!r}{given}. {describe_error(cause)}") from error
    finally:
        sys.path.remove(folder)


def _describe(name: str, env: Env, max_steps: int | None, use_masks: bool, binning: Binning) -> Task:
    if not (hasattr(env, "observation_space") and hasattr(env, "action_space")):
        raise InputError(f"{name} needs an observation_space and an action_space. Set both in its __init__.")
    numbering = Numbering.of(env.observation_space, env.action_space, binning)
    wrappers, layer = [], env
    while isinstance(layer, gymnasium.Wrapper):
        wrappers.append(layer)
        layer = layer.env
    limits = [wrapper._max_episode_steps for wrapper in wrappers if isinstance(wrapper, TimeLimit)]
    if max_steps is not None:
        limits.append(max_steps)
    is_bare = all(type(wrapper) in (TimeLimit, OrderEnforcing, PassiveEnvChecker) for wrapper in wrappers)
    tables = _known_tables(layer) if is_bare and env.render_mode != "human" else None
    if tables is not None and not use_masks:
        tables = tables._replace(mask=np.ones_like(tables.mask))
    if isinstance(layer, MazeEnv):
        default_limit, horizon = layer.step_limit, float(layer.path_steps)
    else:
        default_limit = max(MIN_DEFAULT_STEPS, 2 * numbering.states)
        horizon = min(numbering.states, min(limits, default=0)) / HORIZONS_PER_PATH
    return Task(name, env, numbering, int(min(limits, default=default_limit)), horizon, use_masks, tables)


def _known_tables(env: Any) -> Tables | None:
    """Gymnasium's `P` ignores subclasses, patched methods and Taxi's fickle passenger."""
    if {"step", "reset", "action_masks"} & vars(env).keys():
        return None
    if type(env) in (TableEnv, MazeEnv, PursuitEnv):
        tables: Tables = env.tables
        return tables
    if type(env) not in (FrozenLakeEnv, CliffWalkingEnv, TaxiEnv) or getattr(env, "fickle_passenger", False):
        return None
    width = max(len(branches) for row in env.P.values() for branches in row.values())
    padded = np.zeros((len(env.P), env.action_space.n, width, 4))
    for state, action in np.ndindex(padded.shape[:2]):
        padded[state, action, : len(env.P[state][action])] = env.P[state][action]
    probability, successor, reward, ends = np.moveaxis(padded, -1, 0)
    mask = None
    if type(env) is TaxiEnv:
        mask = np.array([env.action_mask(state) for state in range(len(env.P))], bool)
    return make_tables(probability, successor, reward, ends, env.initial_state_distrib, mask=mask)
