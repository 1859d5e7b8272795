"""Maps of mazes, drawn or saved from a table."""

import contextlib

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classical.errors import InputError
from classical.tasks.maps import read_map

MAP = ["S..#", ".#..", "...G"]


@given(
    newline=st.sampled_from(["\n", "\r\n"]),
    separator=st.sampled_from(["", " ", ",", ";", "\t"]),
    prefix=st.sampled_from(["", "\ufeff", "\n\n", "My first maze\n", "\ufeffLevel 2: the garden\n\n"]),
    indent=st.sampled_from(["", "  "]),
    lower=st.booleans(),
)
def test_a_map_reads_the_same_however_it_is_saved(
    tmp_path_factory, newline, separator, prefix, indent, lower
):
    text = prefix + "".join(f"{indent}{separator.join(row)} \n" for row in MAP) + "\n"
    path = tmp_path_factory.mktemp("map") / "map.txt"
    path.write_bytes((text.lower() if lower else text).replace("\n", newline).encode())
    assert ["".join(row) for row in read_map(path)] == MAP


def test_spaces_and_empty_spreadsheet_cells_are_free():
    drawn = ["#####", "#S  #", "# # #", "#  G#", "#####"]
    assert read_map(drawn)[2].tolist() == list("#.#.#")
    assert ["".join(row) for row in read_map(["S,,,#", ",#,,", ",,,G"])] == MAP
    assert ["".join(row) for row in read_map([",,,,", *(",".join(row) + "," for row in MAP)])] == MAP


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("S  \n # \n  G\n", ["S..", ".#.", "..G"]),
        ("    S\n   # \n  G  \n", ["..S", ".#.", "G.."]),
        ("S  #\n    \n#  G\n", ["S..#", "....", "#..G"]),
        ("S\t\t#\n\t\t\n#\t\tG\n", ["S.#", "...", "#.G"]),
        (",0,1,2\n0,S,.,#\n1,.,.,G\n", ["S.#", "..G"]),
        ("0,1,2\nS,,#\n,,G\n", ["S.#", "..G"]),
        ('Maze no. 1\n"S.#"\n"..G"\n', ["S.#", "..G"]),
    ],
)
def test_no_free_cell_is_lost(text, cells):
    assert ["".join(row) for row in read_map(text.splitlines())] == cells


def test_blanks_that_may_be_spacing_are_refused():
    with pytest.raises(InputError, match="free cells or spacing"):
        read_map(["S #", "   ", "# G"])


@given(st.text('SG#. ,\t\n"01', max_size=20))
def test_any_text_gives_a_map_or_a_clear_error(text):
    with contextlib.suppress(InputError):
        assert {"S", "G"} <= set(read_map(text.splitlines()).ravel()) <= set("SG#.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#S.ab.#\n#.###.#\n#S...G#\n", "line 1: 'A' is no cell"),
        ("# S o x . #\n# S . . G #\n", "line 1: 'O' is no cell"),
        ("Sxoo\n#S G\n", "line 1: 'O' is no cell"),
        ("S 0 1\n1 0 G\n", "0 and 1"),
        ("type octile\nheight 1\nwidth 3\nmap\nS.G\n", "MovingAI"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_map(saved(text))


def test_a_map_from_r_loses_its_numbering(saved):
    text = '"","V1","V2"\n"1","S","#"\n"2",".","G"\n'
    assert read_map(saved(text)).tolist() == [["S", "#"], [".", "G"]]


def test_empty_cells_at_the_end_of_a_workbooks_row_are_free(tmp_path):
    book = openpyxl.Workbook()
    for row in (["S", "#"], ["#", None, "G"]):
        book.active.append(row)
    book.save(path := tmp_path / "map.xlsx")
    assert ["".join(row) for row in read_map(path)] == ["S#.", "#.G"]
