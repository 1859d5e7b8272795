"""Where a command's result goes: the terminal, `--json`, `--out`, `--qasm` and `--draw`."""

import contextlib
import inspect
import json
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from classical.errors import InputError, RunError
from classical.storage import holds_record, refuse_results, reserved
from qcircuits.hardware.folders import refuse_journal

from ..commands import Command, Flag, Option, kinds
from ..commands.options import Json
from ..console import tell
from ..runs import Result
from ..runs.exporting import needing_circuit

TERMINAL = Path("-")


class CommonOptions:
    """A dataclass of options that many commands have."""

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """From those of the values that are its own."""
        return cls(**{name: values[name] for name in inspect.signature(cls).parameters if name in values})


@dataclass(frozen=True)
class Outputs(CommonOptions):
    """The options that say where a result goes."""

    out: Annotated[Path | None, Option("DIR", "Save the run here, with report.html.", kinds.path)] = None
    as_json: Json = False
    qasm: Annotated[Path | None, Option("FILE", "Write the circuit as OpenQASM 3.", kinds.path)] = None
    draw: Annotated[
        Path | None,
        Option("[FILE]", "Draw the circuit: here, or in a .png, .svg, .pdf or text file.", kinds.path),
    ] = None
    routed: Annotated[
        bool, Flag("Make --qasm and --draw show the circuit as it ran: in the backend's gates and qubits.")
    ] = False

    @contextlib.contextmanager
    def reserved(self, files: Sequence[str], arguments: Mapping[str, Any]) -> Iterator[None]:
        """Find out before the work, not after it, that its results have nowhere to go."""
        self._check_circuit_files([value for value in arguments.values() if isinstance(value, Path)])
        if self.routed and self.qasm is None and self.draw is None:
            raise InputError("--routed says which circuit --qasm and --draw show. Add one of them.")
        if self.routed and arguments["backend"] == "exact":
            raise InputError("--routed shows the circuit that ran, and the backend exact runs none.")
        with contextlib.ExitStack() as stack:
            if self.qasm is not None or self.draw is not None:
                stack.enter_context(needing_circuit("--qasm", "--draw"))
            if self.out is not None:
                _check_writable("--out", self.out)
                stack.enter_context(reserved(self.out))
                refuse_journal(self.out)
                refuse_results(self.out, files)
            yield

    def _check_circuit_files(self, inputs: Sequence[Path]) -> None:
        options = {"--qasm": self.qasm, "--draw": self.draw}
        files = {option: path for option, path in options.items() if path not in (None, TERMINAL) and path}
        if len({path.resolve() for path in files.values()}) < len(files):
            raise InputError(f"--qasm and --draw both name {self.qasm}. Give each a file of its own.")
        for option, path in files.items():
            from qcircuits.export import is_export

            if path.is_dir():
                raise InputError(f"{option} needs a file's name, but {path} is a folder.")
            if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
                raise InputError(f"{option} would replace {path}, which this run reads. Choose another name.")
            if path.exists() and not is_export(path):
                raise InputError(
                    f"{option} would replace {path}, which is no circuit that qagents wrote, or was edited. "
                    "Choose another name."
                )
            if self.out is not None and _belongs_to_run(path.resolve(), self.out.resolve()):
                raise InputError(
                    f"{option} names {path}, which --out needs for the run. Choose another name."
                )
            _check_writable(option, path.parent)

    def deliver(self, result: Result) -> None:
        """Save the result if `--out` was given, and show it."""
        report = None
        try:
            report = None if self.out is None else result.save(self.out)
        finally:  # A full disk must not swallow the result too.
            self.show(result, report)

    def keep_what_is_left(self, error: BaseException, result: Result | None) -> None:
        """After a failure or Ctrl-C, save the agent that had been learnt, and say what `--out` holds."""
        agent = getattr(error, "agent", None) or getattr(result, "agent", None)
        if self.out is not None and holds_record(self.out, "run"):
            if not (self.out / "report.html").exists():
                tell(f"The run is saved in {self.out}, but without its report.")
        elif agent is not None and (result is None or self.out is not None):
            tell(f"The learning stopped early (episodes finished: {agent.episodes:,}). {self._saved(agent)}")

    def _saved(self, agent: Any) -> str:
        if self.out is None:
            return "To keep the agent another time, add --out DIR."
        try:
            agent.save(self.out)
        except (InputError, OSError) as error:
            return f"The agent could not be saved: {error}"
        if not agent.settings.is_built_in:
            return f"The rule's policy so far is saved in {self.out}. It can be evaluated with --load."
        return f"The agent is saved in {self.out}. To continue, add --load {self.out} and choose a new --out."

    def show(self, result: Result, report: Path | str | None) -> None:
        """Print the result, export its circuit, and raise its failure if it has one."""
        print(json.dumps(result.to_json()) if self.as_json else result)
        self.export_circuit(result)
        if report is not None:
            print(f"\nReport: {report}", file=self._remarks)
        if result.failure is not None:
            raise RunError(result.failure)

    @property
    def _remarks(self) -> Any:
        return sys.stderr if self.as_json else sys.stdout

    def export_circuit(self, result: Result) -> None:
        """Write or print what `--qasm` and `--draw` ask for."""
        if self.qasm is None and self.draw is None:
            return
        from qcircuits import export

        circuit = result.routed_circuit() if self.routed else result.logical_circuit()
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


def call_quietly(command: Command, arguments: Mapping[str, Any]) -> Result:
    """The command's result. Whatever a user's own code prints goes to standard error, not into the JSON."""
    with contextlib.redirect_stdout(sys.stderr):
        result: Result = command.function(**{name: arguments[name] for name in command.options})
    return result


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
