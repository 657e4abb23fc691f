"""Builds RViz markers."""

from itertools import pairwise

from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from audition_core.ros.messages import point, pose_message
from audition_core.typing import Array

Colour = tuple[float, float, float, float]


def _marker(head: Header, name: str, kind: int, colour: Colour) -> Marker:
    color = ColorRGBA(**dict(zip("rgba", colour, strict=True)))
    return Marker(header=head, ns=name, type=kind, color=color)


def lines(
    head: Header, name: str, paths: Array, z: float, width_m: float, colour: Colour
) -> Marker:
    """Polylines (n, points, 2 or more) at height `z`. With none, the marker is deleted."""
    marker = _marker(head, name, Marker.LINE_LIST, colour)
    marker.scale.x = width_m
    for path in paths:
        corners = [point(corner, z) for corner in path]
        marker.points += [end for pair in pairwise(corners) for end in pair]
    marker.action = Marker.ADD if marker.points else Marker.DELETE
    return marker


def solid(
    head: Header,
    name: str,
    kind: int,
    pose: Array,
    z: float,
    size_m: tuple[float, ...],
    colour: Colour,
) -> Marker:
    """A sphere, cylinder or arrow."""
    marker = _marker(head, name, kind, colour)
    marker.pose = pose_message(pose, z)
    marker.scale.x, marker.scale.y, marker.scale.z = size_m
    return marker
