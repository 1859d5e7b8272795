"""A result as plain text."""

import contextlib
import io
import shutil
import sys
import unicodedata

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from .content import Summary, Table

# fmt: off
SPELLINGS = {
    "─": "-", "−": "-", "–": "-", "→": "->", "≤": "<=", "≥": ">=", "≈": "~", "±": "+-", "×": "x", "·": "*",
    "√": "sqrt", "∞": "inf", "†": "+", "⊗": "(x)", "⟩": ">", "⟨": "<", "§": "Sec. ", "’": "'",
    "✓": "+", "✗": "x", "○": "o", "★": "*", "←": "<-", "′": "'", "‖": "|", "∂": "d", "∇": "grad",
}
# fmt: on


def as_text(summary: Summary) -> str:
    """The title, what was read, the tables and the origin, in characters that can be printed here."""
    page = io.StringIO()
    width = min(shutil.get_terminal_size((110, 24)).columns, 130)
    console = Console(
        file=page, width=width, markup=False, emoji=False, color_system=None, force_jupyter=False
    )
    console.print(summary.title)
    for line in summary.read:
        console.print(f"Read {line}", soft_wrap=True)
    for table in summary.tables:
        console.print()
        if table.caption:
            console.print(table.caption)
        console.print(_layout(table))
    console.print()
    console.print(summary.origin)
    return printable("\n".join(line.rstrip() for line in page.getvalue().splitlines()))


def printable(text: str) -> str:
    """The text, with whatever standard output cannot encode spelled out: φ becomes phi in cp1252."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    with contextlib.suppress(UnicodeEncodeError):
        return text.encode(encoding).decode(encoding)
    spelled = "".join(sign if sign.encode(encoding, "ignore") else _spelled(sign) for sign in text)
    return spelled.encode(encoding, "backslashreplace").decode(encoding)


def _spelled(sign: str) -> str:
    name = unicodedata.name(sign, "")
    if name.startswith("GREEK"):
        letter = name.split()[-1].replace("LAMDA", "LAMBDA")
        return letter.capitalize() if "CAPITAL" in name else letter.lower()
    return SPELLINGS.get(sign) or unicodedata.normalize("NFKC", sign).replace("−", "-")


def _layout(table: Table) -> RichTable:
    layout = RichTable(box=box.SIMPLE_HEAD, show_header=bool(table.header), show_edge=False)
    rows = table.text_rows()
    for name in table.header or [""] * max(map(len, rows), default=0):
        layout.add_column(printable(name), overflow="fold")
    for row in rows:
        layout.add_row(*map(printable, row))
    return layout
