"""A circuit as OpenQASM 3, as text or as a picture."""

import hashlib
import io
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qiskit import QuantumCircuit, QuantumRegister, qasm3

from classical.storage import PathLike, atomic_file, write_text

from .running.layout import layout_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MAX_PICTURE_GATES, MAX_TEXT_GATES = 400, 2_000
MAX_DRAWN_QUBITS = 50
MAX_EXPORT_BYTES = 200_000_000
QASM_START = b'OPENQASM 3.0;\ninclude "stdgates.inc";'
PICTURE_MARK = "A circuit drawn by qagents"
BINARY_STARTS = (b"\x89PNG", b"%PDF", b"\xff\xd8")


def qasm_text(circuit: QuantumCircuit) -> str:
    """The circuit as OpenQASM 3. One that is placed on a device ends with its layout, in comments."""
    text = str(qasm3.dumps(circuit))
    for moment, qubits in (layout_of(circuit) or {}).items():
        text += f"// {moment} layout, the physical qubit of each logical one: {qubits}\n"
    return text


def save_qasm(circuit: QuantumCircuit, path: PathLike) -> None:
    """Write the circuit as OpenQASM 3."""
    write_text(path, qasm_text(circuit))


def is_export(path: PathLike) -> bool:
    """Whether a file may be replaced: it is empty, or an export that shows no sign of editing."""
    if not Path(path).is_file() or Path(path).stat().st_size > MAX_EXPORT_BYTES:
        return False
    content = Path(path).read_bytes()
    if content.startswith(BINARY_STARTS):
        return PICTURE_MARK.encode() in content
    if content.startswith(QASM_START):
        # A user's oracle starts in the same way, but measures nothing. Any comment but a layout is a user's.
        return b"measure" in content and not re.search(rb"/\*|//(?! \w+ layout, the physical)", content)
    body, _, last_line = content.decode(errors="replace").rstrip("\n").rpartition("\n")
    return not content or last_line.strip("<!-> ") == _signature(body)


def _write_signed(path: PathLike, text: str, comment: str) -> None:
    """End the text with its checksum in a comment, by which an edited file or a user's own is told apart."""
    body = text.rstrip("\n")
    write_text(path, f"{body}\n{comment.format(_signature(body))}\n")


def _signature(body: str) -> str:
    return f"Written by qagents, checksum {hashlib.sha256(body.encode()).hexdigest()[:12]}"


def _on_used_qubits(routed: QuantumCircuit) -> QuantumCircuit:
    """Without the device's idle qubits. Each other one is named by its number, as `$12`."""
    gates = [gate for gate in routed.data if gate.name != "barrier"]
    used = sorted({routed.find_bit(qubit).index for gate in gates for qubit in gate.qubits})
    wires = {routed.qubits[index]: QuantumRegister(1, f"${index}") for index in used}
    narrow = QuantumCircuit(*wires.values(), routed.clbits, *routed.cregs)
    for gate in gates:
        narrow.append(gate.operation, [wires[qubit][0] for qubit in gate.qubits], gate.clbits)
    return narrow


def _opening(circuit: QuantumCircuit, most_gates: int) -> tuple[QuantumCircuit, str]:
    """As much of the circuit as a drawing can hold, with a caption if that is not all of it."""
    if circuit.layout is not None:
        circuit = _on_used_qubits(circuit)
    if circuit.num_qubits <= MAX_DRAWN_QUBITS:
        shown = circuit.copy_empty_like()
    else:
        shown = QuantumCircuit(MAX_DRAWN_QUBITS, min(circuit.num_clbits, MAX_DRAWN_QUBITS))
    for gate in circuit.data[:most_gates]:
        qubits, clbits = (
            [circuit.find_bit(bit).index for bit in bits] for bits in (gate.qubits, gate.clbits)
        )
        if max(qubits, default=0) >= shown.num_qubits or max(clbits, default=-1) >= shown.num_clbits:
            break
        shown.append(gate.operation, qubits, clbits)
    caption = f"The first {len(shown):,} of {len(circuit):,} operations" * (len(shown) < len(circuit))
    return shown, caption


def text_drawing(circuit: QuantumCircuit, width: int = 110) -> str:
    """A larger circuit than can be read is cut, and headed so."""
    shown, caption = _opening(circuit, MAX_TEXT_GATES)
    drawing = str(shown.draw("text", fold=width).single_string())
    return f"{caption}\n{drawing}" if caption else drawing


def picture(circuit: QuantumCircuit) -> "Figure":
    """A drawing of the circuit. A larger one than fits a picture is cut, and titled so."""
    shown, caption = _opening(circuit, MAX_PICTURE_GATES)
    shown.global_phase = 0
    canvas: Figure = shown.draw("mpl", fold=18, scale=0.8)
    if caption:
        canvas.suptitle(caption)
    return canvas


def save_drawing(circuit: QuantumCircuit, path: PathLike) -> None:
    """A picture if the file's ending names a picture format, or else text."""
    suffix = Path(path).suffix.lower()
    if suffix not in PICTURE_SUFFIXES:
        _write_signed(path, text_drawing(circuit), "{}")
        return
    if suffix == ".svg":
        picture(circuit).savefig(page := io.StringIO(), format="svg", bbox_inches="tight")
        _write_signed(path, page.getvalue(), "<!-- {} -->")
        return
    is_jpeg = suffix in (".jpg", ".jpeg")
    mark: Any = (
        {"pil_kwargs": {"comment": PICTURE_MARK}} if is_jpeg else {"metadata": {"Title": PICTURE_MARK}}
    )
    with atomic_file(path) as file:
        picture(circuit).savefig(file, format=suffix[1:], bbox_inches="tight", dpi=150, **mark)
