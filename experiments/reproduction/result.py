"""What `reproduce` returns, prints and saves."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from classical import plotting
from classical.checks import one_of
from classical.files import write_csv
from classical.statistics import Estimate

from ..runs import Captioned, Item, Result, Section, Table, provenance
from . import wording
from .catalogue import ENTRIES, PARTS
from .exhibit import SKIPPED, VERDICTS, Exhibit
from .findings import NOT_REPRODUCED, REPRODUCED, UNDECIDED, Finding

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from qiskit import QuantumCircuit

HEADER = ("Quantity", "Published", "Ours", "Verdict", "Why")
MARKS = {REPRODUCED: "✓ ", NOT_REPRODUCED: "✗ ", UNDECIDED: "? "}
COLOURS = (plotting.GREEN, plotting.SKY, plotting.ORANGE, plotting.RED, plotting.PINK, plotting.GREY)
MAX_DETAILED = 3


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReproduceResult(Result):
    """`exhibits` holds each table's or figure's findings, by its ID."""

    exhibits: Mapping[str, Exhibit]
    seconds: float

    @property
    def verdicts(self) -> dict[str, str]:
        """Each table's or figure's verdict, by its ID."""
        return {id: exhibit.verdict for id, exhibit in self.exhibits.items()}

    @property
    def title(self) -> str:
        """The heading, which says so if the run was quick."""
        caution = " (quick: fewer runs, so looser verdicts)" if self.settings["quick"] else ""
        return f"The papers, recomputed{caution}"

    @property
    def origin(self) -> str:
        """Where the circuits ran, and what is classical."""
        return (
            f"Where a method uses a circuit, its draws came from {provenance(self.settings['backend'])}. "
            "The learning, the dynamics, the critics and the graph algorithms are classical. "
            "± is a 95% interval. Numbers are those of Rajagopal's dissertation, and “graphs” marks "
            "Abouheaf and Gueaieb's paper."
        )

    def data(self) -> dict[str, Any]:
        """The count of each verdict, and every finding by ID."""
        items = {
            id: {
                "subject": ENTRIES[id].subject,
                "verdict": exhibit.verdict,
                "method": exhibit.method,
                "findings": [_record(finding) for finding in exhibit.findings],
            }
            for id, exhibit in self.exhibits.items()
        }
        return {"counts": self._counts(), "items": items, "seconds": self.seconds}

    def _counts(self) -> dict[str, int]:
        counts = Counter(self.verdicts.values())
        return {verdict: counts[verdict] for verdict in VERDICTS}

    def introduction(self) -> list[str]:
        """What is compared, and how much of it agrees."""
        is_quick, is_noisy = self.settings["quick"], self.noise is not None or self.hardware is not None
        return [
            wording.QUESTION,
            wording.finding(self._counts(), self.exhibits, is_quick=is_quick, is_noisy=is_noisy),
        ]

    def terms(self) -> dict[str, str]:
        """The verdicts, and the papers' words and symbols that these tables and figures use."""
        return wording.terms(self.exhibits)

    def tables(self) -> list[Table]:
        """The verdicts, and then all the findings of a few exhibits, or the failures of many."""
        exhibits = self.exhibits.items()
        overview = [(id, ENTRIES[id].subject, each.verdict, _tally(each)) for id, each in exhibits]
        tables = [Table(overview, ("ID", "Subject", "Verdict", "Findings that agree"))]
        failures = [
            (ENTRIES[id].label, *_cells(finding))
            for id, exhibit in exhibits
            for finding in exhibit.findings
            if finding.verdict in (NOT_REPRODUCED, UNDECIDED)
        ]
        if len(self.exhibits) <= MAX_DETAILED:
            tables += [_findings(each, ENTRIES[id].label) for id, each in exhibits if each.findings]
        elif failures:
            tables.append(Table(failures, ("Where", *HEADER[:4]), "What does not reproduce, or is undecided"))
        facts: list[tuple[str, object]] = [
            (name.capitalize(), count) for name, count in self._counts().items() if count
        ]
        reasons = {exhibit.method for exhibit in self.exhibits.values() if exhibit.verdict == SKIPPED}
        facts += [("Why skipped", reason) for reason in sorted(reasons)]
        facts += [("Seconds", round(self.seconds, 1)), ("Seed", str(self.settings["seed"]))]
        return [*tables, Table(facts)]

    def plot(self, id: str | None = None) -> "Figure":
        """Our version of the named or only figure. Otherwise, the verdicts of each part."""
        if id is None and len(self.exhibits) == 1:
            (id,) = self.exhibits
        if id is not None and (drawings := self.exhibits[one_of("id", id, self.exhibits)].drawings):
            return drawings[0].make()
        found = {part: [self.verdicts.get(entry.id) for entry in entries] for part, entries in PARTS.items()}
        found = {part: verdicts for part, verdicts in found.items() if any(verdicts)}
        with plotting.figure(size=(8, 1.4 + 0.4 * len(found))) as (canvas, axes):
            left = np.zeros(len(found))
            for verdict, colour in zip(VERDICTS, COLOURS, strict=True):
                if any(counts := [verdicts.count(verdict) for verdicts in found.values()]):
                    axes.barh(list(found), counts, left=left, color=colour, label=verdict)
                    left += counts
            axes.set(xlabel="tables and figures", ylim=(len(found) - 0.5, -0.5))
            axes.locator_params(axis="x", integer=True)
            canvas.legend(loc="outside right upper")
        return canvas

    def sections(self) -> list[Section]:
        """Each exhibit's method, findings and figures."""
        sections = []
        for id, exhibit in self.exhibits.items():
            items: list[Item] = [f"{exhibit.verdict.capitalize()}. {exhibit.method}"]
            if exhibit.findings and len(self.exhibits) > MAX_DETAILED:
                items.append(_findings(exhibit))
            # Each figure is closed as it is made, so that dozens of them are never open at once.
            items += [Captioned(_closed(make()), caption) for make, caption in exhibit.drawings]
            sections.append(Section(f"{ENTRIES[id].label}: {ENTRIES[id].subject}", items))
        return sections

    def logical_circuit(self) -> "QuantumCircuit | None":
        """The circuit of the first table or figure that has one."""
        circuits = (exhibit.circuit() for exhibit in self.exhibits.values() if exhibit.circuit)
        return next((circuit for circuit in circuits if circuit is not None), None)

    def save_extras(self, folder: Path) -> None:
        """Write `findings.csv`."""
        rows = [
            {"id": id, **_record(finding)} for id, each in self.exhibits.items() for finding in each.findings
        ]
        if rows:
            write_csv(folder / "findings.csv", list(rows[0]), (row.values() for row in rows))


def _tally(exhibit: Exhibit) -> str | None:
    agreeing = sum(finding.reproduced is True for finding in exhibit.judged)
    return f"{agreeing} of {len(exhibit.judged)}" if exhibit.judged else None


def _findings(exhibit: Exhibit, caption: str = "") -> Table:
    return Table([(*_cells(finding), finding.reason) for finding in exhibit.findings], HEADER, caption)


def _cells(finding: Finding) -> list[object]:
    """The quantity, the published value with every digit that was printed, ours, and the verdict."""
    published = f"{finding.published:.7g}" if isinstance(finding.published, float) else finding.published
    verdict = _unbroken(MARKS.get(finding.verdict, "") + finding.verdict)
    return [finding.quantity, published, _ours(finding), verdict]


def _unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def _ours(finding: Finding) -> object:
    """With no more digits than the margin supports."""
    if not isinstance(finding.ours, Estimate):
        return float(f"{finding.ours:.3g}") if isinstance(finding.ours, float) else finding.ours
    mean, margin = finding.ours
    if not 0 < margin < math.inf:
        return float(f"{mean:.4g}")
    decimals = max(0, 1 - math.floor(math.log10(margin)))
    return _unbroken(f"{mean:,.{decimals}f} ± {margin:,.{decimals}f}")


def _record(finding: Finding) -> dict[str, Any]:
    ours, margin = finding.ours if isinstance(finding.ours, Estimate) else (finding.ours, None)
    return {
        "quantity": finding.quantity,
        "published": finding.published,
        "ours": ours,
        "margin": margin,
        "verdict": finding.verdict,
        "as_printed": finding.as_printed,
        "reason": finding.reason,
    }


def _closed(canvas: "Figure") -> "Figure":
    from matplotlib import pyplot

    pyplot.close(canvas)
    return canvas
