"""The one writer of CSV files, in which text stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from ..storage import PathLike, plain_data, write_text

# In many countries a spreadsheet also starts a new cell at a semicolon or a tab.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@＝＋－＠])")
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# Text that a spreadsheet would rewrite: 007, 1e5, a number too long to show, 3-4, MAR1, TRUE.
_REWRITTEN = re.compile(
    rf"true|false|0\d+|\d{{12,}}|[\d.]+e[+-]?\d+|\d+(?:[-/:]\d+)+|{_MONTH}[- ]?\d+|\d+[- ]?{_MONTH}",
    re.IGNORECASE,
)


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write atomically, as UTF-8. Excel needs a byte-order mark beyond ASCII, and only then gets one.

    Numbers keep every digit, and None, NaN and infinities are empty. Text that a spreadsheet would run or
    rewrite gets a leading apostrophe.
    """
    page = io.StringIO()
    writer = csv.writer(page)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    text = page.getvalue()
    write_text(path, text if text.isascii() else "\ufeff" + text)


def _cell(value: object) -> object:
    plain = plain_data(value)
    if plain is None or isinstance(plain, int | float):
        return plain
    text = str(plain)
    return f"'{text}" if _REWRITTEN.fullmatch(text) else _FORMULA.sub("'", text)
