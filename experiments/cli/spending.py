"""The options that every command with a backend has for QPU time."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from classical.errors import InputError
from qcircuits.hardware import DEFAULT_BUDGET

from .options import DryRunOption, YesOption

if TYPE_CHECKING:
    from ..hardware import IBM, Quote


@dataclass(frozen=True)
class Spending:
    yes: YesOption = False
    dry_run: DryRunOption = False
    budget: Annotated[
        float, typer.Option(metavar="SECONDS", help="On hardware, the most QPU time that the run may use.")
    ] = DEFAULT_BUDGET
    instance: Annotated[
        str | None, typer.Option(metavar="NAME", help="IBM's instance. A paid one is used only if named.")
    ] = None
    dynamical_decoupling: Annotated[
        bool, typer.Option("--dynamical-decoupling", help="On hardware, protect idle qubits with pulses.")
    ] = False
    twirling: Annotated[
        bool, typer.Option("--twirling", help="On hardware, twirl two-qubit gates and measurements.")
    ] = False

    def hardware(self, device: str, out: Path | None) -> "IBM":
        from ..hardware import IBM

        return IBM(device, out=out, **asdict(self))

    def check_local(self, backend: str) -> None:
        """Refuse what would silently do nothing, and a mistyped device that a dry run would call free."""
        for option, is_on in (
            ("--dynamical-decoupling", self.dynamical_decoupling),
            ("--twirling", self.twirling),
        ):
            if is_on:
                raise InputError(f"{option} works on IBM hardware only, not on {backend}. Leave it out.")
        if self.dry_run and backend not in ("aer", "exact"):
            from qcircuits.running import Runner

            Runner(backend)


def show_free_run(backend: str, reason: str, *, as_json: bool) -> None:
    free = {"dry_run": True, "backend": backend, "jobs": 0, "shots": 0, "qpu_seconds": 0.0}
    print(json.dumps(free) if as_json else f"Dry run: {reason}, so this costs no QPU time.")


def show_quote(quote: "Quote", *, as_json: bool) -> None:
    obstacle = quote.obstacle()
    if as_json:
        refusal = obstacle and str(obstacle)
        print(json.dumps({"dry_run": True, "backend": quote.device, **asdict(quote), "refusal": refusal}))
    else:
        print(
            f"{quote}\n\nDry run: nothing was submitted."
            + (f" It would be refused. {obstacle}" if obstacle else "")
        )
