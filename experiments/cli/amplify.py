from typing import TYPE_CHECKING, Annotated

import typer

from .options import BackendOption, SeedOption, ShotsOption, index_list

if TYPE_CHECKING:
    from ..runs import Result


def amplify(
    actions: Annotated[int, typer.Option(metavar="M", help="How many actions there are.")],
    marked: Annotated[
        list[str], typer.Option(metavar="I,J", help="The actions to amplify, counting from 0.")
    ],
    valid: Annotated[
        list[str] | None, typer.Option(metavar="I,J,K", help="The actions allowed. Default: all.")
    ] = None,
    probability: Annotated[
        float | None, typer.Option(metavar="P", help="The wanted total probability of the marked actions.")
    ] = None,
    phi1: Annotated[
        str | None, typer.Option(metavar="X", help="The oracle's phase in radians, such as 1.2 or pi.")
    ] = None,
    phi2: Annotated[str | None, typer.Option(metavar="Y", help="The diffusion's phase, in radians.")] = None,
    iterations: Annotated[int | None, typer.Option(metavar="L", help="With the phases. Default: 1.")] = None,
    circuit: Annotated[
        str, typer.Option(metavar="FORM", help="register (Eq. 44 itself) or flag (far shallower).")
    ] = "register",
    shots: ShotsOption = 4096,
    backend: BackendOption = "aer",
    seed: SeedOption = None,
) -> "Result":
    """Select an action with one Grover circuit."""
    from .. import amplification

    return amplification.amplify(
        actions,
        index_list("--marked", ",".join(marked)),
        valid=index_list("--valid", ",".join(valid)) if valid else None,
        probability=probability,
        phi1=phi1,
        phi2=phi2,
        iterations=iterations,
        circuit=circuit,
        shots=shots,
        backend=backend,
        seed=seed,
    )
