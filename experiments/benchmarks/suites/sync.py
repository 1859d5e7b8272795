"""Policy iteration on graphs: quality, certification, scale, and speed beside central Riccati solvers."""

import json
import math
import time
from collections.abc import Iterator

import networkx
import numpy as np
from scipy import linalg

from classical.checks import Floats
from classical.sync import Network, Policy, example, learn
from classical.sync.analysis.costs import dense_cost
from classical.sync.analysis.references import riccati
from classical.sync.examples import LEADERS
from classical.sync.model import Model

from ..measurement import Measurement, best_time
from ..processes import NEEDS_PSUTIL, run_python

SWEPT_GRAPHS = ("six", "chain", "tree", "ring", "two-way-ring", "grid", "tangle", "mixed", "star")
SOLVER_TOLERANCE, ROUGH_TOLERANCE = 1e-8, 1e-3
LARGE_RUN = """
import json, sys
from classical.sync import example, learn
policy = learn(example(sys.argv[1], agents=int(sys.argv[2])), seed=0)
ratio = policy.performance["policy"].cost / policy.performance["textbook"].cost
print(json.dumps([policy.seconds, policy.certified, ratio]))
"""


def measure(quick: bool) -> Iterator[Measurement]:
    """Costs above the optimum, counts of certified networks, and time and memory at scale."""
    yield from _six_agents(1 if quick else 20)
    yield from _certification(quick)
    yield from _platoons({8: None} if quick else {60: 5_700, 100: 10_200})
    yield from _sampling_rates((1000,) if quick else (10, 100, 1000))
    for name, network in ({} if quick else _large_networks()).items():
        yield _over_textbook(name, _learn([network]), at_most=1.02)
    yield from _central_solvers(60 if quick else 500)
    for graph in ("random",) if quick else ("random", "star", "scale-free"):
        yield from _scale(graph, 1_000 if quick else 100_000)


def _six_agents(seeds: int) -> Iterator[Measurement]:
    network = example("six")
    nothing, team, _ = learn(network, seed=0).references()
    assert team is not None
    for method, target in (("least-squares", 5), ("actor-critic", 5), ("auto", 1)):
        policies = [learn(network, method=method, seed=seed) for seed in range(seeds)]
        excess = [100 * (policy.evaluate().cost / team.cost - 1) for policy in policies]
        detail = f"worst of {seeds} seeds; mean {np.mean(excess):.2f}%; {policies[-1].seconds:.2g} s a run"
        yield Measurement(
            f"Six agents, {method}: above the optimum", max(excess), "%", at_most=target, detail=detail
        )
    yield Measurement(
        "Six agents, doing nothing: above the optimum", 100 * (nothing.cost / team.cost - 1), "%"
    )
    methods = ("printed-least-squares", "printed-actor-critic")
    printed = [learn(network, method=method, seed=seed) for method in methods for seed in range(seeds)]
    stable = sum(policy.certified for policy in printed)
    yield Measurement("Six agents, as printed: stable runs", stable, detail=f"of {len(printed)}")


def _certification(quick: bool) -> Iterator[Measurement]:
    graphs = ("six",) if quick else SWEPT_GRAPHS
    sweep = [example(graph, leader=leader) for graph in graphs for leader in LEADERS]
    policies = _learn(sweep)
    yield _certified("Graphs × leaders", policies)
    yield _over_textbook("Graphs × leaders", policies, at_most=1.02)
    yield _certified("Ring of 24, rotating leader", _learn([example("ring", agents=24, leader="rotating")]))
    yield _certified("Graphs × leaders, sensor noise 0.1", _learn(sweep[:: 5 if quick else 1], noise=0.1))
    for states in (3, 4):
        yield _certified(f"{states} states", _learn([_with_states(graph, states) for graph in graphs]))
    if not quick:
        chain = learn(example("chain", agents=1000, leader="rotating"), seed=0)
        detail = f"{chain.learned_certificate.peak_amplification:.1e} before refinement"
        yield Measurement("Chain of 1,000: peak amplification", chain.peak_amplification, "×", detail=detail)


def _with_states(graph: str, states: int) -> Network:
    """A random rotation that grows by 2% a step, and one or two random inputs for each agent."""
    base, generator = example(graph), np.random.default_rng(states)
    A = 1.02 * np.linalg.qr(generator.standard_normal((states, states))).Q
    B = [generator.normal(0, 0.3, (states, 1 + agent % 2)) for agent in range(base.agents)]
    return Network(A=A, B=B, graph=base.weights, pinning=base.pinning, Q=10, R=1)


def _learn(networks: list[Network], noise: float = 0.0) -> list[Policy]:
    return [learn(network, noise=noise, seed=0) for network in networks]


def _over_textbook(name: str, policies: list[Policy], at_most: float) -> Measurement:
    costs = [(policy.performance["policy"].cost, policy.performance["textbook"].cost) for policy in policies]
    compared = [(ours / textbook, ours, textbook) for ours, textbook in costs if textbook < math.inf]
    name = f"{name}: cost over the textbook gain's"
    if not compared:
        return Measurement(name, None, "×", at_most=at_most, detail="the textbook gain is not certified")
    ratio, ours, textbook = max(compared)
    among = f"; the worst of {len(compared)} with a certified textbook gain" if len(costs) > 1 else ""
    return Measurement(
        name, ratio, "×", at_most=at_most, detail=f"{ours:,.0f} against {textbook:,.0f}{among}"
    )


def _platoons(targets: dict[int, int | None]) -> Iterator[Measurement]:
    """Third-order cars with a lag of 0.5 s, at 10 Hz. Each listens to the one ahead."""
    A, B = [[1, 0.1, 0], [0, 1, 0.1], [0, 0, 0.8]], [0, 0, 0.2]
    for cars, target in targets.items():
        start = time.process_time()
        policy = learn(Network(A=A, B=B, graph=np.eye(cars, k=-1), pinning={0: 1}), seed=0)
        seconds, (ours, textbook, _) = time.process_time() - start, policy.performance.values()
        detail = f"{textbook.cost:,.0f} for the textbook gain"
        yield Measurement(f"Platoon of {cars}: cost", ours.cost, at_most=target, detail=detail)
        yield Measurement(f"Platoon of {cars}: processor time", seconds, "s", at_most=15)


def _carts(graph: networkx.Graph, pinning: dict[int, int], hertz: int, axes: int = 1) -> Network:
    """Double integrators along each axis."""
    A, B = np.kron(np.eye(axes), [[0, 1], [0, 0]]), np.kron(np.eye(axes), [[0], [1]])
    return Network(A=A, B=B, graph=graph, pinning=pinning, sample_time=1 / hertz)


def _sampling_rates(rates: tuple[int, ...]) -> Iterator[Measurement]:
    club = networkx.Graph(networkx.karate_club_graph().edges)
    for hertz in rates:
        policies = _learn([_carts(club, {0: 1, 33: 1}, hertz, axes=2)])
        yield _over_textbook(f"Karate club at {hertz:,} Hz", policies, at_most=1)


def _large_networks() -> dict[str, Network]:
    """Ten networks on which no setting was tuned."""

    def carts(graph: networkx.Graph, hertz: int) -> Network:
        return _carts(graph, dict.fromkeys(range(0, len(graph), 8), 1), hertz)

    return {
        "Small world of 200, 500 Hz": carts(
            networkx.connected_watts_strogatz_graph(200, 4, 0.2, seed=1), 500
        ),
        "Two-way ring of 350, 20 Hz": carts(networkx.cycle_graph(350), 20),
        "Preferential attachment, 1,000, 50 Hz": carts(networkx.barabasi_albert_graph(1000, 2, seed=1), 50),
        "Hypercube of 2,048, 1,000 Hz": carts(
            networkx.convert_node_labels_to_integers(networkx.hypercube_graph(11)), 1000
        ),
        "Regular graph of 6,000, 5 Hz": carts(networkx.random_regular_graph(3, 6000, seed=1), 5),
        "mixed, 300, rotating": example("mixed", agents=300, leader="rotating"),
        "tangle, 700, growing": example("tangle", agents=700, leader="growing"),
        "grid, 2,500, paper": example("grid", agents=2500),
        "tree, 4,000, drifting": example("tree", agents=4000, leader="drifting"),
        "scale-free, 10,000, paper": example("scale-free", agents=10_000),
    }


def _certified(name: str, policies: list[Policy]) -> Measurement:
    confirmed = sum(policy.certified and _dense_radius(policy) < 1 for policy in policies)
    alone = sum(policy.learned_certificate.stable for policy in policies)
    detail = f"confirmed by dense eigenvalues; {alone} stable before refinement"
    return Measurement(f"{name}: certified", confirmed, at_least=len(policies), detail=detail)


def _dense_radius(policy: Policy) -> float:
    return float(np.abs(np.linalg.eigvals(policy.model.dense.closed_loop(policy.gain.toarray()))).max())


def _central_solvers(agents: int) -> Iterator[Measurement]:
    network = example("random", agents=agents)
    ours, model = best_time(lambda: learn(network, method="least-squares", seed=0), 5), Model(network)
    A, B, C, Q, R = model.dense
    Q = C.T @ Q @ C
    doubling = best_time(lambda: riccati(A, B, Q, R, SOLVER_TOLERANCE), 2)
    recursion = best_time(lambda: _riccati_recursion(model, Q, SOLVER_TOLERANCE), 2)
    yield Measurement(
        f"{agents} agents: learning's speed over the fastest central solver",
        min(doubling, recursion) / ours,
        "×",
        at_least=20 if agents >= 500 else None,
        detail=f"{ours:.3f} s, against {doubling:.2f} s for doubling and {recursion:.2f} s for the recursion",
    )
    rough = best_time(lambda: _riccati_recursion(model, Q, ROUGH_TOLERANCE), 2)
    yield Measurement(
        f"{agents} agents: speed over a rough recursion", rough / ours, "×", detail=f"{rough:.2f} s"
    )
    optimum = np.trace(_riccati_recursion(model, Q, SOLVER_TOLERANCE)) / 2
    for method in ("least-squares", "auto"):
        policy = learn(network, method=method, seed=0)
        excess, detail = 100 * (dense_cost(model, policy.gain) / optimum - 1), f"{policy.seconds:.2g} s"
        yield Measurement(f"{agents} agents, {method}: above the central optimum", excess, "%", detail=detail)
    A, B, C, Q, R = Model(example("random", agents=agents // 5)).dense
    Q = C.T @ Q @ C
    schur = best_time(lambda: linalg.solve_discrete_are(A, B, Q, R), 1)
    doubling = best_time(lambda: riccati(A, B, Q, R, SOLVER_TOLERANCE))
    yield Measurement(f"{agents // 5} agents: doubling's speed over SciPy's solver", schur / doubling, "×")


def _riccati_recursion(model: Model, Q: Floats, tolerance: float) -> Floats:
    """The plain recursion, which unlike doubling can use the sparsity of A and B."""
    A_t, B_t, value = model.A.T.tocsr(), model.B.T.tocsr(), Q
    while True:
        advanced = np.ascontiguousarray((A_t @ value).T)
        root = linalg.cholesky(model.dense.R + B_t @ (B_t @ value).T, lower=True, check_finite=False)
        saved = linalg.solve_triangular(root, B_t @ advanced, lower=True, check_finite=False)
        previous, value = value, Q + A_t @ advanced - saved.T @ saved
        if np.abs(value - previous).max() <= tolerance * np.abs(value).max():
            return np.asarray(value)


def _scale(graph: str, agents: int) -> Iterator[Measurement]:
    name = f"{agents:,} agents, {graph}"
    small = example(graph, agents=agents // 10)
    small_seconds = learn(small, seed=0).seconds
    output, _, megabytes = run_python("-c", LARGE_RUN, graph, str(agents))
    seconds, certified, ratio = json.loads(output)
    yield Measurement(f"{name}: learned and certified", seconds if certified else math.inf, "s", at_most=60)
    yield Measurement(f"{name}: cost over the textbook gain's", ratio, "×", at_most=1)
    detail = "the whole process" if megabytes else NEEDS_PSUTIL
    yield Measurement(f"{name}: peak memory", megabytes, "MB", at_most=1000, detail=detail)
    yield Measurement(
        f"{name}: exponent of time in edges",
        math.log10(seconds / small_seconds),
        at_most=1.25 if agents >= 100_000 else None,
        detail=f"1 is linear; {small_seconds:.2g} s at a tenth of the size",
    )
