"""`team`: a game's three values, its best strategy found or learnt, and rounds measured on its circuit."""

import os
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from classical.arguments import flag
from classical.checks import resolve_seed, whole_number
from classical.errors import InputError, option
from classical.storage import PathLike
from classical.teams.examples import EXAMPLES, GRAPHS, example
from classical.teams.file import read_team
from classical.teams.game import TeamGame
from classical.teams.seesaw import STARTS
from classical.teams.solution import solve
from classical.teams.strategy import MAX_DIMENSION, Strategy, closed_form_source, joint_inputs
from classical.teams.training import MIN_ROUNDS, train
from classical.wording import counted
from qcircuits.running import Runner, backend_name, open_runner
from qcircuits.teams import TeamCircuit, circuit_source

from ..backends import BackendOption, Mitigate, NoiseModelOption, takes_backend
from ..commands import Argument, Flag, Option, command
from ..commands.options import Seed
from .result import Learning, TeamResult

MAX_ROUNDS = 10_000_000
MAX_STARTS = 1000
LEARNING_ROUNDS = 100_000
LEARNING_DIMENSION = 2


@command(metrics=["classical", "quantum", "upper_bound", "measured", "learned"])
@takes_backend
def team(
    game: Annotated[TeamGame | PathLike, Argument("NAME|FILE.toml", f"{', '.join(EXAMPLES)}, or your own.")],
    *,
    dimension: Annotated[
        int | None, Option("D", "Of each agent's state, 1 to 4. Default: the smallest as good; to learn, 2.")
    ] = None,
    learn: Annotated[bool, Flag("The agents find their strategy from measured rounds and rewards.")] = False,
    rounds: Annotated[int | None, Option("N", "Rounds to learn from. Default: 100000.")] = None,
    graph: Annotated[Any, Option("FILE", f"For rendezvous: a graph's file, or {', '.join(GRAPHS)}.")] = None,
    agents: Annotated[int | None, Option("N", "For apart and rendezvous (default 2), and ghz (3).")] = None,
    targets: Annotated[int | None, Option("N", "For apart: how many targets there are. Default: 3.")] = None,
    reach: Annotated[int | None, Option("N", "For apart: how many each agent reaches. Default: 2.")] = None,
    vertices: Annotated[int | None, Option("N", "For odd-cycle. Default: 5.")] = None,
    starts: Annotated[int, Option("N", "Random starts of the search, in each dimension.")] = STARTS,
    shots: Annotated[int, Option("N", "Rounds in all that measure the strategy, one shot each.")] = 100_000,
    backend: BackendOption = "aer",
    noise_model: NoiseModelOption = None,
    mitigate: Mitigate = False,
    seed: Seed = None,
) -> TeamResult:
    """Find how well agents who cannot communicate can do, with and without entanglement, and measure it.

    >>> result = team("apart", seed=0)
    >>> round(result.classical, 6), round(result.quantum, 6), result.verdict, result.p_value < 0.001
    (0.888889, 0.916667, 'optimal', True)
    """
    if dimension is not None:
        dimension = whole_number("dimension", dimension, 1, MAX_DIMENSION)
    if flag("learn", learn):
        rounds = whole_number("rounds", LEARNING_ROUNDS if rounds is None else rounds, MIN_ROUNDS, MAX_ROUNDS)
    elif rounds is not None:
        raise InputError(
            f"{option('rounds')} applies only with {option('learn')}. To measure more rounds, use "
            f"{option('shots')}."
        )
    starts, shots = whole_number("starts", starts, 3, MAX_STARTS), whole_number("shots", shots, 1, MAX_ROUNDS)
    seed = resolve_seed(seed)
    options = {"graph": graph, "agents": agents, "targets": targets, "reach": reach, "vertices": vertices}
    is_built_in = isinstance(game, str) and game in EXAMPLES
    game, read = _as_game(game, {name: value for name, value in options.items() if value is not None})
    runner = open_runner(backend, seed, mitigate=mitigate)
    if learn and runner is not None and runner.queued:
        raise InputError(
            f"{option('learn')} needs dozens of jobs, each of which depends on the last and would wait in "
            f"{runner.name}'s queue. Learn on aer or on a device model such as fake_kingston. Without "
            f"{option('learn')}, a run on hardware is one job."
        )
    solution = solve(game, dimension, starts=starts, seed=seed)
    rng = np.random.default_rng([seed, *b"rounds"])
    learning = None if rounds is None else _learn(game, dimension or LEARNING_DIMENSION, rounds, runner, rng)
    played = solution.strategy if learning is None else learning.entangled.strategy
    measured = _measure(game, played, shots, runner, rng)
    return TeamResult(
        settings={
            "game": game.name,
            "inputs": game.inputs,
            "actions": game.actions,
            "dimension": dimension,
            "learn": bool(learn),
            "rounds": rounds,
            "starts": starts,
            "shots": shots,
            "backend": backend_name(runner),
            "seed": seed,
        },
        read=read,
        game=game,
        solution=solution,
        learning=learning,
        is_built_in=is_built_in,
        **measured,
    )


def _as_game(game: Any, options: dict[str, Any]) -> tuple[TeamGame, list[str]]:
    """The game, and a line on the file that it came from."""
    if not isinstance(game, TeamGame | str | os.PathLike):
        raise InputError(f"game must be a name, a TOML file or a TeamGame, not {type(game).__name__}.")
    if isinstance(game, TeamGame) or _is_file(game, EXAMPLES):
        if options:
            raise InputError(f"{option(next(iter(options)))} applies to built-in games only. Leave it out.")
        if isinstance(game, TeamGame):
            return game, []
        found = read_team(game)
        return found, [
            f"{game}: {found.agents} agents, with {found.inputs} inputs and {found.actions} actions"
        ]
    read = []
    if _is_file(path := options.get("graph", ""), GRAPHS):
        from classical.files import read_graph

        options["graph"] = graph = read_graph(path, undirected=True).to_undirected()
        size = (
            f"{counted(len(graph), 'vertex', 'vertices')}, {counted(graph.number_of_edges(), 'two-way edge')}"
        )
        read = [f"{path}: {size}"]
    return example(str(game), **options), read


def _is_file(given: Any, names: Any) -> bool:
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    return given not in names and (bool(Path(given).suffix) or Path(given).is_file())


def _learn(
    game: TeamGame, dimension: int, rounds: int, runner: Runner | None, rng: np.random.Generator
) -> Learning:
    source = closed_form_source(rng) if runner is None else circuit_source(runner)
    return Learning(
        train(game, dimension, rounds, source, rng), train(game, 1, rounds, closed_form_source(rng), rng)
    )


def _measure(
    game: TeamGame, strategy: Strategy, shots: int, runner: Runner | None, rng: np.random.Generator
) -> dict[str, Any]:
    """Draw each round's inputs from the prior, and play it. Gives the result's fields on those rounds."""
    circuit, inputs = TeamCircuit(strategy), joint_inputs(game)
    rounds = rng.multinomial(shots, game.prior.ravel())
    if runner is None:
        counts, corrected = closed_form_source(rng)(strategy, inputs, rounds), None
    else:
        counts, corrected = circuit.measure(runner, inputs, rounds)
    return {
        "circuit": circuit,
        "counts": strategy.by_actions(game, counts).round().astype(np.int64),
        "corrected_counts": None if corrected is None else strategy.by_actions(game, corrected),
    }
