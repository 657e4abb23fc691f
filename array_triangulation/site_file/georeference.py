"""Between latitude and longitude (WGS 84) and a site's metres, x east and y north."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from audition_core.typing import Array


@dataclass(frozen=True)
class Origin:
    """Where x and y are 0."""

    latitude: float
    longitude: float

    def to_metres(self, degrees: Array) -> Array:
        """X and y (n, 2) of latitudes and longitudes (n, 2)."""
        return np.transpose(self._projection()(degrees[:, 1].tolist(), degrees[:, 0].tolist()))

    def to_degrees(self, points_m: Array) -> Array:
        """The inverse."""
        return np.transpose(self._projection()(*points_m.T.tolist(), inverse=True))[:, ::-1]

    def _projection(self) -> Any:
        from pyproj import Proj  # Large, and most sites are in metres.

        return Proj(proj="aeqd", lat_0=self.latitude, lon_0=self.longitude, datum="WGS84")
