"""`amplify`: one Grover selection (Rajagopal, Eq. 37–44), measured beside its closed form."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np

from classical.checks import resolve_seed, whole_number
from classical.errors import InputError, option
from classical.grover import Choice, Schedule, exact_schedule
from classical.quantities import quantity
from qcircuits.grover import NO_ACTION, bound_grover, decode_actions, grover_circuit, phase_values
from qcircuits.running import MAX_SHOTS, backend_name, circuit_cost, open_runner

from ..backends import BackendOption, Mitigate, NoiseModelOption, takes_backend
from ..commands import Option, command, kinds
from ..commands.options import Seed, Shots
from .result import AmplifyResult


@command(metrics=["counts.*"])
@takes_backend
def amplify(
    actions: Annotated[int, Option("M", "How many actions there are.")],
    marked: Annotated[int | Iterable[int], Option("I,J", "The actions to amplify, from 0.", kinds.indices)],
    *,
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
    """
    choice = Choice.of(actions, marked, valid)
    schedule = _schedule(choice, probability, phi1, phi2, iterations)
    shots, seed = whole_number("shots", shots, 1, MAX_SHOTS), resolve_seed(seed)
    template = grover_circuit(
        actions, choice.marked, valid=choice.valid, iterations=schedule.iterations, form=circuit
    )
    exact = choice.probabilities(schedule)
    runner, mitigated = open_runner(backend, seed, mitigate=mitigate), None
    if runner is None:
        counts = np.random.default_rng(seed).multinomial(shots, exact)
    else:
        codes = runner.sample(template, shots, phase_values(schedule))[0]
        chosen = decode_actions(codes, choice, circuit)
        counts = np.bincount(chosen[chosen != NO_ACTION], minlength=actions)
        if mitigate:
            labels = decode_actions(np.arange(2**template.num_clbits), choice, circuit)
            mitigated = runner.readout(template).mitigated(codes, labels, actions)
    return AmplifyResult(
        settings={
            "actions": actions,
            "marked": choice.marked,
            "valid": None if valid is None else choice.valid,
            "probability": probability,
            **schedule._asdict(),
            "circuit": circuit,
            "shots": shots,
            "backend": backend_name(runner),
            "seed": seed,
        },
        choice=choice,
        schedule=schedule,
        exact=exact,
        counts=counts,
        mitigated=mitigated,
        invalid=shots - int(counts.sum()),
        circuit=bound_grover(template, schedule),
        cost=circuit_cost(template, runner),
    )


def _schedule(
    choice: Choice,
    probability: float | None,
    phi1: float | str | None,
    phi2: float | str | None,
    iterations: int | None,
) -> Schedule:
    if probability is not None and phi1 is None and phi2 is None and iterations is None:
        return exact_schedule(choice.share, probability)
    if probability is None and phi1 is not None and phi2 is not None:
        return Schedule(
            1 if iterations is None else iterations, quantity("phi1", phi1), quantity("phi2", phi2)
        )
    raise InputError(
        f"Give either {option('probability')}, which sets the phases and iterations itself, or both "
        f"{option('phi1')} and {option('phi2')}, with {option('iterations')} if not 1."
    )
