"""The agents' and the targets' files are matched by name, unit and place on the globe."""

import numpy as np
import pytest

from classical.errors import InputError
from classical.files import read_layout, read_points


def test_columns_are_matched_by_name(saved):
    agents, targets = read_layout(saved("v,u\n1,2\n", "a.csv"), saved("u,name,v\n3,A,4\n", "t.csv"))
    assert (agents.values.tolist(), targets.values.tolist()) == ([[1, 2]], [[4, 3]])
    assert targets.origin == "the columns u, v; ignored: name (kept as labels)"


@pytest.mark.parametrize(
    ("agents", "targets", "message"),
    [
        ("x,y\n1,2\n", "u,v\n1,2\n", "x, y in .* but u, v in"),
        ("lat,lon\n1,2\n", "1,2\n", "unnamed"),
        ("x (m),y (m)\n1,2\n", "x_km,y_km\n1,2\n", "units km, m"),
        ("lat,lon,alt (ft)\n1,2,3\n", "lat,lon,alt (ft)\n1,2,3\n", "units ft, m"),
        ("x (km),y (km)\n1,2\n", "x (miles),y (miles)\n1,2\n", "units km, miles"),
        ("x_m,y_m\n1,2\n", "x_px,y_px\n1,2\n", "units m, px"),
        ("x [mm],y [mm]\n1,2\n", "x [µm],y [µm]\n1,2\n", "mix the units"),
        ("x (rods),y (rods)\n1,2\n", "x (m),y (m)\n1,2\n", "units m, rods"),
        ("northing,easting\n1,2\n", "1,2\n", "unnamed"),
        ("1,2\n", "y,x\n1,2\n", "unnamed"),
        ("0,1\n1.5,2.0\n3.0,4.0\n", "5,6\n7,8\n9,9\n", "pandas"),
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


def test_a_first_point_of_zero_and_one_is_settled_by_a_partner_without_a_header(saved, tmp_path):
    path, partner = saved("0,1\n2,3\n"), tmp_path / "targets.csv"
    partner.write_text("5,5\n6,6\n")
    assert read_points(path, partner=partner).tolist() == [[0, 1], [2, 3]]
    for text in ("5,5\n", "0,1\n5,5\n", "0,1\n5.0,5.0\n6.0,6.0\n"):
        partner.write_text(text)
        with pytest.raises(InputError, match="pandas"):
            read_points(path, partner=partner)


@pytest.mark.parametrize(
    "text",
    [
        "lat (rad),lon (rad)\n0.8,0.1\n",
        "lat_rad,lon_rad\n0.8,0.1\n",
        "Lat (N),Lon (W)\n48,11\n",
        "lat_N,lon_W\n48,11\n",
        "Latitude (°S),Longitude (°E)\n48,11\n",
        "lat °S,lon °E\n48,11\n",
        "lat,NS,lon,EW\n48,N,11,W\n",
        "LAT_D,LAT_M,LONG_D,LONG_M\n48,30,11,15\n",
        "lat_deg,lat_min,lon_deg,lon_min\n48,30,11,15\n",
    ],
)
def test_only_signed_decimal_degrees_are_projected(saved, text):
    with pytest.raises(InputError, match="degrees"):
        read_layout(saved(text), saved("lat,lon\n48,11\n", "t.csv"))


@pytest.mark.parametrize("header", ["Lat (°N),Lon (°E)", "lat_deg,lon_deg", "lat (°),lon (°)", "LatDD,LonDD"])
def test_a_degree_of_latitude_is_111_km(saved, header):
    agents, targets = read_layout(saved(f"{header}\n49,11\n"), saved("lat,lon\n48,11\n", "t.csv"))
    np.testing.assert_allclose(agents.values - targets.values, [[0, 111_195]], atol=1)


def test_one_unit_may_be_spelt_in_two_ways_and_a_file_without_names_is_matched_by_place(saved):
    agents = saved("x (m),y (m)\n1,2\n")
    for text in ("goal_y_metres,goal_x_metres\n4,3\n", "3,4\n"):
        assert read_layout(agents, saved(text, "t.csv"))[1].values.tolist() == [[3, 4]]
