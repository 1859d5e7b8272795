"""Team games: the known values, the time beside toqito, a device model, and learning."""

import functools
import importlib
import importlib.util
import multiprocessing
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import networkx
import numpy as np

from classical.checks import Floats
from classical.teams import examples
from classical.teams.bound import levels_within_limit, upper_bound
from classical.teams.game import TeamGame
from classical.teams.seesaw import see_saw
from classical.teams.solution import solve

from ...teams.command import team
from ..measurement import Measurement

PEER_SECONDS = 60
NEEDS_TOQITO = 'needs toqito: pip install ".[bench]"'


class Known(NamedTuple):
    """A game with its quantum value, and the dimension that this takes."""

    game: TeamGame
    dimension: int
    quantum: float


def known_games() -> dict[str, Known]:
    """The games whose values are known."""
    return {
        "chsh": Known(examples.chsh(), 2, 0.85355339),
        "apart": Known(examples.apart(), 2, 11 / 12),
        "odd cycle": Known(examples.odd_cycle(), 2, 0.97552826),
        "triangle": Known(examples.rendezvous("triangle"), 2, 7 / 12),
        "5-cycle": Known(examples.rendezvous("5-cycle"), 2, 0.3809017),
        "ffl": Known(examples.fortnow_feige_lovasz(), 2, 2 / 3),
        "ghz": Known(examples.ghz(), 2, 1),
        "chsh mod 3": Known(examples.chsh(3), 3, 0.71238601),
        "tetrahedron": Known(examples.rendezvous("tetrahedron"), 3, 0.64506173),
        "magic square": Known(examples.magic_square(), 4, 1),
        "cube": Known(examples.rendezvous("cube"), 3, 0.32253086),
    }


def measure(quick: bool) -> Iterator[Measurement]:
    """Each target of `team`."""
    games = dict(list(known_games().items())[: 1 if quick else None])
    yield _known_values(list(games.values()), 1 if quick else 20)
    yield from against_peer([known for known in games.values() if known.game.agents == 2])
    yield _xor_games(1 if quick else 100)
    yield _large_graphs(quick)
    yield from _device_model(games)
    yield from _learning(games, quick)


def _timed(work: Callable[[], float]) -> tuple[float, float]:
    """The value, and the CPU seconds that it took."""
    start = time.process_time()
    return work(), max(time.process_time() - start, 1e-6)


def _known_values(games: Sequence[Known], seeds: int) -> Measurement:
    errors = [
        abs(solve(game, seed=seed).quantum - quantum) for game, _, quantum in games for seed in range(seeds)
    ]
    return Measurement(
        "Worst error of the known values", max(errors), at_most=1e-6, detail=f"{len(errors)} runs"
    )


def _peer(prior: Floats, reward: Floats, method: str, argument: int | str) -> tuple[float, float]:
    peer = importlib.import_module("toqito.nonlocal_games.nonlocal_game").NonlocalGame
    return _timed(functools.partial(getattr(peer(prior, reward.transpose(2, 3, 0, 1)), method), argument))


def _capped_peer(game: TeamGame, method: str, argument: int | str) -> tuple[float, float] | None:
    """toqito's value and CPU seconds, from a process of its own. None if it runs past its time."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_peer, (game.prior, game.reward, method, argument)).get(PEER_SECONDS)
        except multiprocessing.TimeoutError:
            return None


def _found_value(known: Known) -> float:
    return see_saw(known.game, known.dimension, np.random.default_rng(0)).value(known.game)


def against_peer(games: Sequence[Known]) -> Iterator[Measurement]:
    """Both see-saws in one dimension, and both bounds at level 1+AB. Only what toqito finishes counts."""
    if importlib.util.find_spec("toqito") is None:
        yield Measurement("Speed-up over toqito", None, "×", at_least=100, detail=NEEDS_TOQITO)
        return
    ratios: dict[str, list[float]] = {"value": [], "bound": []}
    shortfalls = []
    for known in games:
        tasks = {
            "value": (functools.partial(_found_value, known), "quantum_value_lower_bound", known.dimension)
        }
        if "1+AB" in levels_within_limit(known.game):
            method = "commuting_measurement_value_upper_bound"
            tasks["bound"] = (functools.partial(upper_bound, known.game), method, "1+ab")  # type: ignore[assignment]
        for kind, (work, method, argument) in tasks.items():
            name = f"{known.game.name}: speed-up of the {kind}"
            (ours, seconds), peer = _timed(work), _capped_peer(known.game, method, argument)
            if peer is None:
                yield Measurement(
                    name, None, "×", detail=f"{seconds:.2g} s; toqito ran past {PEER_SECONDS} s"
                )
                continue
            ratios[kind].append(peer[1] / seconds)
            if kind == "value":
                shortfalls.append(peer[0] - ours)
            detail = f"{ours:.8f} in {seconds:.2g} s; toqito {peer[0]:.8f} in {peer[1]:.2g} s"
            yield Measurement(name, peer[1] / seconds, "×", detail=detail)
    for kind, target in (("value", 100), ("bound", 5)):
        mean = statistics.geometric_mean(ratios[kind]) if ratios[kind] else None
        yield Measurement(f"Speed-up of the {kind} over toqito, geometric mean", mean, "×", at_least=target)
    yield Measurement(
        "Most that toqito's value exceeds ours",
        max(shortfalls, default=None),
        at_most=1e-5,
        detail="Its solver's tolerance lets it pass even a proven bound",
    )


def _tsirelson(biases: Floats, rng: np.random.Generator) -> float:
    """The largest Σ biases[x, y]·u_x·v_y over unit vectors, which is an XOR game's quantum bias."""
    vectors = rng.normal(size=(biases.shape[1], sum(biases.shape)))
    for matrix in [biases, biases.T] * 5000:
        vectors = matrix @ vectors
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors /= lengths
    return float(lengths.sum())


def _xor_games(count: int) -> Measurement:
    rng, hits = np.random.default_rng(1980), 0
    for seed in range(count):
        shape = rng.integers(2, 9, size=2)
        prior, parity = rng.dirichlet(np.ones(shape.prod())).reshape(shape), rng.integers(2, size=shape)
        game = TeamGame(prior, parity[..., None, None] == np.array([[0, 1], [1, 0]]))
        optimum = (1 + _tsirelson(prior * (-1) ** parity, rng)) / 2
        hits += abs(solve(game, seed=seed).quantum - optimum) < 1e-6
    return Measurement(
        "Random XOR games within 1e-6 of Tsirelson's optimum", 100 * hits / count, "%", at_least=95
    )


def _large_graphs(quick: bool) -> Measurement:
    cubic = ["dodecahedron", *(networkx.random_regular_graph(3, 20, seed) for seed in range(3))]
    runs = [
        _timed(lambda: solve(examples.rendezvous(graph)).quantum)  # noqa: B023
        for graph in (["triangle"] if quick else cubic)
    ]
    detail = ", ".join(f"{value:.7f} in {seconds:.2g} s" for value, seconds in runs)
    slowest = max(seconds for _, seconds in runs)
    return Measurement(
        "Rendezvous on 20 vertices of degree 3, slowest", slowest, "s", at_most=10, detail=detail
    )


def _device_model(games: dict[str, Known]) -> Iterator[Measurement]:
    for name in ("chsh", "apart", "odd cycle", "ghz", "magic square", "5-cycle"):
        if name in games:
            result = team(games[name].game, backend="fake_kingston", seed=1)
            detail = f"{result.sampled}; classical {result.classical:.4g}"
            yield Measurement(f"{name}: p on fake_kingston", result.p_value, at_most=1e-3, detail=detail)


def _learning(games: dict[str, Known], quick: bool) -> Iterator[Measurement]:
    seeds, rounds = (1, 1000) if quick else (20, 100_000)
    for name in ("chsh", "apart", "odd cycle", "triangle", "5-cycle"):
        if name in games:
            runs = [
                _timed(functools.partial(_learnt_share, games[name].game, rounds, k)) for k in range(seeds)
            ]
            shares, seconds = np.transpose(runs)
            detail = f"median {np.median(shares):.1%}, least {shares.min():.1%}"
            hits = int((shares >= 0.9).sum())
            yield Measurement(
                f"{name}: seeds that learn 90% of the advantage", hits, at_least=18, detail=detail
            )
            yield Measurement(f"{name}: slowest learning run", float(seconds.max()), "s", at_most=10)


def _learnt_share(game: TeamGame, rounds: int, seed: int) -> float:
    result = team(game, learn=True, rounds=rounds, shots=1000, seed=seed)
    assert result.learned is not None
    return (result.learned - result.classical) / (result.quantum - result.classical)
