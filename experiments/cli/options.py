"""Options that several commands share."""

from typing import Annotated

import typer

from classical.errors import InputError

BackendOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="aer, exact (the closed form), a device model such as fake_kingston, "
        "or IBM hardware: ibm (the best device by cost and queue) or ibm_NAME.",
    ),
]
SeedOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="Same seed, same result. Without it, one is drawn and recorded."),
]
ShotsOption = Annotated[int, typer.Option(metavar="N", help="Samples of the circuit, for each estimate.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Spend QPU time without asking.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the cost in QPU time, and stop.")]


def index_list(option: str, text: str) -> list[int]:
    """The numbers of an option such as `--marked 0,3`."""
    try:
        return [int(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{option} must list whole numbers, such as 0,3, not {text!r}.") from None
