"""A site and its sounds, for RViz."""

import numpy as np
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from array_triangulation.site_file import Site
from audition_core.geometry.ellipses import ellipse_outline
from audition_core.position_table import GHOST, LABELS, NOISE, SOURCE
from audition_core.ros.markers import lines, solid
from audition_core.ros.messages import point
from audition_core.typing import Array

_COLOURS = {SOURCE: (0.1, 0.7, 1.0, 1.0), GHOST: (0.6, 0.6, 0.6, 0.4), NOISE: (1.0, 0.55, 0.0, 1.0)}
_WHITE = (1.0, 1.0, 1.0, 1.0)
_LIFETIME_S = 3


def site_markers(head: Header, site: Site, rows: Array) -> MarkerArray:
    """The arrays, and for the rows of `sources/positions` a ball each and the sources' ellipses."""
    markers = []
    for index, (place_m, yaw) in enumerate(zip(site.poses.places_m, site.poses.yaws, strict=True)):
        pose = np.r_[place_m[:2], yaw]
        arrow = solid(head, "arrays", Marker.ARROW, pose, place_m[2], (0.6, 0.1, 0.1), _WHITE)
        name = solid(
            head, "names", Marker.TEXT_VIEW_FACING, pose, place_m[2] + 0.5, (0.0, 0.0, 0.5), _WHITE
        )
        arrow.id, name.id, name.text = index, index, site.names[index]
        markers += [arrow, name]
    for code, label in enumerate(LABELS):
        balls = solid(head, label, Marker.SPHERE_LIST, np.zeros(3), 0, (0.4,) * 3, _COLOURS[label])
        balls.points = [
            point(np.r_[x, y], z) for x, y, z in rows[rows["label"] == code][["x", "y", "z"]]
        ]
        balls.action, balls.lifetime.sec = (
            Marker.ADD if balls.points else Marker.DELETE,
            _LIFETIME_S,
        )
        markers.append(balls)
    sources = rows[rows["label"] == LABELS.index(SOURCE)]
    outlines = np.array(
        [
            ellipse_outline(np.r_[row["x"], row["y"]], row["covariance"].reshape(2, 2))
            for row in sources
        ]
    )
    markers.append(lines(head, "ellipses", outlines, 0, 0.04, _COLOURS[SOURCE]))
    markers[-1].lifetime.sec = _LIFETIME_S
    return MarkerArray(markers=markers)
