"""Workbooks and arrays, and the limits on what they unpack to."""

import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from classical.errors import InputError
from classical.files import read_graph, read_matrix, read_points
from classical.tasks.maps import read_map


def test_a_workbook_has_one_filled_sheet_and_may_hold_a_map(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["S", None, "#"])
    book.active.append(["#", None, "G"])
    spare = book.create_sheet("spare")
    book.save(path := tmp_path / "book.xlsx")
    assert ["".join(row) for row in read_map(path)] == ["S.#", "#.G"]
    spare.append([1, 2])
    book.save(path)
    with pytest.raises(InputError, match=r"2 sheets \(Sheet, spare\)"):
        read_points(path)


def test_pickles_and_several_variables_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1, None]]))
    with pytest.raises(InputError, match="type object"):
        read_points(tmp_path / "a.npy")
    savemat(tmp_path / "a.mat", {"x": [1, 2], "y": [3, 4]})
    with pytest.raises(InputError, match=r"2 variables \(x, y\)"):
        read_points(tmp_path / "a.mat")


def test_limits_hold_for_what_a_small_file_unpacks_to(saved, tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**10, 2)}
    )
    savemat(tmp_path / "a.mat", {"P": np.zeros((3_200_000, 2))}, do_compression=True)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(51_000_000))
    market = "%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n1 1 1\n"
    for read, path in (
        (read_points, saved(header.getvalue(), "a.npy")),
        (read_points, tmp_path / "a.mat"),
        (read_points, tmp_path / "a.xlsx"),
        (read_points, saved(gzip.compress(b"1,2\n" * 13_000_000, 1), "a.csv.gz")),
        (read_matrix, saved(market.format(100_000, 1), "a.mtx")),
        (read_graph, saved(market.format(2, 10**11), "b.mtx")),
        (read_graph, saved(market.format(2_000_000, 1), "c.mtx")),
        (read_graph, saved("*Vertices 9999999999\n*Edges\n1 2\n", "a.net")),
    ):
        with pytest.raises(InputError, match="over the limit"):
            read(path)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.xlsx", "a.csv.gz"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    path, values = tmp_path / name, np.random.default_rng(0).random((50, 2))
    writers = {
        ".npy": np.save,
        ".npz": np.savez,
        ".gz": np.savetxt,
        ".mat": lambda p, v: savemat(p, {"P": v}),
    }
    writers.get(path.suffix, lambda p, _: openpyxl.Workbook().save(p))(path, values)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=name):
        read_points(path)


def test_a_hidden_sheet_is_left_out(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([3, 4])
    book.create_sheet("lists").append([1, 2])
    book["lists"].sheet_state = "hidden"
    book.save(path := tmp_path / "book.xlsx")
    assert read_points(path).tolist() == [[3, 4]]


def test_a_formula_gives_its_value_once_that_is_calculated(tmp_path):
    pd.DataFrame({"x": [1.5, "=A2+1"], "y": [2.5, "=B2+1"]}).to_excel(
        path := tmp_path / "a.xlsx", index=False
    )
    with pytest.raises(InputError, match="never calculated"):
        read_points(path)
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as after:
        for name in before.namelist():
            text = before.read(name).decode().replace('fullCalcOnLoad="1"', "")
            after.writestr(name, re.sub(r"</f><v ?(/|>0?</v)>", "</f><v>7</v>", text))
    assert read_points(tmp_path / "b.xlsx").tolist() == [[1.5, 2.5], [7, 7]]


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.dia_array])
def test_scipys_sparse_matrices_are_read(tmp_path, form):
    sparse.save_npz(path := tmp_path / "a.npz", form([[0, 0.5], [0.25, 0]]))
    assert read_matrix(path).tolist() == [[0, 0.5], [0.25, 0]]
    assert set(read_graph(path, rows="sources").edges(data="weight")) == {(0, 1, 0.5), (1, 0, 0.25)}
