"""A scene as an SDF world, and the command that runs it."""

from pathlib import Path
from string import Template
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from audition_core.drive import DriveSettings
from sim_bridge.world.faces import Faces, angles_of
from sim_bridge.world.layout import Layout

_WHEEL_RADIUS_M = 0.033
_WALL_HEIGHT_M = 0.5  # Walls are kept low, to see over.
_FLOOR_M, _PANEL_M = 0.1, 0.04


def write_world(template: Path, world: Layout, drive: DriveSettings, path: Path) -> None:
    """The same plan, source and start as the acoustic simulator's. Each face is a panel."""
    plan, start = world.plan, world.placement.start
    low_m, high_m = plan.corners_m[::2]
    floor = [*(low_m + high_m) / 2, -_FLOOR_M / 2, 0, 0, 0], [*high_m - low_m, _FLOOR_M]
    blocks = [_block("floor", *floor), *_panels("wall", plan.walls, _WALL_HEIGHT_M)]
    for number, piece in enumerate(plan.furniture):
        blocks += _panels(
            f"furniture_{number}", Faces.around(piece.outline, inwards=False), piece.height_m
        )
    head_x, head_y, head_yaw = world.settings.head_poses(np.zeros(3))
    text = Template(template.read_text(encoding="utf-8")).substitute(
        blocks="".join(blocks),
        source=_numbers(world.placement.source_m),
        start=_numbers([*start[:2], 0, 0, 0, start[2]]),
        head=_numbers([head_x, head_y, world.settings.ear_height_m, 0, 0, head_yaw]),
        wheels=_wheel("left", drive.wheel_separation_m / 2)
        + _wheel("right", -drive.wheel_separation_m / 2),
        radius=drive.footprint_radius_m,
        separation=drive.wheel_separation_m,
        wheel_radius=_WHEEL_RADIUS_M,
    )
    path.write_text(text, encoding="utf-8")


def gazebo_command(world: Path, *, window: bool) -> list[str]:
    """Runs a world at once."""
    return ["gz", "sim", "-r", *([] if window else ["-s", "--headless-rendering"]), str(world)]


def gazebo_environment() -> dict[str, str]:
    """Keeps one simulation's Gazebo traffic to itself, and to this machine."""
    return {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"active_localization_{uuid4().hex}"}


def _numbers(values: ArrayLike) -> str:
    return " ".join(f"{value:.5f}" for value in np.asarray(values, float))


def _panels(name: str, faces: Faces, height_m: float) -> list[str]:
    middles_m = faces.ends_m.mean(axis=1) - faces.normals * _PANEL_M / 2
    return [
        _block(
            f"{name}_{i}",
            [*middles_m[i], height_m / 2, 0, 0, yaw],
            [faces.lengths_m[i], _PANEL_M, height_m],
        )
        for i, yaw in enumerate(angles_of(faces.along))
    ]


def _block(name: str, pose: ArrayLike, size: ArrayLike) -> str:
    shape = f"<pose>{_numbers(pose)}</pose>"
    shape += f"<geometry><box><size>{_numbers(size)}</size></box></geometry>"
    colour = "<material><diffuse>0.8 0.8 0.8 1</diffuse></material>"
    visual = f'<visual name="{name}">{shape}{colour}</visual>'
    return f'<collision name="{name}">{shape}</collision>{visual}\n'


def _wheel(side: str, left_m: float) -> str:
    """A sphere touches the floor at one point, so it does not scrub in a turn."""
    shape = f"<geometry><sphere><radius>{_WHEEL_RADIUS_M}</radius></sphere></geometry>"
    return f"""
      <link name="{side}_wheel">
        <pose>0 {left_m} {_WHEEL_RADIUS_M} 0 0 0</pose>
        <inertial>
          <mass>0.2</mass><inertia><ixx>1e-4</ixx><iyy>1e-4</iyy><izz>1e-4</izz></inertia>
        </inertial>
        <collision name="wheel">{shape}</collision><visual name="wheel">{shape}</visual>
      </link>
      <joint name="{side}_axle" type="revolute">
        <parent>base_footprint</parent><child>{side}_wheel</child><axis><xyz>0 1 0</xyz></axis>
      </joint>"""
