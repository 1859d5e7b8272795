"""Quantum games: landscapes against plain Qiskit loops and the `ewl` package, and the quality of results."""

import functools
import importlib
import importlib.util
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit_aer import AerSimulator

from classical.checks import Floats
from classical.games import Game, as_game, find_equilibria
from qcircuits.games import ewl_circuit

from ... import games
from ...games.landscape import LandscapeResult
from ..measurement import Measurement, best_time

DILEMMA = "prisoners-dilemma"
GAMMA = math.pi / 2
SHOTS = 1024
SEARCHES = ((2, "ewl"), (2, "su2"), (3, "ewl"), (3, "su2"))


def measure(quick: bool) -> Iterator[Measurement]:
    """Landscapes' speed, the search's recall, the thresholds' error, and payoffs on a device model."""
    yield from _landscapes(quick)
    yield from _searches(quick)
    thresholds = games.sweep_gamma(DILEMMA, backend="exact").thresholds
    error = np.abs(thresholds - np.arcsin(np.sqrt([1 / 5, 2 / 5]))).max()
    yield Measurement("Error of the dilemma's thresholds", float(error), at_most=1e-9)
    for name, target in (("different-targets", 0.84), ("rendezvous", None)):
        result = games.play_coordination(
            name, shots=1024 if quick else 65_536, backend="fake_kingston", seed=1
        )
        detail = (
            f"± {result.sampled.margin:.1g}; classical {result.classical:.4g}, ideal {result.quantum:.4g}"
        )
        yield Measurement(
            f"{result.game.name}, on fake_kingston", result.sampled.mean, at_least=target, detail=detail
        )


def _landscapes(quick: bool) -> Iterator[Measurement]:
    points = 5 if quick else 41

    def landscape(backend: str) -> LandscapeResult:
        return games.payoff_landscape(
            DILEMMA, gamma=GAMMA, play=["Q"], points=points, shots=SHOTS, backend=backend
        )

    reference = landscape("exact")
    sampled, exact = best_time(lambda: landscape("aer")), best_time(lambda: landscape("exact"))
    yield Measurement(f"Sampled {points}×{points} landscape", sampled, "s", detail=f"{SHOTS:,} shots a point")
    grid = [(theta, phi) for theta in reference.rows for phi in reference.columns]
    for name, run, stride, target in _loops():
        timed = grid[:: stride * 3 if quick else stride]
        seconds = _loop_seconds(run, timed) * len(grid) / len(timed)
        detail = f"{seconds:.3g} s, from {len(timed):,} of {len(grid):,} points"
        yield Measurement(f"Speed-up over {name}", seconds / sampled, "×", at_least=target, detail=detail)
    yield Measurement(
        "Exact landscape's time over the sampled one's",
        exact / sampled,
        "×",
        at_most=0.1,
        detail=f"{exact:.2g} s",
    )
    yield from _against_peer(reference, exact)


class _Loop(NamedTuple):
    """A plain Qiskit loop. Only every `stride`th point of the landscape is timed."""

    name: str
    run: Callable[[float, float], object]
    stride: int
    target: float | None


def _loops() -> list[_Loop]:
    backend = AerSimulator()
    others = {"gamma": GAMMA, "theta[1]": 0, "phi[1]": math.pi / 2, "psi[0]": 0, "psi[1]": 0}
    template = ewl_circuit().assign_parameters(others)
    cached = transpile(template, backend)

    def bound(circuit: QuantumCircuit, theta: float, phi: float) -> QuantumCircuit:
        return circuit.assign_parameters({"theta[0]": theta, "phi[0]": phi})

    def transpiling(theta: float, phi: float) -> object:
        return backend.run(transpile(bound(template, theta, phi), backend), shots=SHOTS).result().get_counts()

    def reusing(theta: float, phi: float) -> object:
        return backend.run(bound(cached, theta, phi), shots=SHOTS).result().get_counts()

    return [
        _Loop("transpiling at each point", transpiling, 10, 100),
        _Loop("a loop with a cached circuit", reusing, 1, None),
    ]


def _loop_seconds(run: Callable[[float, float], object], points: list[tuple[float, float]]) -> float:
    run(*points[0])
    start = time.perf_counter()
    for point in points:
        run(*point)
    return time.perf_counter() - start


def _against_peer(reference: LandscapeResult, seconds: float) -> Iterator[Measurement]:
    name = "Exact landscape's speed-up over the ewl package"
    if importlib.util.find_spec("ewl") is None or importlib.util.find_spec("sympy") is None:
        yield Measurement(name, None, "×", at_least=2, detail='In the qagents folder: pip install ".[bench]"')
        return
    peer = best_time(lambda: _peer_landscape(reference.rows, reference.columns))
    yield Measurement(name, peer / seconds, "×", at_least=2, detail=f"{peer:.2g} s, from SymPy's cache")
    importlib.import_module("sympy.core.cache").clear_cache()
    peer = best_time(lambda: _peer_landscape(reference.rows, reference.columns), repeats=1)
    yield Measurement(
        "The same, for a game that SymPy has not seen", peer / seconds, "×", detail=f"{peer:.2g} s"
    )
    difference = np.abs(_peer_landscape(reference.rows, reference.columns) - reference.payoffs[..., 0]).max()
    yield Measurement("Largest difference from the ewl package", float(difference), at_most=1e-9)


def _peer_landscape(thetas: Floats, phis: Floats) -> Floats:
    """The peer's fastest way: a symbolic payoff, not simplified, then compiled for NumPy."""
    sympy, ewl, forms, qubits = map(
        importlib.import_module, ("sympy", "ewl", "ewl.parametrizations", "sympy.physics.quantum.qubit")
    )
    strategy = forms.U_Eisert_Wilkens_Lewenstein
    theta, phi = sympy.symbols("theta phi", real=True)
    game = ewl.EWL(
        psi=(qubits.Qubit("00") + sympy.I * qubits.Qubit("11")) / sympy.sqrt(2),
        C=strategy(theta=0, phi=0),
        D=strategy(theta=sympy.pi, phi=0),
        players=[strategy(theta=theta, phi=phi), strategy(theta=0, phi=sympy.pi / 2)],
        payoff_matrix=sympy.Array([[[3, 0], [5, 1]], [[3, 5], [0, 1]]]),
        check_unitary=False,
    )
    payoff = sympy.lambdify([theta, phi], game.payoff_function(player=0, simplify=False))
    return np.asarray(np.real(payoff(thetas[:, None], phis)))


def _searches(quick: bool) -> Iterator[Measurement]:
    for players in (2,) if quick else (2, 4, 10):
        game = as_game(DILEMMA, players)
        seconds = best_time(functools.partial(find_equilibria, game, 1.0), repeats=1)
        yield Measurement(f"Search for equilibria, {players} players", seconds, "s")
    rng = np.random.default_rng(2015)
    found = known = 0
    trials, starts = (2, 200) if quick else (24, 8000)
    for trial in range(trials):
        players, strategies = SEARCHES[trial % len(SEARCHES)]
        game, gamma = Game.from_array(rng.normal(size=(2**players, players))), rng.uniform(0, GAMMA)
        usual, long = (
            find_equilibria(game, gamma, strategies, starts=count).equilibria for count in (None, starts)
        )
        known += len(long)
        found += sum(
            any(np.allclose(one.payoffs, other.payoffs, atol=1e-6) for other in usual) for one in long
        )
    detail = f"{found} of the {known} that {starts:,} starts find in {trials} random games of 2 or 3 players"
    yield Measurement(
        "Equilibria that the default search finds", 100 * found / max(known, 1), "%", detail=detail
    )
