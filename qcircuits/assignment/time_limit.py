"""How long `choose` would take on a simulator, so that a long run is refused at once."""

from collections.abc import Callable

from classical.errors import InputError, option

from ..running import Runner
from ..running.aer_job import estimated_seconds
from ..running.transpiling import used_qubits
from .choice import target_choice_circuit

MAX_SECONDS = 20
# Seconds on one core: to set up the angle of one pair, and then for each shot.
PAIR_SETUP = 2e-4
EACH_PAIR, EACH_NOISY_PAIR, EACH_CLOSED_FORM_PAIR = 2.5e-7, 7e-7, 5e-9
EACH_QUBIT, EACH_AGENT, EACH_OF_MANY_AGENTS = 2e-7, 6e-8, 3e-7
EACH_MATRIX_PRODUCT = {5: 2e-4, 6: 6e-4, 7: 2e-3}


def choice_seconds(agents: int, form: str, runner: Runner | None) -> Callable[[int], float]:
    """An estimate of the time to measure, decode and count a number of shots."""
    pairs = (agents - 1) ** 2
    # Among many agents, nearly every shot is a new assignment to list.
    each = agents * (EACH_AGENT if agents <= 8 else EACH_OF_MANY_AGENTS)
    if runner is None:
        return lambda shots: shots * (each + pairs * EACH_CLOSED_FORM_PAIR)
    if form == "chained":
        each += pairs * (EACH_NOISY_PAIR if runner.noisy else EACH_PAIR)
        return lambda shots: shots * each + pairs * PAIR_SETUP
    circuit = runner.executor.transpile(target_choice_circuit(agents, form))
    gates, qubits = len(circuit), used_qubits(circuit)
    each += qubits * EACH_QUBIT
    if runner.noisy:
        return lambda shots: shots * each + estimated_seconds(gates, qubits, shots, shot_by_shot=True)
    return lambda shots: shots * (each + (EACH_MATRIX_PRODUCT.get(agents, 0) if form == "swap" else 0))


def refuse_slow_choice(agents: int, form: str, shots: int, runner: Runner | None) -> None:
    """Raise an `InputError` beyond `MAX_SECONDS`. Hardware has a budget of its own, and is left to that."""
    if runner is not None and runner.queued:
        return
    seconds = choice_seconds(agents, form, runner)
    if seconds(shots) <= MAX_SECONDS:
        return
    rounded = (digit * 10**power for power in range(7, -1, -1) for digit in (5, 2, 1))
    max_shots = next((fewer for fewer in rounded if fewer < shots and seconds(fewer) <= MAX_SECONDS), 0)
    remedy = f"{option('shots', max_shots)} or fewer" if max_shots else "the circuit chained"
    if choice_seconds(agents, form, None)(shots) <= MAX_SECONDS:
        remedy += ", or the backend exact"
    raise InputError(
        f"{shots:,} shots of {form} for {agents} agents would take over {MAX_SECONDS} seconds to simulate. "
        f"Use {remedy}."
    )
