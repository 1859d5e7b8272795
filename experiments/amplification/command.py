"""`amplify`: one Grover selection (Rajagopal, Eq. 37–44), measured beside its closed form."""

import dataclasses
import math
import os
from collections.abc import Iterable
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from qiskit import QuantumCircuit

from classical.checks import one_of, real_number, resolve_seed, whole_number
from classical.errors import InputError, option
from classical.grover import MAX_ITERATIONS, Choice, Schedule, exact_schedule
from classical.quantities import quantity
from classical.storage import PathLike
from qcircuits.grover import (
    FORMS,
    NO_ACTION,
    bound_grover,
    decode_actions,
    grover_circuit,
    phase_values,
    search_circuit,
)
from qcircuits.oracle import Oracle, load_oracle
from qcircuits.running import MAX_SHOTS, backend_name, circuit_cost, open_runner

from ..backends import BackendOption, Mitigate, NoiseModelOption, takes_backend
from ..commands import Option, command, kinds
from ..commands.options import Seed, Shots
from .result import AmplifyResult


@command(metrics=["counts.*", "mitigated.*"])
@takes_backend
def amplify(
    actions: Annotated[int, Option("M", "How many actions there are.")],
    marked: Annotated[
        int | Iterable[int] | None, Option("I,J", "The actions to amplify, from 0.", kinds.indices)
    ] = None,
    *,
    oracle: Annotated[
        QuantumCircuit | PathLike | None,
        Option(
            "FILE.qasm",
            "In place of marked: a circuit that flips its last qubit for the wanted values of its first.",
            kinds.path,
        ),
    ] = None,
    weights: Annotated[
        ArrayLike | None,
        Option("W,W,...", "The prior: a weight for each action. Default: equal.", kinds.vector),
    ] = None,
    valid: Annotated[
        Iterable[int] | None, Option("I,J,K", "The actions allowed. Default: all.", kinds.indices)
    ] = None,
    probability: Annotated[float | None, Option("P", "The wanted probability of all marked actions.")] = None,
    phi1: Annotated[float | str | None, Option("X", "The oracle's phase in radians: 1.2, pi/2.")] = None,
    phi2: Annotated[float | str | None, Option("Y", "The diffusion's phase, in radians.")] = None,
    iterations: Annotated[int | None, Option("L", "How often the phases are applied. Default: 1.")] = None,
    circuit: Annotated[str, Option("FORM", "register (Eq. 44 itself) or flag (far shallower).")] = "register",
    shots: Shots = 4096,
    backend: BackendOption = "aer",
    noise_model: NoiseModelOption = None,
    mitigate: Mitigate = False,
    seed: Seed = None,
) -> AmplifyResult:
    """Amplify the marked actions to a total `probability`, or by the phases `phi1` and `phi2`.

    >>> amplify(5, marked=[3], probability=1.0, shots=100).counts.tolist()
    [0, 0, 0, 100, 0]
    >>> amplify(4, marked=[1], weights=[1, 2, 3, 4], probability=0.6).exact.round(9).tolist()
    [0.05, 0.6, 0.15, 0.2]
    """
    if (marked is None) == (oracle is None):
        raise InputError(
            f"Give either {option('marked', ...)}, the actions to amplify, or {option('oracle', ...)}, "
            "a circuit that recognises them."
        )
    shots, seed = whole_number("shots", shots, 1, MAX_SHOTS), resolve_seed(seed)
    if marked is not None:
        checked, form, choice = None, circuit, Choice.of(actions, marked, valid, weights)
        schedule = _schedule(choice, probability, phi1, phi2, iterations)
        template = grover_circuit(
            actions,
            choice.marked,
            valid=choice.valid,
            weights=weights,
            iterations=schedule.iterations,
            form=form,
        )
    else:
        form, (checked, choice) = "oracle", _recognised(oracle, actions, valid, weights, circuit)
        schedule = _schedule(choice, probability, phi1, phi2, iterations)
        template = search_circuit(checked.circuit, choice.prior, schedule.iterations)
    exact = choice.probabilities(schedule)
    runner, mitigated = open_runner(backend, seed, mitigate=mitigate), None
    if runner is None:
        counts = np.random.default_rng(seed).multinomial(shots, exact)
    else:
        codes = runner.sample(template, shots, phase_values(schedule))[0]
        chosen = decode_actions(codes, choice, form)
        counts = np.bincount(chosen[chosen != NO_ACTION], minlength=actions)
        if mitigate:
            labels = decode_actions(np.arange(2**template.num_clbits), choice, form)
            mitigated = runner.readout(template).mitigated(codes, labels, actions)
    is_file = isinstance(oracle, str | os.PathLike)
    return AmplifyResult(
        settings={
            "actions": actions,
            "marked": choice.marked if checked is None else None,
            **({} if checked is None else {"oracle": checked.name if is_file else "circuit"}),
            **({} if weights is None else {"weights": choice.weights}),
            "valid": None if valid is None else choice.valid,
            "probability": probability,
            **schedule._asdict(),
            "circuit": circuit,
            "shots": shots,
            "backend": backend_name(runner),
            "seed": seed,
        },
        read=[checked.summary()] if checked is not None and is_file else [],
        oracle=checked,
        choice=choice,
        schedule=schedule,
        exact=exact,
        counts=counts,
        mitigated=mitigated,
        invalid=shots - int(counts.sum()),
        circuit=bound_grover(template, schedule),
        cost=circuit_cost(template, runner),
    )


def _recognised(
    given: object, actions: int, valid: Iterable[int] | None, weights: ArrayLike | None, form: str
) -> tuple[Oracle, Choice]:
    """The checked oracle, and the valid actions that it marks, which may be none."""
    if one_of("circuit", form, FORMS) == "flag":
        raise InputError(
            f"The flag form is built from the marked actions, so it cannot search with {option('oracle')}. "
            f"Leave {option('circuit')} out."
        )
    allowed = Choice.unmarked_of(actions, valid, weights)
    oracle = load_oracle(given, allowed.actions)
    return oracle, dataclasses.replace(allowed, marked=tuple(sorted({*oracle.marked} & {*allowed.valid})))


def _reaching(choice: Choice, probability: float) -> Schedule:
    """`exact_schedule`, with the reasons for which a prior can put a probability out of reach."""
    share, probability = choice.share, real_number("probability", probability, 0, 1)
    if choice.weights is None:
        return exact_schedule(share, probability)
    if math.isclose(probability, share, rel_tol=1e-12):
        return exact_schedule(share, share)
    can_move = min(share, 1 - share) > np.finfo(float).eps
    if not can_move or (schedule := exact_schedule(share, probability)).iterations > MAX_ITERATIONS:
        raise InputError(
            f"The marked actions have {share:.12g} of {option('weights')}, and {MAX_ITERATIONS:,} iterations "
            f"cannot take that to {probability:g}. Give more weight to the "
            f"{'marked' if probability > share else 'other'} actions."
        )
    return schedule


def _schedule(
    choice: Choice,
    probability: float | None,
    phi1: float | str | None,
    phi2: float | str | None,
    iterations: int | None,
) -> Schedule:
    if probability is not None and phi1 is None and phi2 is None and iterations is None:
        return _reaching(choice, probability)
    if probability is None and phi1 is not None and phi2 is not None:
        return Schedule(
            1 if iterations is None else iterations, quantity("phi1", phi1), quantity("phi2", phi2)
        )
    raise InputError(
        f"Give either {option('probability')}, which sets the phases and iterations itself, or both "
        f"{option('phi1')} and {option('phi2')}, with {option('iterations')} if not 1."
    )
