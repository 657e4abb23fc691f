"""What a simulation takes from its user: places for sources. It says how it runs, and refuses."""

from time import monotonic

import numpy as np
from sensor_msgs.msg import PointCloud2

from audition_core.codec import MalformedMessageError, decode_as
from audition_core.errors import InputError
from audition_core.ros.meters import SpeedMeter
from audition_core.ros.node import SettingsNode
from sim_bridge.outputs import ODOMETRY_FRAME
from sim_bridge.simulator import TICK_S, Simulator
from sim_bridge.source_table import NEW, PLACE_ROW

_REFUSAL_S = 5.0  # For how long the diagnostics tell of one.


class Inputs:
    """Places are in the odometry frame, as the truth is."""

    def __init__(self, node: SettingsNode, world: Simulator) -> None:
        self._node, self._world = node, world
        self._refusal, self._refused_s = "", -np.inf
        self._ticks, self._speed = 0, SpeedMeter()
        # Not the lock-step's latched kind, which would take nothing from an ordinary publisher.
        node.create_subscription(PointCloud2, "truth/place", self._on_places, 10)
        node.every(1.0, self._report)

    def _on_places(self, message: PointCloud2) -> None:
        try:
            rows = decode_as(message, PLACE_ROW)
            if message.header.frame_id != ODOMETRY_FRAME or len(rows) != 1:
                raise InputError(f"it needs one row, in the frame {ODOMETRY_FRAME!r}")
            x, y, number = rows[0].tolist()
            place_m = self._world.in_plan_frame(np.array([x, y]))
            self._world.put(None if number == NEW else number - 1, place_m)
        except (InputError, MalformedMessageError) as error:
            self._refusal, self._refused_s = f"the source was not placed: {error}", monotonic()
            self._node.get_logger().warning(self._refusal)

    def _report(self) -> None:
        ticks, self._ticks = self._world.ticks - self._ticks, self._world.ticks
        refusal = self._refusal if monotonic() - self._refused_s < _REFUSAL_S else ""
        values = self._speed.read(ticks * TICK_S)
        self._node.diagnose(not refusal, refusal or ("simulating" if ticks else "waiting"), values)
