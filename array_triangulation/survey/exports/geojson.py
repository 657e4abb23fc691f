"""GeoJSON (RFC 7946), for a site that has an origin."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from array_triangulation.site_file.georeference import Origin
from array_triangulation.survey.exports.records import area_records, records
from array_triangulation.survey.result import Result


def write_points(result: Result, path: Path) -> None:
    """All the events."""
    _write(path, "Point", (([r["longitude"], r["latitude"]], r) for r in records(result)))


def write_polygons(result: Result, origin: Origin, path: Path) -> None:
    """The song posts and territories."""
    rings = (
        origin.to_degrees(np.vstack([area.outline_m, area.outline_m[:1]]))[:, ::-1].round(8)
        for area in result.singers.areas
    )
    shapes = ([ring.tolist()] for ring in rings)
    _write(path, "Polygon", zip(shapes, area_records(result), strict=True))


def _write(path: Path, kind: str, features: Iterable[tuple[Any, dict[str, Any]]]) -> None:
    """One at a time, since a season has many."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for index, (coordinates, properties) in enumerate(features):
            geometry = {"type": kind, "coordinates": coordinates}
            feature = {"type": "Feature", "geometry": geometry, "properties": properties}
            file.write((",\n" if index else "\n") + json.dumps(feature, allow_nan=False))
        file.write("\n]}\n")
