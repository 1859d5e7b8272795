import csv

import numpy as np
import pytest

from classical.files import write_csv


def written(path, *cells):
    write_csv(path, [f"c{k}" for k in range(len(cells))], [cells])
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1]


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-x", "@SUM(A1)", " =1", "007", "1e5", "1234567890123", "3-4", "MAR1", "TRUE"]
)
def test_text_that_a_spreadsheet_would_change_is_guarded(tmp_path, text):
    assert written(tmp_path / "t.csv", text) == [f"'{text}"]


def test_a_formula_after_another_separator_is_guarded(tmp_path):
    assert written(tmp_path / "t.csv", "a;=1", "a\t@b") == ["a;'=1", "a\t'@b"]


def test_ordinary_cells_are_unchanged(tmp_path):
    texts = ["Zoë O'Neil", "a-b@c.d", 'x, "y"\nz', "12345678", "maria1", "s007"]
    assert written(tmp_path / "t.csv", *texts) == texts
    assert written(tmp_path / "t.csv", -1, np.float64(-0.1), None, np.nan) == ["-1", "-0.1", "", ""]
    assert (tmp_path / "t.csv").read_bytes().startswith(b"c0,c1,c2,c3\r\n")


def test_a_failure_keeps_the_earlier_file(tmp_path):
    write_csv(tmp_path / "t.csv", ["a"], [[1]])
    with pytest.raises(ZeroDivisionError):
        write_csv(tmp_path / "t.csv", ["a"], ([1 / k] for k in (1, 0)))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"a\r\n1\r\n"]


def test_only_text_beyond_ascii_gets_a_byte_order_mark(tmp_path):
    write_csv(tmp_path / "plain.csv", ["student"], [["ada"]])
    write_csv(tmp_path / "accented.csv", ["student"], [["zoë"]])
    assert (tmp_path / "plain.csv").read_bytes().startswith(b"student")
    assert (tmp_path / "accented.csv").read_bytes().startswith(b"\xef\xbb\xbfstudent")
