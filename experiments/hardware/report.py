"""What any result gains when its shots came from hardware: its jobs, and how well the device did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.wording import counted
from qcircuits.hardware.executor import HardwareExecutor
from qcircuits.hardware.quality import SOURCES, Quality

from ..runs import Captioned, Item, Result, Section, Table
from . import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_OUTCOMES = 16
LABELS = dict(zip(SOURCES, ("Ideal", "Device model", "Hardware", "Uniform noise"), strict=True))
COLOURS = {"ideal": plotting.GREY, "device_model": plotting.ORANGE, "hardware": plotting.BLUE}


@dataclass(frozen=True)
class HardwareReport:
    """The jobs behind a result, and the quality of the circuits that they ran."""

    data: Mapping[str, Any]
    """The key `hardware` of `--json`."""
    circuits: Sequence[Quality]
    """The busiest first."""

    @classmethod
    def of(cls, result: Result, executors: Sequence[HardwareExecutor]) -> "HardwareReport":
        """The executors share one run, and have finished."""
        journal, tally = executors[0].hardware.journal, executors[0].tally
        assert journal is not None
        # Pools drop their invalid shots, and a result that counts shots says how many of them were invalid.
        if not tally.dropped and isinstance(invalid := getattr(result, "invalid", None), int):
            tally.dropped = invalid
        used = [job for each in executors for job in each.finished]
        jobs = [job for each in executors for job in journal.jobs if job.origin.call == each.call]
        circuits = [circuit for each in executors for circuit in each.quality]
        circuits.sort(key=lambda circuit: -circuit.shots)
        data = {
            "device": " and ".join(dict.fromkeys(job.device for job in used)),
            "plan": journal.setup.plan,
            "dynamical_decoupling": journal.setup.dynamical_decoupling,
            "twirling": journal.setup.twirling,
            "qpu_seconds": sum(job.seconds for job in jobs),
            "usage_is_final": not any(job.is_reserved for job in jobs),
            "invalid_share": sum(each.tally.dropped for each in executors)
            / sum(each.tally.shots for each in executors),
            "estimated_qpu_seconds": sum(job.plan.seconds for job in used),
            "jobs": [
                {"id": job.id, "state": job.state, "shots": job.plan.samples, "qpu_seconds": job.seconds}
                for job in jobs
            ],
            "circuits": [_circuit_data(circuit) for circuit in circuits],
        }
        return cls(data, circuits)

    def summary(self) -> Table:
        """The busiest circuit's scores, for the terminal."""
        data = self.data
        caption = (
            f"On {data['device']}: {counted(len(data['jobs']), 'job')}, "
            f"{'' if data['usage_is_final'] else 'at most '}{data['qpu_seconds']:,.1f} QPU seconds, "
            f"{data['invalid_share']:.2%} invalid shots. Its busiest circuit:"
        )
        return _scores(self.circuits[0], caption)

    def terms(self) -> dict[str, str]:
        """The words of the summary's caption, columns and rows."""
        return wording.TERMS | wording.SCORES

    def section(self) -> Section:
        """Every circuit's scores and distributions, and the jobs, for the report."""
        data = self.data
        items: list[Item] = [wording.finding(self.circuits[0]), *wording.EXPLANATION]
        for circuit in self.circuits:
            qubits, depth, gates = circuit.cost
            caption = (
                f"{circuit.name}: {qubits} qubits, depth {depth:,}, two-qubit gates {gates:,}, "
                f"copies {circuit.copies}, shots {circuit.shots:,}, bindings compared {circuit.bindings}"
            )
            items.append(_scores(circuit, caption))
            if circuit.remark:
                items.append(circuit.remark)
            if circuit.distributions:
                items.append(Captioned(_bars(circuit), wording.CAPTION))
        facts = [
            ("Device", data["device"]),
            ("Plan", data["plan"]),
            ("Invalid shots", f"{data['invalid_share']:.2%}"),
            ("Dynamical decoupling", data["dynamical_decoupling"]),
            ("Twirling", data["twirling"]),
            ("IBM's usage is final", data["usage_is_final"]),
            ("QPU seconds, estimated", data["estimated_qpu_seconds"]),
        ]
        rows = [list(job.values()) for job in data["jobs"]]
        jobs = Table(rows, ("Job", "State", "Shots", "QPU seconds"), "Jobs")
        return Section("Ideal, device model and hardware", [*items, wording.JOBS, jobs, Table(facts)])


def _circuit_data(circuit: Quality) -> dict[str, Any]:
    return {
        "name": circuit.name,
        "shots": circuit.shots,
        "copies": circuit.copies,
        **circuit.cost._asdict(),
        **{source: score._asdict() for source, score in circuit.scores.items()},
        **({"remark": circuit.remark} if circuit.remark else {}),
    }


def _scores(circuit: Quality, caption: str) -> Table:
    scores = [circuit.scores.get(source) for source in SOURCES]
    rows = [
        ["Fidelity", *(score and f"{score.fidelity:.4f}" for score in scores)],
        ["Impossible shots", *(score and f"{score.impossible:.2%}" for score in scores)],
    ]
    return Table(rows, ("", *LABELS.values()), caption)


def _bars(circuit: Quality) -> "Figure":
    shares = {source: circuit.distributions[source] for source in COLOURS if source in circuit.distributions}
    largest = np.max(list(shares.values()), axis=0)
    codes = np.sort(np.argsort(-largest, kind="stable")[:SHOWN_OUTCOMES])
    bits, width = len(largest).bit_length() - 1, 0.8 / len(shares)
    with plotting.figure(size=(7.0, 2.8)) as (canvas, axes):
        for place, (source, row) in enumerate(shares.items()):
            centres = np.arange(len(codes)) + (place - (len(shares) - 1) / 2) * width
            axes.bar(centres, row[codes], width, color=COLOURS[source], label=LABELS[source])
        names = [f"{code:0{bits}b}"[::-1] for code in codes]
        axes.set_xticks(range(len(codes)), names, rotation=90 if bits * len(codes) > 48 else 0)
        which = "outcome" if len(codes) == len(largest) else f"the {len(codes)} likeliest outcomes"
        binding = ", at the binding with the most shots" if circuit.bindings > 1 else ""
        axes.set(xlabel=f"{which} (bit 0 first){binding}", ylabel="probability")
        canvas.legend(loc="outside upper center", ncols=len(shares))
    return canvas
