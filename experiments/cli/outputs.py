"""Where a command's result goes: the terminal, `--json`, `--out`, `--qasm` and `--draw`."""

import contextlib
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from classical.errors import InputError, RunError

from .options import JsonOption

if TYPE_CHECKING:
    from ..runs import Result

TERMINAL = Path("-")
# What commands save beside the files of every run.
EXTRA_FILES = {"sync": ("gain.npz", "uncertified-gain.npz"), "reproduce": ("findings.csv",)}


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

    @contextlib.contextmanager
    def reserved(self, command: str) -> Iterator[None]:
        """Find out before the work, not after it, that its results have nowhere to go."""
        from classical.storage import refuse_results, reserved
        from qcircuits.hardware.messages import refuse_journal

        from ..runs.exporting import exporting_circuit

        self._check_circuit_files()
        with contextlib.ExitStack() as stack:
            stack.enter_context(exporting_circuit(self.qasm is not None or self.draw is not None))
            if self.out is not None:
                _check_writable("--out", self.out)
                stack.enter_context(reserved(self.out))
                refuse_journal(self.out)
                refuse_results(self.out, EXTRA_FILES.get(command, ()))
            yield

    def _check_circuit_files(self) -> None:
        options = {"--qasm": self.qasm, "--draw": self.draw}
        files = {option: path for option, path in options.items() if path not in (None, TERMINAL) and path}
        if len({path.resolve() for path in files.values()}) < len(files):
            raise InputError(f"--qasm and --draw both name {self.qasm}. Give each a file of its own.")
        for option, path in files.items():
            from qcircuits.export import is_export

            if path.is_dir():
                raise InputError(f"{option} needs a file's name, but {path} is a folder.")
            if path.exists() and not is_export(path):
                raise InputError(
                    f"{option} would replace {path}, which is no circuit that qagents wrote. "
                    "Choose another name."
                )
            if self.out is not None and _belongs_to_run(path.resolve(), self.out.resolve()):
                raise InputError(
                    f"{option} names {path}, which --out needs for the run. Choose another name."
                )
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
            raise InputError("--qasm and --draw need a circuit, and no step of this run had one.")
        if self.qasm == TERMINAL:
            print(export.qasm_text(circuit), file=self._remarks)
        elif self.qasm is not None:
            export.save_qasm(circuit, self.qasm)
        if self.draw == TERMINAL:
            print(export.text_drawing(circuit), file=self._remarks)
        elif self.draw is not None:
            export.save_drawing(circuit, self.draw)


def _belongs_to_run(file: Path, run: Path) -> bool:
    return run.is_relative_to(file) or (
        file.parent == run and file.suffix.lower() in (".json", ".npz", ".html", ".csv")
    )


def _check_writable(option: str, folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(
            f"{option} needs the folder {folder}, but {nearest} is a file. Choose another place."
        )
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"{option} cannot write in {nearest}: {error.strerror}. Choose another place."
        ) from None
