"""Disjoint qubits for copies of a routed circuit: VF2 subgraph embeddings, taken greedily by least error."""

import itertools
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import rustworkx
from qiskit import QuantumCircuit
from qiskit.transpiler import Target

from classical.checks import Floats, Ints

# A copy may expect this many errors a shot: 1.25 times as many as the best copy, and 0.02 more.
ERROR_RATIO, ERROR_SLACK = 1.25, 0.02
MAX_EMBEDDINGS = 5_000
MAX_SEARCH_STEPS = 1_000_000

Uses = Mapping[tuple[str, tuple[int, ...]], int]


class CompactCircuit(NamedTuple):
    """A routed circuit on its used qubits alone, and the physical qubits that the transpiler chose."""

    circuit: QuantumCircuit
    physical_qubits: tuple[int, ...]

    @classmethod
    def of(cls, routed: QuantumCircuit) -> "CompactCircuit":
        """Drop the barriers and idle qubits, and number the other qubits from 0."""
        gates = [gate for gate in routed.data if gate.name != "barrier"]
        physical_qubits = sorted({routed.find_bit(qubit).index for gate in gates for qubit in gate.qubits})
        place = {routed.qubits[qubit]: index for index, qubit in enumerate(physical_qubits)}
        circuit = QuantumCircuit(len(physical_qubits), routed.num_clbits)
        for gate in gates:
            clbits = [routed.find_bit(clbit).index for clbit in gate.clbits]
            circuit.append(gate.operation, [place[qubit] for qubit in gate.qubits], clbits)
        return cls(circuit, tuple(physical_qubits))


class _Component(NamedTuple):
    """Qubits of the circuit that gates join, a row of physical qubits for each embedding, and its errors."""

    qubits: list[int]
    embeddings: Ints
    errors: Floats


def placements(compact: CompactCircuit, target: Target) -> Ints:
    """One row of physical qubits for each copy, best first, if any fits. No qubit is in two rows."""
    circuit = compact.circuit
    uses = Counter((gate.name, tuple(map(circuit.qubits.index, gate.qubits))) for gate in circuit.data)
    errors = {name: _error_table(target, name, len(qubits)) for name, qubits in uses}
    wiring = _graph(circuit.num_qubits, {qubits for _, qubits in uses})
    device = _graph(target.num_qubits, {qubits for name in errors for qubits in target.get(name, ())})
    # Parts that no gate joins are placed one by one, or their combinations would be too many to search.
    parts = sorted(map(sorted, rustworkx.weakly_connected_components(wiring)), key=len, reverse=True)
    options = []
    for part in parts:
        found = [
            [compact.physical_qubits[qubit] for qubit in part],
            *_embeddings(wiring.subgraph(part), device),
        ]
        candidates = np.zeros((len(found), circuit.num_qubits), np.int64)
        candidates[:, part] = found
        own_uses = {(name, qubits): n for (name, qubits), n in uses.items() if qubits[0] in part}
        options.append(_Component(part, candidates[:, part], _expected_errors(candidates, own_uses, errors)))
    return np.array(_best_first(options, circuit.num_qubits, target.num_qubits), np.int64)


def _best_first(options: list[_Component], width: int, qubits: int) -> list[Ints]:
    taken = np.zeros(qubits, bool)
    copies: list[Ints] = []
    limit = np.inf
    while True:
        copy, total = np.empty(width, np.int64), 0.0
        for part, candidates, scores in options:
            open_scores = np.where(taken[candidates].any(axis=1), np.inf, scores)
            copy[part] = candidates[open_scores.argmin()]
            taken[copy[part]] = True
            total += open_scores.min()
        if total >= limit:
            return copies
        copies.append(copy)
        limit = min(limit, ERROR_RATIO * total + ERROR_SLACK)


def _graph(nodes: int, links: set[tuple[int, ...]]) -> rustworkx.PyDiGraph:
    graph = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(nodes))
    graph.add_edges_from_no_data([(link[0], link[1]) for link in sorted(links) if len(link) == 2])
    return graph


def _embeddings(part: rustworkx.PyDiGraph, device: rustworkx.PyDiGraph) -> list[list[int]]:
    """Physical qubits for the part's qubits, in ascending order of those."""
    mappings = rustworkx.vf2_mapping(
        device, part, subgraph=True, induced=False, id_order=False, call_limit=MAX_SEARCH_STEPS
    )
    return [
        sorted(mapping, key=lambda qubit: part[mapping[qubit]])
        for mapping in map(dict, itertools.islice(mappings, MAX_EMBEDDINGS))
    ]


def _error_table(target: Target, name: str, width: int) -> Floats:
    """−log of the gate's chance of success on each choice of qubits: infinite where the target lacks it."""
    table = np.full((target.num_qubits,) * width, np.inf)
    for qubits, use in target.get(name, {}).items():
        table[qubits] = -np.log1p(-use.error)
    return table


def _expected_errors(candidates: Ints, uses: Uses, errors: Mapping[str, Floats]) -> Floats:
    total = np.zeros(len(candidates))
    for (name, qubits), count in uses.items():
        total += count * errors[name][tuple(candidates[:, qubits].T)]
    return total
