"""Which columns of a file are coordinates."""

import numpy as np
import pytest

from classical.errors import InputError
from classical.files import read_layout, read_points

POINTS = [[2, 5], [8, -1], [3, 9]]


TSPLIB = "NAME: t\nDIMENSION: 3\nEDGE_WEIGHT_TYPE : {}\nNODE_COORD_SECTION\n1 2 5\n2 8 -1\n3 3 9\n"


@pytest.mark.parametrize(
    "text",
    [
        '"u" "v"\n"1" 2 5\n"2" 8 -1\n"3" 3 9\n',
        '"y"\t"x"\n"a"\t5\t2\n"b"\t-1\t8\n"c"\t9\t3\n',
        '"1" 2 5\n"2" 8 -1\n"3" 3 9\n',
        "y x\nAda 5 2\nBo -1 8\nCy 9 3\n",
        "% bases\n% y x\n5 2\n-1 8\n% last\n9 3\n",
        "# columns: y (m) x (m)\n5 2\n-1 8\n9 3\n",
        "name,x,y\nAda,2,5\n# Di,0,0\n#2,8,-1\nCy,3,9\n",
        "OBJECTID,POINT_Y,POINT_X,area\n4,5,2,0.5\n5,-1,8,1.5\n6,9,3,1\n",
        "X,zone,Easting,Northing\n1,32,2,5\n2,32,8,-1\n3,32,3,9\n",
        "vel_x,vel_y,pos_x,pos_y\n0,0,2,5\n0,0,8,-1\n0,0,3,9\n",
        "northing,easting\n5,2\n-1,8\n9,3\n",
        "ycoord,xcoord\n5,2\n-1,8\n9,3\n",
        TSPLIB.format("EUC_2D"),
        TSPLIB.format("EUC_2D") + "DEMAND_SECTION\n1 4\n2 4\n3 4\nEOF\n",
    ],
)
def test_points(saved, text):
    assert read_points(saved(text)).tolist() == POINTS


@pytest.mark.parametrize("name", ["z", "Altitude (m)", "elev", "height_m"])
def test_a_height_is_the_third_coordinate(saved, name):
    assert read_points(saved(f"{name},x,y\n7,1,2\n")).tolist() == [[1, 2, 7]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,depth\n1,2,3\n", "depth may be a coordinate"),
        ("plate,u,v\n17,1,4\n52,4,-3\n", "not all of them may be coordinates"),
        ("1 2 5\n2 8 -1\n3 3 9\n", "may be an index"),
        ("V1,V2,V3\n17,2.5,5.5\n4,8.5,-1\n", "may be an index"),
        ("u v\n4 2 5\n9 8 -1\n7 3 9\n", "3 cells, but the header names 2"),
        ("#red,2,5\nblue,8,-1\n", "line 1 may be a comment or a row"),
        ("id,x,y\n1,2,5\n#2,8,-1\n", "line 3 may be a comment or a row"),
        ("# tag u v\n17 2 5\n52 8 -1\n", "may be an index"),
        ("2.5,5.5,1\n8.5,0.5,2\n", "last column of numbers may be an index"),
        ("row,col\n2,5\n8,1\n", "of ids or of coordinates"),
        ("Ada,tbd,tbd\nBo,8,-1\nCy,3,9\n", "line 1, column 2"),
        ("New York City 2 5\nOslo 8 -1\nRome 3 9\n", "line 1"),
        (",0,1,2\nx,2,8,3\ny,5,-1,9\n", "a row for each coordinate"),
        ("x;y\n2.500;1.250\n", "may be 2.5 or 2500"),
        ("x\ty\n2.500\t750\n", "may be 2.5 or 2500"),
        ('WKT,area,people\n"POINT (2 5)",1.5,3\n', "not read as places"),
        ("lat,lon\n50,8\n", "no plane"),
        ("x (°),y (°)\n8,50\n", "no plane"),
        (TSPLIB.format("GEO"), "TSPLIB without points in a plane"),
        ('{"type": "FeatureCollection"}', "is JSON"),
        ('<?xml version="1.0"?>\n<kml/>', "is XML"),
        ("x,y,name\n" + "1,2,a\n" * 200 + '1,2,"b\n3,4,c\n', "line 202: a quote is never closed"),
        ("x,y\n" + "1,2\n" * 200 + "1,2,3\n", "line 202 has 3 cells"),
        ("x,y\n" + "1,2\n" * 200 + "1,nan\n", "line 202, column 2"),
        ("time,px,py\n0.5,1.5,2\n1.5,3,4.5\n", "not all of them"),
        ("PC1,PC2,score\n1.5,2,0.5\n3,4.5,0.5\n", "not all of them"),
        ("UMAP_1,UMAP_2,cluster\n1.5,2,1\n3,4.5,1\n", "not all of them"),
        ("x,y,width,height\n1,2,3,4\n", "height may be a coordinate"),
        ("x_m,y_m,z_cm\n1,2,300\n", "mix the units cm, m"),
        ("Breite;Länge\n48,5;2,5\n", "not read as places"),
        ('WKT,id\n"POINT (2 5)",1\n', "not read as places"),
        ("101,10,20\n205,35,7\n309,4,18\n", "may be an index"),
        ("3 2\n1.5 2.5\n3.25 4\n5 -6.5\n", "the numbers of rows and columns"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_points(saved(text))


@pytest.mark.parametrize(
    "header",
    [
        "u,v,w",
        "PC1,PC2,PC3",
        "px,py,pz",
        "q[0],q[1],q[2]",
        "x (east),y (north),z (up)",
        "dim_9,dim_10,dim_11",
        "x,y,z",
    ],
)
def test_a_series_of_names_is_all_coordinates(saved, header):
    assert read_points(saved(f"{header}\n1,2,5\n2,8,-1\n")).tolist() == [[1, 2, 5], [2, 8, -1]]


@pytest.mark.parametrize("form", ["%d", "%.18e"])
@pytest.mark.parametrize("size", [(2, 2), (5, 2), (5, 3), (150, 3)])
def test_whole_numbers_need_no_header(saved, form, size):
    for seed in range(20):
        points = np.random.default_rng(seed).integers(0, 1000, size)
        np.savetxt(path := saved(""), points, form)
        assert np.array_equal(read_points(path), points)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("id,x,y,Robot name\n1,0,0,Ada\n2,1,1,Bo\n", ("Ada", "Bo")),
        ("team,serial,x,y\nred,007,0,0\nred,12,1,1\n", ("007", "12")),
        ("team,callsign,lat,lon\nred,Ada,0,0\n\nred,Bo,1,1\n", ("Ada", "Bo")),
        (",x,y\nAda,0,0\nBo,1,1\n", ("Ada", "Bo")),
        ("Ada 0.5 0\nBo 1 1\n", ("Ada", "Bo")),
        ("name,x,y\nAda,0,0\n,1,1\n", ("Ada", "")),
        ("team,x,y,mass\nred,0,0,3\nred,1,1,4\n", ()),
    ],
)
def test_points_keep_their_names(tmp_path, text, names):
    (path := tmp_path / "points.csv").write_text(text)
    assert [points.names for points in read_layout(path, path)] == [names, names]
