"""The base of every result, and its saved form."""

import platform
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from classical.storage import (
    PathLike,
    Record,
    holds_record,
    load_record,
    plain_data,
    refuse_results,
    reserved,
    save_record,
    staged_folder,
    write_text,
)
from qcircuits.recording import Executed

from .. import __version__
from ..commands.calls import Call, current_call
from ..commands.repeating import Repeat, repeat_of
from .content import Captioned, Code, Item, Section, Summary, Table, Terms
from .noise import noise_data, noise_tables, noise_terms

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from qiskit import QuantumCircuit

RUN = "run"
FORMAT_VERSION = 1
RECORDED_PACKAGES = (
    "qiskit",
    "qiskit-aer",
    "qiskit-ibm-runtime",
    "numpy",
    "scipy",
    "numba",
    "gymnasium",
)


class Hardware(Protocol):
    """What a result gains when its shots came from a device."""

    @property
    def data(self) -> Mapping[str, Any]:
        """The key `hardware` of `--json`."""

    def summary(self) -> Table:
        """The jobs and their QPU time."""

    def terms(self) -> dict[str, str]:
        """The words of that table, each with a plain explanation."""

    def section(self) -> Section:
        """The ideal and the device model beside the measured shots."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """What a command or its Python call returns. Subclasses use the same `dataclass` options."""

    settings: Mapping[str, Any]
    """Every input that decides the result, among them `seed` and `backend` where they apply."""
    read: Sequence[str] = ()
    """How each input file was understood, in one line: "club.gml: 34 agents, 156 edges, two-way"."""
    hardware: Hardware | None = None
    """The jobs that gave its shots on IBM's devices, and how well they ran."""
    executed: Sequence[Executed] = ()
    """Each circuit as the backend ran it, the most used first."""
    noise_errors: str | None = None
    """Every error of a user's own `NoiseModel`, as JSON, which `run.npz` keeps as `noise_model`."""
    call: Call | None = field(default_factory=current_call)
    """The call that made it, from which `repeat` is written."""

    @property
    def noise(self) -> dict[str, Any] | None:
        """Which form of circuit noise acted on, and its two-qubit gates. None if there was no noise."""
        return noise_data(self.executed)

    @property
    @abstractmethod
    def title(self) -> str:
        """The first line of the table and of the report."""

    @property
    @abstractmethod
    def origin(self) -> str:
        """A sentence or two on what came from a circuit, and what is classical."""

    @abstractmethod
    def data(self) -> dict[str, Any]:
        """The keys of `--json`, apart from the settings."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """The short account, for the terminal and the top of the report."""

    @abstractmethod
    def plot(self) -> "Figure":
        """The main figure."""

    @property
    def failure(self) -> str | None:
        """Why the run failed, if it did. A command still prints and saves it, and then exits 1."""
        return None

    @property
    def is_interrupted(self) -> bool:
        """Whether Ctrl-C cut the run short. A command still prints and saves it, and then exits 130."""
        return False

    @abstractmethod
    def introduction(self) -> list[str]:
        """The short paragraphs that the report opens with: the question, then the finding."""

    @abstractmethod
    def terms(self) -> dict[str, str]:
        """Each method and symbol of the opening tables, with a plain explanation."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """The report below the tables."""

    def arrays(self) -> dict[str, Any]:
        """Bulk data for `run.npz`."""
        return {}

    def logical_circuit(self) -> "QuantumCircuit | None":
        """What `--qasm` and `--draw` show: bound, or parameterised where the run binds it many times."""
        return None

    def routed_circuit(self) -> "QuantumCircuit | None":
        """The circuit that gave most shots, as it really ran: in the backend's gates, with its `layout`.

        It is bound unless the run gave it several sets of values. `executed` has the others.
        """
        return self.executed[0].bound() if self.executed else None

    def save_extras(self, folder: Path) -> None:  # noqa: B027
        """Save what a later command loads, such as a trained agent."""

    def _summary(self) -> Summary:
        hardware = [] if self.hardware is None else [self.hardware.summary()]
        noise = noise_tables(self.executed, self.settings.get("noise_model"))
        return Summary(self.title, self.read, [*self.tables(), *noise, *hardware], self.origin)

    def _summary_terms(self) -> Terms:
        hardware = {} if self.hardware is None else self.hardware.terms()
        return Terms(self.terms() | noise_terms(self.executed, self.settings.get("noise_model")) | hardware)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints, as a dictionary of plain values."""
        common = {key: self.settings[key] for key in ("backend", "seed") if key in self.settings}
        if self.read:
            common["read"] = self.read
        if (noise := self.noise) is not None:
            common["noise"] = noise
        if self.hardware is not None:
            common["hardware"] = self.hardware.data
        document: dict[str, Any] = plain_data({**common, **self.data(), "settings": self.settings})
        return document

    def report(self) -> str:
        """A self-contained HTML page."""
        from .report import page

        summary = self._summary()
        opening = [*self.introduction(), *self._account(summary), self._summary_terms()]
        hardware = [] if self.hardware is None else [self.hardware.section()]
        repeat = [Section("Run it again", items)] if (items := self.repeat_items()) else []
        return page(summary, opening, [*self.sections(), *hardware, *repeat], self.settings, versions())

    def _repr_html_(self) -> str:
        from .report import cell

        summary = self._summary()
        shown = [*self._account(summary), Captioned(self.plot(), "")]
        return cell(summary, shown, [*self.introduction(), self._summary_terms()])

    @staticmethod
    def _account(summary: Summary) -> list[Item]:
        return [*(f"Read {line}" for line in summary.read), *summary.tables]

    def repeat(self) -> Repeat | None:
        """The command line and the Python call that repeat the run. None if no command's function made it."""
        return None if self.call is None else repeat_of(self.call, self.settings)

    def repeat_items(self) -> list[Item]:
        """The same, as a report shows it."""
        if (repeat := self.repeat()) is None:
            return []
        command: list[Item] = ["In a terminal:", Code(repeat.command)] if repeat.command else []
        python = Code(f"import qagents\n\nresult = {repeat.python}")
        return [*command, "In Python:", python, *repeat.remarks]

    def save(self, folder: PathLike) -> Path:
        """Write `run.json`, `run.npz` and `report.html`, and return the report's path."""
        refuse_results(folder)
        with reserved(folder):
            # The data goes first, so that no fault in a drawing can lose it.
            self._save_data(folder, may_replace=False)
            report = Path(folder, "report.html")
            write_text(report, self.report())
        return report

    def finish_saving(self, folder: PathLike) -> Path | None:
        """`save`, in this run's own folder, where an interrupted save may have left some files.

        A report that cannot be made is only remarked on, so that the caller still shows the result.
        """
        if not holds_record(folder, RUN):
            self._save_data(folder, may_replace=True)
        report = Path(folder, "report.html")
        try:
            write_text(report, self.report())
        except Exception as error:
            print(
                f"The report could not be made ({type(error).__name__}: {error}). The result is saved in "
                f"{folder}.",
                file=sys.stderr,
            )
            return None
        return report

    def _save_data(self, folder: PathLike, *, may_replace: bool) -> None:
        with staged_folder(folder, last=f"{RUN}.json", may_replace=may_replace) as staging:
            self.save_extras(staging)
            noise = {} if self.noise_errors is None else {"noise_model": self.noise_errors}
            fields = {"title": self.title, "versions": versions(), **self.to_json()}
            save_record(staging, RUN, FORMAT_VERSION, fields, self.arrays() | noise)

    def __repr__(self) -> str:
        from .terminal import as_text

        return as_text(self._summary())


def load_run(folder: PathLike) -> Record:
    """A saved run: `fields` holds its settings, versions and the keys of `--json`; `arrays` its bulk data."""
    return load_record(folder, RUN, FORMAT_VERSION)


def versions() -> dict[str, str]:
    """Of Python, and of the packages that decide a result."""
    return {
        "python": platform.python_version(),
        "qagents": __version__,
        **{name: metadata.version(name) for name in RECORDED_PACKAGES},
    }


def provenance(backend: str) -> str:
    """Where draws came from, to end a sentence such as 'Each decision came from …'."""
    if backend == "exact":
        return "the closed form, with no circuit run"
    if backend.startswith("aer"):
        return "shots measured on Aer, a classical simulator"
    if backend.startswith("fake_"):
        return f"shots measured on {backend}, a classical simulation of that device's noise"
    return f"shots measured on {backend}"
