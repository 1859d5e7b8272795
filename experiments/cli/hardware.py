"""Commands on IBM's devices: the options for QPU time, the quote, and resuming a recorded command."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from classical.checks import resolve_seed
from classical.errors import InputError, options_spelled
from classical.storage import reading_record
from qcircuits.hardware import DEFAULT_BUDGET
from qcircuits.hardware.consent import DryRun, Quote
from qcircuits.hardware.folders import display_path

from ..commands import Argument, Flag, Option, command, kinds, options
from ..commands.registry import find_command
from ..console import tell
from ..runs import Result
from .outputs import CommonOptions, Outputs, call_quietly

if TYPE_CHECKING:
    from ..hardware import IBM


@dataclass(frozen=True)
class Spending(CommonOptions):
    """The options for QPU time, which every command with a backend has."""

    yes: options.Yes = False
    dry_run: options.DryRun = False
    budget: Annotated[float, Option("SECONDS", "On hardware, the most QPU time to use.")] = DEFAULT_BUDGET
    instance: Annotated[str | None, Option("NAME", "IBM's instance. A paid one is used only if named.")] = (
        None
    )
    dynamical_decoupling: Annotated[bool, Flag("On hardware, protect idle qubits with pulses.")] = False
    twirling: Annotated[bool, Flag("On hardware, twirl two-qubit gates and measurements.")] = False

    def hardware(self, device: str, out: Path | None) -> "IBM":
        """The device with these settings, whose run is saved in `out`."""
        from ..hardware import IBM

        return IBM(device, out=out, **asdict(self))

    def check_local(self, backend: str) -> None:
        """Refuse what would silently do nothing, and a mistyped device that a dry run would call free."""
        for option, is_on in (
            ("--dynamical-decoupling", self.dynamical_decoupling),
            ("--twirling", self.twirling),
        ):
            if is_on:
                raise InputError(f"{option} works on IBM hardware only, not on {backend}. Leave it out.")
        if self.dry_run and backend not in ("aer", "exact"):
            from qcircuits.running import Runner

            Runner(backend)


def show_free_run(backend: str, reason: str, *, as_json: bool) -> None:
    """Answer a dry run that would use no QPU time."""
    free = {"dry_run": True, "backend": backend, "jobs": 0, "shots": 0, "qpu_seconds": 0.0}
    print(json.dumps(free) if as_json else f"Dry run: {reason}, so this costs no QPU time.")


def show_quote(quote: Quote, *, as_json: bool) -> None:
    """Answer a dry run with its cost."""
    obstacle = quote.obstacle()
    if as_json:
        refusal = obstacle and str(obstacle)
        print(json.dumps({"dry_run": True, "backend": quote.device, **asdict(quote), "refusal": refusal}))
    else:
        print(
            f"{quote}\n\nDry run: nothing was submitted."
            + (f" It would be refused. {obstacle}" if obstacle else "")
        )


def start_on_hardware(name: str, arguments: dict[str, Any], hardware: "IBM") -> None:
    """Record the command with its seed, so that it can be resumed, and run it."""
    from ..hardware.saving import command_record

    arguments["seed"] = resolve_seed(arguments["seed"])
    hardware.command = command_record(name, arguments)
    _run(name, arguments, hardware)


@command()
def resume(
    folder: Annotated[Path, Argument("DIR", "The folder of a hardware run.", kinds.path)],
    budget: Annotated[
        float | None, Option("SECONDS", "A new QPU budget for the whole run, with what it has spent.")
    ] = None,
    backend: Annotated[
        str | None, Option("NAME", "Another device for the jobs still needed: ibm or ibm_NAME.")
    ] = None,
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Run a recorded command again, in the folder where it first ran."""
    from ..hardware import IBM, list_jobs
    from ..hardware.saving import restored_arguments

    hardware = IBM.resume(folder, budget=budget, yes=yes, dry_run=dry_run, device=backend)
    if (record := hardware.command) is None:
        # Only the user's own program can repeat a Python call, but its shots can be brought to safety.
        if not dry_run:
            hardware.fetch()
        return Outputs(as_json=as_json).deliver(list_jobs(folder))
    with contextlib.chdir(record["directory"] if Path(record["directory"]).is_dir() else "."):
        with reading_record(hardware.folder, "hardware"):
            declared = {**find_command(record["name"]).options, **options.options_of(Outputs)}
            arguments = options.read_options(declared, restored_arguments(record, hardware.folder))
        with options_spelled(options.as_flags(declared | options.options_of(Spending))):
            return _run(record["name"], arguments | {"as_json": as_json or arguments["as_json"]}, hardware)


def _run(name: str, arguments: Mapping[str, Any], hardware: "IBM") -> None:
    """The command's function is called twice: first on a stand-in, to be priced."""
    from ..hardware.saving import save_finished

    outputs = Outputs.of(arguments)

    def work(backend: object) -> Result:
        result = call_quietly(find_command(name), {**arguments, "backend": backend})
        if hardware.dry_run:
            outputs.export_circuit(result)
        return result

    try:
        result = hardware.run(work)
    except DryRun as stop:
        return show_quote(stop.quote, as_json=outputs.as_json)
    except BaseException as error:
        # Resuming repeats the learning from its shots, and could not save beside an agent.
        if hardware.journal is None:
            outputs.keep_what_is_left(error, None)
        raise
    if hardware.dry_run:
        return show_free_run(hardware.device, "every shot is on disk", as_json=outputs.as_json)
    if hardware.journal is None:
        return outputs.deliver(result)
    used = f"{'at most ' if hardware.reserved else ''}{hardware.spent:,.1f}"
    remark = " IBM has not reported the final figure yet." if hardware.reserved else ""
    tell(f"In all, the run has used {used} of its {hardware.budget:,g} QPU seconds.{remark}")
    report = save_finished(result, hardware.folder)
    return outputs.show(result, report and display_path(report))
