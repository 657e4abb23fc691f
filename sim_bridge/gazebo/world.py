"""A scene as an SDF world, and the command that runs it."""

from pathlib import Path
from string import Template
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from audition_core.drive import DriveSettings
from audition_core.typing import Array
from sim_bridge.world.layout import Layout

_WHEEL_RADIUS_M = 0.033
_BLOCK_HEIGHT_M = 0.5  # Walls are kept low, to see over.
_WALL_M = 0.1


def write_world(template: Path, world: Layout, drive: DriveSettings, path: Path) -> None:
    """The same room, boxes, source and start as the acoustic simulator's."""
    (length, width), start = world.floor_m, world.placement.start
    outer = np.array([[-_WALL_M, -_WALL_M], [length + _WALL_M, width + _WALL_M]])
    walls = [
        [outer[0], [0, outer[1, 1]]],
        [outer[0], [outer[1, 0], 0]],
        [[length, outer[0, 1]], outer[1]],
        [[outer[0, 0], width], outer[1]],
    ]
    blocks = [_block("floor", outer, -_WALL_M, 0.0)]
    blocks += [
        _block(f"block_{i}", box, 0.0, _BLOCK_HEIGHT_M)
        for i, box in enumerate([*np.array(walls), *world.boxes])
    ]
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


def _block(name: str, box: Array, bottom_m: float, top_m: float) -> str:
    centre, size = (
        [*box.mean(axis=0), (bottom_m + top_m) / 2],
        [*(box[1] - box[0]), top_m - bottom_m],
    )
    shape = f"<pose>{_numbers(centre)} 0 0 0</pose>"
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
