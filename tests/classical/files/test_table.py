"""Separators, titles, headers and numbers read alike however a table is saved."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from classical.errors import InputError
from classical.files import read_matrix, read_points

POINTS = [[1.5, -2], [3, 4.25], [0.5, 7]]


tables = arrays(float, st.tuples(st.integers(1, 6), st.integers(2, 3)), elements=st.floats(-1e6, 1e6))


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n3,4.25\n0.5,7",
        "\ufeffX,Y\r\n1.5,-2\r\n\r\n3,4.25\r\n,\r\n0.5,7\r\n",
        "sep=;\nx;y;;\n1,5;\u22122;;\n3;4,25;;\n0,5;7;;\n",
        "x\ty\n1,5\t-2\n3\t4,25\n0,5\t7\n",
        '"x","y"\n"1,5","-2"\n"3","4,25"\n"0,5","7"\n',
        "1,5 -2\n3 4,25\n0,5 7\n",
        "  1.5   -2\n  3    4.25\n  .5   7.\n",
        "1.5, -2\n3, 4.25\n0.5, 7\n",
        "Agents, first trial\nExported 2025-03-01\n\nx,y\n1.5,-2\n3,4.25\n0.5,7\n",
        "Starting points of all agents\n1.5 -2\n3 4.25\n0.5 7\n",
        "Agents,\n1.5,-2\n3,4.25\n0.5,7\n",
        ",,\n,x,y\n,1.5,-2\n,3,4.25\n,0.5,7\n",
        "id,Y (m),name,X (m),mass\n7,-2,Zoë,1.5,1\n8,4.25,B 2,3,\n9,7,,0.5,1\n",
        "Agent positions\n1.5 -2\n3 4.25\n0.5 7\n",
        "A,1.5,-2\nB,3,4.25\nC,0.5,7\n",
        "id,east,north\n1,1.5,-2\n2,3,4.25\n3,0.5,7\n",
        ",x,y\n0,1.5,-2.0\n1,3.0,4.25\n2,0.5,7.0\n",
        ",Unnamed: 0,0,1\n0,0,1.5,-2.0\n1,1,3.0,4.25\n2,2,0.5,7.0\n",
        ",0,1\n4,1.5,-2.0\n2,3.0,4.25\n9,0.5,7.0\n",
        "# Trial 3\n# y x\n-2e+00 1.5e+00\n4.25e+00 3e+00\n7e+00 5e-01\n# end\n",
        "start_y,start_x,mass\n-2,1.5,1\n4.25,3,1\n7,0.5,1\n",
        "Y km;X km\n-2;1,5\n4,25;3\n7;0,5\n",
        "goalY,goalX\n-2,1.5\n4.25,3\n7,0.5\n",
        "agent_id,east,north\n7,1.5,-2\n8,3,4.25\n3,0.5,7\n",
        "Robot No.,east,north\n7,1.5,-2\n8,3,4.25\n3,0.5,7\n",
        "# id, x, y\n0 1.5 -2\n1 3 4.25\n2 0.5 7\n",
    ],
)
def test_points_are_read_as_people_save_them(saved, text):
    assert read_points(saved(text)).tolist() == POINTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of data"),
        ("x,y\n", "no rows of data"),
        ("x,y\n1,2\n3,\n", "line 3, column 2 (y) is empty"),
        ("x,y\n1,2\n\nNaN,4\n", "line 4, column 1 (x) holds 'NaN'"),
        ("nan,nan\n1,2\n3,4\n", "line 1, column 1"),
        ("#N/A,#N/A\n1,2\n3,4\n", "line 1, column 1"),
        ("1,two\n1,2\n3,4\n", "line 1, column 2"),
        ("1.o,2.o\n1,2\n3,4\n", "line 1, column 1"),
        ("5\n1,2\n3,4\n", "line 1, column 2 is empty"),
        (",5\n1,2\n3,4\n", "line 1, column 1 is empty"),
        ("1,2\nx,y\n3,4\n5,6\n", "line 2, column 1"),
        ("1,,2\n3,,4\n5,1,1\n", "line 1, column 2 is empty"),
        ("1_0,2\n3,4\n", "'1_0'"),
        ("0,1\n3,4\n5,6\n", "column numbers that pandas writes"),
        ("0,1\n1.5,-2.0\n3.0,4.25\n", "column numbers that pandas writes"),
        ("0,1\n2.5,3\n4,5.5\n", "column numbers that pandas writes"),
        ("site,0,1\nB,2,3\n", "column numbers that pandas writes"),
        ("0,1\n0.866025404,-0.5\n-0.866025404,-0.5\n", "column numbers that pandas writes"),
        ("start_x,start_y,end_x,end_y\n1,2,3,4\n", "more than one point"),
        ("0,0.5,1.5\n1,2.5,3.5\n2,1.0,1.0\n", "may be an index"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "If the commas are decimal"),
        ("x\n1,5\n3,5\n", "If the commas are decimal"),
        ("x y\n1 5 6\n2 7 8\n", "3 cells, but the header names 2"),
        ("x\ty\n1,234\t5\n", "may be 1234 or 1.234"),
        ("Agent positions\n1 2\n3 4\n", "may be a title"),
        ("x,z\n1,2\n", "none is named y"),
        ("x,X,y\n1,2,3\n", "2 columns named x"),
        ("name,x,y\nA,1,2\nB,1,2\nTotal,2,4\n", "line 4 is a summary"),
        ('x,y,name\n1,2,"A\n3,4,B\n5,6,C\n', "line 2: a quote is never closed"),
    ],
)
def test_doubtful_points_are_refused_with_the_cause(saved, text, message):
    with pytest.raises(InputError, match=r"input\.csv") as error:
        read_points(saved(text))
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n0,1\n2,3\n", [[0, 1], [2, 3]]),
        ("0,0\n1,0\n2,0\n", [[0, 0], [1, 0], [2, 0]]),
        ("x;y\n1,234;1.234,5\n", [[1.234, 1234.5]]),
        ('x,y\n"1,234",0.5\n', [[1234, 0.5]]),
        ("x\n1\n2\n", [[1], [2]]),
        ("3,4", [[3, 4]]),
    ],
)
def test_no_point_is_lost_or_changed(saved, text, expected):
    assert read_points(saved(text)).tolist() == expected


@given(
    tables,
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), (" ", ".")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.fixed_dictionaries({name: st.booleans() for name in ("bom", "title", "header", "index", "gaps")}),
)
def test_any_way_of_saving_gives_the_same_points(saved, points, marks, ending, quoting, has):
    separator, decimal = marks
    rows = [[repr(value).replace(".", decimal) for value in point] for point in points.tolist()]
    if has["header"]:
        rows = [list("XYZ"[: points.shape[1]]), *rows]
        if has["index"] and separator != " ":
            rows = [[number - 1 if number else "", *row] for number, row in enumerate(rows)]
    if has["gaps"]:
        rows = [part for row in rows for part in (row, [])]
    text = io.StringIO("\ufeff" * has["bom"] + f"Positions{ending}" * has["title"], newline="")
    text.seek(0, io.SEEK_END)
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(rows)
    assert np.array_equal(read_points(saved(text.getvalue())), points)


@given(tables, st.sampled_from([" ", ",", "\t"]), st.sampled_from(["", "Made by a script"]))
def test_savetxt_round_trips(saved, matrix, delimiter, header):
    path = saved("")
    np.savetxt(path, matrix, delimiter=delimiter, header=header)
    assert np.array_equal(read_matrix(path), matrix)


@given(tables, st.sampled_from(["", "nan", "inf", "#N/A", "oops", "1..2"]), st.data())
def test_a_bad_cell_is_never_passed_over(saved, points, bad, data):
    rows = [list(map(repr, point)) for point in points.tolist() * 2]
    row = data.draw(st.integers(0, len(rows) - 1))
    rows[row][data.draw(st.integers(0, points.shape[1] - 1))] = bad
    with pytest.raises(InputError, match=f"line {row + 1}"):
        read_points(saved("\n".join(map(",".join, rows))))


@given(st.text('01.,;\t "#\nxy-e', max_size=30))
def test_any_text_gives_finite_points_or_a_clear_error(saved, text):
    try:
        points = read_points(saved(text))
    except InputError:
        return
    assert points.ndim == 2
    assert points.size
    assert np.isfinite(points).all()


@pytest.mark.parametrize("heading", ["y,x", "y;x", "y\tx", "# y x", "Y (m), X (m)"])
@pytest.mark.parametrize("separator", [" ", ",", "\t", ";"])
def test_a_header_counts_whatever_its_separator(saved, heading, separator):
    assert read_points(saved(f"{heading}\n2{separator}1\n4{separator}3\n")).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(1.5, 2.5)\n(3, 4)\n", "brackets"),
        ("[[0.5 0.5]\n [0.3 0.7]]\n", "brackets"),
        ("     [,1] [,2]\n[1,] 1.5 2.5\n[2,] 3 4\n", "brackets"),
        ("P = [0.5 0.2; 0.1 0.3];\n", "brackets"),
        ("1.5,2.5 # home\n3,4\n", "ends in a comment"),
        ("   1.0e-03 *\n\n 0.1 0.2\n 0.3 0.4\n", "common factor"),
        ("x,y,z\n1,2,\n3,4,\n", "delete the column"),
        ("x y\n7 10 20\n2 35 7\n", "with id first"),
        ("# x y\n7 10 20\n2 35 7\n", "with id first"),
    ],
)
def test_another_layout_is_named_as_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_points(saved(text))
