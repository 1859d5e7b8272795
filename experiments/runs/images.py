"""Figures, animations and circuits as images that a page holds inside itself."""

import base64
import io
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib import pyplot
from matplotlib.animation import Animation, PillowWriter
from matplotlib.figure import Figure
from PIL import Image as Pixels

from .content import Picture
from .narrow import WIDTH, narrowed

DOTS_PER_INCH, PHONE_DOTS_PER_INCH, ANIMATION_DOTS_PER_INCH = 130, 190, 110
CSS_PIXELS_PER_INCH = 96


class Image(NamedTuple):
    """A `data:` address, and the image's width in CSS pixels."""

    address: str
    width: int


class Images(NamedTuple):
    """One picture. `kind` is Figure, Animation or Circuit, and a figure has a second layout for phones."""

    kind: str
    wide: Image
    narrow: Image | None = None


def images_of(picture: Picture, *, for_phones: bool) -> Images:
    """Draw the picture, and close its figure, which a notebook would otherwise show again."""
    if isinstance(picture, Animation):
        return Images("Animation", _gif(picture))
    if not isinstance(picture, Figure):
        from qcircuits import export

        return Images("Circuit", _png(export.picture(picture), DOTS_PER_INCH, bbox_inches="tight"))
    pyplot.close(picture)
    is_too_wide = for_phones and picture.get_figwidth() > WIDTH
    narrow = _png(narrowed(picture), PHONE_DOTS_PER_INCH) if is_too_wide else None
    return Images("Figure", _png(picture, DOTS_PER_INCH), narrow)


def _png(canvas: Figure, dots_per_inch: int, **saving: Any) -> Image:
    drawn, packed = io.BytesIO(), io.BytesIO()
    canvas.savefig(
        drawn, format="png", dpi=dots_per_inch, facecolor="white", pil_kwargs={"compress_level": 0}, **saving
    )
    pyplot.close(canvas)
    # A palette of 256 colours takes a third of the bytes.
    Pixels.open(drawn).convert("RGB").quantize(method=Pixels.Quantize.MAXCOVERAGE).save(packed, "png")
    return _image("png", packed.getvalue(), dots_per_inch)


def _gif(animation: Any) -> Image:
    writer = PillowWriter(fps=round(1000 / animation.event_source.interval))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "animation.gif")
        animation.save(path, writer=writer, dpi=ANIMATION_DOTS_PER_INCH)
        pyplot.close(animation._fig)
        return _image("gif", path.read_bytes(), ANIMATION_DOTS_PER_INCH)


def _image(image_format: str, content: bytes, dots_per_inch: int) -> Image:
    address = f"data:image/{image_format};base64,{base64.b64encode(content).decode()}"
    return Image(address, round(Pixels.open(io.BytesIO(content)).width * CSS_PIXELS_PER_INCH / dots_per_inch))
