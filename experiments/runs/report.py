"""A result as one self-contained HTML page."""

import base64
import io
import tempfile
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from matplotlib import pyplot
from matplotlib.animation import Animation, PillowWriter
from matplotlib.figure import Figure

from classical.storage import plain_data

from .content import Captioned, Code, Item, Section, Summary, Table

DOTS_PER_INCH = 130
CSS_PIXELS_PER_INCH = 96
LONGEST_SETTING = 300


def render(
    summary: Summary,
    introduction: Sequence[str],
    terms: Mapping[str, str],
    sections: Sequence[Section],
    settings: Mapping[str, Any],
    versions: Mapping[str, str],
) -> str:
    """The page, with its pictures inside. `versions` are the packages'."""
    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    rows = [(name, _setting_text(value)) for name, value in plain_data(settings).items()]
    return template.render(
        title=summary.title,
        origin=summary.origin,
        introduction=introduction,
        terms=terms,
        read=summary.read,
        summary=[_block(table, summary.title) for table in summary.tables],
        sections=[
            (section.title, [_block(item, section.title) for item in section.items]) for section in sections
        ],
        record=[
            _block(Table(rows, caption="Settings"), ""),
            _block(Table(list(versions.items()), caption="Versions"), ""),
        ],
    )


def _setting_text(value: Any) -> str | None:
    text = str(value)
    return None if value is None else text if len(text) <= LONGEST_SETTING else text[:LONGEST_SETTING] + " …"


def _block(item: Item, subject: str) -> dict[str, Any]:
    if isinstance(item, str):
        return {"kind": "text", "text": item}
    if isinstance(item, Captioned):
        return _block(item.picture, subject) | {"caption": item.caption}
    if isinstance(item, Code):
        return {"kind": "code", "text": item.text}
    if isinstance(item, Table):
        return {"kind": "table", "caption": item.caption, "header": item.header, "rows": item.text_rows()}
    if isinstance(item, Animation):
        return {"kind": "image", "alt": f"Animation: {subject}", "source": _animation_source(item)}
    if isinstance(item, Figure):
        return _image(item, f"Figure: {subject}")
    from qcircuits.export import picture

    return _image(picture(item), f"Circuit: {subject}")


def _image(canvas: Figure, alt: str) -> dict[str, Any]:
    file = io.BytesIO()
    canvas.savefig(file, format="png", dpi=DOTS_PER_INCH, facecolor="white")
    pyplot.close(canvas)
    width = round(canvas.get_figwidth() * CSS_PIXELS_PER_INCH)
    return {"kind": "image", "alt": alt, "width": width, "source": _data_address("png", file.getvalue())}


def _animation_source(animation: Any) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "animation.gif")
        animation.save(path, writer=PillowWriter(fps=round(1000 / animation.event_source.interval)), dpi=80)
        pyplot.close(animation._fig)
        return _data_address("gif", path.read_bytes())


def _data_address(image_format: str, content: bytes) -> str:
    return f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"
