"""The stations' poses in the site's frame, from metres, a map grid or degrees, and the compass."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from array_triangulation.site_file.georeference import Origin, degrees_in
from array_triangulation.site_file.keys import title
from array_triangulation.site_file.poses import Poses, speed_of_sound_m_s
from audition_core.errors import InputError
from audition_core.typing import Array

_NEAREST_M, _ARRAYS_SPAN_M, _RECORDERS_SPAN_M = 0.2, 500.0, 1500.0
Entries = list[dict[str, Any]]


def measured_poses(
    top: dict[str, Any], firsts: Entries, later: Entries
) -> tuple[Origin | None, Poses]:
    """Those of the stations as first set up, and then those of their `later` deployments."""
    entries = firsts + later
    origin, places_m = _places_m(top, entries)
    arrays = any("mono" not in entry for entry in entries)
    kind, widest_m = ("arrays", _ARRAYS_SPAN_M) if arrays else ("recorders", _RECORDERS_SPAN_M)
    least_m, most_m = (
        pdist(places_m[: len(firsts)]).min(initial=np.inf),
        pdist(places_m).max(initial=0),
    )
    if least_m < _NEAREST_M or most_m > widest_m:
        raise InputError(
            f"the {kind} are {min(least_m, most_m):.4g} to {most_m:.4g} m apart; "
            f"they must be {_NEAREST_M:g} to {widest_m:g} m"
        )
    heights_m = [entry.get("z_m", 0.0) for entry in entries]
    if np.ptp(heights_m) > _ARRAYS_SPAN_M:
        raise InputError(f"the {kind}' heights are too far apart; give z_m for all or for none")
    east_deg = origin.east_deg if origin else 0.0
    yaws = np.radians([0.0 if "mono" in entry else _yaw_deg(entry, east_deg) for entry in entries])
    sigmas_m = [entry.get("sigma_m", 3.0 if "latitude" in entry else 0.1) for entry in entries]
    yaw_sigmas = np.radians([entry.get("yaw_sigma_deg", 5.0) for entry in entries])
    poses = Poses.measured(np.c_[places_m, heights_m], yaws, np.array(sigmas_m), yaw_sigmas)
    poses = replace(
        poses, bearing_sigmas=np.radians([entry.get("bearing_sigma_deg", 0.0) for entry in entries])
    )
    if given_c := [entry["temperature_c"] for entry in firsts if "temperature_c" in entry]:
        poses = replace(poses, speed_m_s=speed_of_sound_m_s(float(np.mean(given_c))))
    return origin, poses


def _places_m(top: dict[str, Any], entries: Entries) -> tuple[Origin | None, Array]:
    in_degrees = any("latitude" in entry or "longitude" in entry for entry in entries)
    keys = ("latitude", "longitude") if in_degrees else ("x_m", "y_m")
    for entry in entries:
        if {"latitude", "longitude", "x_m", "y_m"} & set(entry) != set(keys):
            raise InputError(
                f"{title(entry)}: give x_m and y_m, or latitude and longitude, "
                "the same way for all of them"
            )
    given, places = top["origin"], np.array([[entry[key] for key in keys] for entry in entries])
    if given and set(given) != {"latitude", "longitude"}:
        raise InputError("origin must be {latitude: ..., longitude: ...}")
    if "crs" in top:
        if given:
            raise InputError("give a crs or an origin, not both")
        degrees = degrees_in(top["crs"], places, angles=in_degrees)
        origin = Origin.in_grid(top["crs"], degrees[0])
        return origin, places if origin.crs and not in_degrees else origin.to_metres(degrees)
    if not in_degrees:
        return Origin(**given) if given else None, places
    origin = Origin(**given) if given else Origin(*places[0].tolist())
    return origin, origin.to_metres(places)


def _yaw_deg(entry: dict[str, Any], east_deg: float) -> float:
    if ("yaw_deg" in entry) == ("heading_deg" in entry):
        raise InputError(f"array {entry['name']}: give either yaw_deg or heading_deg")
    if "yaw_deg" in entry:
        return float(entry["yaw_deg"])
    if "declination_deg" not in entry:
        raise InputError(
            "compass headings need declination_deg, east positive; give 0 for true north"
        )
    return float(east_deg + 90 - entry["heading_deg"] - entry["declination_deg"])
