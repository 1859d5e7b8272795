"""A result as HTML: one self-contained page, or the output of a notebook's cell."""

import functools
import re
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2

from classical.storage import plain_data

from .content import Code, Item, Section, Summary, Table, Terms
from .images import images_of

LONGEST_SETTING = 300
SHORT_CELL, LONG_CELL = 18, 40
"""In letters. A short cell never wraps, and a long one keeps a width of `LONG_CELL_WIDTH`."""
LONG_CELL_WIDTH, PHONE_LETTERS = 22, 48
MAX_STACKED_ROWS = 20


def page(
    summary: Summary,
    opening: Sequence[Item],
    sections: Sequence[Section],
    settings: Mapping[str, Any],
    versions: Mapping[str, str],
) -> str:
    """The report, with its pictures inside. `versions` are the packages'."""
    rows = [(name, _setting_text(value)) for name, value in plain_data(settings).items()]
    record = [Table(rows, caption="Settings"), Table(list(versions.items()), caption="Versions")]
    return str(
        _macros().page(
            summary,
            _blocks(opening),
            [(section.title, _blocks(section.items, section.title)) for section in sections],
            _blocks(record),
        )
    )


def cell(summary: Summary, items: Sequence[Item], explanation: Sequence[Item]) -> str:
    """A fragment for a notebook, whose styles reach nothing outside it. A click opens the explanation."""
    return str(_macros().cell(summary, _blocks(items, summary.title, for_phones=False), _blocks(explanation)))


@functools.cache
def _macros() -> Any:
    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return (
        jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source).module
    )


def _setting_text(value: Any) -> str | None:
    text = str(value)
    return None if value is None else text if len(text) <= LONGEST_SETTING else text[:LONGEST_SETTING] + " …"


def _table_block(table: Table) -> dict[str, Any]:
    rows = table.text_rows()
    is_stacked = len(rows) <= MAX_STACKED_ROWS and _least_width(table.header, rows) > PHONE_LETTERS
    shown = {"caption": table.caption, "header": table.header, "rows": rows, "is_stacked": is_stacked}
    return {"kind": "table", "short": SHORT_CELL, "long": LONG_CELL, **shown}


def _least_width(header: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """Of the headed columns in letters, with the gaps between them, once all that may wrap has wrapped."""

    def longest_word(text: str) -> int:
        return max(map(len, text.split()), default=0)

    def width(cell: str) -> int:
        if len(cell) <= SHORT_CELL:
            return len(cell)
        return max(longest_word(cell), LONG_CELL_WIDTH if len(cell) > LONG_CELL else 0)

    columns = zip(header, *rows, strict=False)
    return sum(max([longest_word(heading), *map(width, cells)]) + 1 for heading, *cells in columns) - 1


def _blocks(items: Sequence[Item], subject: str = "", *, for_phones: bool = True) -> list[dict[str, Any]]:
    def block(item: Item) -> dict[str, Any]:
        if isinstance(item, str):
            return {"kind": "text", "text": item}
        if isinstance(item, Code):
            return {"kind": "code", "parts": re.split(r"(\s+)", item.text)}
        if isinstance(item, Table):
            return _table_block(item)
        if isinstance(item, Terms):
            return {"kind": "terms", "meanings": item.meanings}
        picture, caption = item
        images = images_of(picture, for_phones=for_phones)
        return {"kind": "picture", "images": images, "alt": f"{images.kind}: {subject}", "caption": caption}

    return list(map(block, items))
