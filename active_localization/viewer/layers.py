"""Turns messages into what the page draws: shapes on its canvas, and pins over that."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from array_triangulation.doa_table import read_doa_message
from audition_core.codec import MalformedMessageError, decode, decode_as
from audition_core.geometry import to_world, unit_vectors
from audition_core.geometry.ellipses import ellipse_outline
from audition_core.geometry.occupancy import OccupancyGrid
from audition_core.geometry.quaternions import planar_pose
from audition_core.position_table import GHOST, LABELS, SOURCE
from audition_core.typing import Array
from localizer.belief import moments, systematic_draw
from localizer.listing.source import State
from localizer.outputs.particle_table import PARTICLE_ROW, SOURCE_PARTICLE_ROW, read_particle_table
from localizer.outputs.source_table import SOURCE_ROW

_FARTHEST_M = 1e7
_DRAWN_PARTICLES = 500
_COLOURS = 6  # The page has as many for sources.
_CELL_COLOURS = bytes([0, 0, 0, 0, 255, 255, 255, 255, 120, 132, 143, 255])  # Unknown, free, wall.
_AROUND = unit_vectors(np.radians(np.arange(0, 360, 15)))[:, :2]
_ROSE_M = 0.9
_RAY_M = 1000.0


@dataclass
class Layer:
    """In `frame`. The page keeps the points of `extent` in sight. Its CSS has each `style`."""

    frame: str
    shapes: list[dict[str, Any]] = field(default_factory=list)
    pins: list[dict[str, Any]] = field(default_factory=list)
    extent: list[Any] = field(default_factory=list)

    def add(self, kind: str, style: str, points_m: Array) -> None:
        """`dots` (n, 2), or `lines` or `areas` (n, corners, 2)."""
        self.shapes.append({"kind": kind, "style": style, "points": listed(points_m)})

    def pin(self, style: str, key: object, pose: Array, label: str = "") -> None:
        """At a place (2,) or a pose (3,). It is the same pin for as long as it has its `key`."""
        self.pins.append({"style": style, "key": key, "pose": listed(pose), "label": label})

    def keep_in_sight(self, points_m: Array) -> None:
        """Of `points_m` (n, 2), the outermost in each of many directions."""
        if len(points_m):
            self.extent += listed(points_m[np.unique((points_m @ _AROUND.T).argmax(axis=0))])


def listed(numbers: Any) -> Any:
    """As nested lists, to the millimetre."""
    if not (np.abs(numbers := np.asarray(numbers, float)) < _FARTHEST_M).all():
        raise MalformedMessageError("its numbers are not finite")
    return numbers.round(3).tolist()


def source_style(number: int) -> str:
    """A source keeps its colour."""
    return f"source-{(number - 1) % _COLOURS}"


def axes(frame: str) -> Layer:
    """Half a metre of x and of y."""
    layer, tips_m = Layer(frame), np.eye(2) / 2
    layer.add("lines", "axis", np.stack([0 * tips_m, tips_m], axis=1))
    for name, tip_m in zip("xy", tips_m, strict=True):
        layer.pin("axis", name, 1.2 * tip_m, name)
    return layer


def plan(message: Any) -> Layer:
    """From `truth/obstacles`."""
    layer = _line_markers(message, {"walls": "wall", "obstacles": "furniture"})
    walls = _named(message, "walls")
    layer.keep_in_sight(to_world(planar_pose(walls.pose), _places_m(walls.points)))
    return layer


def rollouts(message: Any) -> Layer:
    """From `planner/rollouts`."""
    return _line_markers(message, {"candidates": "rollout", "chosen": "chosen"})


def grid(message: Any) -> Layer:
    """From `source/map`, as a picture with a pixel for each cell."""
    cells, layer = OccupancyGrid.of(message), Layer(message.header.frame_id)
    picture = Image.fromarray((cells.free + 2 * cells.occupied).astype(np.uint8))
    picture.putpalette(_CELL_COLOURS, "RGBA")
    picture.save(file := io.BytesIO(), "PNG", compress_level=1)
    url = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    layer.shapes.append(
        {"kind": "image", "url": url, "pose": listed(cells.origin), "cell": cells.resolution_m}
    )
    layer.keep_in_sight(cells.centres_m(np.argwhere(cells.occupied)))
    return layer


def path(message: Any) -> Layer:
    """From `trajectory`."""
    layer = Layer(message.header.frame_id)
    layer.add("lines", "path", _places_m([each.pose.position for each in message.poses])[None])
    return layer


def robot(message: Any) -> Layer:
    """From `robot/markers`."""
    base = _named(message, "base")
    layer, pose = Layer(base.header.frame_id), planar_pose(base.pose)
    layer.pin("robot", 0, pose)
    layer.keep_in_sight(pose[:2] + 0.5 * _AROUND)
    return layer


def directions(cues: Sequence[Any], robot_markers: Any) -> Layer:
    """From the latest of `ears/cues`: a rose round the head, whose petals point at the sounds."""
    head = _named(robot_markers, "nose")
    layer, pose = Layer(head.header.frame_id), planar_pose(head.pose)
    tables = [decode(message) for message in cues]
    evidence = np.vstack([rows["onset_evidence"] + rows["steady_evidence"] for rows in tables])
    # Each frame votes for itself, so that two talkers give two petals.
    likelihoods = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    votes = np.ptp(evidence, axis=1) @ (likelihoods / likelihoods.sum(axis=1, keepdims=True))
    if votes.any():
        ways = unit_vectors(np.linspace(0, 2 * np.pi, len(votes), endpoint=False))[:, :2]
        outline_m = _ROSE_M * np.sqrt(votes / votes.max())[:, None] * ways
        layer.add("areas", "heard", to_world(pose, outline_m)[None])
    return layer


def belief(message: Any) -> Layer:
    """From `source/particles`, for a source that is not confirmed yet."""
    layer = Layer(message.header.frame_id)
    _, particles_m, weights = read_particle_table(decode_as(message, PARTICLE_ROW), 0.0)
    if len(weights):
        drawn = systematic_draw(weights, _DRAWN_PARTICLES, np.random.default_rng(0))
        mean_m, covariance = moments(particles_m, weights)
        layer.add("dots", "unconfirmed", particles_m[drawn, :2])
        layer.add("lines", "unconfirmed", ellipse_outline(mean_m[:2], covariance[:2, :2])[None])
    return layer


def particles(message: Any) -> Layer:
    """From `source/all_particles`."""
    layer, rows = Layer(message.header.frame_id), decode_as(message, SOURCE_PARTICLE_ROW)
    for number in np.unique(rows["id"]).tolist():
        layer.add("dots", source_style(number), _columns_m(rows[rows["id"] == number]))
    return layer


def sources(message: Any) -> Layer:
    """From `source/list`."""
    layer, rows = Layer(message.header.frame_id), decode_as(message, SOURCE_ROW)
    for row, place_m in zip(rows, _columns_m(rows), strict=True):
        style = source_style(number := int(row["id"]))
        layer.add("lines", style, _ellipse_m(row)[None])
        layer.pin(f"source {style}", number, place_m, str(number))
    layer.keep_in_sight(_columns_m(rows[rows["state"] == State.FOUND]))  # Others may be anywhere.
    return layer


def goal(message: Any) -> Layer:
    """From `planner/goal`."""
    layer = Layer(message.header.frame_id)
    layer.pin("goal", 0, place_m := planar_pose(message.pose)[:2])
    layer.keep_in_sight(place_m[None])
    return layer


def truth(message: Any) -> Layer:
    """From `truth/sources`, whose rows have an `id` to move them by, or from `truth/birds`."""
    layer, rows = Layer(message.header.frame_id), decode(message)
    movable = "id" in (rows.dtype.names or ())
    for index, place_m in enumerate(_columns_m(rows)):
        layer.pin(
            "truth" + " movable" * movable, int(rows["id"][index]) if movable else index, place_m
        )
    return layer


def array_poses(message: Any) -> dict[str, Array]:
    """From `sources/markers`, by name."""
    return {each.text: planar_pose(each.pose) for each in message.markers if each.ns == "names"}


def arrays(message: Any) -> Layer:
    """From `sources/markers`."""
    layer, poses = Layer(_named(message, "names").header.frame_id), array_poses(message)
    for name, pose in poses.items():
        layer.pin("array", name, pose, name)
    layer.keep_in_sight(np.array([*poses.values()])[:, :2])
    return layer


def rays(tables: dict[str, Any], site_markers: Any) -> Layer:
    """From each `<array>/doa` that is given by its array's name."""
    layer = Layer(_named(site_markers, "names").header.frame_id)
    for name, pose in array_poses(site_markers).items():
        if name in tables:
            ways = unit_vectors(np.radians(read_doa_message(tables[name])["azimuth"]))[:, None, :2]
            layer.add("lines", "heard", to_world(pose, ways * [[0], [_RAY_M]]))
    return layer


def positions(frame: str, earlier: Array, newest: Array) -> Layer:
    """From rows of `sources/positions`: a dot each, and an ellipse round the newest sources."""
    layer, rows = Layer(frame), np.concatenate([earlier, newest])
    for code, label in enumerate(LABELS):
        layer.add("dots", f"placed-{label}", _columns_m(rows[rows["label"] == code]))
    for row in newest[newest["label"] == LABELS.index(SOURCE)]:
        layer.add("lines", "placed-source", _ellipse_m(row)[None])
    layer.keep_in_sight(_columns_m(rows[rows["label"] != LABELS.index(GHOST)]))
    return layer


def _line_markers(message: Any, styles: dict[str, str]) -> Layer:
    layer = Layer(_named(message, next(iter(styles))).header.frame_id)
    for marker in message.markers:
        ends_m = _places_m(marker.points).reshape(-1, 2, 2)
        layer.add(
            "lines", styles.get(marker.ns, "path"), to_world(planar_pose(marker.pose), ends_m)
        )
    return layer


def _named(message: Any, name: str) -> Any:
    for marker in message.markers:
        if marker.ns == name:
            return marker
    raise MalformedMessageError(f"it has no marker {name!r}")


def _ellipse_m(row: Any) -> Array:
    covariance = row["covariance"].reshape(2, 2).astype(float)
    return ellipse_outline(np.array([row["x"], row["y"]]), covariance)


def _columns_m(rows: Array) -> Array:
    return np.column_stack([rows["x"], rows["y"]])


def _places_m(points: Sequence[Any]) -> Array:
    return np.array([[point.x, point.y] for point in points]).reshape(-1, 2)
