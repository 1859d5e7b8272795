"""What a file declares decides what it means. Anything else that is unclear is refused with its cause."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from scipy.io import savemat

from classical.errors import InputError
from classical.files import read_graph, read_layout, read_matrix, read_points, read_text
from classical.sync import read_network
from classical.tasks.maps import read_map

POINTS = [[2, 5], [8, -1], [3, 9]]
TSPLIB = "NAME: t\nDIMENSION: 3\nEDGE_WEIGHT_TYPE : {}\nNODE_COORD_SECTION\n1 2 5\n2 8 -1\n3 3 9\n"
GRAPHML = '<graphml>{}<graph edgedefault="directed">{}</graph></graphml>'
KEY = '<key id="d" for="edge" attr.name="{}" attr.type="double"/>'
EDGE = '<edge source="a" target="b"><data key="d">3</data></edge>'


@pytest.fixture
def saved(tmp_path):
    def save(content, name="input.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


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
    ("read", "text", "message"),
    [
        (read_points, "x,y,depth\n1,2,3\n", "depth may be a coordinate"),
        (read_points, "plate,u,v\n17,1,4\n52,4,-3\n", "plate may be an id"),
        (read_points, "1 2 5\n2 8 -1\n3 3 9\n", "may be an index"),
        (read_points, "V1,V2,V3\n17,2.5,5.5\n4,8.5,-1\n", "may be an index"),
        (read_points, "u v\n4 2 5\n9 8 -1\n7 3 9\n", "names 2 of 3 columns"),
        (read_points, "#red,2,5\nblue,8,-1\n", "line 1 may be a comment or a row"),
        (read_points, "id,x,y\n1,2,5\n#2,8,-1\n", "line 3 may be a comment or a row"),
        (read_points, "# tag u v\n17 2 5\n52 8 -1\n", "may be an index"),
        (read_points, "2.5,5.5,1\n8.5,0.5,2\n", "last column of numbers may be an index"),
        (read_points, "row,col\n2,5\n8,1\n", "of ids or of coordinates"),
        (read_points, "Ada,tbd,tbd\nBo,8,-1\nCy,3,9\n", "line 1, column 2"),
        (read_graph, "1 1 0\n0 1 1\n1 0 1\n", "may be no edge list"),
        (read_points, "New York City 2 5\nOslo 8 -1\nRome 3 9\n", "line 1"),
        (read_points, ",0,1,2\nx,2,8,3\ny,5,-1,9\n", "a row for each coordinate"),
        (read_points, "x;y\n2.500;1.250\n", "may be 2.5 or 2500"),
        (read_points, "x\ty\n2.500\t750\n", "may be 2.5 or 2500"),
        (read_points, 'WKT,area,people\n"POINT (2 5)",1.5,3\n', "a geometry is not read"),
        (read_points, "lat,lon\n50,8\n", "no plane"),
        (read_points, "x (°),y (°)\n8,50\n", "no plane"),
        (read_points, TSPLIB.format("GEO"), "TSPLIB without points in a plane"),
        (read_points, '{"type": "FeatureCollection"}', "is JSON"),
        (read_points, '<?xml version="1.0"?>\n<kml/>', "is XML"),
        (
            read_points,
            "x,y,name\n" + "1,2,a\n" * 200 + '1,2,"b\n3,4,c\n',
            "line 202: a quote is never closed",
        ),
        (read_points, "x,y\n" + "1,2\n" * 200 + "1,2,3\n", "line 202 has 3 cells"),
        (read_points, "x,y\n" + "1,2\n" * 200 + "1,nan\n", "line 202, column 2"),
        (read_matrix, "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 0,5\n", "real numbers"),
        (
            read_matrix,
            "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n",
            "not valid Matrix Market",
        ),
        (read_graph, "0\t1\n1\t2\n2\t0\n", "pandas"),
        (read_graph, "0,4,5\n1,5,6\n2,6,4\n", "may be no edge list"),
        (read_graph, "4 3\n1 2\n2 3\n3 4\n", "line 1: 4, 3 may be a heading"),
        (read_graph, "% bip unweighted\n1 1\n1 2\n", "bipartite"),
        (read_graph, "# not undirected\n1 2\n2 3\n", "may not hold"),
        (read_graph, "1 2\n# undirected from here\n2 3\n", "may not hold"),
        (read_graph, "a b {'cost': 2}\nb c {'cost': 3}\n", "cost may hold weights"),
        (read_graph, GRAPHML.format(KEY.format("length"), EDGE), "length may hold weights"),
        (read_graph, GRAPHML.format("", '<node id="a"><graph><node id="b"/></graph></node>'), "nested"),
        (read_graph, "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "not valid GML"),
        (read_graph, "*Vertices 3\n*Arcslist\n1 2 3\n", r"only \*Vertices, \*Arcs and \*Edges"),
        (read_graph, '*Vertices 2\n1 "a"\n2 "a"\n*Arcs\n1 2\n', "different names"),
        (read_graph, "digraph G {\n a -> b\n}", "DOT"),
        (read_map, "#S.ab.#\n#.###.#\n#S...G#\n", "line 1: 'A' is no cell"),
        (read_map, "# S o x . #\n# S . . G #\n", "line 1: 'O' is no cell"),
        (read_map, "Sxoo\n#S G\n", "line 1: 'O' is no cell"),
        (read_map, "S 0 1\n1 0 G\n", "0 and 1"),
        (read_map, "type octile\nheight 1\nwidth 3\nmap\nS.G\n", "MovingAI"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(saved, read, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


@pytest.mark.parametrize(
    ("text", "arcs"),
    [
        ("% sym unweighted\n% 1 2 2\n2 1\n", {(1, 2, 1), (2, 1, 1)}),
        ("0,1,4\n1,2,5\n2,0,6\n", {(0, 1, 4), (1, 2, 5), (2, 0, 6)}),
        ("% asym positive\n2 1 3\n", {(2, 1, 3)}),
        ("# Undirected graph\n0\t1\n1\t0\n", {(0, 1, 1), (1, 0, 1)}),
        ("source,target,symmetric\na,b,no\n", {("a", "b", 1)}),
        ("Source,Target,Type,Id\na,b,Undirected,0\n", {("a", "b", 1), ("b", "a", 1)}),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', {("a", "b", 1), ("b", "c", 1)}),
        ('"","V1","V2"\n"1",1e+05,2\n', {(100_000, 2, 1)}),
        ("a b {'value': 2}\n", {("a", "b", 2)}),
        (GRAPHML.format(KEY.format("Value"), EDGE), {("a", "b", 3)}),
        ("graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 value 2 ] ]", {(0, 1, 2), (1, 0, 2)}),
        ("*Vertices 3\n*Arcs\n*Edges\n1 2 4\n", {(1, 2, 4), (2, 1, 4)}),
        (
            '% note\n*Vertices 3\n1 "a b"\n*Edges\n1 2\n*Arcs\n2 3 5\n',
            {("a b", 2, 1), (2, "a b", 1), (2, 3, 5)},
        ),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", {(1, 2, 1), (2, 1, 1)}),
    ],
)
def test_graphs(saved, text, arcs):
    assert set(read_graph(saved(text)).to_directed().edges(data="weight")) == arcs


@pytest.mark.parametrize("heading", [",a,b", "P,a,b", "a,b"])
def test_a_matrix_may_name_its_rows_and_columns_alike(saved, heading):
    assert read_matrix(saved(f"{heading}\na,.7,.3\nb,.1,.9\n")).tolist() == [[0.7, 0.3], [0.1, 0.9]]


def test_columns_are_matched_by_name(saved):
    agents, targets = read_layout(saved("v,u\n1,2\n", "a.csv"), saved("u,name,v\n3,A,4\n", "t.csv"))
    assert (agents.values.tolist(), targets.values.tolist()) == ([[1, 2]], [[4, 3]])
    assert targets.origin == "the columns u, v; ignored: name"


@pytest.mark.parametrize(
    ("agents", "targets", "message"),
    [
        ("x,y\n1,2\n", "u,v\n1,2\n", "has the coordinates x, y, but .* has u, v"),
        ("lat,lon\n1,2\n", "1,2\n", "without names"),
        ("x (m),y (m)\n1,2\n", "x_km,y_km\n1,2\n", "units km, m"),
        ("lat,lon,alt (ft)\n1,2,3\n", "lat,lon,alt (ft)\n1,2,3\n", "units ft, m"),
        ("lat,lon\n120,2\n", "lat,lon\n120,3\n", "latitude beyond 90"),
        ("lat,lon\n0,0\n", "lat,lon\n0,180\n", "too far for a plane"),
    ],
)
def test_coordinates_that_do_not_match_are_refused(saved, agents, targets, message):
    with pytest.raises(InputError, match=message):
        read_layout(saved(agents, "a.csv"), saved(targets, "t.csv"))


@pytest.mark.parametrize(("latitude", "longitude"), [(0, 0), (48, 11), (-79, 100), (52, 180), (89, 0)])
def test_projected_distances_are_those_on_the_globe(saved, latitude, longitude):
    places = np.random.default_rng(0).uniform(-1, 1, (2, 20, 2)) + np.array([latitude, longitude])
    places[..., 1] = (places[..., 1] + 180) % 360 - 180
    agents, targets = read_layout(
        saved("Latitude,Longitude\n" + "".join(f"{a},{b}\n" for a, b in places[0]), "a.csv"),
        saved("lng,lat\n" + "".join(f"{b},{a}\n" for a, b in places[1]), "t.csv"),
    )
    (lat1, lon1), (lat2, lon2) = np.radians(places).transpose(0, 2, 1)
    haversine = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    metres = 2 * 6_371_000 * np.arcsin(np.sqrt(haversine))
    np.testing.assert_allclose(np.linalg.norm(agents.values - targets.values, axis=1), metres, rtol=1e-3)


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


@pytest.mark.parametrize("read", [read_text, read_points, read_matrix, read_graph, read_network, read_map])
@pytest.mark.parametrize("path", [None, 3, [[1, 2]], b"a.csv", np.zeros((2, 2)), "", "a\0b"])
def test_what_is_no_file_name_is_refused(read, path):
    with pytest.raises(InputError):
        read(path)
