"""A result as plain text."""

import io
import shutil
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from .content import Table

if TYPE_CHECKING:
    from .result import Result


def as_text(result: "Result") -> str:
    page = io.StringIO()
    width = min(shutil.get_terminal_size((110, 24)).columns, 130)
    console = Console(
        file=page, width=width, markup=False, emoji=False, color_system=None, force_jupyter=False
    )
    console.print(result.title)
    for line in result.read:
        console.print(f"Read {line}", soft_wrap=True)
    for table in result.all_tables():
        console.print()
        if table.caption:
            console.print(table.caption)
        console.print(_layout(table))
    console.print()
    console.print(result.origin)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _layout(table: Table) -> RichTable:
    layout = RichTable(box=box.SIMPLE_HEAD, show_header=bool(table.header), show_edge=False)
    rows = table.text_rows()
    for name in table.header or [""] * max(map(len, rows), default=0):
        layout.add_column(name, overflow="fold")
    for row in rows:
        layout.add_row(*row)
    return layout
