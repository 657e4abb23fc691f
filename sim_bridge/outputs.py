"""What a simulation publishes whoever moves the robot: its sensors, the truth and the frames."""

import array

import numpy as np
from geometry_msgs.msg import Point32, PointStamped, PolygonStamped
from nav_msgs.msg import OccupancyGrid as GridMessage
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan, PointCloud2
from visualization_msgs.msg import MarkerArray

from audition_core.audio_table import AudioBlock, audio_table
from audition_core.ros.frames import Frames
from audition_core.ros.markers import lines
from audition_core.ros.messages import (
    grid_message,
    header,
    point,
    pose_message,
    table_message,
    twist_message,
)
from audition_core.ros.node import SettingsNode
from audition_core.typing import Array
from sim_bridge.simulator import TICK_S, Sensed, Simulator
from sim_bridge.source_table import true_source_table
from sim_bridge.world import lidar
from sim_bridge.world.faces import Faces
from sim_bridge.world.plan import Plan

ODOMETRY_FRAME = "odom"
BASE_FRAME = "base_footprint"
HEAD_FRAME = "head"
_TICKS_A_MAP = 10


def odometry_message(time_s: float, frame: str, pose: Array, twist: Array) -> Odometry:
    """The base's pose in `frame`."""
    message = Odometry(header=header(time_s, frame), child_frame_id=BASE_FRAME)
    message.pose.pose, message.twist.twist = pose_message(pose), twist_message(twist)
    return message


def scan_message(time_s: float, ranges_m: Array) -> LaserScan:
    """A `lidar.scan`."""
    return LaserScan(
        header=header(time_s, BASE_FRAME),
        angle_max=float(lidar.BEAMS[-1]),
        angle_increment=float(lidar.BEAMS[1]),
        scan_time=TICK_S,
        range_min=lidar.MIN_RANGE_M,
        range_max=lidar.MAX_RANGE_M,
        ranges=array.array("f", ranges_m.tobytes()),
    )


def _outlines(plan: Plan) -> MarkerArray:
    """In the plan's frame, which the markers' pose is to give."""
    head = header(0, ODOMETRY_FRAME)
    sides_m = [Faces.around(piece.outline).ends_m for piece in plan.furniture]
    furniture_m = np.concatenate([np.empty((0, 2, 2)), *sides_m])
    return MarkerArray(
        markers=[
            lines(head, "obstacles", furniture_m, 0.05, 0.04, (0.6, 0.5, 0.4, 1.0)),
            lines(head, "walls", plan.walls.ends_m, 0.05, 0.04, (0.2, 0.2, 0.2, 1.0)),
        ]
    )


class Outputs:
    """The truth is given in the odometry frame, where it is right relative to the robot."""

    def __init__(self, node: SettingsNode, world: Simulator) -> None:
        self._world, self._columns = world, world.settings.columns()
        self.audio = node.publisher(PointCloud2, "ears/audio")
        self.source = node.publisher(PointStamped, "truth/source")
        self._sources = node.publisher(PointCloud2, "truth/sources")
        self._room = node.publisher(PolygonStamped, "truth/room")
        self._obstacles = node.publisher(MarkerArray, "truth/obstacles")
        self._map = node.publisher(GridMessage, "truth/map")
        self._outlines = _outlines(world.plan)
        self._frames, self._mount = Frames(node), Frames(node, static=True)
        mount = world.settings.head_poses(np.zeros(3))
        self._mount.send(header(0, BASE_FRAME), HEAD_FRAME, mount, world.settings.ear_height_m)

    def publish_audio(self, sensed: Sensed) -> None:
        """One tick of sound."""
        block = AudioBlock(sensed.time_s - TICK_S, sensed.first_sample, sensed.ears)
        self.audio.publish(
            table_message(audio_table(block, self._columns), block.start_s, HEAD_FRAME)
        )

    def publish_truth(self, time_s: float) -> None:
        """The world as it is now. Of two talkers, the source is the one nearer the robot."""
        world, head = self._world, header(time_s, ODOMETRY_FRAME)
        self._frames.send(head, BASE_FRAME, world.base.odometry)
        room = PolygonStamped(header=head)
        room.polygon.points = [
            Point32(x=x, y=y) for x, y in world.in_odometry_frame(world.plan.corners_m).tolist()
        ]
        self._room.publish(room)
        for marker in self._outlines.markers:
            marker.header, marker.pose = head, pose_message(world.in_odometry_pose(np.zeros(3)))
        self._obstacles.publish(self._outlines)
        if world.ticks % _TICKS_A_MAP == 0 and self._map.get_subscription_count():
            self._map.publish(grid_message(world.map(), head))
        places_m, heights_m = world.in_odometry_frame(world.sources_m[:, :2]), world.sources_m[:, 2]
        rows = true_source_table(places_m, heights_m, world.sought)
        sounding = rows if world.settings.source_on else rows[1:]
        self._sources.publish(table_message(sounding, time_s, ODOMETRY_FRAME))
        nearest = min(
            world.talkers_m, key=lambda talker: np.linalg.norm(talker[:2] - world.base.pose[:2])
        )
        self.source.publish(
            PointStamped(header=head, point=point(world.in_odometry_frame(nearest[:2]), nearest[2]))
        )
