"""A user's file as bytes or text, within a limit on its size."""

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from ..errors import InputError
from ..storage import PathLike

MAX_FILE_BYTES = 50_000_000
OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def read_text(path: PathLike, *, max_bytes: int = MAX_FILE_BYTES) -> str:
    """The file's text, without a byte-order mark, and with every line ending as a line feed."""
    return decode(read_bytes(path, max_bytes), path)


def read_bytes(path: PathLike, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """The file's bytes, unpacked if its suffix says that it is compressed."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file's name must be text or a Path, not {type(path).__name__}.")
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path} is a folder. Give the name of a file.")
    try:
        with OPENERS.get(Path(path).suffix.lower(), open)(path, "rb") as stream:
            data: bytes = stream.read(max_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check its name and folder.") from None
    except (OSError, ValueError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    refuse_oversize(path, len(data), max_bytes)
    return data


def refuse_oversize(path: PathLike, size: int, limit: int = MAX_FILE_BYTES, unit: str = "bytes") -> None:
    """Raises `InputError` if the size is over the limit."""
    if size > limit:
        raise InputError(f"{path} is over the limit of {limit:,} {unit}, unpacked. Use a smaller file.")


def decode(data: bytes, path: PathLike) -> str:
    """UTF-8 or UTF-16 by a byte-order mark. Without one, UTF-8, or else Excel's Windows-1252."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise InputError(f"{path} is not text, nor another format that is read. Save it as UTF-8 text.")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
