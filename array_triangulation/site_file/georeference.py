"""Between latitude and longitude (WGS 84) and a site's metres, x east and y north."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from audition_core.errors import InputError
from audition_core.typing import Array

_UTM = re.compile(r"(?:wgs ?84\W*)?utm[ _]*(?:zone)?[ _]*(\d\d?) *(n|s|north|south)", re.IGNORECASE)
_PART = r"(\d+(?:[.,]\d+)?)"
_SEXAGESIMAL = re.compile(
    rf"([-+]?){_PART}(?:[°º˚:d\s]+(?:{_PART}(?:['′’:m\s]+(?:{_PART}[\"″”'′’\s]*)?)?)?)?"  # noqa: RUF001
)
_TRUE_TO_SCALE = 2e-3  # UTM is within half of this.


@dataclass(frozen=True)
class Origin:
    """Where x and y are 0; or, with a `crs`, a point of the site, whose x and y are that grid's."""

    latitude: float
    longitude: float
    crs: str = ""

    @classmethod
    def in_grid(cls, crs: str, degrees: Array) -> "Origin":
        """A grid in feet, or one as distorted as Web Mercator, gives way to local metres."""
        origin = cls(float(degrees[0]), float(degrees[1]), crs)
        axes = origin._axes()
        true = np.abs(axes.T @ axes - np.eye(2)).max() < 2 * _TRUE_TO_SCALE
        return (
            origin if true and np.linalg.det(axes) > 0 else cls(origin.latitude, origin.longitude)
        )

    @property
    def east_deg(self) -> float:
        """True east, counter-clockwise from the x axis: the grid's convergence."""
        return float(np.degrees(np.arctan2(*self._axes()[::-1, 0]))) if self.crs else 0.0

    def to_metres(self, degrees: Array) -> Array:
        """X and y (n, 2) of latitudes and longitudes (n, 2)."""
        return np.transpose(self._projection()(degrees[:, 1].tolist(), degrees[:, 0].tolist()))

    def to_degrees(self, points_m: Array) -> Array:
        """The inverse."""
        return np.transpose(self._projection()(*points_m.T.tolist(), direction="INVERSE"))[:, ::-1]

    def _axes(self) -> Array:
        """The steps (2, 2) in x and y, as columns, of a metre east and a metre north."""
        local = Origin(self.latitude, self.longitude)
        points = self.to_metres(local.to_degrees(np.array([[0.0, 0], [1, 0], [0, 1]])))
        return np.transpose(points[1:] - points[0])

    def _projection(self) -> Any:
        local = f"+proj=aeqd +lat_0={self.latitude} +lon_0={self.longitude} +datum=WGS84"
        return _from_wgs84(self.crs or local).transform


def degrees_in(crs: str, points: Array, *, angles: bool) -> Array:
    """WGS 84's latitudes and longitudes (n, 2) of a system's x and y, or of its own `angles`."""
    transformer = _from_wgs84(crs)
    if transformer.target_crs.is_geographic and not angles:
        raise InputError(f"crs {crs} is in degrees; give latitude and longitude")
    if angles and not transformer.target_crs.is_geographic:
        return points
    pairs = points[:, ::-1] if angles else points
    degrees = np.transpose(transformer.transform(*pairs.T.tolist(), direction="INVERSE"))[:, ::-1]
    area = transformer.target_crs.area_of_use
    if not np.isfinite(degrees).all() or (area and not _is_near(area, *degrees[0])):
        raise InputError(f"the places lie outside crs {crs}; are easting and northing swapped?")
    return degrees


def _is_near(area: Any, latitude: float, longitude: float) -> bool:
    """People use a zone somewhat beyond its edge."""
    across = (longitude - area.west + 10) % 360 <= (area.east - area.west) % 360.001 + 20
    return bool(area.south - 10 <= latitude <= area.north + 10 and across)


def _from_wgs84(crs: str) -> Any:
    from pyproj import Transformer  # Large, and most sites are in metres.
    from pyproj.exceptions import ProjError

    if zone := _UTM.fullmatch(crs.strip()):
        crs = f"WGS 84 / UTM zone {int(zone[1])}{zone[2][0].upper()}"
    elif re.fullmatch(r"(?i)(epsg)?\W*\d+", crs):
        crs = "EPSG:" + re.sub(r"\D", "", crs)
    elif re.match(r"(?i)utm|zone", crs):  # PROJ would take the first system with such a name.
        raise InputError(f"crs {crs!r} must give the zone and the hemisphere, as in UTM 12N")
    try:
        return Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    except ProjError as error:
        raise InputError(f"crs {crs!r} is not known; give it like EPSG:32612 or UTM 12N") from error


def typed_degrees(text: str, sides: str) -> float | None:
    """As in `35°12.9'N` or `W 137 34 19.6`. `sides` are the positive and the negative letter."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    side = re.search(rf"(?i)^[{sides}]|[{sides}]$", text)
    found = _SEXAGESIMAL.fullmatch(
        (text[: side.start()] + text[side.end() :] if side else text).strip()
    )
    if not found or (side and found[1]):
        return None
    parts = [float(part.replace(",", ".")) for part in found.groups()[1:] if part]
    if any(part % 1 for part in parts[:-1]) or max(parts[1:], default=0) >= 60:
        return None
    negative = found[1] == "-" or (side and side[0].upper() == sides[1])
    return sum(part / 60**n for n, part in enumerate(parts)) * (-1 if negative else 1)
