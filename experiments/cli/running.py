"""Runs one command from the command line, and delivers its result."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qcircuits.hardware import is_hardware

from ..backends import cannot_mitigate, with_noise
from ..commands import Command, Flag, Option, kinds
from ..commands.options import options_of
from .hardware import Spending, show_free_run, show_quote, start_on_hardware
from .interrupts import INTERRUPTED
from .outputs import Outputs, call_quietly


def common_options(command: Command) -> dict[str, Option]:
    """`--out` and `--json`, and with a `backend`, the options for circuits and for QPU time."""
    common = options_of(Outputs) | options_of(Spending)
    if not command.returns_result:
        common = {"as_json": common["as_json"]}
    elif "backend" not in command.options:
        common = {"out": common["out"], "as_json": common["as_json"]}
    else:  # Unlisted, so that a command which cannot mitigate says why.
        common["mitigate"] = Flag("", name="mitigate", kind=kinds.flag, default=False)
    return {name: option for name, option in common.items() if name not in command.options}


def run_command(name: str, command: Command, arguments: dict[str, Any], common: dict[str, Any]) -> None:
    """`arguments` are the command's own, and `common` those of `common_options`."""
    if name in _OWN_OUTPUT:
        return _OWN_OUTPUT[name](command, arguments, Outputs.of(common))
    if common.pop("mitigate", False):
        raise cannot_mitigate()
    if command.default_out is not None and common["out"] is None:
        common = {**common, "out": command.default_out()}
    outputs, spending = Outputs.of(common), Spending.of(common)
    with outputs.reserved(command.files, arguments):
        if (backend := arguments.get("backend")) is not None:
            if is_hardware(backend):
                return start_on_hardware(name, arguments | common, spending.hardware(backend, outputs.out))
            spending.check_local(backend)
            if spending.dry_run:
                with_noise(backend, arguments.get("noise_model"))
                return show_free_run(backend, f"{backend} runs on this machine", as_json=outputs.as_json)
        result = None
        try:
            outputs.deliver(result := call_quietly(command, arguments))
        except BaseException as error:
            is_cut_short = isinstance(error, KeyboardInterrupt) and not arguments.get("evaluate")
            outputs.keep_what_is_left(error, result if is_cut_short else None)
            raise
    if result.is_interrupted:
        raise SystemExit(INTERRUPTED)
    return None


def _sweep(command: Command, arguments: dict[str, Any], outputs: Outputs) -> None:
    from qcircuits.hardware.consent import DryRun

    try:
        result = command.function(**arguments)
    except DryRun as stop:
        return show_quote(stop.quote, as_json=outputs.as_json)
    if arguments["dry_run"]:
        reason = f"none of the {result.unfinished:,} tasks to run uses hardware"
        return show_free_run("local", reason, as_json=outputs.as_json)
    return outputs.show(result, arguments["out"] / "report.html")


def _course_init(command: Command, arguments: dict[str, Any], outputs: Outputs) -> None:
    notebooks = [str(path) for path in command.function(**arguments)]
    if outputs.as_json:
        return print(json.dumps({"notebooks": notebooks}))
    submission = Path(arguments["folder"], "submission.json")
    print(*notebooks, "\nTo begin, change to that folder and run: jupyter lab", sep="\n")
    return print(f"The checks record your answers in {submission}, which is the file to hand in.")


_OWN_OUTPUT: dict[str, Callable[[Command, dict[str, Any], Outputs], None]] = {
    "sweep": _sweep,
    "course init": _course_init,
    "jobs resume": lambda command, arguments, outputs: command.function(**arguments),
}
