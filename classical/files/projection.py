"""Longitudes and latitudes as metres in a plane, by the azimuthal equidistant projection of a sphere."""

import numpy as np

from ..checks import Floats
from ..errors import InputError

EARTH_RADIUS = 6_371_008.8
MAX_METRES_FROM_CENTRE = 1_500_000
"""Within this, the projection changes no distance by 1% or more."""


def project(degrees: Floats, source: str) -> Floats:
    """Rows of (longitude, latitude[, height]) as (east, north[, height]) from their centre, in metres."""
    if (np.abs(degrees[:, :2]) > (360, 90)).any():
        raise InputError(f"{source} have a latitude beyond 90 or a longitude beyond 360. Swap them?")
    lon, lat = np.radians(degrees[:, :2].T)
    on_sphere = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    centre = on_sphere.sum(axis=0)
    meridian = np.arctan2(centre[1], centre[0])
    east, up = np.array([-np.sin(meridian), np.cos(meridian), 0]), centre / np.linalg.norm(centre)
    flat = on_sphere @ np.column_stack([east, np.cross(up, east)])
    arcs = np.arctan2(np.hypot(*flat.T), on_sphere @ up)
    if not EARTH_RADIUS * arcs.max() <= MAX_METRES_FROM_CENTRE:
        raise InputError(
            f"The latitudes and longitudes of {source} reach over {MAX_METRES_FROM_CENTRE:,} m from their "
            "centre, too far for a plane. Project them yourself, and name the columns x and y."
        )
    return np.column_stack([EARTH_RADIUS * flat / np.sinc(arcs / np.pi)[:, None], degrees[:, 2:]])
