"""How long `choose` would take on this machine's simulators, so that a long run is refused at once."""

from classical.errors import InputError

from ..running import Runner
from ..running.aer_job import estimated_seconds
from ..running.transpiling import used_qubits
from .choice import target_choice_circuit

MAX_SECONDS = 20
# Measured on one core. Each is the time of one shot, but for the setting up of a pair's angle.
PAIR_SETUP, PAIR_SHOT, NOISY_PAIR_SHOT, CLOSED_FORM_PAIR = 2e-4, 2.5e-7, 7e-7, 5e-9
EACH_AGENT, EACH_OF_MANY_AGENTS = 6e-8, 3e-7
MATRIX_PRODUCT_SHOT = {5: 2e-4, 6: 6e-4, 7: 2e-3}


def choice_seconds(agents: int, form: str, shots: int, runner: Runner | None) -> float:
    """An estimate of the time to measure, decode and count the shots."""
    pairs = (agents - 1) ** 2
    # Among many agents, nearly every shot is a new assignment to list.
    counting = shots * agents * (EACH_AGENT if agents <= 8 else EACH_OF_MANY_AGENTS)
    if runner is None:
        return counting + shots * pairs * CLOSED_FORM_PAIR
    if form == "chained":
        return counting + pairs * (PAIR_SETUP + shots * (NOISY_PAIR_SHOT if runner.noisy else PAIR_SHOT))
    if runner.noisy:
        routed = runner.executor.transpile(target_choice_circuit(agents, form))
        return counting + estimated_seconds(len(routed), used_qubits(routed), shots, shot_by_shot=True)
    return counting + shots * (MATRIX_PRODUCT_SHOT.get(agents, 0) if form == "swap" else 0)


def refuse_slow_choice(agents: int, form: str, shots: int, runner: Runner | None) -> None:
    """Hardware has a budget of its own, and is left to that."""
    if runner is not None and runner.queued:
        return
    if choice_seconds(agents, form, shots, runner) <= MAX_SECONDS:
        return
    rounded = (digit * 10**power for power in range(7, -1, -1) for digit in (5, 2, 1))
    fitting = (n for n in rounded if n < shots and choice_seconds(agents, form, n, runner) <= MAX_SECONDS)
    remedies = [f"--shots {most} or fewer"] if (most := next(fitting, 0)) else []
    if runner is not None and choice_seconds(agents, form, shots, None) <= MAX_SECONDS:
        remedies.append("the backend exact")
    raise InputError(
        f"{shots:,} shots of {form} for {agents} agents would take over {MAX_SECONDS} seconds to simulate. "
        f"Use {', or '.join(remedies) or 'the circuit chained'}."
    )
