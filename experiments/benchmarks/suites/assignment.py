"""Target assignment: the circuits on a device model, the paper's tables, and `auto` against SciPy."""

import math
import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import StatePreparation

from classical.assignment.auto.coordinator import Auto
from classical.assignment.auto.sparse_solver import SparseSolver
from classical.assignment.dissertation.choice import assignment_probabilities, permutations
from classical.assignment.hungarian import Hungarian, linear_assignment
from classical.assignment.published import PUBLISHED, PUBLISHED_RUNS
from classical.assignment.simulation import simulate
from classical.assignment.swarm import CASES, Steering, Swarm, checked_swarm
from classical.checks import Floats
from classical.statistics import Estimate, estimate
from qcircuits import Runner, target_choice_circuit
from qcircuits.running import circuit_cost
from qcircuits.running.device_model import device_model
from qcircuits.running.transpiling import cost_of

from ...assignment.command import assign
from ...assignment.coordinator import Coordinator
from ...assignment.result import AssignResult
from ...target_choice.command import choose
from ..measurement import Measurement

DEVICE = "fake_kingston"
SAMPLED_STEPS = 4
MIN_SAVING = {"scattered": 2, "clumped": 0}
"""In per cent of the cost of matching anew at every step."""
WITHIN_SAMPLING_ERROR = 2.58
"""Standard errors, for a two-sided level of 1%."""


def measure(quick: bool) -> Iterator[Measurement]:
    """Circuits' fidelity and gates, distance from the paper and from the optimum, and speed."""
    yield from _circuits(quick)
    yield from _paper(2 if quick else PUBLISHED_RUNS)
    yield from _measured_coordinators(2 if quick else 100)
    yield from _near_optimum(2 if quick else 400)
    yield from _scale(quick)
    yield from _live_loop(quick)


def _acceptance_matrix(agents: int, seed: int) -> Floats:
    weights = np.random.default_rng(seed).uniform(0.2, 1, (agents, agents))
    weights /= weights.sum(axis=0)
    return weights


def _circuits(quick: bool) -> Iterator[Measurement]:
    results = [
        choose(_acceptance_matrix(4, seed), circuit="rank", shots=20_000, backend=DEVICE, seed=seed)
        for seed in range(1 if quick else 5)
    ]
    worst = min(results, key=lambda result: result.fidelity)
    detail = f"worst of {len(results)} matrices; random choice reaches {worst.random_fidelity:.3f}"
    yield Measurement(
        f"rank, 4 agents, {DEVICE}: Hellinger fidelity", worst.fidelity, at_least=0.97, detail=detail
    )
    runner = Runner(DEVICE)
    for agents in (3,) if quick else (3, 4, 5):
        swap, rank = (circuit_cost(target_choice_circuit(agents, form), runner) for form in ("swap", "rank"))
        # For five agents it has more gates than a run may route, so Qiskit is asked directly.
        target = device_model(DEVICE).target
        generic = cost_of(
            transpile(_state_preparation(agents), target=target, optimization_level=3, seed_transpiler=0)
        )
        yield Measurement(
            f"swap, {agents} agents: CZ gates",
            swap.two_qubit_gates,
            at_most=600 if agents == 5 else None,
            detail=f"rank {rank.two_qubit_gates:,}; StatePreparation {generic.two_qubit_gates:,}; level 3",
        )


def _state_preparation(agents: int) -> QuantumCircuit:
    """Qiskit's own way to the state of the agents' registers."""
    width, table = (agents - 1).bit_length(), permutations(agents)
    amplitudes = np.zeros(1 << width * agents)
    codes = (table << width * np.arange(agents)).sum(axis=1)
    amplitudes[codes] = np.sqrt(assignment_probabilities(_acceptance_matrix(agents, 0), table))
    circuit = QuantumCircuit(width * agents)
    circuit.append(StatePreparation(amplitudes, normalize=True), circuit.qubits)
    circuit.measure_all()
    return circuit


def _paper(runs: int) -> Iterator[Measurement]:
    seconds = {}
    for cell in PUBLISHED:
        result = assign(
            case=cell.case,
            method=cell.method,
            gain=cell.gain,
            gain_offset=cell.gain_offset,
            runs=runs,
            backend="exact",
            seed=0,
        )
        name = f"Case {cell.case}, {cell.method}"
        if cell.gain is not None:
            name += f", K = {cell.gain:g} / (T − t + c)" if cell.gain_offset else f", K = {cell.gain:g}"
        seconds[name] = result.seconds
        yield Measurement(
            f"{name}: standard errors from the paper",
            abs(cell.standard_errors_from(result.costs)),
            at_most=WITHIN_SAMPLING_ERROR if cell.reproducible else None,
            detail=f"{result.costs.mean():.2f} (sd {result.costs.std(ddof=1):.2f}) against "
            f"{cell.mean:.2f} (sd {cell.deviation:.2f})",
        )
    for case, method in (("IV", "auto"), ("IV", "hungarian"), ("IV", "fictitious"), ("I", "posterior")):
        result = assign(case=case, method=method, runs=runs, backend="exact", seed=0)
        seconds[f"Case {case}, {method}"] = result.seconds
    slowest = max(seconds, key=seconds.__getitem__)
    yield Measurement(f"Slowest exact study of {runs} runs", seconds[slowest], "s", at_most=2, detail=slowest)


def _measured_coordinators(runs: int) -> Iterator[Measurement]:
    result = assign(case="IV", method="approach2", runs=runs, seed=0)
    detail = f"{result.shots_used:,} shots used; mean cost {result.costs.mean():.2f}"
    yield Measurement(
        f"Case IV, approach2, {runs} runs on Aer", result.seconds, "s", at_most=15, detail=detail
    )
    for method in ("approach1", "approach2"):
        clean, noisy = (
            assign(case="I", method=method, runs=runs, backend=backend, seed=0).costs
            for backend in ("aer", DEVICE)
        )
        yield Measurement(
            f"Case I, {method}: extra cost on {DEVICE}",
            100 * (noisy.mean() / clean.mean() - 1),
            "%",
            at_most=5,
            detail=f"± {100 * estimate(noisy - clean).margin / clean.mean():.1f}%, over {runs} runs",
        )


def _near_optimum(runs: int) -> Iterator[Measurement]:
    for case in CASES:
        results = [assign(case=case, method="auto,hungarian", runs=runs, seed=0)]
        yield _excess(f"Case {case}", results)
    rng = np.random.default_rng(2015)
    for agents, targets, dimensions in ((5, 5, 2), (10, 10, 2), (20, 20, 2), (10, 10, 3), (10, 15, 2)):
        layouts = [rng.uniform(-6, 6, (agents + targets, dimensions)) for _ in range(max(1, runs // 40))]
        results = [
            assign(points[:agents], points[agents:], method="auto,hungarian", runs=min(runs, 40), seed=seed)
            for seed, points in enumerate(layouts)
        ]
        yield _excess(f"{len(layouts)} random layouts, {agents} on {targets} in {dimensions}D", results)


def _excess(name: str, results: list[AssignResult]) -> Measurement:
    def percent_above(method: str) -> Estimate:
        ratios = [each.methods[method].steadied_costs / (each.stepped_optimum or 0) for each in results]
        return estimate(100 * (np.array(ratios) - 1))

    auto, hungarian = percent_above("auto"), percent_above("hungarian")
    detail = f"± {auto.margin:.2f}%; hungarian {hungarian.mean:.2f}%"
    return Measurement(f"{name}: auto above J_dt", auto.mean, "%", at_most=0.25, detail=detail)


def _lattice(agents: int, clumped: bool) -> Swarm:
    """Targets on a jittered lattice of spacing 1. Agents scattered over it, or all at its middle."""
    rng, side = np.random.default_rng(agents), math.ceil(math.sqrt(agents))
    targets = np.column_stack(np.divmod(np.arange(agents), side)) + rng.uniform(-0.2, 0.2, (agents, 2))
    starts = rng.uniform(targets.min(axis=0), targets.max(axis=0), (agents, 2))
    return checked_swarm(np.full((agents, 2), side / 2) if clumped else starts, targets)


class _AuctionOnly:
    """Stands in for SciPy's cost where a run would take hours: the auction alone, every `period`th step."""

    def __init__(self, swarm: Swarm, period: int = 1) -> None:
        self._solver, self._period, self._calls = SparseSolver(swarm, 1), period, 0

    def aims(self, positions: Floats, remaining: float, dt: float) -> Floats:
        if self._calls % self._period == 0:
            self._aims = self._solver.aims(positions, remaining, commit=True)
        self._calls += 1
        return self._aims


class _Run(NamedTuple):
    cost: float
    seconds: float
    """Of the processor."""
    paths: Floats


def _run(swarm: Swarm, steering: Callable[[], Steering]) -> _Run:
    start = time.process_time()
    done = simulate(swarm, lambda runs: steering(), 1, seed=0)
    return _Run(float(done.steadied_costs[0]), time.process_time() - start, done.paths)


def _sampled_seconds(swarm: Swarm, paths: Floats, samples: int) -> float:
    """SciPy's time for a run, from steps at the middles of equal parts of it."""
    frames = ((np.arange(samples) + 0.5) / samples * len(paths)).astype(int)
    start = time.process_time()
    for positions in paths[frames]:
        Hungarian(swarm).aims(positions[None], 1.0, swarm.dt)
    return (time.process_time() - start) / samples * swarm.steps


def _scale(quick: bool) -> Iterator[Measurement]:
    warm_up = _lattice(80, clumped=True)
    _run(warm_up, lambda: Auto(warm_up, 1))
    yield from _against_scipy(100 if quick else 1_000, "scattered", min_speed_up=50)
    yield from _against_scipy(80 if quick else 400, "clumped")
    yield from _against_scipy(100 if quick else 2_000, "clumped", extrapolate=True)
    agents = 100 if quick else 10_000
    yield from _against_scipy(agents, "scattered", min_speed_up=500, extrapolate=True)
    largest = _lattice(agents, clumped=False)
    tracemalloc.start()
    _run(largest, lambda: Auto(largest, 1))
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    detail = f"traced, without the interpreter; SciPy's matrix is {8e-6 * agents**2:,.0f} MB"
    yield Measurement(f"{agents:,} agents: auto's peak memory", peak, "MB", at_most=1000, detail=detail)


def _against_scipy(
    agents: int, start: str, *, min_speed_up: float | None = None, extrapolate: bool = False
) -> Iterator[Measurement]:
    """`auto` beside SciPy at every step and at every tenth. Where SciPy would take hours, extrapolate."""
    name, swarm = f"{agents:,} agents, {start}", _lattice(agents, clumped=start == "clumped")
    ours, auction = _run(swarm, lambda: Auto(swarm, 1)), _run(swarm, lambda: _AuctionOnly(swarm))
    if extrapolate:
        seconds = _sampled_seconds(swarm, ours.paths, SAMPLED_STEPS)
        each = auction._replace(seconds=seconds)
        tenth = _run(swarm, lambda: _AuctionOnly(swarm, period=10))._replace(seconds=seconds / 10)
        timing, costing = f", extrapolated from {SAMPLED_STEPS} steps", "the auction stands in for SciPy"
    else:
        each, tenth = _run(swarm, lambda: Hungarian(swarm)), _run(swarm, lambda: Hungarian(swarm, period=10))
        timing, costing = "", f"the auction alone differs from SciPy by {auction.cost / each.cost - 1:+.2%}"
    speed_up, saved = each.seconds / ours.seconds, 100 * (1 - ours.cost / each.cost)
    detail = f"{ours.seconds:.2f} s against {each.seconds:,.1f} s{timing}; "
    detail += f"{tenth.seconds / ours.seconds:,.1f}× SciPy at every tenth step"
    yield Measurement(f"{name}: speed-up over SciPy", speed_up, "×", at_least=min_speed_up, detail=detail)
    detail = f"{1 - ours.cost / tenth.cost:.2%} against every tenth step; {costing}"
    yield Measurement(f"{name}: cost saved", saved, "%", at_least=MIN_SAVING[start], detail=detail)


def _live_loop(quick: bool) -> Iterator[Measurement]:
    swarm = _lattice(80 if quick else 1_000, clumped=False)
    offsets = swarm.targets - swarm.targets.mean(axis=0)
    for motion, velocities in {
        "drifting together": np.array([0.5, 0.2]),
        "each on its own course": np.random.default_rng(0).normal(0, 0.3, offsets.shape),
        "turning": 0.05 * offsets[:, ::-1] * [-1, 1],
    }.items():
        yield from _timed_steps(swarm, velocities, f"{len(swarm.agents):,} agents live, targets {motion}")
    clump = _lattice(len(swarm.agents), clumped=True)
    if not quick:
        yield from _timed_steps(clump, np.array([0.5, 0.2]), "1,000 agents live, from one point")


def _timed_steps(swarm: Swarm, velocities: Floats, name: str) -> Iterator[Measurement]:
    """Every call of `controls`, and SciPy's matching of the same points at every 50th."""
    coordinator, positions = Coordinator(swarm.agents, swarm.targets), swarm.agents.copy()
    rng, ours, scipys, excess = np.random.default_rng(1), [], [], []
    for step in range(swarm.steps):
        targets = swarm.targets + (step + 1) * swarm.dt * velocities
        start = time.process_time()
        controls = coordinator.controls(positions, step * swarm.dt, targets)
        ours.append(1000 * (time.process_time() - start))
        if step % 50 == 25:
            start = time.process_time()
            best = linear_assignment(positions, targets)
            scipys.append(1000 * (time.process_time() - start))
            found, least = (
                ((positions - targets[each]) ** 2).sum() for each in (coordinator.assignment, best)
            )
            excess.append(found / least - 1)
        positions += swarm.dt * controls + rng.normal(
            0, math.sqrt(swarm.variance * swarm.dt), positions.shape
        )
    detail = f"{np.mean(ours):.2f} ms against {np.mean(scipys):.1f} ms; matching {np.mean(excess):.2%} dearer"
    yield Measurement(
        f"{name}: speed-up over SciPy",
        sum(scipys) / len(scipys) / float(np.mean(ours)),
        "×",
        at_least=20,
        detail=detail,
    )
    detail = f"first step {ours[0]:.2f} ms; slowest {max(ours):.1f} ms"
    yield Measurement(
        f"{name}: 99th percentile", float(np.percentile(ours, 99)), "ms", at_most=10, detail=detail
    )
