"""`choose`: the agents' joint choice of targets (Rajagopal, Table 4.2), measured beside its closed form."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated

import numpy as np

from classical.assignment.dissertation.choice import assignment_probabilities, draw_assignments, permutations
from classical.checks import Floats, Ints, resolve_seed, whole_number
from qcircuits.assignment.choice import BATCH_SHOTS, choose_form, measure_assignments, target_choice_circuit
from qcircuits.assignment.pairs import pair_circuit
from qcircuits.assignment.time_limit import refuse_slow_choice
from qcircuits.running import MAX_SHOTS, Cost, Runner, backend_name, circuit_cost, open_runner

from ..assignment.inputs import ArrayOrFile, load_acceptance
from ..backends import BackendOption, Mitigate, NoiseModelOption, takes_backend
from ..commands import Argument, Option, command, kinds
from ..commands.options import Seed, Shots
from .mitigation import mitigated_assignments
from .result import MAX_ENUMERATED_AGENTS, ChooseResult

MAX_LISTED_CHOICES = 20_000_000


@command(metrics=["fidelity", "invalid", "two_qubit_gates"])
@takes_backend
def choose(
    probabilities: Annotated[
        ArrayOrFile,
        Argument(
            "P.csv", "Square: the chance that an agent (row) accepts a free target (column).", kinds.path
        ),
    ],
    *,
    circuit: Annotated[
        str | None,
        Option("FORM", "swap or rank (one entangled state), or chained (pairs). Default: by size and noise."),
    ] = None,
    shots: Shots = 4096,
    backend: BackendOption = "aer",
    noise_model: NoiseModelOption = None,
    mitigate: Mitigate = False,
    seed: Seed = None,
) -> ChooseResult:
    """Measure conflict-free assignments, in which agent a accepts a free target j with `probabilities[a][j]`.

    >>> choose([[0, 1], [1, 0]], shots=100).counts
    {'0,1': 0, '1,0': 100}
    """
    acceptance, read = load_acceptance(probabilities)
    seed = resolve_seed(seed)
    agents = len(acceptance)
    max_shots = MAX_SHOTS if agents <= MAX_ENUMERATED_AGENTS else MAX_LISTED_CHOICES // agents
    shots = whole_number("shots", shots, 1, max_shots)
    runner = open_runner(backend, seed, mitigate=mitigate)
    form = choose_form(agents, circuit, noisy=runner is not None and runner.noisy)
    refuse_slow_choice(agents, form, shots, runner)
    if runner is None:
        batches = _closed_form(acceptance, shots, np.random.default_rng(seed))
    else:
        batches = measure_assignments(acceptance, form, shots, runner)
    tally = _tally(batches)
    if agents <= MAX_ENUMERATED_AGENTS:
        listed = permutations(agents)
    else:
        listed = np.array(sorted(tally), int).reshape(-1, agents)
    counts = {",".join(map(str, row)): tally[tuple(row)] for row in listed.tolist()}
    mitigated = None
    if runner is not None and mitigate:
        mitigated = dict(zip(counts, mitigated_assignments(form, listed, runner).tolist(), strict=True))
    return ChooseResult(
        settings={
            "agents": agents,
            "circuit": form,
            "shots": shots,
            "backend": backend_name(runner),
            "seed": seed,
        },
        read=read,
        probabilities=acceptance,
        exact=dict(zip(counts, assignment_probabilities(acceptance, listed).tolist(), strict=True)),
        counts=counts,
        mitigated=mitigated,
        invalid=shots - sum(counts.values()),
        cost=_cost(agents, form, runner),
    )


def _closed_form(acceptance: Floats, shots: int, rng: np.random.Generator) -> Iterator[Ints]:
    batch = BATCH_SHOTS // len(acceptance)
    for first in range(0, shots, batch):
        yield draw_assignments(acceptance, min(batch, shots - first), rng)


def _tally(batches: Iterable[Ints]) -> Counter[tuple[int, ...]]:
    tally: Counter[tuple[int, ...]] = Counter()
    for batch in batches:
        # As one string of bytes each, rows sort many times faster.
        rows, counts = np.unique(batch.astype(np.uint8, "C").view(f"V{batch.shape[1]}"), return_counts=True)
        tally.update(dict(zip(map(tuple, rows.tolist()), counts.tolist(), strict=True)))
    return tally


def _cost(agents: int, form: str, runner: Runner | None) -> Cost:
    if form != "chained":
        return circuit_cost(target_choice_circuit(agents, form), runner)
    pair, pairs = circuit_cost(pair_circuit(), runner), (agents - 1) ** 2
    return Cost(pair.qubits * pairs, pair.depth, pair.two_qubit_gates * pairs)
