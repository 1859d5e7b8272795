"""Turns a function that returns a `Result` into a command with the common output options."""

import contextlib
import functools
import inspect
import json
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from classical.errors import InputError, RunError
from qcircuits.hardware import is_hardware

from .options import JsonOption
from .spending import Spending, show_free_run, show_quote

if TYPE_CHECKING:
    from ..hardware import IBM
    from ..runs import Result

TERMINAL = Path("-")
Command = Callable[..., "Result"]
Options = TypeVar("Options", "Outputs", Spending)
COMMANDS: dict[str, Command] = {}
"""By name, so that a hardware run can be resumed."""


@dataclass(frozen=True)
class Outputs:
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the run here, with report.html.")] = (
        None
    )
    as_json: JsonOption = False
    qasm: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the circuit as OpenQASM 3.")] = None
    draw: Annotated[
        Path | None,
        typer.Option(metavar="[FILE]", help="Draw the circuit: here, or in a .png, .svg, .pdf or text file."),
    ] = None

    def check(self) -> None:
        """Find out before the work, not after it, that its results have nowhere to go."""
        from classical.storage import refuse_results
        from qcircuits.hardware.messages import refuse_journal

        if self.out is not None:
            refuse_results(self.out)
            refuse_journal(self.out)
            _check_writable("--out", self.out)
        for option, path in (("--qasm", self.qasm), ("--draw", self.draw)):
            if path is not None and path != TERMINAL:
                if path.is_dir():
                    raise InputError(f"{option} needs a file's name, but {path} is a folder.")
                _check_writable(option, path.parent)

    def deliver(self, result: "Result") -> None:
        report = None
        try:
            report = None if self.out is None else result.save(self.out)
        finally:  # A full disk must not swallow the result too.
            self.show(result, report)

    def show(self, result: "Result", report: Path | str | None) -> None:
        print(json.dumps(result.to_json()) if self.as_json else result)
        self.export_circuit(result)
        if report is not None:
            print(f"\nReport: {report}", file=self._remarks)
        if result.failure is not None:
            raise RunError(result.failure)

    @property
    def _remarks(self) -> Any:
        return sys.stderr if self.as_json else sys.stdout

    def export_circuit(self, result: "Result") -> None:
        if self.qasm is None and self.draw is None:
            return
        from qcircuits import export

        circuit = result.logical_circuit()
        if circuit is None:
            raise InputError(
                "--qasm and --draw need a circuit, and this method is classical. Leave them out."
            )
        if self.qasm is not None:
            export.save_qasm(circuit, self.qasm)
        if self.draw == TERMINAL:
            print(export.text_drawing(circuit), file=self._remarks)
        elif self.draw is not None:
            export.save_drawing(circuit, self.draw)


def with_common_options(function: Command) -> Callable[..., None]:
    """Add `--out` and `--json`, and for a function with a `backend`, the options for circuits and QPU time.

    On hardware, the function gets a `qagents.IBM` as its `backend`, and is called twice: once to be priced.
    """
    own = inspect.signature(function).parameters
    common = [*fields(Outputs), *fields(Spending)]
    added = [
        inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
        )
        for field in common
        if field.name not in own and ("backend" in own or field.name in ("out", "as_json"))
    ]
    COMMANDS[function.__name__] = function

    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        outputs, backend = _options(Outputs, arguments), arguments.get("backend")
        outputs.check()
        if backend is not None:
            spending = _options(Spending, arguments)
            if is_hardware(backend):
                return _start_on_hardware(function, arguments, spending.hardware(backend, outputs.out))
            spending.check_local(backend)
            if spending.dry_run:
                return show_free_run(backend, f"{backend} runs on this machine", as_json=outputs.as_json)
        return outputs.deliver(_call(function, arguments))

    parameters = [*own.values(), *added]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _options(kind: type[Options], arguments: Mapping[str, Any]) -> Options:
    return kind(**{field.name: arguments[field.name] for field in fields(kind) if field.name in arguments})


def _call(function: Command, arguments: Mapping[str, Any]) -> "Result":
    # Whatever a user's own code prints must not spoil the JSON.
    with contextlib.redirect_stdout(sys.stderr):
        return function(**{name: arguments[name] for name in inspect.signature(function).parameters})


def _start_on_hardware(function: Command, arguments: dict[str, Any], hardware: "IBM") -> None:
    from classical.checks import resolve_seed

    from ..hardware.saving import command_record

    if "seed" in arguments:
        arguments["seed"] = resolve_seed(arguments["seed"])
    hardware.command = command_record(function.__name__, arguments)
    _run_on_hardware(function, arguments, hardware)


def _run_on_hardware(function: Command, arguments: Mapping[str, Any], hardware: "IBM") -> None:
    from qcircuits.hardware.messages import DryRun, shown, tell

    from ..hardware.saving import save_finished

    outputs = _options(Outputs, arguments)

    def work(backend: "IBM") -> "Result":
        result = _call(function, {**arguments, "backend": backend})
        if backend.dry_run:
            outputs.export_circuit(result)
        return result

    try:
        result = hardware.run(work)
    except DryRun as stop:
        return show_quote(stop.quote, as_json=outputs.as_json)
    if hardware.dry_run:
        return show_free_run(hardware.device, "every shot is on disk", as_json=outputs.as_json)
    if hardware.journal is None:
        return outputs.deliver(result)
    tell(f"In all, the run has used {hardware.spent:,.1f} of its {hardware.budget:,g} QPU seconds.")
    return outputs.show(result, shown(save_finished(result, hardware.folder)))


def resume_command(hardware: "IBM", *, as_json: bool) -> None:
    """Run a recorded command again, in the folder where it first ran."""
    from pydantic import TypeAdapter

    from classical.storage import reading_record

    from ..hardware.saving import restored_arguments

    record = hardware.command
    assert record is not None
    with contextlib.chdir(record["directory"] if Path(record["directory"]).is_dir() else "."):
        with reading_record(hardware.folder, "hardware"):
            function, stored = COMMANDS[record["name"]], restored_arguments(record, hardware.folder)
            kinds = Outputs.__annotations__ | function.__annotations__
            arguments = {
                name: TypeAdapter(kinds[name]).validate_python(stored[name])
                for name in stored
                if name in kinds
            }
        _run_on_hardware(function, arguments | {"as_json": as_json or arguments["as_json"]}, hardware)


def _check_writable(option: str, folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"{option} cannot write in {nearest}: {error.strerror}. Choose another place."
        ) from None
