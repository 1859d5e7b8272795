"""A result as HTML: one self-contained page, or the output of a notebook's cell."""

import functools
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import jinja2

from classical.storage import plain_data

from .content import Code, Item, Section, Summary, Table, Terms
from .images import images_of

LONGEST_SETTING = 300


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


def cell(summary: Summary, items: Sequence[Item]) -> str:
    """A fragment for a notebook, whose styles reach nothing outside it."""
    return str(_macros().cell(summary, _blocks(items, summary.title, for_phones=False)))


@functools.cache
def _macros() -> Any:
    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return (
        jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source).module
    )


def _setting_text(value: Any) -> str | None:
    text = str(value)
    return None if value is None else text if len(text) <= LONGEST_SETTING else text[:LONGEST_SETTING] + " …"


def _blocks(items: Sequence[Item], subject: str = "", *, for_phones: bool = True) -> list[dict[str, Any]]:
    def block(item: Item) -> dict[str, Any]:
        if isinstance(item, str):
            return {"kind": "text", "text": item}
        if isinstance(item, Code):
            return {"kind": "code", "text": item.text}
        if isinstance(item, Table):
            return {"kind": "table", "caption": item.caption, "header": item.header, "rows": item.text_rows()}
        if isinstance(item, Terms):
            return {"kind": "terms", "meanings": item.meanings}
        picture, caption = item
        images = images_of(picture, for_phones=for_phones)
        return {"kind": "picture", "images": images, "alt": f"{images.kind}: {subject}", "caption": caption}

    return list(map(block, items))
