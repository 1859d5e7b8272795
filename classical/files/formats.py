"""The format that a file declares by its first bytes or its suffix, read by that format's library."""

import contextlib
import csv
import io
import math
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..checks import Floats, finite_array
from ..errors import InputError
from ..storage import PathLike
from .text import MAX_FILE_BYTES, OPENERS, decode, read_bytes, refuse_oversize

MAX_NUMBERS = 10_000_000
UNREAD_SUFFIXES = re.compile(
    r"\.(xlsb?|ods|(geo)?json|km[lz]|gpx|shp|gpkg|dbf|parquet|feather|h5|pkl|pickle|rds|rdata|html?|zip|tar|tgz"
    r"|dot|gv|adjlist|graph|g6|gr|col|lgl|dl|r[bsu]a?|hb|scen|ply|arff)"
)
TSPLIB = re.compile(r"(.*\n){0,20}\s*DIMENSION\s*:")
UNREAD_BANNERS = {
    "an adjacency list": r"#.*\n# GMT ",
    "in Octave's text format": r"# Created by Octave",
    "JSON": r'\s*(\[\s*)?\{\s*"',
    "in the DOT language": r"\s*(strict )?(di)?graph\b[^\n\[]*\{",
}


class Array(NamedTuple):
    """A dense or sparse matrix, whose format numbers rows from `first`."""

    values: Any
    first: int
    origin: str

    def dense(self, path: PathLike) -> Floats:
        """The values as a two-dimensional array of finite numbers."""
        refuse_oversize(path, math.prod(self.values.shape), MAX_NUMBERS, "numbers")
        values = self.values.toarray() if hasattr(self.values, "toarray") else self.values
        return finite_array(str(path), values, ndim=2)


class Text(NamedTuple):
    """Text, with the separator of its cells if the format sets one."""

    text: str
    separator: str | None = None


def read_file(path: PathLike) -> Array | Text:
    """The array of a NumPy, MATLAB or Matrix Market file, a workbook's sheet as CSV, or plain text."""
    data, file = read_bytes(path), Path(str(path).lower())
    suffix = Path(file.stem).suffix if file.suffix in OPENERS else file.suffix
    if UNREAD_SUFFIXES.fullmatch(suffix):
        raise InputError(f"{path}: the format {suffix} is not read. Export it as CSV, with a header.")
    for name, banner, read in (
        ("NumPy", b"\x93NUMPY", _read_npy),
        ("MATLAB", rb"MATLAB \d\.\d MAT", _read_mat),
        (".npz or .xlsx", b"PK\x03\x04", _read_zip),
    ):
        if re.match(banner, data):
            with reading(path, name):
                return read(data, path)
    text = decode(data, path)
    if suffix == ".mtx" or re.match(r"\s*%+MatrixMarket", text, re.I):
        with reading(path, "Matrix Market"):
            return _read_matrix_market(text.strip().encode() + b"\n", path)
    for name, pattern in UNREAD_BANNERS.items():
        if re.match(pattern, text):
            raise InputError(f"{path} is {name}, which is not read. Export it as CSV, with a header.")
    return Text(text)


@contextlib.contextmanager
def reading(path: PathLike, name: str) -> Iterator[None]:
    """Libraries raise errors of every type on a damaged file. Each becomes an `InputError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path} is not valid {name}: {str(error).rstrip('.')}. Export it again.") from None


def _only(path: PathLike, kind: str, names: list[str]) -> str:
    if len(names) != 1:
        raise InputError(
            f"{path} holds {len(names)} {kind} ({', '.join(names)}). Save only one, with every wanted column."
        )
    return names[0]


def _check_npy(data: bytes, path: PathLike, kinds: str = "biuf") -> None:
    """Refuse a `.npy` file whose header shows a wrong type or too many numbers."""
    stream, npy = io.BytesIO(data), np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, kind = read_header(stream)
    if kind.kind not in kinds or kind.itemsize > 16:
        raise InputError(f"{path} holds the type {kind}. Save a plain array of real numbers.")
    refuse_oversize(path, math.prod(shape), MAX_NUMBERS, "numbers")


def _read_npy(data: bytes, path: PathLike) -> Array:
    _check_npy(data, path)
    return Array(np.load(io.BytesIO(data), allow_pickle=False), 0, "NumPy's array")


def _read_mat(data: bytes, path: PathLike) -> Array:
    from scipy.io import loadmat

    if data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{path} is in MATLAB's format 7.3, which is not read. Save it with '-v7'.")
    # After 128 bytes of header, each variable has a type, of which 15 is compressed, and a length.
    place, unpacked = 128, 0
    while place < len(data):
        kind, size = struct.unpack_from("<II" if data[126:128] == b"IM" else ">II", data, place)
        content, place = data[place + 8 : place + 8 + size], place + 8 + size
        unpacked += len(zlib.decompressobj().decompress(content, MAX_FILE_BYTES + 1)) if kind == 15 else size
        refuse_oversize(path, unpacked)
    found = {name: value for name, value in loadmat(io.BytesIO(data)).items() if not name.startswith("__")}
    if "Problem" in found:  # The SuiteSparse collection's structure.
        found = {"Problem.A": found["Problem"]["A"].item()}
    name = _only(path, "variables", [name for name in found if found[name].shape != (1, 1)] or [*found])
    if found[name].dtype.kind not in "biuf":
        raise InputError(f"{path}: {name} is not a matrix of real numbers. Save one, or use writetable.")
    return Array(found[name], 1, f"the variable {name}")


def _read_matrix_market(data: bytes, path: PathLike) -> Array:
    from scipy.io import mminfo, mmread

    *sizes, _, field, symmetry = mminfo(io.BytesIO(data))
    refuse_oversize(path, max(sizes), MAX_NUMBERS, "numbers")
    # SciPy stops at the first character that it does not expect, and would read 0,5 as 0.
    if field == "complex" or re.search(rb"(?m)^(?!%).*[,dD]", data):
        raise ValueError("it must hold real numbers, such as 0.5 or 5e-1")
    return Array(mmread(io.BytesIO(data)), 1, f"Matrix Market ({symmetry})")


def _read_zip(data: bytes, path: PathLike) -> Array | Text:
    archive = zipfile.ZipFile(io.BytesIO(data))
    refuse_oversize(path, sum(member.file_size for member in archive.infolist()))
    names = archive.namelist()
    if not all(name.endswith(".npy") for name in names):
        return _read_workbook(archive, data, path)
    if "format.npy" not in names:
        return _read_npy(archive.read(_only(path, "arrays", names)), path)
    from scipy.sparse import load_npz

    for name in names:
        _check_npy(archive.read(name), path, "SU" if name == "format.npy" else "biuf")
    matrix = load_npz(io.BytesIO(data))
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # SciPy would follow a damaged index out of its array.
    return Array(matrix, 0, "SciPy's sparse matrix")


def _read_workbook(archive: zipfile.ZipFile, data: bytes, path: PathLike) -> Text:
    import openpyxl

    # A program that writes formulas saves no value or 0 for them, and asks the spreadsheet to calculate.
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    formula = re.compile(rb"</f>" if is_stale else rb"</f>(?!\s*<v)")
    if any(formula.search(archive.read(name)) for name in archive.namelist() if "worksheets/" in name):
        raise InputError(
            f"{path} has formulas that were never calculated. Open and save it in a spreadsheet."
        )
    sheets, cells = {}, 0
    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # The stated size may be wrong.
        rows = []
        for row in sheet.values:
            cells += len(row) + 1
            refuse_oversize(path, cells, MAX_NUMBERS, "cells")
            rows.append(row)
        if any(cell not in (None, "") for row in rows for cell in row):
            sheets[sheet.title] = rows
    rows = sheets[_only(path, "sheets", [*sheets])]
    page, width = io.StringIO(), max(map(len, rows))
    for row in rows:
        csv.writer(page, lineterminator="\n").writerow([*row, *[None] * (width - len(row))])
        refuse_oversize(path, page.tell())
    return Text(page.getvalue(), ",")
