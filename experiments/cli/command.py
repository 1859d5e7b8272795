"""Turns a function that returns a `Result` into a command with the common output options."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from qcircuits.hardware import is_hardware

from . import learn
from .outputs import Outputs
from .spending import Spending, show_free_run, show_quote

if TYPE_CHECKING:
    from qcircuits.running.requests import Provider

    from ..hardware import IBM
    from ..runs import Result

Command = Callable[..., "Result"]
Options = TypeVar("Options", Outputs, Spending)
COMMANDS: dict[str, Command] = {}
"""By name, so that a hardware run can be resumed."""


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
        with outputs.reserved(function.__name__):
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
        # A run that an earlier release recorded lacks the newer options.
        own = inspect.signature(function).parameters
        return function(**{name: value for name, value in arguments.items() if name in own})


def _start_on_hardware(function: Command, arguments: dict[str, Any], hardware: "IBM") -> None:
    from classical.checks import resolve_seed

    from ..hardware.saving import command_record

    if "seed" in arguments:
        arguments["seed"] = resolve_seed(arguments["seed"])
    hardware.command = command_record(function.__name__, arguments)
    _run_on_hardware(function, arguments, hardware)


def _run_on_hardware(function: Command, arguments: Mapping[str, Any], hardware: "IBM") -> None:
    from qcircuits.hardware.messages import DryRun, shown

    from ..console import tell
    from ..hardware.saving import save_finished

    outputs = _options(Outputs, arguments)

    def work(backend: "Provider") -> "Result":
        result = _call(function, {**arguments, "backend": backend})
        if hardware.dry_run:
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
    used = f"{'at most ' if hardware.reserved else ''}{hardware.spent:,.1f}"
    remark = " IBM has not reported the final figure yet." if hardware.reserved else ""
    tell(f"In all, the run has used {used} of its {hardware.budget:,g} QPU seconds.{remark}")
    report = save_finished(result, hardware.folder)
    return outputs.show(result, report and shown(report))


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
            if function is learn.learn:
                stored |= learn.recorded_defaults(stored)
            kinds = Outputs.__annotations__ | function.__annotations__
            arguments = {
                name: TypeAdapter(kinds[name]).validate_python(stored[name])
                for name in stored
                if name in kinds
            }
        _run_on_hardware(function, arguments | {"as_json": as_json or arguments["as_json"]}, hardware)
