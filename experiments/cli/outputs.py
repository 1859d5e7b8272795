"""Where a command's result goes: the terminal, `--json`, `--out`, `--qasm` and `--draw`."""

import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from classical.errors import InputError, RunError

from .options import JsonOption

if TYPE_CHECKING:
    from ..runs import Result

TERMINAL = Path("-")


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


def _check_writable(option: str, folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"{option} cannot write in {nearest}: {error.strerror}. Choose another place."
        ) from None
