"""The ears of a robot in Gazebo: `truth/odom` and `odom` in, `ears/audio` and the truth out."""

from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry

from audition_core.codec import stamp_s
from audition_core.drive import DriveSettings
from audition_core.geometry.quaternions import planar_pose
from audition_core.pose_track import PoseTrack
from audition_core.ros.node import SettingsNode
from sim_bridge.acoustics.renderer import POSES_PER_BLOCK
from sim_bridge.inputs import Inputs
from sim_bridge.outputs import Outputs
from sim_bridge.settings import RunSettings, SceneSettings
from sim_bridge.simulator import TICK_S, Simulator


class GazeboEarsNode(SettingsNode):
    """Renders each 100 ms of Gazebo's time once both poses have got past it."""

    def __init__(self, **options: Any) -> None:
        super().__init__("gazebo_ears", **options)
        self._simulator = Simulator(self.settings(SceneSettings), self.settings(DriveSettings))
        self._run = self.settings(RunSettings)
        self._outputs = Outputs(self, self._simulator)
        Inputs(self, self._simulator)
        self._truth, self._odometry = PoseTrack(), PoseTrack()
        self.subscribe(Odometry, "truth/odom", partial(self._on_pose, self._truth))
        self.subscribe(Odometry, "odom", partial(self._on_pose, self._odometry))

    def _on_pose(self, track: PoseTrack, message: Odometry) -> None:
        track.append(stamp_s(message), planar_pose(message.pose.pose))
        world, base = self._simulator, self._simulator.base
        if track is self._odometry:
            base.twist = np.array([message.twist.twist.linear.x, message.twist.twist.angular.z])
        known_s = min(self._truth.end_s, self._odometry.end_s)
        while world.ticks < self._run.ticks and (world.ticks + 1) * TICK_S <= known_s:
            times_s = TICK_S * (world.ticks + np.linspace(0, 1, POSES_PER_BLOCK))
            path = self._truth.at(times_s)
            base.pose, base.odometry = path[-1], self._odometry.at(times_s[-1:])[0]
            sensed = world.sense(path)
            self._outputs.publish_truth(sensed.time_s)
            self._outputs.publish_audio(sensed)
