"""A user's file as text."""

from pathlib import Path

from ..errors import InputError
from ..storage import PathLike

MAX_FILE_BYTES = 50_000_000


def read_text(path: PathLike, *, max_bytes: int = MAX_FILE_BYTES) -> str:
    """UTF-8 text, without its byte-order mark, and with every line ending as a line feed."""
    file = Path(path)
    too_large = InputError(f"{path} is over the limit of {max_bytes:,} bytes. Use a smaller file.")
    not_text = InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: Save As, CSV UTF-8).")
    try:
        if file.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if file.stat().st_size > max_bytes:
            raise too_large
        with file.open(encoding="utf-8-sig") as stream:
            # A pipe has no size to check beforehand.
            text = stream.read(max_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check its name and folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise not_text from None
    if len(text) > max_bytes:
        raise too_large
    if "\0" in text:
        raise not_text
    return text
