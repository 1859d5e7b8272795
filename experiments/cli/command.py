"""Turns a function that returns a `Result` into a command with the common output options."""

import contextlib
import functools
import inspect
import json
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from classical.errors import InputError, RunError

if TYPE_CHECKING:
    from ..runs import Result

TERMINAL = Path("-")


@dataclass(frozen=True)
class Outputs:
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the run here, with report.html.")] = (
        None
    )
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")] = False
    qasm: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the circuit as OpenQASM 3.")] = None
    draw: Annotated[
        Path | None,
        typer.Option(metavar="[FILE]", help="Draw the circuit: here, or in a .png, .svg, .pdf or text file."),
    ] = None

    def check(self) -> None:
        """Find out before the work, not after it, that its results have nowhere to go."""
        from classical.storage import refuse_occupied

        from ..runs.result import RUN

        if self.out is not None:
            refuse_occupied(self.out, RUN)
            _check_writable("--out", self.out)
        for option, path in (("--qasm", self.qasm), ("--draw", self.draw)):
            if path is not None and path != TERMINAL:
                if path.is_dir():
                    raise InputError(f"{option} needs a file's name, but {path} is a folder.")
                _check_writable(option, path.parent)

    def deliver(self, result: "Result") -> None:
        report = None if self.out is None else result.save(self.out)
        print(json.dumps(result.to_json()) if self.as_json else result)
        remarks = sys.stderr if self.as_json else sys.stdout
        if self.qasm is not None or self.draw is not None:
            self._export_circuit(result, remarks)
        if report is not None:
            print(f"\nReport: {report}", file=remarks)
        if result.failure is not None:
            raise RunError(result.failure)

    def _export_circuit(self, result: "Result", terminal: Any) -> None:
        from qcircuits import export

        circuit = result.logical_circuit()
        if circuit is None:
            raise InputError(
                "--qasm and --draw need a circuit, and this method is classical. Leave them out."
            )
        if self.qasm is not None:
            export.save_qasm(circuit, self.qasm)
        if self.draw == TERMINAL:
            print(export.text_drawing(circuit), file=terminal)
        elif self.draw is not None:
            export.save_drawing(circuit, self.draw)


def with_common_options(function: Callable[..., "Result"]) -> Callable[..., None]:
    """Add `--out` and `--json`, and for a function with a `backend`, `--qasm` and `--draw`."""
    own = inspect.signature(function).parameters
    added = [
        inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
        )
        for field in fields(Outputs)
        if field.name not in own and ("backend" in own or field.name not in ("qasm", "draw"))
    ]

    @functools.wraps(function)
    def command(**arguments: Any) -> None:
        outputs = Outputs(
            **{field.name: arguments[field.name] for field in fields(Outputs) if field.name in arguments}
        )
        outputs.check()
        # Whatever a user's own code prints must not spoil the JSON.
        with contextlib.redirect_stdout(sys.stderr):
            result = function(**{name: arguments[name] for name in own})
        outputs.deliver(result)

    parameters = [*own.values(), *added]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _check_writable(option: str, folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"{option} cannot write in {nearest}: {error.strerror}. Choose another place."
        ) from None
