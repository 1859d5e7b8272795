"""A circuit as OpenQASM 3, as text or as a picture."""

from pathlib import Path
from typing import TYPE_CHECKING

from qiskit import QuantumCircuit, qasm3

from classical.storage import PathLike, atomic_file, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MAX_PICTURE_GATES = 400


def save_qasm(circuit: QuantumCircuit, path: PathLike) -> None:
    write_text(path, qasm3.dumps(circuit))


def text_drawing(circuit: QuantumCircuit, width: int = 110) -> str:
    return str(circuit.draw("text", fold=width).single_string())


def picture(circuit: QuantumCircuit) -> "Figure":
    """A drawing of the circuit. A longer one than fits a picture is cut, and titled so."""
    shown = circuit.copy_empty_like()
    for gate in circuit.data[:MAX_PICTURE_GATES]:
        shown.append(gate)
    shown.global_phase = 0
    canvas: Figure = shown.draw("mpl", fold=18, scale=0.8)
    if len(shown) < len(circuit):
        canvas.suptitle(f"The first {len(shown)} of {len(circuit):,} operations")
    return canvas


def save_drawing(circuit: QuantumCircuit, path: PathLike) -> None:
    """A picture if the file's ending names a picture format, or else text."""
    suffix = Path(path).suffix.lower()
    if suffix not in PICTURE_SUFFIXES:
        write_text(path, text_drawing(circuit) + "\n")
        return
    with atomic_file(path) as file:
        picture(circuit).savefig(file, format=suffix[1:], bbox_inches="tight", dpi=150)
