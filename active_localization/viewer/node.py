"""The view as a node: it subscribes only while a page is open, and passes the user's orders on."""

import json
import os
import webbrowser
from contextlib import suppress
from threading import Thread
from time import monotonic
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from active_localization.configuration.settings import ViewSettings
from active_localization.viewer.scene import Scene
from active_localization.viewer.server import Order, Server
from audition_core.ros.frames import FrameListener
from audition_core.ros.messages import header, pose_message, table_message
from audition_core.ros.node import LATCHED, SettingsNode
from audition_core.typing import Array
from sim_bridge.source_table import PLACE_ROW

# Best effort, so that a slow view never holds a publisher up. None of these topics has sound.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_EACH = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
TOPICS = {
    "source/map": (OccupancyGrid, LATCHED),
    "source/particles": (PointCloud2, _NEWEST),
    "source/all_particles": (PointCloud2, _NEWEST),
    "source/list": (PointCloud2, _NEWEST),
    "source/status": (DiagnosticStatus, _NEWEST),
    "task/status": (DiagnosticStatus, LATCHED),
    "ears/cues": (PointCloud2, _EACH),
    "trajectory": (Path, _NEWEST),
    "robot/markers": (MarkerArray, _NEWEST),
    "planner/rollouts": (MarkerArray, _NEWEST),
    "planner/goal": (PoseStamped, _NEWEST),
    "sources/markers": (MarkerArray, _NEWEST),
    "sources/positions": (PointCloud2, _EACH),
    "truth/obstacles": (MarkerArray, _NEWEST),
    "truth/sources": (PointCloud2, _NEWEST),
    "truth/birds": (PointCloud2, _NEWEST),
}
_SERVICES = ("approach", "start", "stop")
_PERIOD_S = 0.2
_QUIET_S = 3.0
_NOTICE_S = 6.0


class ViewerNode(SettingsNode):
    """On loopback it gives a simulation any order, and a real robot only `stop`."""

    def __init__(self, **options: Any) -> None:
        super().__init__("viewer", **options)
        settings = self.settings(ViewSettings)
        self._server = Server(settings.view_host, settings.view_port)
        self.url = self._server.url
        self._scene: Scene | None = None
        self._listening: dict[str, Subscription] = {}
        self._frames: FrameListener | None = None
        self._heard_s = self._noticed_s = -np.inf
        self._notice = ""
        if self._server.takes_orders:
            self._goals = self.publisher(PoseStamped, "goal_pose")
            self._places = self.publisher(PointCloud2, "truth/place")
            self._triggers = {name: self.create_client(Trigger, name) for name in _SERVICES}
        self.every(_PERIOD_S, self._tick)
        self.get_logger().info(self.announcement)
        # With no desktop, a text browser would take the terminal over.
        if settings.open_browser and any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
            Thread(target=webbrowser.open, args=[self.url], daemon=True).start()

    @property
    def announcement(self) -> str:
        """Where it is, and for whom."""
        public = "; it is read-only, and open to anyone who can reach that address"
        return f"The view is at {self.url}" + public * (not self._server.takes_orders)

    def close(self) -> None:
        """Free the port."""
        self._server.close()

    def _tick(self) -> None:
        if self._server.watched or self._server.orders:
            scene = self._scene or self._wake()
            while self._server.orders:
                self._obey(scene, self._server.orders.popleft())
            self._draw(scene)
        elif self._scene:
            self._rest()

    def _wake(self) -> Scene:
        self._scene = scene = Scene(self.get_namespace(), self._origin)
        self._heard_s = monotonic()
        for topic, (kind, qos) in TOPICS.items():
            self._listen(scene, topic, kind, qos)
        self._listening["/diagnostics"] = self.create_subscription(
            DiagnosticArray,
            "/diagnostics",
            lambda message: scene.take_diagnostics(monotonic(), message),
            _EACH,
        )
        return scene

    def _listen(self, scene: Scene, topic: str, kind: type, qos: QoSProfile) -> None:
        def take(message: Any) -> None:
            self._heard_s = monotonic()
            scene.take(topic, self._heard_s, message)

        if topic not in self._listening:
            with suppress(InvalidTopicNameException):  # An array's name has come in a message.
                self._listening[topic] = self.create_subscription(kind, topic, take, qos)

    def _rest(self) -> None:
        """With no subscriber, the other nodes stop building what only a view needs."""
        while self._listening:
            self.destroy_subscription(self._listening.popitem()[1])
        if self._frames:
            self._frames.close()
        self._scene, self._frames, self._server.parts = None, None, {}

    def _origin(self, frame: str, parent: str) -> Array | None:
        self._frames = self._frames or FrameListener(self)
        return self._frames.pose_of(frame, parent)

    def _draw(self, scene: Scene) -> None:
        now_s = monotonic()
        parts = scene.parts(now_s)
        for name in scene.array_names:
            self._listen(scene, f"{name}/doa", PointCloud2, _NEWEST)
        graph = {
            "namespace": self.get_namespace(),
            "frame": scene.frame,
            "quiet": now_s - self._heard_s > _QUIET_S,
            "read_only": not self._server.takes_orders,
            "orders": self._offered(),
            "notice": self._notice if now_s - self._noticed_s < _NOTICE_S else "",
        }
        self._server.parts = parts | {"graph": json.dumps(graph)}

    def _offered(self) -> list[str]:
        if not self._server.takes_orders:
            return []
        ready = [name for name, client in self._triggers.items() if client.service_is_ready()]
        if not self._places.get_subscription_count():
            return [name for name in ready if name == "stop"]
        return [*ready, "place", *["goal"] * bool(self._goals.get_subscription_count())]

    def _obey(self, scene: Scene, order: Order) -> None:
        place_m = scene.place_m(order.x, order.y)
        if order.kind not in self._offered():
            self._say("that cannot be done from here")
        elif order.kind == "goal":
            pose = pose_message(np.append(place_m, 0))
            self._goals.publish(PoseStamped(header=header(0, scene.frame), pose=pose))
        elif order.kind == "place":
            rows = np.array([(*place_m, order.id)], PLACE_ROW)
            self._places.publish(table_message(rows, 0, scene.frame))
        else:
            reply = self._triggers[order.kind].call_async(Trigger.Request())
            reply.add_done_callback(self._on_reply)

    def _on_reply(self, reply: Any) -> None:
        self._say("" if reply.result().success else f"refused: {reply.result().message}")

    def _say(self, notice: str) -> None:
        self._notice, self._noticed_s = notice, monotonic()
